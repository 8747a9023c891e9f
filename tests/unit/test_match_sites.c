/* Edits, fixed ends, motifs, whole words and circles, by every method and form of the kernels, against the oracle. */
#include <stdio.h>

#include "tests/oracle/match.h"
#include "tests/support/match_cases.h"

static void set_number(json_t *fields, const char *name, int64_t number)
{
    json_object_set_new(fields, name, json_integer(number));
}

static bool one_in(struct random *random, int count)
{
    return !random_between(random, 0, count - 1);
}

static struct cut random_cut(struct random *random, size_t size)
{
    return (struct cut){ random_between(random, size / 5 + 1, size), 0 };
}

/* Takes out a letter or doubles one, a few times in each pattern. */
static void add_gaps(struct random *random, json_t *patterns, size_t shortest)
{
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const json_t *pattern = json_array_get(patterns, i);
        const size_t length = json_string_length(pattern);
        struct bytes changed = { 0 };

        for (size_t at = 0; at < length; at++) {
            const bool is_needed = changed.size + length - at <= shortest;

            for (int64_t times = one_in(random, 12) ? random_between(random, is_needed, 2) : 1; times; times--)
                bytes_append_byte(&changed, json_string_value(pattern)[at]);
        }
        json_array_set_new(patterns, i, json_string(bytes_text(&changed)));
        bytes_free(&changed);
    }
}

/* Perhaps fixes the ends of patterns of at least `shortest` letters, and asks for circles or whole words. */
static void add_options(struct random *random, json_t *fields, size_t shortest, bool has_whole_words)
{
    const int64_t fixed_start = one_in(random, 3) ? random_between(random, 0, MIN(shortest, 4)) : 0;

    set_number(fields, "fixed_start", fixed_start);
    set_number(fields, "fixed_end", one_in(random, 2) ? random_between(random, 0, MIN(shortest - fixed_start, 6)) : 0);
    if (json_object_get(fields, "target"))
        json_object_set_new(fields, "circular", json_boolean(one_in(random, 2)));
    else
        json_object_set_new(fields, "whole_words", json_boolean(has_whole_words));
    if (one_in(random, 2))
        json_object_set_new(fields, "max_positions", json_string("all"));
}

static json_t *random_edit_request(struct random *random, const struct flavour *flavour, struct sizes sizes)
{
    json_t *fields = random_match_request(random, flavour, sizes);

    add_gaps(random, json_object_get(fields, "patterns"), sizes.shortest);
    json_object_del(fields, "max_mismatches");
    set_number(fields, "max_edits", (int64_t)sizes.mismatches);
    add_options(random, fields, sizes.shortest, one_in(random, 3));
    return fields;
}

static void check_seed(json_t *fields, enum needle_sort sort, struct cut cut, uint64_t seed)
{
    char name[32];

    snprintf(name, sizeof name, "seed %zu", (size_t)seed);
    check_all_methods(fields, sort, cut, name);
}

static void test_edits(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 320; seed++) {
        struct random random = { seed };
        struct sizes sizes = { .text = random_between(&random, 1, 250) };

        sizes.patterns = seed % 11 ? random_between(&random, 1, 4) : 19;
        sizes.mismatches = random_between(&random, seed % 13 != 0, 4);
        sizes.shortest = sizes.mismatches + random_between(&random, 1, 14);
        sizes.longest = sizes.shortest + random_between(&random, 0, seed % 7 ? 6 : 30);
        json_t *fields = random_edit_request(&random, &flavours[seed % FLAVOURS], sizes);
        check_seed(fields, SORT_GENERAL, random_cut(&random, sizes.text), seed);
    }
}

/* Windows of several words, texts of several chunks, and more needles than a vector has lanes. */
static void test_large_jobs_with_edits(void **state)
{
    static const struct sizes cases[] = { { 400, 2, 60, 100, 12 }, { 300, 2, 90, 140, 30 }, { 300, 1, 250, 280, 100 },
                                          { 40000, 1, 8, 10, 2 },  { 35000, 1, 9, 9, 1 },   { 60, 700, 9, 12, 2 } };

    (void)state;
    for (uint64_t seed = 0; seed < COUNT_OF(cases); seed++) {
        struct random random = { seed };
        json_t *fields = random_edit_request(&random, &flavours[4 + seed % 3], cases[seed]);
        json_t *expected = oracle_match(fields);
        const struct cut cut = { cases[seed].text * 9 / 10, 0 };

        FOR_EACH_RIG (rig) {
            check_match_request(rig, fields, expected, MATCH_BIT_VECTORS, cut, "large");
            if (cases[seed].mismatches < 30) /* Past that every position has seeds, and no plan takes q-grams. */
                check_match_request(rig, fields, expected, MATCH_Q_GRAMS, cut, "large");
        }
        json_decref(expected);
        json_decref(fields);
    }
}

