/* Every matching method, in every form of the kernels, against the oracle. */
#include <stdio.h>

#include "kinds/match/task.h"
#include "tests/oracle/match.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

extern const struct job_kind match_kind;

/* Plans the task again with a method that requests cannot name. */
static void prefer_method(struct task *task, enum match_method method, bool is_stored)
{
    struct match_task *match = (struct match_task *)task;
    struct match_problem *problem = &match->matcher->problem;
    struct error err;

    ((struct sequence_set *)problem->text)->is_dataset = is_stored; /* Only stored DNA is packed. */
    struct matcher *matcher = matcher_create(problem->text, &problem->needles, problem->max_mismatches, method, &err);

    EXPECT_OK(matcher, err);
    matcher_destroy(match->matcher);
    match->matcher = matcher;
}

/* Returns a bit for each method that took part. With shards of an odd size, the text counts as stored. */
static uint32_t check_request(struct rig *rig, const json_t *fields, const json_t *expected, enum match_method method,
                              struct cut cut, const char *name)
{
    struct bytes text = { 0 };
    struct error err;
    struct task *task = task_parse(&match_kind, &(struct request){ .fields = (json_t *)fields }, &LIMITS_DEFAULT, &err);

    EXPECT(task, "%s: %s", name, err.message);
    prefer_method(task, method, cut.shard_units % 2);
    struct match_state *state = task_run_alone(task, rig->worker, cut.shard_units, cut.slice_seconds, &err);
    EXPECT(state, "%s on %s: %s", name, rig->name, err.message);
    task_render_whole(task, state, FORMAT_JSON, &text);
    json_t *results = json_loads(bytes_text(&text), JSON_ALLOW_NUL, NULL);
    EXPECT(json_array_size(results) == json_array_size(expected), "%s: %.200s", name, bytes_text(&text));
    for (size_t i = 0; i < json_array_size(expected); i++)
        EXPECT(json_equal(json_array_get(results, i), json_array_get(expected, i)),
               "%s on %s by %s in shards of %zu, pattern %zu:\n%.300s\nshould be\n%.300s", name, rig->name,
               match_method_name(method), (size_t)cut.shard_units, i, json_dumps(json_array_get(results, i), 0),
               json_dumps(json_array_get(expected, i), 0));

    const uint32_t methods = state->findings.methods;
    json_decref(results);
    bytes_free(&text);
    task_state_destroy(task, state);
    task_destroy(task);
    return methods;
}

static bool applies(enum match_method method, const struct rig *rig, bool is_exact)
{
    const bool is_gpu = worker_device(rig->worker)->family == FAMILY_GPU;

    if (method == MATCH_RARE_BYTES || method == MATCH_DIRECT)
        return is_gpu == (method == MATCH_DIRECT);
    if (method == MATCH_NIBBLE_TABLES)
        return is_exact && !is_gpu;
    return is_exact || method == MATCH_AUTO || method == MATCH_Q_GRAMS;
}

/* Takes over `fields`. */
static void check_all_methods(json_t *fields, bool is_exact, struct cut cut, const char *name)
{
    json_t *expected = oracle_match(fields);

    FOR_EACH_RIG (rig)
        for (enum match_method method = MATCH_AUTO; method < MATCH_METHOD_COUNT; method++)
            if (applies(method, rig, is_exact))
                check_request(rig, fields, expected, method, cut, name);
    json_decref(expected);
    json_decref(fields);
}

struct flavour {
    const char *name, *alphabet; /* No alphabet: a text. */
    const char *text_letters, *pattern_letters;
    bool is_degenerate;
};

