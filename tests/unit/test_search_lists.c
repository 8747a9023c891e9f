/* A search's lists against the oracle: further hits, bias, thresholds, filters, limits, frames and circles. */
#include "tests/support/search_checks.h"
#include "tests/support/testing.h"

static bool happens(struct random *random, unsigned one_in)
{
    return random_next(random) % one_in == 0;
}

static void sometimes_set(json_t *fields, struct random *random, unsigned one_in, const char *name, int least, int most)
{
    if (happens(random, one_in))
        json_object_set_new(fields, name, json_integer(random_between(random, least, most)));
}

/* A quarter keep every default. */
static json_t *random_rules(struct random *random, size_t seed)
{
    json_t *fields = json_pack("{s:[],s:[]}", "query", "target");

    if (seed % 4 == 0)
        return fields;
    sometimes_set(fields, random, 2, "top", 1, 8);
    sometimes_set(fields, random, 3, "max_targets", 1, 4);
    sometimes_set(fields, random, 3, "hits_per_target", 1, 3);
    sometimes_set(fields, random, 6, "min_score", 24, 60);
    sometimes_set(fields, random, 6, "max_evalue", 1, 3);
    sometimes_set(fields, random, 5, "cull", 1, 3);
    sometimes_set(fields, random, 7, "min_identity", 70, 100);
    sometimes_set(fields, random, 9, "min_query_coverage", 10, 60);
    sometimes_set(fields, random, 12, "min_target_coverage", 1, 30);
    if (happens(random, 3))
        json_object_set_new(fields, "composition", json_false());
    if (happens(random, 5))
        json_object_set_new(fields, "detail", json_string("score"));
    return fields;
}

#define DOMAINS 5

/* What sequences are built from: three random domains, a run of one letter and a short tandem repeat. */
struct domains {
    const char *alphabet;
    char *letters[DOMAINS];
};

static struct domains random_domains(struct random *random, const char *alphabet)
{
    struct domains domains = { alphabet, { 0 } };

    for (size_t i = 0; i < DOMAINS; i++) {
        const size_t period = i == 3 ? 1 : i == 4 ? (size_t)random_between(random, 2, 6) : SIZE_MAX;
        char *letters = domains.letters[i] = random_letters(random, alphabet, (size_t)random_between(random, 14, 36));

        for (size_t at = period; at < strlen(letters); at++)
            letters[at] = letters[at - period];
    }
    return domains;
}

static void free_domains(struct domains *domains)
{
    for (size_t i = 0; i < DOMAINS; i++)
        free(domains->letters[i]);
}

static void append_and_free(struct bytes *text, char *letters)
{
    bytes_append_text(text, letters);
    free(letters);
}

static void reverse_complement(uint8_t *letters, size_t length)
{
    for (size_t i = 0; i < (length + 1) / 2; i++) {
        const uint8_t first = letters[i];

        letters[i] = letter_complement(letters[length - 1 - i]);
        letters[length - 1 - i] = letter_complement(first);
    }
}

/* Copies of domains, exact or not and in DNA on either strand, with up to `spacer` random letters around each. */
static char *random_mosaic(struct random *random, const struct domains *domains, int64_t copies, int64_t spacer)
{
    struct bytes text = { 0 };

    while (copies-- > 0) {
        if (!happens(random, 4))
            append_and_free(&text,
                            random_letters(random, domains->alphabet, (size_t)random_between(random, 0, spacer)));
        const size_t start = text.size;
        append_and_free(&text, random_mutant(random, domains->alphabet, domains->letters[random_next(random) % DOMAINS],
                                             happens(random, 2) ? 0 : 10));
        if (strlen(domains->alphabet) == 4 && happens(random, 3))
            reverse_complement(text.data + start, text.size - start);
    }
    append_and_free(&text, random_letters(random, domains->alphabet, (size_t)random_between(random, 0, spacer)));
    return (char *)bytes_text(&text);
}

static void expect_variety(struct search_tally tally)
{
    EXPECT(tally.further_hits && tally.biased_hits && tally.truncated_lists && tally.whole_lists,
           "%zu further hits, %zu biased, %zu truncated lists, %zu whole", tally.further_hits, tally.biased_hits,
           tally.truncated_lists, tally.whole_lists);
}

static size_t seed_count(size_t usual)
{
    return getenv("ALIGND_TEST_MORE_SEEDS") ? 30 * usual : usual;
}

