/* Whole searches against the oracle: every mode, strand and tie rule, windows, and any cut into shards. */
#include <math.h>
#include <stdio.h>

#include "device/resident.h"
#include "seqio/reader.h"
#include "tests/support/search_checks.h"
#include "tests/support/testing.h"

static const struct job_kind *search_kind(void)
{
    return kind_find("search");
}

static struct search_tally tally;

/* A bit for each end. */
static json_t *free_ends_of(uint64_t bits)
{
    static const char *const ends[] = { "query_start", "query_end", "target_start", "target_end" };
    json_t *free_ends = json_array();

    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (bits >> i & 1)
            json_array_append_new(free_ends, json_string(ends[i]));
    return free_ends;
}

static void set_random_mode(json_t *fields, struct random *random, size_t seed)
{
    static const char *const modes[] = { "local", "semiglobal", "local", "overlap", "local", "global" };
    const char *mode = modes[seed % COUNT_OF(modes)];

    json_object_set_new(fields, "mode", json_string(mode));
    if (strcmp(mode, "global") == 0)
        json_object_set_new(fields, "free_ends", free_ends_of(random_next(random)));
}

static json_t *random_options(struct random *random, size_t seed, const char *alphabet)
{
    static const char *const presets[] = { "blast", "emboss", "ssearch" };
    json_t *fields =
        json_pack("{s:s,s:s,s:I,s:I,s:[],s:[]}", "alphabet", alphabet, "preset", presets[random_next(random) % 3],
                  "top", (json_int_t)random_between(random, 1, 12), "hits_per_target",
                  (json_int_t)(seed % 5 < 2 ? 1 : random_between(random, 2, 6)), "query", "target");

    set_random_mode(fields, random, seed);
    if (seed % 3 == 0)
        json_object_set_new(fields, "composition", json_false());
    if (seed % 7 == 3)
        json_object_set_new(fields, "detail", json_string("score"));
    if (seed % 11 == 4)
        json_object_set_new(fields, "min_score", json_integer(random_between(random, -10, 30)));
    if (seed % 13 == 5)
        json_object_set_new(fields, "gap_extend", json_integer(0));
    return fields;
}

/* Few letters make many ties. */
static void test_short_targets_match_the_oracle(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 90; seed++) {
        struct random random = { seed };
        const bool is_dna = random_next(&random) % 2;
        const char *letters = is_dna ? (seed % 4 ? DNA_LETTERS : "AT") : seed % 4 ? ALL_PROTEIN_LETTERS : "AW";
        json_t *fields = random_options(&random, seed, is_dna ? "dna" : "protein");

        for (int64_t i = random_between(&random, 1, 3); i > 0; i--)
            append_owned(fields, "query", random_letters(&random, letters, (size_t)random_between(&random, 1, 30)));
        for (int64_t i = random_between(&random, 1, seed % 3 ? 20 : 150); i > 0; i--)
            append_owned(fields, "target", random_letters(&random, letters, (size_t)random_between(&random, 1, 60)));
        check_search(fields, &random, seed, &tally);
    }
}

/* The query's ends swap on the minus strand, so one strand may allow an empty alignment where the other does not. */
static void test_every_set_of_free_ends_on_both_strands(void **state)
{
    (void)state;
    for (size_t ends = 0; ends < 16; ends++) {
        struct random random = { 500 + ends };
        json_t *fields = json_pack("{s:s,s:o,s:i,s:[],s:[]}", "mode", "global", "free_ends", free_ends_of(ends),
                                   "hits_per_target", 2, "query", "target");

        append_owned(fields, "query", random_letters(&random, DNA_LETTERS, 12));
        for (size_t i = 0; i < 5; i++)
            append_owned(fields, "target", random_letters(&random, DNA_LETTERS, 4 + 5 * i));
        check_search(fields, &random, ends, &tally);
    }
}

/* Windows here are 64 to 600 letters apart, so many of the copies lie across their borders, or against each other. */
static void test_windows_give_the_answer_of_one_sweep(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 48; seed++) {
        struct random random = { 1000 + seed };
        json_t *fields = random_options(&random, seed, "dna");
        char *query =
            random_letters(&random, seed % 8 == 2 ? "AT" : DNA_LETTERS, (size_t)random_between(&random, 8, 30));

        for (int64_t i = random_between(&random, 1, 3); i > 0; i--) {
            const size_t length =
                (size_t)(i == 2 ? random_between(&random, 50, 4096) : random_between(&random, 4097, 6000));
            char *target = random_letters(&random, seed % 8 == 2 ? "AT" : DNA_LETTERS, length);

            for (size_t copy = 0, place = 0; copy < 8; copy++) {
                place = copy % 2 ? MIN(place + strlen(query) - 2, length - 1)
                                 : (size_t)random_between(&random, 0, (int64_t)length - 1);
                plant(&random, query, target, place);
            }
            append_owned(fields, "target", target);
        }
        append_owned(fields, "query", query);
        check_search(fields, &random, seed, &tally);
    }
}