/* The methods for plain needles, automaton and packed bases included. */
static void test_mismatches_with_fixed_ends_and_circles(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 160; seed++) {
        const struct flavour *flavour = &flavours[seed % FLAVOURS];
        struct random random = { seed };
        struct sizes sizes = { .text = random_between(&random, 1, 400) };

        sizes.patterns = random_between(&random, 1, 8);
        sizes.mismatches = one_in(&random, 2) ? random_between(&random, 1, 3) : 0;
        sizes.shortest = sizes.mismatches + random_between(&random, 1, 10);
        sizes.longest = sizes.shortest + random_between(&random, 0, 20);
        json_t *fields = random_match_request(&random, flavour, sizes);
        const bool has_whole_words = !flavour->alphabet && one_in(&random, 2);
        add_options(&random, fields, sizes.shortest, has_whole_words);
        check_seed(fields,
                   has_whole_words                              ? SORT_GENERAL
                   : sizes.mismatches || flavour->is_degenerate ? SORT_INEXACT
                                                                : SORT_EXACT,
                   random_cut(&random, sizes.text), seed);
    }
}

static void add_random_element(struct random *random, const char *alphabet, bool may_vary, struct bytes *motif)
{
    char *letters = random_letters(random, alphabet, 3);
    const int form = (int)random_between(random, 0, 5), least = (int)random_between(random, 0, 2);

    if (form == 0)
        bytes_printf(motif, "[%.*s]", (int)random_between(random, 1, 3), letters);
    else if (form == 1 && !strchr("XN", letters[0]))
        bytes_printf(motif, "{%c}", letters[0]);
    else
        bytes_append_byte(motif, form == 2 ? 'x' : letters[0]);
    if (may_vary && one_in(random, 3))
        bytes_printf(motif, "(%d,%d)", least, least + (int)random_between(random, 1, 2));
    else if (one_in(random, 6))
        bytes_printf(motif, "(%d)", least + 1);
    free(letters);
}

/* It has three letters that are not optional, and with `has_plain_ends` its first and last are among them. */
static json_t *random_motif(struct random *random, const char *alphabet, bool may_vary, bool has_plain_ends)
{
    const bool is_protein = strchr(alphabet, 'J');
    struct bytes motif = { 0 };

    bytes_append_text(&motif, one_in(random, 8) ? "<" : "");
    for (int i = has_plain_ends; i < 7 - has_plain_ends; i++) {
        bytes_append_text(&motif, i > has_plain_ends && !one_in(random, 4) ? "-" : "");
        if (i == 3)
            bytes_append_byte(&motif, alphabet[random_between(random, 0, 3)]);
        else
            add_random_element(random, alphabet, may_vary && i % 2 == 0, &motif);
    }
    if (is_protein && may_vary && !has_plain_ends && one_in(random, 4))
        bytes_append_text(&motif, "-[D>]");
    else
        bytes_append_text(&motif, one_in(random, 8) ? ">" : "");
    bytes_append_text(&motif, one_in(random, 4) ? "." : "");
    json_t *pattern = json_string(bytes_text(&motif));
    bytes_free(&motif);
    return pattern;
}

static void test_motifs(void **state)
{
    static const struct flavour alphabets[] = { { "protein", "protein", "DDNNILdnBJX*", "DNILdBJX*", false },
                                                { "DNA", "dna", "ACGTACGTacguRN", "ACGTRYN", true } };

    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        const struct flavour *flavour = &alphabets[seed % 2];
        const bool has_edits = seed % 5 == 0, has_fixed_ends = seed % 3 == 0;
        struct random random = { seed };
        const struct sizes sizes = { random_between(&random, 1, 300), 1, 4, 9, 0 };
        json_t *fields = random_match_request(&random, flavour, sizes);

        for (int64_t left = random_between(&random, 1, 10); left; left--)
            json_array_append_new(json_object_get(fields, "patterns"),
                                  random_motif(&random, flavour->pattern_letters, !has_edits, has_fixed_ends));
        set_number(fields, has_edits ? "max_edits" : "max_mismatches", random_between(&random, 0, 2));
        add_options(&random, fields, has_fixed_ends, false);
        check_seed(fields, SORT_GENERAL, random_cut(&random, sizes.text), seed);
    }
}

