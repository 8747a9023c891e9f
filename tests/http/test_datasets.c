/* /v1/datasets as a client sees it. */
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/jobs.h"

#define FILES "tests/data/files/"
#define PUT(server, where, ...) HTTP(server, .method = "PUT", .path = "/v1/datasets/" where, __VA_ARGS__)
#define GET(server, where) HTTP(server, .path = "/v1/datasets/" where)
#define DELETE(server, where) HTTP(server, .method = "DELETE", .path = "/v1/datasets/" where)

static void expect_member(struct http_response response, const char *name, const char *expected)
{
    json_t *body = expect_json(response, 200);

    assert_string_equal(json_text(body, name), expected);
    json_decref(body);
}

static void expect_sha256sum(const json_t *dataset, const char *file)
{
    FILE *output = popen(path_of("sha256sum %s", file).text, "r");
    char sum[65] = "";

    assert_true(output && fread(sum, 1, 64, output) == 64);
    pclose(output);
    assert_string_equal(json_text(dataset, "sha256"), sum);
}

static void test_put_get_list_and_delete(void **state)
{
    struct server *server = *state;
    json_t *put = expect_json(PUT(server, "b.1", .body = ">x\nMKVLE\n>none\n>y\nWW\n"), 201);

    assert_string_equal(json_text(put, "type"), "protein");
    assert_int_equal(json_integer_value(json_object_get(put, "sequences")), 2);
    assert_int_equal(json_integer_value(json_object_get(put, "letters")), 7);
    assert_int_equal(json_array_size(json_object_get(put, "warnings")), 1);
    expect_status(PUT(server, "a", .body = "ACGT"), 201);
    expect_member(PUT(server, "a?type=protein", .body = "ACGT"), "type", "protein");
    expect_member(PUT(server, "a?type=text", .body = "1 + 1"), "type", "text");

    server_kill(server);
    server_restart(server, NULL);
    json_t *got = expect_json(GET(server, "b.1"), 200), *all = expect_json(HTTP(server, .path = "/v1/datasets"), 200);
    const json_t *datasets = json_object_get(all, "datasets");
    assert_true(json_equal(put, got));
    assert_int_equal(json_array_size(datasets), 2);
    assert_string_equal(json_text(json_array_get(datasets, 0), "name"), "a");
    assert_true(json_equal(put, json_array_get(datasets, 1)));
    expect_problem(GET(server, "a/sequences/x"), 422, "invalid", "is text");

    expect_status(DELETE(server, "a"), 204);
    expect_status(DELETE(server, "b.1"), 204);
    expect_problem(DELETE(server, "a"), 404, "not_found", "\"a\"");
    expect_problem(GET(server, "a"), 404, "not_found", "\"a\"");
    await_file_count(server, "sets", 0);
    json_decref(put);
    json_decref(got);
    json_decref(all);
}

static void test_names_and_types_are_checked(void **state)
{
    static const char *const names[] = { "a%2Fb", "%2E%2E%2Fup", ".hidden", "-flag", "two%20words", "caf%C3%A9" };
    struct server *server = *state;

    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_problem(HTTP(server, .method = "PUT", .path = path_of("/v1/datasets/%s", names[i]).text, .body = "ACGT"),
                       422, "invalid", "cannot name a dataset");
    expect_status(HTTP(server, .method = "PUT", .path = path_of("/v1/datasets/%0128d", 0).text, .body = "ACGT"), 201);
    expect_status(HTTP(server, .method = "PUT", .path = path_of("/v1/datasets/%0129d", 0).text, .body = "ACGT"), 422);
    expect_problem(PUT(server, "x?type=rna", .body = "ACGU"), 422, "invalid", "dna");
    expect_problem(PUT(server, "x?type=dna", .body = ">p\nMKVLE\n"), 422, "invalid", "line 2");
    expect_problem(PUT(server, "x", .body = ""), 422, "invalid", NULL);
    expect_problem(PUT(server, "x", .form = FORM({ "file", .path = FILES "clean.fa" })), 422, "invalid", "curl -T");
    expect_status(GET(server, "x"), 404);
}