static void test_copies_in_query_and_target(void **state)
{
    struct search_tally tally = { 0 };

    (void)state;
    for (size_t seed = 0; seed < seed_count(60); seed++) {
        struct random random = { seed };
        struct domains domains = random_domains(&random, seed % 3 ? DNA_LETTERS : PROTEIN_LETTERS);
        json_t *fields = random_rules(&random, seed);

        json_object_set_new(fields, "alphabet", json_string(seed % 3 ? "dna" : "protein"));
        for (int64_t i = random_between(&random, 1, 2); i > 0; i--)
            append_owned(fields, "query", random_mosaic(&random, &domains, random_between(&random, 1, 4), 20));
        for (int64_t i = random_between(&random, 1, seed % 5 ? 10 : 90); i > 0; i--)
            append_owned(fields, "target", random_mosaic(&random, &domains, random_between(&random, 1, 4), 20));
        check_search(fields, &random, seed, &tally);
        free_domains(&domains);
    }
    expect_variety(tally);
    assert_true(tally.rescans > 0);
}

/* Either side may be long enough for windows, and for the margin around a hit to matter. */
static void test_copies_in_long_sequences(void **state)
{
    struct search_tally tally = { 0 };

    (void)state;
    for (size_t seed = 0; seed < seed_count(24); seed++) {
        struct random random = { 1000 + seed };
        struct domains domains = random_domains(&random, DNA_LETTERS);
        json_t *fields = random_rules(&random, seed);
        const bool is_query_long = seed % 3 == 2;

        /* A run alone is no hit, so here it ends a domain, whose copies then have a bias. */
        if (seed % 4 == 0)
            memset(domains.letters[0] + strlen(domains.letters[0]) / 2, 'A', strlen(domains.letters[0]) / 2);
        append_owned(fields, is_query_long ? "target" : "query",
                     random_mosaic(&random, &domains, random_between(&random, 1, 2), 6));
        for (int64_t i = is_query_long ? 1 : random_between(&random, 1, 3); i > 0; i--)
            append_owned(fields, is_query_long ? "query" : "target",
                         random_mosaic(&random, &domains, is_query_long ? 12 : 36, 330));
        check_search(fields, &random, seed, &tally);
        free_domains(&domains);
    }
    expect_variety(tally);
}

/* A long, weak alignment runs past a short, strong one in the target, by more than the margin on both sides. */
static void test_an_alignment_is_cut_at_the_margin_of_a_better_one(void **state)
{
    struct random random = { 1500 };
    char *target = random_letters(&random, DNA_LETTERS, 2400), *weak = strdup(target);
    json_t *fields = json_pack("{s:s,s:[],s:[s]}", "strand", "forward", "query", "target", target);
    struct search_tally tally = { 0 };

    (void)state;
    for (size_t i = 0; i < 2400; i += 3)
        weak[i] = (char)letter_complement((uint8_t)weak[i]);
    json_array_append_new(json_object_get(fields, "query"), json_sprintf("%s%.420s", weak, target + 990));
    check_search(fields, &random, 0, &tally);
    assert_int_equal(tally.hits, 4);
    free(target);
    free(weak);
}

static void test_scorings_without_evalues_go_by_ties(void **state)
{
    static const char *const modes[] = { "local", "semiglobal", "overlap", "global" };
    struct search_tally tally = { 0 };

    (void)state;
    for (size_t seed = 0; seed < seed_count(24); seed++) {
        struct random random = { 2000 + seed };
        struct domains domains = random_domains(&random, DNA_LETTERS);
        json_t *fields = random_rules(&random, seed / 4);

        json_object_del(fields, "max_evalue");
        json_object_update_new(fields, json_pack("{s:s,s:s}", "preset", "emboss", "mode", modes[seed % 4]));
        append_owned(fields, "query", strdup(domains.letters[seed % DOMAINS]));
        for (int64_t i = random_between(&random, 2, 30); i > 0; i--)
            append_owned(fields, "target", random_mosaic(&random, &domains, random_between(&random, 1, 4), 8));
        check_search(fields, &random, seed, &tally);
        free_domains(&domains);
    }
    assert_true(tally.further_hits && tally.truncated_lists && tally.whole_lists);
}

static char *translate_whole(char *bases)
{
    const size_t length = frame_length(strlen(bases), 1);
    char *protein = calloc(length + 1, 1);

    assert_non_null(protein);
    translate_frame(STANDARD_GENETIC_CODE, (const uint8_t *)bases, strlen(bases), 1, 0, length, (uint8_t *)protein);
    for (char *stop = protein; (stop = strchr(stop, '*'));)
        *stop = 'W';
    free(bases);
    return protein;
}