static const struct flavour flavours[] = {
    { "two letters", NULL, "ab", "ab", false },
    { "look-alikes", NULL, "aAbB@`[{!\x01qQ1\x11 ", "aAbB@`[{!\x01qQ1\x11 ", false },
    { "words", NULL, "eeettaaoinshrdlucmfwypvbgk   ET.,\n", "etaoin", false },
    { "protein", "protein", ALL_PROTEIN_LETTERS, ALL_PROTEIN_LETTERS, false },
    { "plain DNA", "dna", DNA_LETTERS, DNA_LETTERS, false },
    { "DNA as it comes", "dna", "ACGTACGTACGTacgtacgtUuNnRBSDW", "ACGTUacgtu", false },
    { "degenerate patterns", "dna", "ACGTacgt", "ACGTACGTRYSWKMBDHVNn", true },
    { "degenerate on both sides", "dna", "ACGTACGTACGT" IUPAC_LETTERS, "NNNN" IUPAC_LETTERS, true },
};

/* Random letters, with stretches that repeat earlier ones, so that long patterns overlap and nearly match. */
static char *random_text(struct random *random, const struct flavour *flavour, size_t size)
{
    char *text = random_letters(random, flavour->text_letters, size);

    for (size_t at = 1; at < size; at += random_between(random, 1, 100)) {
        const size_t period = random_between(random, 1, random_between(random, 0, 1) ? MIN(at, 4) : at);

        for (size_t left = random_between(random, 0, 120); left && at < size; left--, at++)
            text[at] = text[at - period];
    }
    return text;
}

/* A piece of the text with a few letters changed. It may span records. */
static json_t *random_pattern(struct random *random, const struct flavour *flavour, const char *text, size_t length)
{
    const size_t size = strlen(text), start = random_between(random, 0, size - MIN(size, length));
    const bool takes_any = !flavour->alphabet || strcmp(flavour->alphabet, "dna") != 0 || flavour->is_degenerate;
    char *letters = random_letters(random, flavour->pattern_letters, length);

    for (size_t i = 0; i < length && start + i < size; i++)
        if (random_between(random, 0, length) && (takes_any || strchr(flavour->pattern_letters, text[start + i])))
            letters[i] = flavour->is_degenerate && !random_between(random, 0, 15) ? 'N' : text[start + i];
    json_t *pattern = json_string(letters);
    free(letters);
    return pattern;
}

static json_t *random_records(struct random *random, const char *text)
{
    const size_t size = strlen(text), longest = random_between(random, 0, 1) ? size : 80;
    json_t *records = json_array();

    for (size_t at = 0, length; at < size; at += length) {
        length = random_between(random, 1, MIN(longest, size - at));
        json_array_append_new(records, json_stringn(text + at, length));
    }
    return records;
}

struct sizes {
    size_t text, patterns, shortest, longest, mismatches;
};

static json_t *random_request(struct random *random, const struct flavour *flavour, struct sizes sizes)
{
    static const int position_bounds[] = { 0, 1, 3, 20 };
    char *text = random_text(random, flavour, sizes.text);
    json_t *patterns = json_array();
    json_t *fields = json_pack("{sosisi}", "patterns", patterns, "max_mismatches", (int)sizes.mismatches,
                               "max_positions", position_bounds[random_between(random, 0, 3)]);

    for (size_t i = 0; i < sizes.patterns; i++)
        json_array_append_new(
            patterns, random_pattern(random, flavour, text, random_between(random, sizes.shortest, sizes.longest)));
    if (flavour->alphabet) {
        const bool has_both = strcmp(flavour->alphabet, "dna") == 0 && random_between(random, 0, 3);

        json_object_update_new(fields, json_pack("{sossss}", "target", random_records(random, text), "alphabet",
                                                 flavour->alphabet, "strand", has_both ? "both" : "forward"));
    } else {
        json_object_update_new(fields,
                               json_pack("{sssb}", "text", text, "ignore_case", (int)random_between(random, 0, 1)));
    }
    free(text);
    return fields;
}