static void test_look_up_with_ranges(void **state)
{
    struct server *server = *state;
    struct bytes big = random_fasta(1, DNA_LETTERS, 1, 1000000);

    put_dataset(server, "ids", ">sp|P1|A/1-9 \"odd\" \\ text\nACGUacgtN\n>twice\nAA\n>twice\nCC\n");
    expect_member(GET(server, "ids/sequences/sp%7CP1%7CA%2F1-9"), "description", "\"odd\" \\ text");
    expect_member(GET(server, "ids/sequences/sp%7CP1%7CA%2F1-9"), "sequence", "ACGUacgtN");
    expect_member(GET(server, "ids/sequences/sp%7CP1%7CA%2F1-9?start=4&end=5"), "sequence", "Ua");
    expect_member(GET(server, "ids/sequences/sp%7CP1%7CA%2F1-9?start=9&end=500"), "sequence", "N");
    expect_member(GET(server, "ids/sequences/twice?end=1"), "sequence", "A");
    expect_problem(GET(server, "ids/sequences/twice?start=0"), 422, "invalid", "start");
    expect_problem(GET(server, "ids/sequences/twice?start=3"), 422, "invalid", "has 2 letters");
    expect_problem(GET(server, "ids/sequences/twice?start=2&end=1"), 422, "invalid", "before the start");
    expect_problem(GET(server, "ids/sequences/P1"), 404, "not_found", "no sequence \"P1\"");
    expect_problem(GET(server, "nothing/sequences/P1"), 404, "not_found", "no dataset");

    put_dataset(server, "big", bytes_text(&big));
    big.size--;
    expect_member(GET(server, "big/sequences/s0?start=2"), "sequence", bytes_text(&big) + strlen(">s0\n") + 1);
    bytes_free(&big);
}

static json_int_t count_across_the_origin(struct server *server)
{
    json_t *answer = expect_json(
        HTTP(server, .path = "/v1/match", .body = "{\"patterns\":[\"GATTACA\"],\"target\":{\"dataset\":\"ring\"}}"),
        200);
    const json_int_t count =
        json_integer_value(json_object_get(json_array_get(json_object_get(answer, "results"), 0), "count"));

    json_decref(answer);
    return count;
}

static void test_an_upload_says_whether_its_records_are_circular(void **state)
{
    static const char fasta[] = ">p\nTACACCCCCCGAT\n";
    static const char genbank[] =
        "LOCUS       p 13 bp DNA circular SYN 01-JAN-2020\nORIGIN\n        1 tacacccccc gat\n//\n";
    struct server *server = *state;

    put_dataset(server, "ring", fasta);
    assert_int_equal(count_across_the_origin(server), 0);
    put_dataset(server, "ring?circular=true", fasta);
    assert_int_equal(count_across_the_origin(server), 1);
    put_dataset(server, "ring", genbank);
    assert_int_equal(count_across_the_origin(server), 1);
    put_dataset(server, "ring?circular=false", genbank);
    assert_int_equal(count_across_the_origin(server), 0);
    expect_problem(PUT(server, "ring?circular=maybe", .body = fasta), 422, "invalid", "circular");
    expect_problem(PUT(server, "ring?circular=true&type=text", .body = fasta), 422, "invalid", "text");
    expect_status(DELETE(server, "ring"), 204);
}

static void test_a_dataset_and_its_jobs_count_its_circular_records(void **state)
{
#define ENTRY(topology) "LOCUS       p 7 bp DNA " topology " SYN 01-JAN-2020\nORIGIN\n        1 gattaca\n//\n"
    struct server *server = *state;

    put_dataset(server, "rings", ENTRY("circular") ENTRY("linear") ENTRY("circular"));
    server_restart(server, NULL);
    json_t *dataset = expect_json(GET(server, "rings"), 200);
    json_t *job =
        expect_json(HTTP(server, .path = "/v1/jobs",
                         .body = "{\"kind\":\"match\",\"patterns\":\"A\",\"target\":{\"dataset\":\"rings\"}}"),
                    202);
    const json_t *input = json_object_get(json_object_get(json_object_get(job, "request"), "inputs"), "target");

    assert_int_equal(json_integer_value(json_object_get(dataset, "circular_sequences")), 2);
    assert_int_equal(json_integer_value(json_object_get(input, "circular_sequences")), 2);
    json_decref(job);
    json_decref(dataset);
    expect_status(DELETE(server, "rings"), 204);
}

static void expect_clean_records(struct server *server, const char *file)
{
    static const char third[] = "CGTCGCGATAGATGATCGGGGATTCAGTAACATTCACGCCNNAAGTGAATTCAAACAGGGTTCTGGCGTCGTTCTCGTACTGT";
    json_t *dataset = expect_json(GET(server, "file"), 200);
    json_t *record = expect_json(GET(server, "file/sequences/seq3"), 200);

    EXPECT(json_integer_value(json_object_get(dataset, "letters")) == 293 &&
               strcasecmp(json_text(record, "sequence"), third) == 0,
           "after %s", file);
    json_decref(dataset);
    json_decref(record);
}

