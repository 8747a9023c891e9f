/* The pcr kind: against the oracle, its formats, and primers that would explode. */
#include <stdio.h>

#include "tests/oracle/pcr.h"
#include "tests/support/kind_checks.h"
#include "tests/support/match_cases.h"

extern const struct job_kind pcr_kind;

static json_t *random_string(struct random *random, const char *alphabet, int64_t shortest, int64_t longest)
{
    char *letters = random_letters(random, alphabet, random_between(random, shortest, longest));
    json_t *string = json_string(letters);

    free(letters);
    return string;
}

/* Primers so short that they bind by chance. */
static json_t *random_pcr_request(struct random *random, uint64_t seed)
{
    const int mismatches = (int)(seed % 3), max_size = (int)random_between(random, 20, 200);
    json_t *pairs = json_array(), *records = json_array();

    for (int64_t left = random_between(random, 1, 3); left; left--) {
        json_t *forward = random_string(random, "ACGTACGTACGTRS", 3 + mismatches, 4 + 2 * mismatches);
        json_t *reverse =
            seed % 7 ? random_string(random, DNA_LETTERS, 3 + mismatches, 5 + 2 * mismatches) : json_incref(forward);

        json_array_append_new(pairs, json_pack("{sssoso}", "id", "p", "forward", forward, "reverse", reverse));
        json_array_append_new(records, random_string(random, DNA_LETTERS, 1, 160));
    }
    return json_pack("{sososbsisisisisi}", "primers", pairs, "target", records, "circular", (int)(seed % 2),
                     "max_mismatches", mismatches, "fixed_end", (int)random_between(random, 0, 3), "min_size",
                     seed % 5 ? 0 : max_size / 2, "max_size", max_size, "max_amplicons",
                     seed % 4 ? 1000 : (int)random_between(random, 0, 5));
}

static void test_random_jobs(void **state)
{
    size_t amplicons = 0;

    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct random random = { seed };
        json_t *fields = random_pcr_request(&random, seed), *expected = oracle_pcr(fields);
        const struct cut cut = { random_between(&random, 40, 300), 0 };

        FOR_EACH_RIG (rig) {
            json_t *results = rig_results(rig, &pcr_kind, fields, cut);

            EXPECT(json_equal(results, expected), "seed %zu on %s:\n%.900s\nshould be\n%.900s", (size_t)seed, rig->name,
                   json_dumps(results, 0), json_dumps(expected, 0));
            json_decref(results);
        }
        amplicons += json_array_size(json_object_get(json_array_get(expected, 0), "amplicons"));
        json_decref(expected);
        json_decref(fields);
    }
    assert_true(amplicons > 500);
}

/* The result and its warnings, or "POINTER: MESSAGE", must hold `words`. With NULL there must be no warning. Takes over
 * `fields`. */
static void expect_outcome(json_t *fields, const struct limits *limits, enum result_format format, const char *words)
{
    struct warnings warnings = { 0 };
    struct bytes out = { 0 };
    struct error err;
    struct task *task = task_parse(&pcr_kind, &(struct request){ .fields = fields }, limits, &err);
    void *state = task ? task_run_alone(task, rigs_all()->worker, UINT64_MAX, 1, &err) : NULL;

    if (state) {
        task_render_whole(task, state, format, &out);
        pcr_kind.warn(task, state, format, &warnings);
        bytes_append(&out, warnings.texts.data, warnings.texts.size);
    } else {
        bytes_printf(&out, "%s: %s", err.pointer, err.message);
    }
    EXPECT(words ? strstr(bytes_text(&out), words) != NULL : state && !warnings.count, "\"%.900s\" lacks \"%s\"",
           bytes_text(&out), words ? words : "silence");
    warnings_free(&warnings);
    bytes_free(&out);
    task_state_destroy(task, state);
    task_destroy(task);
    json_decref(fields);
}

#define PRIMERS "'primers':[{'id':'a b','forward':'GATTACAGGC','reverse':'CCGTTAGCAT'}]"

