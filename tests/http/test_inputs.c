/* Inputs that were once misread, through the server. The right values are those of the tool beside each. */
#include <stdlib.h>

#include "tests/support/clients.h"
#include "tests/support/folders.h"

#define CASES "tests/data/cases/"

static void expect_text(struct http_response response, const char *wanted)
{
    EXPECT(response.status / 100 == 2 && strstr(bytes_text(&response.body), wanted), "wanted %s\ngot %ld %.900s",
           wanted, response.status, bytes_text(&response.body));
    http_response_free(&response);
}

static struct http_response match(struct server *server, struct form_part patterns, struct form_part target)
{
    return HTTP(server, .path = "/v1/match?format=tsv",
                .form = FORM(patterns, target, { "max_positions", .value = "9" }));
}

#define PATTERNS(...) ((struct form_part){ "patterns", __VA_ARGS__ })
#define TARGET(file) ((struct form_part){ "target", .path = CASES file })

static void test_masked_and_degenerate_dna_is_matched_as_dna(void **state)
{
    /* fuzznuc */
    expect_text(match(*state, PATTERNS(.path = CASES "xmask-patterns.txt"), TARGET("xmask-t.fa")),
                "ACGGGCTAGAACCTGTTCCG\t1\t");
    expect_text(match(*state, PATTERNS(.path = CASES "xmask-patterns.txt"), TARGET("xmask-t.fa")),
                "ATAANAATGCTCGTTCTCCA\t1\t");
    /* seqkit */
    expect_text(match(*state, PATTERNS(.value = "AATTGTCATGCGGAACAGGT"), TARGET("ambiguous-t.fa")),
                "amplicon\t11\t30\t-");
    /* cutadapt */
    expect_text(match(*state, PATTERNS(.path = CASES "inosine-q.fa"), TARGET("inosine-t.fa")), "\t279\t300\t-");
}

static struct http_response search(struct server *server, const char *query, const char *target)
{
    return HTTP(server, .path = "/v1/search?format=tsv",
                .form = FORM({ "query", .path = path_of(CASES "%s", query).text },
                             { "target", .path = path_of(CASES "%s", target).text }));
}

static void test_masked_and_degenerate_dna_is_searched_as_dna(void **state)
{
    expect_text(search(*state, "xmask-q.fa", "xmask-t.fa"), "100.000\t120\t0\t0\t1\t120\t220\t101\t"); /* blastn */
    expect_text(search(*state, "inosine-q.fa", "inosine-t.fa"), "\t1\t22\t300\t279\t");                /* cutadapt */
    expect_problem(search(*state, "dot-stop-q.fa", "dot-stop-t.fa"), 422, "invalid", "dots");
    expect_problem(search(*state, "lines.txt", "minus-t.fa"), 422, "invalid", "a list of several sequences");
}

static void test_wrong_inputs_are_refused(void **state)
{
    expect_problem(
        HTTP(*state, .path = "/v1/gapmis", .form = FORM({ "query", .path = CASES "prot.fa" }, TARGET("cds.fa"))), 422,
        "invalid", "alphabet");
    expect_problem(HTTP(*state, .path = "/v1/align", .body = "{\"query\":[\"P69905\"],\"target\":\"MKVLE\"}"), 422,
                   "invalid", "accession");
    expect_problem(match(*state, PATTERNS(.value = "rose"), TARGET("text.txt")), 422, "invalid", "match's text");
    expect_problem(match(*state, PATTERNS(.path = CASES "pair.tsv"), TARGET("minus-t.fa")), 422, "invalid",
                   "columns 1 and 2");
    expect_problem(HTTP(*state, .path = "/v1/match",
                        .form = FORM(PATTERNS(.path = CASES "utf16-words.txt"), { "text", .path = CASES "text.txt" })),
                   422, "invalid", "UTF-16");
    expect_problem(HTTP(*state, .path = "/v1/match",
                        .form = FORM(PATTERNS(.value = "GAATTC"), { "text", .path = CASES "gene.fa" })),
                   422, "invalid", "give the file as target");
}

static void test_tables_give_their_names(void **state)
{
    expect_text(match(*state, PATTERNS(.path = CASES "pep.tsv"), TARGET("prot.fa")), "\nTTR\t1\t");
}

#define GENE "ATGGCGTACGTTAGCCGATTACAGGCTTAACG"

static void test_an_upload_in_doubt_must_name_its_type(void **state)
{
    expect_problem(HTTP(*state, .method = "PUT", .path = "/v1/datasets/a", .body = GENE "E"), 422, "invalid",
                   "type=dna");
    expect_problem(HTTP(*state, .method = "PUT", .path = "/v1/datasets/a", .body = "CCWGGRYAC"), 422, "invalid",
                   "type=dna");
    expect_text(HTTP(*state, .method = "PUT", .path = "/v1/datasets/a",
                     .body = ">p\n"
                             "MKVLEQPFLLEEDRSMKVLEQPFLLEEDRS"
                             "\n>g\n" GENE GENE GENE GENE),
                "record 2 (g), line 3 looks like DNA");
    expect_text(HTTP(*state, .method = "PUT", .path = "/v1/datasets/a", .file = "tests/data/files/xz.fa.xz"),
                "\"type\":\"dna\",\"sequences\":3");
}

/* The directory was written by the release that took these for protein. */
static void test_dna_that_was_stored_as_protein_is_retyped(void **state)
{
    const struct path folder = path_of("%s/mistyped", ((struct server *)*state)->folder);

    assert_int_equal(system(path_of("cp -R --no-preserve=mode tests/data/mistyped-store '%s'", folder.text).text), 0);
    struct server *server = SERVER_START(.data_dir = folder.text);
    expect_text(HTTP(server, .path = "/v1/datasets/meant?type=protein", .method = "PUT", .file = CASES "xmask-t.fa"),
                "\"protein\"");
    for (int start = 0; start < 2; start++) {
        static const char *const names[] = { "masked", "panel", "protein", "declared", "meant" };

        for (size_t i = 0; i < COUNT_OF(names); i++) {
            json_t *dataset = expect_json(HTTP(server, .path = path_of("/v1/datasets/%s", names[i]).text), 200);

            assert_string_equal(json_string_value(json_object_get(dataset, "type")), i < 2 ? "dna" : "protein");
            assert_int_equal(json_array_size(json_object_get(dataset, "warnings")), i < 2);
            json_decref(dataset);
        }
        expect_text(match(server, PATTERNS(.value = "ACGGGCTAGAACCTGTTCCG"),
                          (struct form_part){ "target_dataset", .value = "masked" }),
                    "clone\t201\t220\t-");
        if (!start) {
            server_halt(server);
            server_restart(server, NULL);
        }
    }
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_masked_and_degenerate_dna_is_matched_as_dna),
        cmocka_unit_test(test_masked_and_degenerate_dna_is_searched_as_dna),
        cmocka_unit_test(test_wrong_inputs_are_refused),
        cmocka_unit_test(test_tables_give_their_names),
        cmocka_unit_test(test_an_upload_in_doubt_must_name_its_type),
        cmocka_unit_test(test_dna_that_was_stored_as_protein_is_retyped),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
