/* Guides, motifs, plasmids and PCR through HTTP, against known answers and EMBOSS. */
#include <stdio.h>

#include "tests/bench/match_workloads.h"
#include "tests/support/jobs.h"

#define CASE(name) "tests/data/cases/" name

/* Requires a warning with those words, or for NULL none. */
static void expect_reply(struct http_response response, const char *body, const char *warning)
{
    const char *header = http_header(&response, "Alignd-Warning");

    EXPECT(response.status == 200, "status %ld: %s", response.status, bytes_text(&response.body));
    assert_string_equal(bytes_text(&response.body), body);
    EXPECT(warning ? header && strstr(header, warning) : !header, "the warning is %s", header ? header : "missing");
    http_response_free(&response);
}

/* The right values are seqkit's, fuzznuc's and fuzzpro's. */
static void test_known_cases(void **state)
{
    const struct form_part site = { "patterns", .value = "GAATTC" },
                           plasmid = { "target", .path = CASE("circular.gb") };
    const struct form_part guide = { "patterns", .path = CASE("guide.fa") },
                           locus = { "target", .path = CASE("guide-t.fa") };
    const struct form_part three = { "max_mismatches", .value = "3" };
    const char *both_strands = "pTest.1\t603\t606\tGAATTC\t0\t+\npTest.1\t0\t3\tGAATTC\t0\t+\n"
                               "pTest.1\t603\t606\tGAATTC\t0\t-\npTest.1\t0\t3\tGAATTC\t0\t-\n";
    const char *bed = "/v1/match?format=bed", *tsv = "/v1/match?format=tsv";

    expect_reply(HTTP(*state, .path = bed, .form = FORM(site, plasmid)), both_strands, NULL);
    expect_reply(HTTP(*state, .path = bed, .form = FORM(site, plasmid, { "circular", .value = "false" })), "", NULL);
    expect_reply(HTTP(*state, .path = bed,
                      .form = FORM({ "patterns", .value = "GXGXXG" }, { "target", .path = CASE("motif-t.fa") })),
                 "kinase\t30\t36\tGXGXXG\t0\t+\n", NULL);
    expect_reply(HTTP(*state, .path = tsv, .form = FORM(guide, locus, three)), "pattern\tcount\nguide\t3\n", NULL);
    expect_reply(HTTP(*state, .path = tsv, .form = FORM(guide, locus, three, { "fixed_end", .value = "3" })),
                 "pattern\tcount\nguide\t2\n", NULL);
}