static void test_frames_of_either_side(void **state)
{
    static const char *const sides[] = { "query", "target", "both" };
    struct search_tally tally = { 0 };

    (void)state;
    for (size_t seed = 0; seed < seed_count(30); seed++) {
        struct random random = { 3000 + seed };
        struct domains domains = random_domains(&random, DNA_LETTERS);
        json_t *fields = random_rules(&random, seed);
        const char *side = sides[seed % 3];

        json_object_update_new(fields, json_pack("{s:s,s:s,s:i}", "translate", side, "strand",
                                                 seed % 7 == 3 ? "forward" : "both", "genetic_code", seed % 5 ? 1 : 2));
        for (int64_t i = 0, count = random_between(&random, 2, 12); i < count; i++) {
            const char *name = i ? "target" : "query";
            char *bases = random_mosaic(&random, &domains, random_between(&random, 3, 6), 10);
            const bool is_dna = strcmp(side, "both") == 0 || strcmp(side, name) == 0;

            append_owned(fields, name, is_dna ? bases : translate_whole(bases));
            if (is_dna && i < 2)
                append_owned(fields, name, random_letters(&random, DNA_LETTERS, 1 + seed % 5));
        }
        check_search(fields, &random, seed, &tally);
        free_domains(&domains);
    }
    assert_true(tally.further_hits && tally.truncated_lists && tally.whole_lists);
}

/* Each hit's score, query range and CIGAR, and its first base less `turned`, in the order of that text. */
static struct bytes describe_places(json_t *fields, const char *target, size_t turned, struct rig *rig, struct cut cut)
{
    const size_t length = strlen(target);

    json_object_set_new(fields, "target", json_sprintf("%s%.*s", target + turned, (int)turned, target));
    struct search_task *task = parse_search(fields);
    struct search_state *state = run_search(task, rig, cut);
    struct bytes text = { 0 };

    for (size_t base = 0; base < length; base++) {
        for (size_t i = 0; i < hit_list_count(&state->result.hits); i++) {
            const struct hit *hit = hit_list_at(&state->result.hits, i);
            const struct alignment *at = &hit->alignment;
            const uint64_t begin = hit->target_frame
                                       ? frame_bases(length, hit->target_frame, at->target_begin, at->target_end).begin
                                       : at->target_begin;

            assert_true(begin < length);
            if ((begin + turned) % length != base)
                continue;
            bytes_printf(&text, "%zu: %d %u-%u ", base, at->score, at->query_begin, at->query_end);
            cigar_write(hit_operations(&state->result.hits, hit), at->operation_count, &text);
            bytes_printf(&text, " %c\n", "+-"[at->is_reverse || hit->target_frame < 0]);
        }
    }
    task_state_destroy(&task->base, state);
    task_destroy(&task->base);
    return text;
}

/* No hit is near the target's own ends, so the search of it as a line gives the hits of every rotation. */
static void test_rotating_a_circle_moves_its_hits(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < seed_count(18); seed++) {
        struct random random = { 4000 + seed };
        const size_t length = (seed % 2 ? 900 : 5000) + seed % 7;
        char *target = random_letters(&random, DNA_LETTERS, length), *gene = random_letters(&random, DNA_LETTERS, 150);
        json_t *fields =
            json_pack("{s:b,s:b,s:i,s:[]}", "circular", false, "composition", false, "min_score", 80, "query");
        const size_t places[] = { 100, 260, length - 300 };

        for (size_t i = 0; i < COUNT_OF(places); i++)
            plant(&random, gene, target, places[i]);
        memcpy(target + 430, gene, 150);
        if (seed % 3 == 1)
            json_object_set_new(fields, "mode", json_string("semiglobal"));
        append_owned(fields, "query", seed % 3 == 2 ? translate_whole(gene) : gene);

        struct bytes expected = describe_places(fields, target, 0, rigs_all(), UNCUT);
        assert_true(expected.size > 0);
        json_object_set_new(fields, "circular", json_true());
        FOR_EACH_RIG (rig) {
            for (size_t i = 0; i <= COUNT_OF(places); i++) {
                const size_t turned = (i ? places[i - 1] : 430) + (size_t)random_between(&random, 0, 150);
                struct bytes found = describe_places(fields, target, turned, rig, i % 2 ? UNCUT : (struct cut){ 1, 0 });

                EXPECT(strcmp(bytes_text(&found), bytes_text(&expected)) == 0,
                       "%s, seed %zu, turned by %zu:\n%s\nnot\n%s", rig->name, seed, turned, bytes_text(&found),
                       bytes_text(&expected));
                bytes_free(&found);
            }
        }
        bytes_free(&expected);
        json_decref(fields);
        free(target);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_copies_in_query_and_target),
        cmocka_unit_test(test_copies_in_long_sequences),
        cmocka_unit_test(test_an_alignment_is_cut_at_the_margin_of_a_better_one),
        cmocka_unit_test(test_scorings_without_evalues_go_by_ties),
        cmocka_unit_test(test_frames_of_either_side),
        cmocka_unit_test(test_rotating_a_circle_moves_its_hits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