static void test_every_border(void **state)
{
    static const char *const requests[] = {
        "{'patterns':['GAATTCGA','TCRAATTCG'],'max_edits':2,'fixed_end':1,'circular':true}",
        "{'patterns':['GAATTCGA','ATTC'],'max_edits':1}",
        "{'patterns':['G-x(0,3)-T','<ATT','CGAGAAT'],'circular':true}",
    };

    (void)state;
    for (uint64_t units = 1; units <= 12; units++)
        for (size_t i = 0; i < COUNT_OF(requests); i++) {
            json_t *fields = fields_of(requests[i]);

            json_object_update_new(fields, fields_of("{'target':['GAATTCGATTCGA','ATTCGAATNC','A'],'alphabet':'dna',"
                                                     "'strand':'both','max_positions':3}"));
            check_all_methods(fields, SORT_GENERAL, (struct cut){ units, 0 }, requests[i]);
        }
}

static json_int_t number_of(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* Each of `matches`, moved `shift` letters on, is among `moved`. */
static void expect_moved(const json_t *matches, const json_t *moved, json_int_t shift, const char *name)
{
    EXPECT(json_array_size(matches) == json_array_size(moved), "%s, turned by %lld", name, shift);
    for (size_t i = 0; i < json_array_size(matches); i++) {
        json_t *match = json_deep_copy(json_array_get(matches, i));
        const json_int_t size = number_of(match, "target_length");
        bool is_found = false;

        set_number(match, "start", (number_of(match, "start") - 1 + shift) % size + 1);
        set_number(match, "end", (number_of(match, "end") - 1 + shift) % size + 1);
        for (size_t j = 0; j < json_array_size(moved); j++)
            is_found |= json_equal(match, json_array_get(moved, j));
        EXPECT(is_found, "%s, turned by %lld, lacks %s", name, shift, json_dumps(match, 0));
        json_decref(match);
    }
}

/* This needs no oracle. */
static void test_rotation_only_moves_matches(void **state)
{
    static const char *const requests[] = {
        "{'patterns':['GAATTC','AAAA']}",
        "{'patterns':['GGATCCAAGT','AAAAA'],'max_mismatches':2,'fixed_end':2}",
        "{'patterns':['GGATCAAGTCGA','AAAAA','CACACAC'],'max_edits':2,'fixed_start':1}",
        "{'patterns':['G-N(2,9)-T-T']}",
    };
    static const char circle[] = "TTCGGATCCTAGTCGAAAAAACACACACTGGACTTGATCCGAA";
    const int size = sizeof circle - 1;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        json_t *fields = fields_of(requests[i]), *first = NULL;

        json_object_update_new(fields, fields_of("{'circular':true,'max_positions':'all'}"));
        for (int shift = 0; shift < size; shift++) {
            json_object_set_new(fields, "target", json_sprintf("%s%.*s", circle + size - shift, size - shift, circle));
            json_t *results = rig_results(rigs_all(), &match_kind, fields, UNCUT);

            first = first ? first : json_incref(results);
            for (size_t j = 0; j < json_array_size(first); j++) {
                assert_true(number_of(json_array_get(first, j), "count") > 0);
                expect_moved(json_object_get(json_array_get(first, j), "matches"),
                             json_object_get(json_array_get(results, j), "matches"), shift, requests[i]);
            }
            json_decref(results);
        }
        json_decref(first);
        json_decref(fields);
    }
}

/* More origins than one copy holds, and more hits around them than one round lists. */
static void test_many_small_circles(void **state)
{
    json_t *fields = fields_of("{'patterns':['AA','AAA','ACA','CAA','TT','AAAA','A'],'alphabet':'dna','strand':'both',"
                               "'circular':true,'max_positions':5,'target':[]}");

    (void)state;
    for (int i = 0; i < 70000; i++)
        json_array_append_new(json_object_get(fields, "target"), json_string(i % 9 ? "AAAA" : "AAC"));
    json_t *expected = oracle_match(fields);
    FOR_EACH_RIG (rig)
        check_match_request(rig, fields, expected, MATCH_AUTO, UNCUT, "small circles");
    json_decref(expected);
    json_decref(fields);
}

static void test_tiny_jobs(void **state)
{
    struct random random = { 3 };

    (void)state;
    check_all_methods(random_edit_request(&random, &flavours[6], (struct sizes){ 60, 2, 9, 12, 2 }), SORT_GENERAL,
                      UNCUT, "edits");
    check_all_methods(fields_of("{'target':['MCAACDCAC'],'alphabet':'protein','strand':'forward','circular':true,"
                                "'patterns':['C-x(1,3)-C','CXCMC'],'max_positions':9}"),
                      SORT_GENERAL, UNCUT, "motifs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_jobs),
        cmocka_unit_test(test_every_border),
        cmocka_unit_test(test_edits),
        cmocka_unit_test(test_large_jobs_with_edits),
        cmocka_unit_test(test_mismatches_with_fixed_ends_and_circles),
        cmocka_unit_test(test_motifs),
        cmocka_unit_test(test_rotation_only_moves_matches),
        cmocka_unit_test(test_many_small_circles),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