static void test_stored_sets_keep_their_topology(void **state)
{
    static const char *const cases[][3] = {
        { CASE("circular.gb"), "", "2" },
        { CASE("circular.fa"), "", "0" },
        { CASE("circular.fa"), ",\"circular\":true", "2" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct http_response stored =
            BENCH_SEND(*state, .method = "PUT", .path = "/v1/datasets/plasmid", .file = cases[i][0]);

        http_response_free(&stored);
        expect_reply(
            HTTP(*state, .path = "/v1/match?format=tsv",
                 .body = path_of("{\"patterns\":\"GAATTC\",\"target\":{\"dataset\":\"plasmid\"}%s}", cases[i][1]).text),
            path_of("pattern\tcount\nGAATTC\t%s\n", cases[i][2]).text, NULL);
    }
}

/* A linear record between circular ones, with the same letters. */
static void test_each_record_has_its_own_topology(void **state)
{
    static const char *const options[][2] = { { "max_mismatches", "1" }, { "max_edits", "1" } };
    struct bytes records = { 0 };

    for (int i = 0; i < 3; i++)
        bytes_printf(&records,
                     "LOCUS       r%d 24 bp    DNA     %s\nORIGIN\n        1 acaggctttt tttttttttg gatt\n//\n", i,
                     i == 1 ? "linear" : "circular");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        expect_reply(
            HTTP(*state, .path = "/v1/match?format=bed",
                 .form = FORM({ "patterns", .value = ">a\nGATTACAGGC\n>b\n<ACAGGC" },
                              { "target", .value = bytes_text(&records) }, { options[i][0], .value = options[i][1] })),
            "r0\t20\t24\ta\t0\t+\nr0\t0\t6\ta\t0\t+\nr2\t20\t24\ta\t0\t+\nr2\t0\t6\ta\t0\t+\nr1\t0\t6\tb\t0\t+\n",
            NULL);
    bytes_free(&records);
}

static void test_bed_is_whole_or_warns(void **state)
{
    const char *cut = "{\"kind\":\"match\",\"text\":\"aaa\",\"patterns\":\"a\",\"max_positions\":1}";
    const struct job_id id = SUBMIT(*state, .body = cut);

    expect_reply(HTTP(*state, .path = "/v1/match?format=bed", .body = "{\"text\":\"aaa\",\"patterns\":\"aa\"}"),
                 "text\t0\t2\taa\t0\t+\ntext\t1\t3\taa\t0\t+\n", NULL);
    expect_reply(HTTP(*state, .path = "/v1/match?format=bed", .body = cut), "text\t0\t1\ta\t0\t+\n",
                 "only 1 of 3 matches");
    await_job(*state, id, "succeeded");
    expect_reply(HTTP(*state, .path = JOB_PATH(id, "/result?format=bed")), "text\t0\t1\ta\t0\t+\n",
                 "only 1 of 3 matches");
}

static void test_edits_in_json(void **state)
{
    json_t *answer = expect_json(
        HTTP(*state, .path = "/v1/match",
             .body = "{\"text\":\"a "
                     "colour\",\"patterns\":\"color\",\"max_edits\":1,\"fixed_end\":1,\"max_positions\":\"all\"}"),
        200);
    const char *cigar = "";
    int edits = 0;

    json_unpack(answer, "{s[{s[{sssi}]}]}", "results", "matches", "cigar", &cigar, "edits", &edits);
    assert_string_equal(cigar, "4=1D1=");
    assert_int_equal(edits, 1);
    json_decref(answer);
}

static void test_16s_amplicons(void **state)
{
    const struct form_part primers = { "primers",
                                       .value = "name,forward,reverse\nV4,GTGYCAGCMGCCGCGGTAA,GGACTACNVGGGTWTCTAAT\n" };
    const struct form_part genome = { "target", .path = EXAMPLE_GENOME };
    const struct job_id id = SUBMIT(*state, .form = FORM({ "kind", .value = "pcr" }, primers, genome));
    json_t *answer = expect_json(HTTP(*state, .path = "/v1/pcr", .form = FORM(primers, genome)), 200);
    const json_t *amplicons = json_object_get(json_array_get(json_object_get(answer, "results"), 0), "amplicons");

    assert_int_equal(json_array_size(amplicons), 7);
    for (size_t i = 0; i < json_array_size(amplicons); i++) {
        const char *letters = json_text(json_array_get(amplicons, i), "sequence");

        assert_int_equal(strlen(letters), 292);
        assert_memory_equal(letters, "GTGCCAGCAGCCGCGGTAA", 19);
    }
    await_job(*state, id, "succeeded");
    expect_same_result(HTTP(*state, .path = JOB_PATH(id, "/result?format=fasta")),
                       HTTP(*state, .path = "/v1/pcr?format=fasta", .form = FORM(primers, genome)));
    json_decref(answer);
}

/* The last pair lies in E. coli's REP elements, and has hundreds of amplicons. */
static void test_pcr_agrees_with_primersearch(void **state)
{
    struct bytes genome = genome_bases(), fasta = read_file(EXAMPLE_GENOME);
    json_t *pairs = draw_primer_pairs(&genome, 3);

    json_array_append_new(pairs,
                          json_pack("{ssss}", "forward", "GCCGGATGCGGCGTGAACGC", "reverse", "GCCTGATGCGACGCTGGCGC"));
    json_t *fields = json_pack("{sosssi}", "primers", pairs, "target", bytes_text(&fasta), "fixed_end", 0);
    json_t *answer = http_post_json(*state, "/v1/pcr", fields);
    compare_with_primersearch(*state, write_beside(*state, "genome.fa", &fasta).text, pairs, json_array_size(pairs),
                              json_object_get(answer, "results"));
    json_decref(answer);
    json_decref(fields);
    bytes_free(&genome);
    bytes_free(&fasta);
}

static void test_motifs_agree_with_fuzzpro(void **state)
{
    static const char *const cases[][2] = {
        { "N-{P}-[ST]-{P}", "0" },
        { "GXGXXG", "0" },
        { "[AG]-x(4)-G-K-[ST]", "1" },
        { "C-x(2,4)-C-x(3)-[LIVMFYWC]-x(8)-H-x(3,5)-H.", "0" },
        { "[RK]-x(2,3)-[DE]-x(2,3)-Y", "0" },
        { "<M-x-{P}-K", "0" },
        { "[DENQ]-x-L>", "0" },
    };
    struct bytes fasta = read_file(EXAMPLE_QUERIES);
    const struct path proteins = write_beside(*state, "proteins.fa", &fasta);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes report = { 0 };
        size_t count = 0;

        bench_command(LIST("fuzzpro", "-sequence", proteins.text, "-pattern", cases[i][0], "-pmismatch", cases[i][1],
                           "-rformat", "excel", "-stdout", "-auto"),
                      &report);
        for (const char *at = bytes_text(&report); (at = strstr(at, "\tpattern:")); at++)
            count++;
        EXPECT(count, "fuzzpro finds no %s", cases[i][0]);
        expect_reply(HTTP(*state, .path = "/v1/match?format=tsv",
                          .form = FORM({ "patterns", .value = cases[i][0] }, { "target", .path = proteins.text },
                                       { "max_mismatches", .value = cases[i][1] })),
                     path_of("pattern\tcount\n%s\t%zu\n", cases[i][0], count).text, NULL);
        bytes_free(&report);
    }
    bytes_free(&fasta);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_cases),
        cmocka_unit_test(test_stored_sets_keep_their_topology),
        cmocka_unit_test(test_each_record_has_its_own_topology),
        cmocka_unit_test(test_bed_is_whole_or_warns),
        cmocka_unit_test(test_edits_in_json),
        cmocka_unit_test(test_16s_amplicons),
        cmocka_unit_test(test_pcr_agrees_with_primersearch),
        cmocka_unit_test(test_motifs_agree_with_fuzzpro),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