static void check_seeds(uint64_t first_seed, unsigned count, size_t most_text, size_t most_patterns)
{
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        const struct flavour *flavour = &flavours[seed % COUNT_OF(flavours)];
        struct random random = { seed };
        struct sizes sizes;
        char name[80];

        sizes.text = random_between(&random, 1, most_text);
        sizes.patterns = random_between(&random, 1, most_patterns);
        sizes.mismatches = random_between(&random, 0, 1) ? random_between(&random, 0, 4) : 0;
        sizes.shortest = sizes.mismatches + random_between(&random, 1, 1 << random_between(&random, 1, 6));
        sizes.longest = sizes.shortest + random_between(&random, 0, 1 << random_between(&random, 0, 7));
        const struct cut cut = { random_between(&random, sizes.text / 6 + 1, sizes.text), 0 };
        snprintf(name, sizeof name, "seed %zu (%s)", (size_t)seed, flavour->name);
        check_all_methods(random_request(&random, flavour, sizes), !sizes.mismatches && !flavour->is_degenerate, cut,
                          name);
    }
}

static void test_small_random_jobs(void **state)
{
    (void)state;
    check_seeds(0, 400, 1500, 24);
}

/* Past the pieces and blocks that work-items take. */
static void test_long_random_texts(void **state)
{
    (void)state;
    check_seeds(1000, 16, 400000, 3);
}

/* Which number a device takes depends on the processor, so both are tried on every one. */
static void test_every_number_of_read_streams(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(flavours); seed++) {
        struct random random = { seed };
        const struct sizes sizes = { seed % 3 ? 150000 : 3000, 3, 1 + seed, 4 + seed, seed % 2 };
        json_t *fields = random_request(&random, &flavours[seed / 2], sizes), *expected = oracle_match(fields);
        const struct cut cut = { random_between(&random, sizes.text / 3, sizes.text), 0 };

        FOR_EACH_RIG (rig) {
            struct device *device = rig->devices.devices[0];
            const unsigned own_streams = device->read_streams;

            for (device->read_streams = 1; device->read_streams <= 8 && device->family == FAMILY_CPU;
                 device->read_streams *= 8)
                EXPECT(check_request(rig, fields, expected, MATCH_RARE_BYTES, cut, "streams") & 1u << MATCH_RARE_BYTES,
                       "seed %zu did not use rare bytes", (size_t)seed);
            device->read_streams = own_streams;
        }
        json_decref(expected);
        json_decref(fields);
    }
}

/* Past the counters that a work-group keeps, the trie's rows of next states, and a GPU's local filter. */
static void test_many_patterns(void **state)
{
    static const struct {
        size_t flavour;
        struct sizes sizes;
    } cases[] = { { 2, { 1000, 6000, 4, 40, 0 } }, { 4, { 300, 5000, 30, 40, 0 } }, { 6, { 200, 2500, 16, 24, 2 } } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct flavour *flavour = &flavours[cases[i].flavour];

        check_all_methods(random_request(&(struct random){ i }, flavour, cases[i].sizes), !cases[i].sizes.mismatches,
                          UNCUT, flavour->name);
    }
}

static void test_packed_bases(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct random random = { seed };
        const struct sizes sizes = { seed ? 700 : 600000, 1 + seed % 5, 7 + seed / 2, 10 + seed, 0 };
        json_t *fields = random_request(&random, &flavours[4 + seed % 2], sizes), *expected = oracle_match(fields);
        const struct cut odd_cut = { random_between(&random, sizes.text / 30, sizes.text) | 1, 0 };

        FOR_EACH_RIG (rig)
            check_request(rig, fields, expected, MATCH_NIBBLE_TABLES, odd_cut, "packed");
        json_decref(expected);
        json_decref(fields);
    }
}

static void test_every_border(void **state)
{
    (void)state;
    for (uint64_t units = 1; units <= 24; units++) {
        const struct cut cut = { units, 0 };

        check_all_methods(json_pack("{sss[sssss]si}", "text", "abaababaabaababaababaaba", "patterns", "a", "aba",
                                    "baab", "abaababaab", "abaababaabaababaababaaba", "max_positions", 4),
                          true, cut, "exact");
        check_all_methods(json_pack("{s[ss]sssss[ss]sisi}", "target", "GAATTCGAATTCGA", "ATTCGAATNC", "alphabet", "dna",
                                    "strand", "both", "patterns", "GAATTC", "TCRAATTCG", "max_mismatches", 1,
                                    "max_positions", 9),
                          false, cut, "inexact");
    }
}