/* Under the preset emboss, 60 matches pay for a deletion several times as long as the read. */
static void test_deletions_longer_than_the_read_cross_window_borders(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 6; seed++) {
        struct random random = { 2000 + seed };
        char *target = random_letters(&random, DNA_LETTERS, 12000);
        json_t *fields = json_pack("{s:s,s:i,s:[],s:[]}", "preset", "emboss", "top", 1, "query", "target");
        const size_t deleted = 150 + 50 * seed;

        for (size_t place = 37 * seed; place + 1000 < 12000; place += 2900)
            json_array_append_new(json_object_get(fields, "query"),
                                  json_sprintf("%.60s%.60s", target + place + 900, target + place + 960 + deleted));
        append_owned(fields, "target", target);

        json_t *results = rig_results(rigs_all(), search_kind(), fields, UNCUT);
        const json_t *hit = json_array_get(json_object_get(json_array_get(results, 0), "hits"), 0);
        assert_int_equal(json_integer_value(json_object_get(hit, "gaps")), deleted);
        json_decref(results);
        check_search(fields, &random, seed, &tally);
    }
}

/* These get long windows and the pairwise engine. The reads lie across every border, and some score past 8 bits. */
static void test_many_reads_on_a_plasmid(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 2; seed++) {
        struct random random = { 2500 + seed };
        char *plasmid = random_letters(&random, DNA_LETTERS, 4200);
        json_t *fields = json_pack("{s:i,s:[],s:[]}", seed ? "top" : "max_targets", 2, "query", "target");

        for (size_t i = 0; i < 64; i++) {
            char *exact = strndup(plasmid + 64 * i + 20 * seed, i % 16 ? 40 : 140);

            append_owned(fields, "query", random_mutant(&random, DNA_LETTERS, exact, 3));
            free(exact);
        }
        append_owned(fields, "target", plasmid);
        check_search(fields, &random, seed, &tally);
    }
}

/* The queries take the lanes: proteins, and reads against windows. */
static void test_many_queries_against_few_targets(void **state)
{
    (void)state;
    for (size_t seed = 0; seed < 12; seed++) {
        struct random random = { 2700 + seed };
        const bool is_dna = seed % 2;
        const char *letters = is_dna ? DNA_LETTERS : PROTEIN_LETTERS;
        json_t *fields = random_options(&random, seed / 2 + is_dna, is_dna ? "dna" : "protein");
        char *first = random_letters(&random, letters, seed == 1 ? 4200 : 200);

        for (size_t i = 0; i < 70; i++) {
            char *exact = strndup(first + i * (strlen(first) / 70), (size_t)random_between(&random, 8, 20));

            append_owned(fields, "query", random_mutant(&random, letters, exact, 10));
            free(exact);
        }
        append_owned(fields, "target", first);
        for (size_t i = 0; i < seed; i++)
            append_owned(fields, "target", random_letters(&random, letters, (size_t)random_between(&random, 1, 40)));
        check_search(fields, &random, seed, &tally);
    }
}

/* More queries than one batch holds, in an order that is not by length. */
static void test_many_queries_keep_their_order(void **state)
{
    struct random random = { 3000 };
    json_t *fields = json_pack("{s:i,s:[],s:[]}", "top", 2, "query", "target");

    (void)state;
    for (size_t i = 0; i < 80; i++)
        append_owned(fields, "query", random_letters(&random, DNA_LETTERS, (size_t)random_between(&random, 5, 40)));
    for (size_t i = 0; i < 12; i++)
        append_owned(fields, "target", random_letters(&random, DNA_LETTERS, i ? 50 : 4200));
    check_search(fields, &random, 0, &tally);
}

