/* POST /v1/datasets/NAME/sequences. */
#include <stdio.h>

#include "tests/support/cluster.h"

#define PATH(name) "/v1/datasets/" name "/sequences"
#define PROTEINS                                                                                                       \
    ">sp|P69905|HBA_HUMAN Hemoglobin alpha\nMVLSPADKTN\n>gi|42|ref|NP_000509.1| beta\nMVHLTPEEKS\n"                    \
    ">XP_1.1\nMEEL\n>XP_1.2\nMFFL\n>twin one\nMIIL\n>P1\nMLLL\n>tr|P1|OTHER\nMPPL\n>twin "                             \
    "two\nMQQL\n>pdb|1ABC|A\nMEEF\n"
#define BASES ">chr1 first\nAACCGGTTacgtRYN\n>chr1:2-3\nTTTTG\n>HLA-A*01:01\nACGGT\n"

static int start(void **state)
{
    server_setup(state);
    put_dataset(*state, "proteins", PROTEINS);
    put_dataset(*state, "rna", ">r\nAACGU\n");
    put_dataset(*state, "bases", BASES);
    put_dataset(*state, "circles?circular=true", BASES);
    put_dataset(*state, "words?type=text", "some >text\n\n");
    return 0;
}

static void expect_text(struct http_response response, const char *text)
{
    EXPECT(response.status == 200, "status %ld: %s", response.status, bytes_text(&response.body));
    assert_string_equal(bytes_text(&response.body), text);
    http_response_free(&response);
}

static struct http_response fetch(struct server *server, const char *dataset, const char *ids)
{
    return HTTP(server, .path = path_of(PATH("%s"), dataset).text, .body = path_of("{\"ids\":[%s]}", ids).text);
}