static json_t *repeated(char letter, size_t count, const char *tail)
{
    struct bytes text = { 0 };

    for (size_t i = 0; i < count; i++)
        bytes_append_byte(&text, letter);
    bytes_append_text(&text, tail);
    json_t *string = json_string(bytes_text(&text));
    bytes_free(&text);
    return string;
}

static json_t *count_only(json_t *pattern, json_int_t count)
{
    return json_pack("{sOsIs[]sb}", "pattern", pattern, "count", count, "matches", "truncated", count > 0);
}

static void test_filters_give_way_to_the_automaton(void **state)
{
    const size_t size = 3000000;
    json_t *periodic = repeated('a', 5000, ""), *near_miss = repeated('a', 4000, "b");
    json_t *fields = json_pack("{sos[oo]}", "text", repeated('a', size, "b"), "patterns", periodic, near_miss);
    json_t *expected = json_pack("[oo]", count_only(periodic, size - 4999), count_only(near_miss, 1));

    (void)state;
    FOR_EACH_RIG (rig)
        for (enum match_method method = MATCH_RARE_BYTES; method < MATCH_METHOD_COUNT; method++)
            if (applies(method, rig, true))
                assert_true(check_request(rig, fields, expected, method, UNCUT, "periodic") >> MATCH_AUTOMATON & 1);
    json_decref(expected);
    json_decref(fields);
}

/* In standard OpenCL C a shuffle takes so long that a filter made of them is ten times slower than another. */
static void test_only_vector_instructions_get_filters_that_shuffle(void **state)
{
    const uint32_t shuffling[] = { 1u << MATCH_NIBBLE_TABLES, 1u << MATCH_NIBBLE_TABLES | 1u << MATCH_RARE_BYTES };

    (void)state;
    for (uint64_t is_dna = 0; is_dna < 2; is_dna++) {
        const struct sizes sizes = { 1000000, is_dna ? 1 : 4, 6, 6, 0 };
        json_t *fields = random_request(&(struct random){ 1 }, &flavours[is_dna ? 4 : 2], sizes);
        json_t *expected = oracle_match(fields);

        FOR_EACH_RIG (rig) {
            const uint32_t methods = check_request(rig, fields, expected, MATCH_AUTO, UNCUT, "few");

            EXPECT(!(methods & shuffling[is_dna]) == (machine_of(worker_device(rig->worker)) != MACHINE_CPU),
                   "%s used methods %#x", rig->name, methods);
        }
        json_decref(expected);
        json_decref(fields);
    }
}

/* More hits than a launch can keep, and more letters than the first phase. */
static void test_first_positions_in_dense_text(void **state)
{
    (void)state;
    check_all_methods(json_pack("{sos[sssss]si}", "text", repeated('a', 4300000, "baab"), "patterns", "a", "aa", "aaa",
                                "aab", "b", "max_positions", 5),
                      true, (struct cut){ 3000000, 0 }, "dense");
}

static void test_tiny_jobs(void **state)
{
    struct random random = { 7 };

    (void)state;
    check_all_methods(random_request(&random, &flavours[5], (struct sizes){ 90, 3, 2, 20, 0 }), true, UNCUT, "exact");
    check_all_methods(random_request(&random, &flavours[6], (struct sizes){ 90, 2, 8, 20, 1 }), false, UNCUT,
                      "inexact");
    check_all_methods(json_pack("{sss[ss]si}", "text", "a rose is a rose is a rose", "patterns", "a rose is a rose",
                                "rose is a rose is", "max_positions", 2),
                      true, UNCUT, "long");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_jobs),
        cmocka_unit_test(test_every_border),
        cmocka_unit_test(test_small_random_jobs),
        cmocka_unit_test(test_long_random_texts),
        cmocka_unit_test(test_every_number_of_read_streams),
        cmocka_unit_test(test_packed_bases),
        cmocka_unit_test(test_many_patterns),
        cmocka_unit_test(test_filters_give_way_to_the_automaton),
        cmocka_unit_test(test_only_vector_instructions_get_filters_that_shuffle),
        cmocka_unit_test(test_first_positions_in_dense_text),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