static void test_max_evalue_keeps_exactly_the_hits_within_it(void **state)
{
    struct random random = { 4000 };
    json_t *fields = json_pack("{s:i,s:i,s:[],s:[]}", "top", 1000, "hits_per_target", 1, "query", "target"), *hit;
    size_t rank, within = 0;

    (void)state;
    append_owned(fields, "query", random_letters(&random, PROTEIN_LETTERS, 80));
    for (size_t i = 0; i < 100; i++)
        append_owned(fields, "target", random_letters(&random, PROTEIN_LETTERS, 100));
    json_t *all = rig_results(rigs_all(), search_kind(), fields, UNCUT);
    json_array_foreach (json_object_get(json_array_get(all, 0), "hits"), rank, hit)
        within += json_number_value(json_object_get(hit, "evalue")) <= 20;
    json_object_set_new(fields, "max_evalue", json_integer(20));
    json_t *kept = rig_results(rigs_all(), search_kind(), fields, UNCUT);

    assert_in_range(within, 1, 99);
    assert_int_equal(json_array_size(json_object_get(json_array_get(kept, 0), "hits")), within);
    json_decref(all);
    json_decref(kept);
    json_decref(fields);
}

/* A device that may keep 3,000 letters gets the targets in many small passes: gathered for each, or from pinned memory
 * that holds all copies, or only the one in use. */
static void check_streamed(json_t *fields, uint64_t letters)
{
    const uint64_t pinned_budgets[] = { 0, letters, 10 * letters };
    json_t *expected = rig_results(rigs_all(), search_kind(), fields, UNCUT);

    for (size_t i = 0; i < COUNT_OF(pinned_budgets); i++) {
        const struct device_options options = { .family = FAMILY_GPU,
                                                .resident_budget = 3000,
                                                .pinned_budget = pinned_budgets[i] };
        struct rig tight = { .name = "tight" };
        struct error err;

        EXPECT_OK(device_list_open(&tight.devices, &options, &err), err);
        EXPECT_OK(tight.worker = worker_create(tight.devices.devices[0], &err), err);
        for (size_t cut = 0; cut < 2; cut++) {
            json_t *found = rig_results(&tight, search_kind(), fields, cut ? (struct cut){ 3, 0 } : UNCUT);

            EXPECT(json_equal(found, expected), "pinned budget %zu, cut %zu", i, cut);
            json_decref(found);
        }
        worker_destroy(tight.worker);
        device_list_close(&tight.devices);
    }
    json_decref(expected);
    json_decref(fields);
}

static uint64_t append_random_targets(json_t *fields, struct random *random, const char *alphabet, size_t count,
                                      int64_t longest)
{
    uint64_t letters = 0;

    while (count--) {
        const size_t length = (size_t)random_between(random, 1, longest);

        append_owned(fields, "target", random_letters(random, alphabet, length));
        letters += length;
    }
    return letters;
}

/* With windows, and a score that overflows. */
static void test_streamed_targets_give_the_same_hits(void **state)
{
    struct random random = { 5000 };
    json_t *fields = json_pack("{s:i,s:i,s:i,s:i,s:i,s:[],s:[]}", "top", 20, "match", 120, "mismatch", -100, "gap_open",
                               127, "gap_extend", 100, "query", "target");

    (void)state;
    append_owned(fields, "query", random_letters(&random, DNA_LETTERS, 300));
    json_array_append(json_object_get(fields, "target"), json_array_get(json_object_get(fields, "query"), 0));
    append_owned(fields, "target", random_letters(&random, DNA_LETTERS, 9000));
    check_streamed(fields, 9300 + append_random_targets(fields, &random, DNA_LETTERS, 300, 80));
}

/* So few hits are wanted that all passes fill one table of bounds. */
static void test_streamed_targets_are_screened(void **state)
{
    struct random random = { 5001 };
    json_t *fields = json_pack("{s:i,s:[],s:[]}", "top", 4, "query", "target");

    (void)state;
    for (size_t length = 30; length < 200; length += 70)
        append_owned(fields, "query", random_letters(&random, PROTEIN_LETTERS, length));
    check_streamed(fields, append_random_targets(fields, &random, PROTEIN_LETTERS, 500, 60));
}

static struct task *parse_against(const struct sequence_set *targets, json_t *fields)
{
    struct request request = { .fields = fields };
    struct error err;

    EXPECT_OK(request_attach(&request, "target", sequence_set_retain(targets), &err), err);
    struct task *task = task_parse(search_kind(), &request, &LIMITS_DEFAULT, &err);
    EXPECT_OK(task, err);
    request_clear(&request);
    return task;
}