static void test_ids_accessions_regions_and_strands(void **state)
{
    static const struct {
        const char *dataset, *ids, *fasta;
    } cases[] = {
        { "proteins", "", "" },
        { "proteins", "\"XP_1.2\",\"XP_1.1\",\"XP_1.2\"", ">XP_1.2\nMFFL\n>XP_1.1\nMEEL\n>XP_1.2\nMFFL\n" },
        { "proteins", "\"P69905:2-4\"", ">sp|P69905|HBA_HUMAN:2-4 Hemoglobin alpha\nVLS\n" },
        { "proteins", "\"HBA_HUMAN\"", ">sp|P69905|HBA_HUMAN Hemoglobin alpha\nMVLSPADKTN\n" },
        { "proteins", "\"sp|P69905\"", ">sp|P69905|HBA_HUMAN Hemoglobin alpha\nMVLSPADKTN\n" },
        { "proteins", "\"NP_000509\"", ">gi|42|ref|NP_000509.1| beta\nMVHLTPEEKS\n" },
        { "proteins", "\"NP_000509.1:10-10\"", ">gi|42|ref|NP_000509.1|:10-10 beta\nS\n" },
        { "proteins", "\"1ABC_A\"", ">pdb|1ABC|A\nMEEF\n" },
        { "rna", "\"r:-\"", ">r:-\nACGUU\n" },
        { "proteins", "\"P1\"", ">P1\nMLLL\n" },
        { "proteins", "\"twin\"", ">twin one\nMIIL\n>twin two\nMQQL\n" },
        { "bases", "\"chr1:7-15:-\"", ">chr1:7-15:- first\nNRYacgtAA\n" },
        { "bases", "\"chr1:13-1,000\"", ">chr1:13-15 first\nRYN\n" },
        { "bases", "\"chr1:13-99:+\"", ">chr1:13-15 first\nRYN\n" },
        { "bases", "\"chr1:2-3\",\"chr1:2-3:-\",\"chr1:2-3:4-5\"",
          ">chr1:2-3\nTTTTG\n>chr1:2-3:-\nCAAAA\n>chr1:2-3:4-5\nTG\n" },
        { "bases", "\"HLA-A*01:01:-\"", ">HLA-A*01:01:-\nACCGT\n" },
        { "circles", "\"chr1:14-3\",\"chr1:14-3:-\"", ">chr1:14-3 first\nYNAAC\n>chr1:14-3:- first\nGTTNR\n" },
        { "circles", "\"HLA-A*01:01:3-2\"", ">HLA-A*01:01:3-2\nGGTAC\n" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_text(fetch(*state, cases[i].dataset, cases[i].ids), cases[i].fasta);
}

static void test_without_ids_the_dataset_comes_back(void **state)
{
    expect_text(HTTP(*state, .path = PATH("proteins"), .body = "{}"), PROTEINS);
    expect_text(HTTP(*state, .method = "POST", .path = PATH("bases")), BASES);
    expect_text(HTTP(*state, .path = PATH("words"), .body = "{}"), "some >text\n\n");
}

static void test_what_cannot_be_meant_is_refused(void **state)
{
    static const struct {
        const char *dataset, *ids, *words;
    } cases[] = {
        { "proteins", "\"XP_1\"", "\"XP_1.1\" or \"XP_1.2\"" },
        { "proteins", "\"twin:1-2\"", "records 5 and 8" },
        { "proteins", "\"P1:-\"", "no reverse strand" },
        { "proteins", "\"P1\",7", "number 2" },
        { "proteins", "\"P1\\u0000\"", "NUL" },
        { "bases", "\"chr1:0-3\"", "positions 1 to 15" },
        { "bases", "\"chr1:16-99999999999999999999999\"", "positions 1 to 15" },
        { "bases", "\"chr1:9-4\"", "4-9:-" },
        { "words", "\"some\"", "no ids" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_problem(fetch(*state, cases[i].dataset, cases[i].ids), 422, "invalid", cases[i].words);
    expect_problem(HTTP(*state, .path = PATH("bases"), .body = "{\"id\":[]}"), 422, "unknown_field", "ids");
    expect_problem(HTTP(*state, .path = PATH("bases"), .body = "{\"ids\":\"chr1\"}"), 422, "invalid", "array");
    expect_problem(HTTP(*state, .path = PATH("bases"), .body = "chr1"), 400, "unreadable", "JSON");
    expect_problem(fetch(*state, "absent", ""), 404, "not_found", "absent");
}

static void test_missing_ids_are_named(void **state)
{
    static const char absent[] =
        "[\"sp\",\"P6990\",\"p1\",\"\",\"P1:2\",\"NP_000509.2\",\"a\",\"b\",\"c\\r\\nd\",\"e\"]";
    const struct path ids = path_of("\"P1\",%.*s", (int)strlen(absent) - 2, absent + 1);
    json_t *problem = expect_json(fetch(*state, "proteins", ids.text), 404), *expected = json_loads(absent, 0, NULL);

    assert_true(json_equal(json_object_get(problem, "missing"), expected));
    assert_non_null(strstr(json_text(problem, "detail"), "\"a\", \"b\" and 2 more"));
    json_decref(problem);
    json_decref(expected);

    struct http_response partial =
        HTTP(*state, .path = PATH("proteins"), .body = "{\"ids\":[\"a\\r\\nb\",\"P1\"],\"skip_missing\":true}");
    assert_non_null(strstr(http_header(&partial, "Alignd-Warning"), "no sequence \"a\\x0"));
    expect_text(partial, ">P1\nMLLL\n");
}

/* The regions are long enough to be cut into chunks at any place. */
static void test_regions_are_those_of_samtools(void **state)
{
    enum { LENGTH = 400000 };
    struct server *server = *state;
    struct random random = { 5 };
    const struct path file = path_of("%s/genome.fa", server->folder), list = path_of("%s/regions", server->folder);
    const struct path expected = path_of("%s/expected.fa", server->folder);
    char *letters = random_letters(&random, "ACGTacgtNRYKMSWBDHV", LENGTH);
    struct bytes text = { 0 };

    bytes_printf(&text, ">g\n%s\n", letters);
    file_write_text(file.text, bytes_text(&text));
    put_dataset(server, "genome", bytes_text(&text));
    for (int is_reverse = 0; is_reverse < 2; is_reverse++) {
        json_t *ids = json_array(), *body = json_pack("{so}", "ids", ids);

        text.size = 0;
        for (int i = 0; i < 200; i++) {
            const int first = (int)random_between(&random, 1, LENGTH);
            const int last = (int)random_between(&random, first, i % 20 ? MIN(first + 130, LENGTH) : LENGTH);

            bytes_printf(&text, "g:%d-%d\n", first, last);
            json_array_append_new(ids, json_sprintf("g:%d-%d%s", first, last, is_reverse ? ":-" : ""));
        }
        file_write_text(list.text, bytes_text(&text));
        const struct path command = path_of("samtools faidx -n 80 %s --mark-strand custom,,:- -r %s -o %s %s",
                                            is_reverse ? "-i" : "", list.text, expected.text, file.text);
        assert_int_equal(system(command.text), 0);
        struct bytes fasta = read_file(expected.text);
        char *request = json_dumps(body, 0);
        expect_text(HTTP(server, .path = PATH("genome"), .body = request), bytes_text(&fasta));
        free(request);
        bytes_free(&fasta);
        json_decref(body);
    }
    bytes_free(&text);
    free(letters);
}

static bool knows_both(struct server *node)
{
    json_t *list = expect_json(HTTP(node, .path = "/v1/datasets"), 200);
    const size_t count = json_array_size(json_object_get(list, "datasets"));

    json_decref(list);
    return count == 2;
}

static void test_any_node_serves_readers_and_no_one_else(void **state)
{
    const struct path keys = write_two_keys(*state);
    struct test_broker broker = { 0 };
    struct server *nodes[2];

    broker_start(&broker);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        nodes[i] = node_start(&broker, LIST("--api-keys-file", keys.text, "--cluster-lease-seconds", "20"));
        nodes[i]->key = FIRST_KEY;
    }
    await_cluster(nodes, COUNT_OF(nodes));
    put_dataset(nodes[0], "private", PROTEINS);
    put_dataset(nodes[0], "open?readers=all", BASES);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        AWAIT(knows_both(nodes[i]));
        expect_text(fetch(nodes[i], "private", "\"P1\""), ">P1\nMLLL\n");
        expect_text(HTTP(nodes[i], .path = PATH("open"), .body = "{}", .key = SECOND_KEY), BASES);
        expect_problem(HTTP(nodes[i], .path = PATH("private"), .body = "{}", .key = SECOND_KEY), 404, "not_found",
                       "no dataset");
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        server_stop(nodes[i]);
    broker_kill(&broker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ids_accessions_regions_and_strands),
        cmocka_unit_test(test_without_ids_the_dataset_comes_back),
        cmocka_unit_test(test_what_cannot_be_meant_is_refused),
        cmocka_unit_test(test_missing_ids_are_named),
        cmocka_unit_test(test_regions_are_those_of_samtools),
        cmocka_unit_test(test_any_node_serves_readers_and_no_one_else),
    };

    return cmocka_run_group_tests(tests, start, server_teardown);
}