static void test_files_as_people_save_them(void **state)
{
    struct server *server = *state;
    glob_t good, refused;

    assert_int_equal(glob(FILES "*.*", 0, NULL, &good), 0);
    assert_int_equal(glob(FILES "refused/*", 0, NULL, &refused), 0);
    for (size_t i = 0; i < good.gl_pathc; i++) {
        json_t *dataset = expect_json(PUT(server, "file", .file = good.gl_pathv[i]), i ? 200 : 201);

        expect_sha256sum(dataset, good.gl_pathv[i]);
        expect_clean_records(server, good.gl_pathv[i]);
        json_decref(dataset);
    }
    for (size_t i = 0; i < refused.gl_pathc; i++) {
        struct http_response response = PUT(server, "file", .file = refused.gl_pathv[i]);

        expect_status(response, response.status == 400 ? 400 : 422);
        expect_clean_records(server, refused.gl_pathv[i]);
    }
    await_file_count(server, "drafts", 0);
    globfree(&good);
    globfree(&refused);
}

/* What has come is valid FASTA, so only the framing shows that it is not all. */
static void test_a_cut_off_upload_leaves_the_earlier_dataset(void **state)
{
    struct server *server = *state;
    struct bytes fasta = random_fasta(2, DNA_LETTERS, 3, 1000000);
    const struct path framings[] = { path_of("Content-Length: %zu\r\n\r\n", fasta.size + 1),
                                     path_of("Transfer-Encoding: chunked\r\n\r\n%zx\r\n", fasta.size) };

    put_dataset(server, "cut", ">s0\nGATTACA\n");
    const size_t files = folder_count(server->data_dir, "sets");
    for (size_t i = 0; i < 2 * COUNT_OF(framings); i++) {
        const struct path head =
            path_of("PUT /v1/datasets/cut HTTP/1.1\r\nHost: localhost\r\n%s", framings[i / 2].text);
        const int connection = raw_connect(server);

        raw_send(connection, head.text, strlen(head.text));
        raw_send(connection, fasta.data, fasta.size);
        await_file_count(server, "drafts", 1);
        expect_member(GET(server, "cut/sequences/s0"), "sequence", "GATTACA");
        if (i % 2) {
            server_kill(server);
            server_restart(server, NULL);
        }
        close(connection);
        await_file_count(server, "drafts", 0);
        expect_member(GET(server, "cut/sequences/s0"), "sequence", "GATTACA");
    }
    bytes_append_text(&fasta, ">last\nAC#GT\n");
    expect_problem(PUT(server, "cut", .body = bytes_text(&fasta)), 422, "invalid", "line 8");
    expect_member(GET(server, "cut/sequences/s0"), "sequence", "GATTACA");
    assert_int_equal(folder_count(server->data_dir, "sets"), files);
    bytes_free(&fasta);
}

static void test_a_key_changes_only_its_own_datasets(void **state)
{
    struct server *server = *state;
    const struct path keys = write_two_keys(server);

    put_dataset(server, "from-before", "ACGT");
    server_halt(server);
    server_restart(server, &(struct server_options){ .flags = LIST("--api-keys-file", keys.text) });
    server->key = FIRST_KEY;
    put_dataset(server, "owned?readers=all", ">s\nAAAA\n");
    server->key = SECOND_KEY;
    expect_problem(PUT(server, "owned", .body = ">s\nCCCC\n"), 403, "forbidden", "another API key");
    expect_problem(DELETE(server, "owned"), 403, "forbidden", "another API key");
    expect_member(GET(server, "owned"), "owner", "one");
    expect_member(GET(server, "owned/sequences/s"), "sequence", "AAAA");
    expect_member(PUT(server, "from-before", .body = "CCCC"), "owner", "two");
    server->key = FIRST_KEY;
    expect_status(DELETE(server, "owned"), 204);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_put_get_list_and_delete),
        cmocka_unit_test(test_names_and_types_are_checked),
        cmocka_unit_test(test_look_up_with_ranges),
        cmocka_unit_test(test_an_upload_says_whether_its_records_are_circular),
        cmocka_unit_test(test_a_dataset_and_its_jobs_count_its_circular_records),
        cmocka_unit_test(test_files_as_people_save_them),
        cmocka_unit_test(test_a_cut_off_upload_leaves_the_earlier_dataset),
        cmocka_unit_test(test_a_key_changes_only_its_own_datasets),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