static void describe_found(const json_t *hit, struct bytes *out)
{
    bytes_printf(
        out, "target %lld score %.3f %s %lld-%lld %s\n", json_integer_value(json_object_get(hit, "target_index")),
        json_number_value(json_object_get(hit, "score")), json_string_value(json_object_get(hit, "strand")),
        json_integer_value(json_object_get(hit, "target_start")),
        json_integer_value(json_object_get(hit, "target_end")), json_string_value(json_object_get(hit, "cigar")));
}

/* Copies just before, across and after the border between two pieces of a set, and one in a short target beyond it. */
static void test_hits_around_the_border_of_a_piece(void **state)
{
    static const char query[] = "GATTACAGGCTTAACCGT", tail[] = "\n>short\nNNGATTACAGGCTTAACCGTNN\n";
    static const int64_t offsets[] = { -40, -9, 20, 100000 };
    const size_t length = RESIDENT_PIECE_LETTERS + 200000;
    struct bytes fasta = { 0 }, expected = { 0 };
    struct error err;

    (void)state;
    bytes_append_text(&fasta, ">long\n");
    char *letters = bytes_extend(&fasta, length + sizeof tail - 1);
    assert_non_null(letters);
    memset(letters, 'N', length);
    memcpy(letters + length, tail, sizeof tail - 1);
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        const long long begin = (long long)RESIDENT_PIECE_LETTERS + offsets[i];

        memcpy(letters + begin, query, sizeof query - 1);
        bytes_printf(&expected, "target 0 score 36.000 + %lld-%lld 18=\n", begin + 1, begin + 18);
    }
    bytes_append_text(&expected, "target 1 score 36.000 + 3-20 18=\n");
    struct sequence_set *targets = sequence_set_read(fasta.data, fasta.size, &(struct read_options){ 0 }, &err);
    EXPECT_OK(targets, err);
    bytes_free(&fasta);
    struct task *task =
        parse_against(targets, json_pack("{s:s,s:s,s:i}", "query", query, "strand", "forward", "hits_per_target", 9));

    /* The first rig, and real GPUs: the others would take minutes. */
    FOR_EACH_RIG (rig) {
        if (rig != rigs_all() && worker_device(rig->worker)->is_cpu)
            continue;
        void *finished = task_run_alone(task, rig->worker, 5000, 1, &err);
        struct bytes text = { 0 }, found = { 0 };
        const json_t *hit;
        size_t rank;

        EXPECT_OK(finished, err);
        task_render_whole(task, finished, FORMAT_JSON, &text);
        json_t *results = json_loads(bytes_text(&text), 0, NULL);
        json_array_foreach (json_object_get(json_array_get(results, 0), "hits"), rank, hit)
            describe_found(hit, &found);
        assert_string_equal(bytes_text(&found), bytes_text(&expected));
        json_decref(results);
        bytes_free(&text);
        bytes_free(&found);
        task_state_destroy(task, finished);
    }
    task_destroy(task);
    sequence_set_release(targets);
    bytes_free(&expected);
}

static void expect_same_render(const struct task *task, const void *first, const void *second,
                               enum result_format format)
{
    struct bytes texts[2] = { 0 };

    task_render_whole(task, first, format, &texts[0]);
    task_render_whole(task, second, format, &texts[1]);
    assert_string_equal(bytes_text(&texts[0]), bytes_text(&texts[1]));
    bytes_free(&texts[0]);
    bytes_free(&texts[1]);
}