static void test_rotation_only_moves_amplicons(void **state)
{
    static const char circle[] = "GATTACAGGCacgtATGCTAACGGttttttttttt";
    const int size = sizeof circle - 1;

    (void)state;
    for (int shift = 0; shift < size; shift++) {
        json_t *fields = fields_of("{" PRIMERS ",'circular':true}");
        char row[128];

        json_object_set_new(fields, "target", json_sprintf("%s%.*s", circle + size - shift, size - shift, circle));
        snprintf(row, sizeof row,
                 "sequence\na b\t1\tfalse\ttarget1\t%d\t%d\t+\t24\t0\t0\tboth\tGATTACAGGCacgtATGCTAACGG\n", shift + 1,
                 (shift + 23) % size + 1);
        expect_outcome(fields, &LIMITS_DEFAULT, FORMAT_TSV, row);
    }
}

static void test_formats_and_refusals(void **state)
{
    static const struct {
        const char *request;
        enum result_format format;
        const char *words;
    } cases[] = {
        { "{" PRIMERS ",'circular':true,'target':'>c\\nGTAATCaaaaaaaaaaCGGTTAGCATtGCCT'}", FORMAT_BED,
          "c\t16\t31\ta b\t1\t-\nc\t0\t6\ta b\t1\t-\n" },
        { "{" PRIMERS ",'circular':true,'target':'>c\\nGTAATCaaaaaaaaaaCGGTTAGCATtGCCT'}", FORMAT_FASTA,
          ">c:17-6:- primers=a_b size=21 forward_mismatches=0 reverse_mismatches=1 "
          "primed_by=both\nGATTACAGGCaATGCTAACCG\n" },
        { "{" PRIMERS ",'target':'>c\\nGTAATCaaaaaaaaaaCGGTTAGCATtGCCT'}", FORMAT_TSV,
          "a b\t0\tfalse\tNA\tNA\tNA\tNA\tNA\tNA\tNA\tNA\tNA\n" },
        { "{" PRIMERS ",'target':'GATTACAGGCttGCCTGTAATC'}", FORMAT_TSV, "\t1\t22\t+\t22\t0\t0\tforward\t" },
        { "{" PRIMERS ",'target':'GATTACAGGGttATGCTAACGG'}", FORMAT_TSV, "a b\t0\tfalse" },
        { "{" PRIMERS ",'target':'GATTACAGGGttATGCTAACGG','fixed_end':0}", FORMAT_TSV, "\t22\t1\t0\tboth\t" },
        { "{" PRIMERS ",'target':'GATTACAGGCATGCTAACGGATGCTAACGG','max_amplicons':1}", FORMAT_BED,
          "target1\t0\t20\ta b\t0\t+\na b: only 1 of 2 amplicons are listed" },
        { "{" PRIMERS ",'target':'MKLEF'}", FORMAT_TSV, "/target: " },
        { "{" PRIMERS ",'target':'ACGT','min_size':6000}", FORMAT_TSV,
          "/min_size: min_size is 6000, but max_size is only 5000" },
        { "{" PRIMERS ",'target':'ACGT','fixed_end':11}", FORMAT_TSV,
          "it has 10 letters, fewer than the 11 that fixed_end" },
        { "{" PRIMERS ",'target':'ACGT','max_amplicons':'most'}", FORMAT_TSV, "or \"all\"" },
        { "{'primers':[{'forward':'GATTACAGGC','reverse':'NNNNNNNNNNNNNNNNNNAC'}],'target':'ACGT'}", FORMAT_TSV,
          "/primers/0: reverse primer 1 (pair1): it has 2 letters besides N" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_outcome(fields_of(cases[i].request), &LIMITS_DEFAULT, cases[i].format, cases[i].words);
}

/* `pairs` pairs on 20,000 bases of (AT)n, where each primer binds each strand 9,991 times. */
static json_t *repeat_request(int pairs, const char *more)
{
    json_t *fields = fields_of(more), *primers = json_array();
    struct bytes letters = { 0 };

    while (letters.size < 20000)
        bytes_append_text(&letters, "AT");
    while (pairs--)
        json_array_append_new(
            primers, fields_of("{'id':'r','forward':'ATATATATATATATATATAT','reverse':'ATATATATATATATATATAT'}"));
    json_object_update_new(fields, json_pack("{soss}", "primers", primers, "target", bytes_text(&letters)));
    bytes_free(&letters);
    return fields;
}

static void test_repeats_are_cut_or_refused(void **state)
{
    struct limits limits = LIMITS_DEFAULT;

    (void)state;
    /* Sites 2 to 4,980 bases apart: the sum of 9,991 - d for d from 1 to 2,490. */
    expect_outcome(repeat_request(1, "{'max_amplicons':2}"), &limits, FORMAT_TSV,
                   "r\t21776295\ttrue\ttarget1\t1\t24\t");
    expect_outcome(repeat_request(1, "{}"), &limits, FORMAT_BED, "r: only 10000 of 21776295 amplicons are listed");
    expect_outcome(repeat_request(1, "{'max_amplicons':'all'}"), &limits, FORMAT_BED,
                   "/max_amplicons: with the 21776295 amplicons of pair 1");
    limits.max_job_memory = 50 << 20;
    expect_outcome(repeat_request(1, "{'max_amplicons':9000000}"), &limits, FORMAT_BED, "max_job_memory");
    limits.max_result_rows = 8000;
    expect_outcome(repeat_request(1, "{'max_amplicons':0}"), &limits, FORMAT_TSV,
                   "r: a primer binds one strand at more than 2000 sites");
    expect_outcome(repeat_request(1, "{'max_amplicons':7000}"), &limits, FORMAT_TSV, "and 200 letters for each");
    expect_outcome(repeat_request(5, "{'max_amplicons':0}"), &limits, FORMAT_TSV,
                   "/primers: the primers bind at more than 16000 sites");
}

static void test_near_misses_are_named(void **state)
{
#define FORWARD "GATTACAGGC"
#define FORWARD_FLIPPED "GCCTGTAATC"
#define REVERSE "CCGTTAGCAT"
#define REVERSE_FLIPPED "ATGCTAACGG"
    /* The target is `first`, so many A's, `second` and a last A. */
    static const struct {
        const char *first;
        size_t between;
        const char *second, *members, *warning;
    } cases[] = {
        { FORWARD, 4980, REVERSE_FLIPPED, "", NULL },
        { FORWARD, 4981, REVERSE_FLIPPED, "", "but one of 5001 bases; raise max_size" },
        { REVERSE, 49980, FORWARD_FLIPPED, "", "but one of 50000 bases" },
        { FORWARD, 49981, REVERSE_FLIPPED, "", NULL },
        { FORWARD, 4981, REVERSE_FLIPPED, ",'max_size':5000", NULL },
        { FORWARD, 10, REVERSE_FLIPPED, ",'min_size':100", NULL },
        { FORWARD "\\n>next\\n", 6000, REVERSE_FLIPPED, "", NULL },
        { REVERSE_FLIPPED, 9000, FORWARD, "", "one of 21 bases across the origin" },
        { FORWARD_FLIPPED, 9000, REVERSE, "", "one of 21 bases across the origin" },
        { REVERSE_FLIPPED, 9000, FORWARD, ",'circular':false", NULL },
        { REVERSE_FLIPPED, 9000, FORWARD, ",'circular':true", NULL },
        { REVERSE_FLIPPED "\\n>next\\n", 100, FORWARD, "", NULL },
        { FORWARD, 100, REVERSE, "", "both primers match the same strand" },
        { REVERSE_FLIPPED, 100, FORWARD_FLIPPED, "", "both primers match the same strand" },
        { FORWARD, 9000, REVERSE, "", NULL },
        { FORWARD, 100, "", "", NULL },
    };
    static char filler[50000];

    (void)state;
    memset(filler, 'A', sizeof filler);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_outcome(json_of("{" PRIMERS ",'max_mismatches':0,'target':'>t\\n%s%.*s%sA'%s}", cases[i].first,
                               (int)cases[i].between, filler, cases[i].second, cases[i].members),
                       &LIMITS_DEFAULT, FORMAT_TSV, cases[i].warning);
    expect_outcome(json_of("{'primers':[{'forward':'TCGTCGGCAGCGTCAGATGTGTATAAGAGACAG" FORWARD "','reverse':'" REVERSE
                           "'}],'target':'" FORWARD "AAAA" REVERSE_FLIPPED "'}"),
                   &LIMITS_DEFAULT, FORMAT_TSV, "leave off any 5' tail");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_jobs),           cmocka_unit_test(test_rotation_only_moves_amplicons),
        cmocka_unit_test(test_formats_and_refusals),  cmocka_unit_test(test_repeats_are_cut_or_refused),
        cmocka_unit_test(test_near_misses_are_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