static void test_joined_searches_get_their_own_results(void **state)
{
    static const char *const other_options[] = { "{\"top\":2}",
                                                 "{\"gap_open\":8}",
                                                 "{\"mode\":\"semiglobal\"}",
                                                 "{\"strand\":\"forward\"}",
                                                 "{\"min_score\":9}",
                                                 "{\"max_evalue\":1}",
                                                 "{\"detail\":\"score\"}",
                                                 "{\"hits_per_target\":1}",
                                                 "{\"composition\":false}",
                                                 "{\"cull\":2}",
                                                 "{\"circular\":true}",
                                                 "{\"mismatch\":-2,\"match\":2}" };
    struct random random = { 6000 };
    char *letters = random_letters(&random, DNA_LETTERS, 9000);
    struct error err;
    struct sequence_set *targets = sequence_set_read(letters, 9000, &(struct read_options){ 0 }, &err);
    const struct task *tasks[3];

    (void)state;
    EXPECT_OK(targets, err);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = parse_against(targets, json_pack("{s:i,s:[s#s#]}", "hits_per_target", 3, "query", letters + 900 * i,
                                                    20 + 30 * (int)i, letters + 5000, 25 + (int)i));
    assert_true(search_can_join(tasks[0], tasks[2]));
    for (size_t i = 0; i < COUNT_OF(other_options); i++) {
        json_t *fields = json_pack("{s:i,s:s}", "hits_per_target", 3, "query", "ACGTACGT");

        json_object_update_new(fields, json_loads(other_options[i], 0, NULL));
        struct task *other = parse_against(targets, fields);
        EXPECT(!search_can_join(tasks[0], other), "%s was joined", other_options[i]);
        task_destroy(other);
    }

    struct task *joint = search_join(tasks, COUNT_OF(tasks), &err);
    void *joint_state = joint ? task_run_alone(joint, rigs_all()->worker, 1, 0, &err) : NULL;
    EXPECT_OK(joint_state, err);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        void *alone = task_run_alone(tasks[i], rigs_all()->worker, 1, 0, &err),
             *split = task_state_create(tasks[i], &err);

        EXPECT_OK(alone && split && search_kind()->split(joint, joint_state, i, split, &err), err);
        expect_same_render(tasks[i], alone, split, FORMAT_JSON);
        expect_same_render(tasks[i], alone, split, FORMAT_TSV);
        task_state_destroy(tasks[i], alone);
        task_state_destroy(tasks[i], split);
        task_destroy((struct task *)tasks[i]);
    }
    task_state_destroy(joint, joint_state);
    task_destroy(joint);
    sequence_set_release(targets);
    free(letters);
}

static void test_bad_options_are_refused_by_name(void **state)
{
    static const struct {
        const char *options, *pointer, *words;
    } cases[] = {
        { "{\"top\":0}", "/top", "1 or more" },
        { "{\"top\":100001}", "/top", "max_top" },
        { "{\"hits_per_target\":1.5}", "/hits_per_target", "whole number" },
        { "{\"min_score\":\"high\"}", "/min_score", "a number" },
        { "{\"max_evalue\":-1}", "/max_evalue", "negative" },
        { "{\"max_evalue\":1,\"mode\":\"global\"}", "/max_evalue", "only local mode" },
        { "{\"max_evalue\":1,\"gap_open\":3}", "/max_evalue", "there are none, because" },
        { "{\"max_targets\":0}", "/max_targets", "1 or more" },
        { "{\"min_identity\":101}", "/min_identity", "from 0 to 100" },
        { "{\"min_query_coverage\":-1}", "/min_query_coverage", "from 0 to 100" },
        { "{\"composition\":\"no\"}", "/composition", "true or false" },
        { "{\"circular\":true,\"mode\":\"global\"}", "/circular", "local or semiglobal" },
        { "{\"evalue\":3}", "/evalue", "did you mean \"max_evalue\"" },
        { "{\"tpo\":3}", "/tpo", "did you mean \"top\"" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *fields = json_loads(cases[i].options, 0, NULL);
        struct error err;

        json_object_update_new(fields, json_pack("{s:s,s:s}", "query", "MKVLE", "target", "MKVLE"));
        EXPECT(!task_parse(search_kind(), &(struct request){ .fields = fields }, &LIMITS_DEFAULT, &err),
               "%s was accepted", cases[i].options);
        assert_string_equal(err.pointer, cases[i].pointer);
        EXPECT(strstr(err.message, cases[i].words), "%s: %s", cases[i].options, err.message);
        json_decref(fields);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_short_targets_match_the_oracle),
        cmocka_unit_test(test_every_set_of_free_ends_on_both_strands),
        cmocka_unit_test(test_windows_give_the_answer_of_one_sweep),
        cmocka_unit_test(test_deletions_longer_than_the_read_cross_window_borders),
        cmocka_unit_test(test_many_reads_on_a_plasmid),
        cmocka_unit_test(test_many_queries_against_few_targets),
        cmocka_unit_test(test_many_queries_keep_their_order),
        cmocka_unit_test(test_max_evalue_keeps_exactly_the_hits_within_it),
        cmocka_unit_test(test_streamed_targets_give_the_same_hits),
        cmocka_unit_test(test_streamed_targets_are_screened),
        cmocka_unit_test(test_joined_searches_get_their_own_results),
        cmocka_unit_test(test_hits_around_the_border_of_a_piece),
        cmocka_unit_test(test_bad_options_are_refused_by_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
