/* Who may see a dataset, on one node and across a cluster, and how much a key may store. */
#include <glob.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/cluster.h"

#define ADA "secret-of-ada"
#define BOB "secret-of-bob"
#define EVE "secret-of-eve"

#define PUT(server, who, where, ...)                                                                                   \
    HTTP(server, .method = "PUT", .path = "/v1/datasets/" where, .key = (who), __VA_ARGS__)
#define PATCH(server, who, name, json)                                                                                 \
    HTTP(server, .method = "PATCH", .path = "/v1/datasets/" name, .key = (who), .body = (json))
#define GET(server, who, where) HTTP(server, .path = "/v1/datasets/" where, .key = (who))
#define DELETE(server, who, name) HTTP(server, .method = "DELETE", .path = "/v1/datasets/" name, .key = (who))

#define STRAIN ">s\nGATTACAGATTACA\n"

static struct path folder, keys;

static int write_keys(void **state)
{
    (void)state;
    folder = folder_create_temporary();
    keys = path_of("%s/keys", folder.text);
    file_write_text(keys.text, "ada:" ADA "\nbob:" BOB "\neve:" EVE "\n");
    return 0;
}

static int remove_keys(void **state)
{
    (void)state;
    folder_remove(folder.text);
    return 0;
}

static void expect_readers(struct http_response response, long status, const char *wanted)
{
    json_t *dataset = expect_json(response, status), *readers = json_loads(wanted, JSON_DECODE_ANY, NULL);

    EXPECT(json_equal(json_object_get(dataset, "readers"), readers), "the readers are not %s", wanted);
    json_decref(readers);
    json_decref(dataset);
}

/* Every way to read the dataset "strain", and the status of each for a reader. */
static struct http_response ask(struct server *server, const char *key, size_t way, long *status)
{
    const struct http_request ways[] = {
        { .path = "/v1/datasets/strain" },
        { .path = "/v1/datasets/strain/sequences/s" },
        { .path = "/v1/search", .body = "{\"query\":\"GATTACA\",\"target\":{\"dataset\":\"strain\"}}" },
        { .path = "/v1/align", .body = "{\"target\":\"GATTACA\",\"query\":{\"\\u0064ataset\":\"strain\"}}" },
        { .path = "/v1/match", .body = "{\"target\":\"GATTACA\",\"patterns\":{\"dataset\":\"strain\"}}" },
        { .path = "/v1/gapmis",
          .form = FORM({ "query", .value = "GATTACA" }, { "target_dataset", .value = "strain" }) },
        { .path = "/v1/jobs",
          .form = FORM({ "kind", .value = "match" }, { "patterns", .value = "GA" },
                       { "target_dataset", .value = "strain" }) },
    };

    if (way == COUNT_OF(ways))
        return (struct http_response){ 0 };
    struct http_request request = ways[way];
    request.key = key;
    *status = strcmp(request.path, "/v1/jobs") == 0 ? 202 : 200;
    return http_send(server, &request);
}

static bool mentions_strain(struct server *server, const char *key, const char *path)
{
    struct http_response response = HTTP(server, .path = path, .key = key);
    const bool is_there = strstr(bytes_text(&response.body), "strain");

    expect_status(response, 200);
    return is_there;
}

static void expect_readable(struct server *server, const char *key)
{
    struct http_response response;
    long status;

    for (size_t way = 0; (response = ask(server, key, way, &status)).status; way++)
        expect_status(response, status);
    assert_true(mentions_strain(server, key, "/v1/datasets"));
}

/* All that the key is told of "strain". */
static struct bytes expect_hidden(struct server *server, const char *key)
{
    struct http_response response;
    struct bytes told = { 0 };
    long status;

    for (size_t way = 0; (response = ask(server, key, way, &status)).status; way++) {
        bytes_append_text(&told, bytes_text(&response.body));
        expect_problem(response, 404, "not_found", "no dataset");
    }
    struct http_response changes[] = { DELETE(server, key, "strain"),
                                       PATCH(server, key, "strain", "{\"readers\":\"all\"}") };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        bytes_append_text(&told, bytes_text(&changes[i].body));
        expect_status(changes[i], 404);
    }
    assert_false(mentions_strain(server, key, "/v1/datasets") || mentions_strain(server, key, "/metrics"));
    return told;
}

/* Word for word as if it did not exist. */
static void expect_absent(struct server *server, const char *key, struct bytes *when_absent)
{
    struct bytes told = expect_hidden(server, key);

    assert_string_equal(bytes_text(&told), bytes_text(when_absent));
    bytes_free(&told);
}

/* Ada changes it on `home`, and the others ask `away`. */
static void share_and_withdraw(struct server *home, struct server *away)
{
    struct bytes absent = expect_hidden(away, BOB);

    expect_readers(PUT(home, ADA, "strain", .body = STRAIN ">empty\n"), 201, "[]");
    expect_readable(away, ADA);
    expect_absent(away, BOB, &absent);
    expect_problem(PUT(away, BOB, "strain", .body = STRAIN), 403, "forbidden", "taken");

    json_t *shared = expect_json(PATCH(away, ADA, "strain", "{\"readers\":[\"bob\",\"bob\"]}"), 200);
    json_t *at_home = expect_json(GET(home, BOB, "strain"), 200);
    assert_int_equal(json_array_size(json_object_get(at_home, "warnings")), 1);
    for (const char *const *member = LIST("readers", "created", "bytes", "owner"); *member; member++)
        assert_true(json_equal(json_object_get(shared, *member), json_object_get(at_home, *member)));
    expect_readable(away, BOB);
    expect_absent(away, EVE, &absent);
    expect_problem(PATCH(away, BOB, "strain", "{\"readers\":\"all\"}"), 403, "forbidden", "another API key");
    expect_problem(DELETE(away, BOB, "strain"), 403, "forbidden", "another API key");

    expect_readers(PUT(home, ADA, "strain", .body = STRAIN ">t\nACGTACGT\n"), 200, "[\"bob\"]");
    expect_readers(PATCH(home, ADA, "strain", "{\"readers\":\"all\"}"), 200, "\"all\"");
    expect_readable(away, EVE);
    expect_readers(PATCH(home, ADA, "strain", "{\"readers\":[\"eve\"]}"), 200, "[\"eve\"]");
    expect_absent(away, BOB, &absent);
    expect_readers(PUT(home, ADA, "strain?readers=", .body = STRAIN), 200, "[]");
    expect_absent(away, EVE, &absent);
    expect_readers(PUT(home, ADA, "strain?readers=eve,bob", .body = STRAIN), 200, "[\"eve\",\"bob\"]");
    expect_readable(away, BOB);
    json_decref(shared);
    json_decref(at_home);
    bytes_free(&absent);
}

static void test_a_dataset_exists_only_for_its_readers(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--api-keys-file", keys.text));

    (void)state;
    share_and_withdraw(server, server);
    expect_status(PATCH(server, ADA, "strain", "{\"readers\":[\"eve\"]}"), 200);
    server_kill(server);
    server_restart(server, NULL);
    expect_status(GET(server, BOB, "strain"), 404);
    expect_readers(GET(server, EVE, "strain"), 200, "[\"eve\"]");

    expect_problem(PUT(server, ADA, "new?readers=bob,bo", .body = STRAIN), 422, "invalid", "called \"bo\"");
    for (const char *const *body = LIST("{}", "{\"readers\":\"bob\"}", "{\"readers\":[\"bob\",1]}", "[]",
                                        "{\"readers\":[\"bob\\u0000\"]}", "{\"readers\":[\"all\"]}");
         *body; body++)
        expect_problem(PATCH(server, ADA, "strain", *body), 422, "invalid", NULL);
    expect_problem(PATCH(server, ADA, "strain", "{\"reader\":\"all\"}"), 422, "unknown_field", "readers");
    expect_readers(GET(server, ADA, "strain"), 200, "[\"eve\"]");

    /* A spell without keys opens nothing for good, and promises nothing. */
    server_restart(server, &(struct server_options){ 0 });
    expect_readers(PUT(server, "", "strain", .body = STRAIN), 200, "[\"eve\"]");
    expect_readers(PUT(server, "", "common", .body = STRAIN), 201, "\"all\"");
    expect_problem(PUT(server, "", "new?readers=", .body = STRAIN), 422, "invalid", "no API keys");
    expect_problem(PATCH(server, "", "common", "{\"readers\":[]}"), 422, "invalid", "no API keys");
    server_restart(server,
                   &(struct server_options){ .flags = LIST("--api-keys-file", keys.text), .skips_ready = true });
    expect_status(GET(server, BOB, "strain"), 404);
    expect_status(GET(server, EVE, "common"), 200);
    expect_status(PATCH(server, BOB, "common", "{\"readers\":[]}"), 200);
    expect_status(GET(server, EVE, "common"), 404);
    server_stop(server);
}

static void test_datasets_of_the_first_store_become_their_owners(void **state)
{
    const struct path data = path_of("%s/old", folder.text);
    sqlite3 *catalogue;

    (void)state;
    assert_int_equal(system(path_of("cp -R --no-preserve=mode tests/data/store-v1 '%s'", data.text).text), 0);
    assert_int_equal(sqlite3_open(path_of("%s/catalogue.sqlite", data.text).text, &catalogue), SQLITE_OK);
    assert_int_equal(sqlite3_exec(catalogue,
                                  "UPDATE datasets SET name = 'owned', owner = 'ada' WHERE rowid = 1;"
                                  "UPDATE datasets SET name = 'common', owner = '' WHERE rowid = 2",
                                  NULL, NULL, NULL),
                     SQLITE_OK);
    sqlite3_close(catalogue);

    struct server *server =
        SERVER_START(.flags = LIST("--api-keys-file", keys.text), .data_dir = data.text, .skips_ready = true);
    expect_readers(GET(server, ADA, "owned"), 200, "[]");
    expect_status(GET(server, BOB, "owned"), 404);
    expect_readers(GET(server, BOB, "common"), 200, "\"all\"");
    expect_status(PATCH(server, ADA, "owned", "{\"readers\":\"all\"}"), 200);
    expect_status(GET(server, BOB, "owned"), 200);
    server_stop(server);
}

static void test_readers_hold_across_a_cluster(void **state)
{
    struct test_broker broker = { 0 };
    struct server *nodes[2];

    (void)state;
    broker_start(&broker);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        nodes[i] = node_start(&broker, LIST("--api-keys-file", keys.text, "--max-bytes-per-key", "1M"));
        nodes[i]->key = ADA;
    }
    await_cluster(nodes, COUNT_OF(nodes));
    share_and_withdraw(nodes[0], nodes[1]);
    expect_status(PUT(nodes[1], ADA, "strain", .body = STRAIN, .headers = LIST("If-None-Match: *")), 412);

    /* A dataset counts on nodes that do not have its file too. */
    struct bytes half = random_fasta(1, DNA_LETTERS, 1, 600000);
    expect_status(PUT(nodes[0], EVE, "half", .body = bytes_text(&half)), 201);
    expect_problem(PUT(nodes[1], EVE, "other", .body = bytes_text(&half)), 507, "quota_exceeded", NULL);
    bytes_free(&half);

    /* A node that was away neither keeps the old readers nor brings them back. */
    server_halt(nodes[1]);
    expect_status(PATCH(nodes[0], ADA, "strain", "{\"readers\":[]}"), 200);
    server_restart(nodes[1], NULL);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        expect_status(GET(nodes[i], BOB, "strain"), 404);
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        server_stop(nodes[i]);
    broker_kill(&broker);
}

/* Sends the head and all but the last byte of an upload. */
static int begin_upload(struct server *server, const char *name, const char *header, const struct bytes *body)
{
    const struct path head = path_of("PUT /v1/datasets/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " ADA
                                     "\r\n%sContent-Length: %zu\r\n\r\n",
                                     name, header, body->size + 1);
    const int connection = raw_connect(server);

    raw_send(connection, head.text, strlen(head.text));
    raw_send(connection, body->data, body->size);
    return connection;
}

static struct http_response finish_upload(struct server *server, int connection)
{
    raw_send(connection, "\n", 1);
    const struct http_response response = raw_receive(server, connection, "PUT", "/v1/datasets/name");

    close(connection);
    return response;
}

static void test_if_none_match_keeps_what_is_there(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--api-keys-file", keys.text), .skips_ready = true);
    const char *const *only_new = LIST("If-None-Match: *");
    struct bytes late = random_fasta(1, DNA_LETTERS, 1, 10);
    const int connection = begin_upload(server, "once", "If-None-Match: *\r\n", &late);

    (void)state;
    await_file_count(server, "drafts", 1);
    expect_status(PUT(server, ADA, "once", .body = STRAIN, .headers = only_new), 201);
    expect_problem(PUT(server, ADA, "once", .body = "ACGT", .headers = only_new), 412, "precondition_failed", "taken");
    expect_problem(finish_upload(server, connection), 412, "precondition_failed", "taken");
    expect_status(GET(server, ADA, "once/sequences/s"), 200);
    bytes_free(&late);
    server_stop(server);
}

static uint64_t draft_bytes(const struct server *server)
{
    uint64_t bytes = 0;
    glob_t files = { 0 };

    glob(path_of("%s/drafts/*", server->data_dir).text, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        bytes += file_size(files.gl_pathv[i]);
    globfree(&files);
    return bytes;
}

static void test_a_key_keeps_to_its_quota(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--api-keys-file", keys.text, "--max-bytes-per-key", "10M"));
    struct bytes first = random_fasta(1, DNA_LETTERS, 6, 1 << 20), second = random_fasta(2, DNA_LETTERS, 6, 1 << 20);

    (void)state;
    /* Each of two uploads at once would fit alone. */
    const int connection = begin_upload(server, "first", "", &first);
    AWAIT(draft_bytes(server) > 5 << 20);
    expect_problem(PUT(server, ADA, "second", .body = bytes_text(&second)), 507, "quota_exceeded", "max_bytes_per_key");
    expect_status(finish_upload(server, connection), 201);

    server_restart(server, NULL);
    expect_status(PUT(server, ADA, "second", .body = bytes_text(&second)), 507);
    expect_status(PUT(server, BOB, "second", .body = bytes_text(&second)), 201);
    expect_status(PUT(server, ADA, "first", .body = bytes_text(&second)), 200);
    expect_status(DELETE(server, ADA, "first"), 204);
    expect_status(PUT(server, ADA, "third", .body = bytes_text(&first)), 201);

    /* Jobs count with their inputs and their results, but not with the datasets that they use. */
    server->key = ADA;
    const struct form_part *large_input = FORM({ "kind", .value = "match" }, { "patterns", .value = "GATTACA" },
                                               { "target", .value = bytes_text(&second) });
    expect_problem(HTTP(server, .path = "/v1/jobs", .form = large_input), 507, "quota_exceeded", "max_bytes_per_key");
    expect_status(HTTP(server, .path = "/v1/match", .form = large_input), 200);
    const char *large_result =
        "{\"kind\":\"match\",\"patterns\":[\"A\"],\"max_positions\":100000,\"target\":{\"dataset\":\"third\"}}";
    const struct job_id kept = SUBMIT(server, .body = large_result);
    await_job(server, kept, "succeeded");
    for (bool has_failed = false; !has_failed;) {
        json_t *job =
            expect_json(HTTP(server, .path = JOB_PATH(SUBMIT(server, .body = large_result), "?wait=100")), 200);

        has_failed = strcmp(json_text(json_object_get(job, "error"), "code"), "quota_exceeded") == 0;
        assert_in_range(count_jobs(server, ""), 2, 5);
        json_decref(job);
    }
    expect_status(HTTP(server, .method = "DELETE", .path = JOB_PATH(kept, "")), 204);
    await_job(server, SUBMIT(server, .body = large_result), "succeeded");
    await_file_count(server, "drafts", 0);
    bytes_free(&first);
    bytes_free(&second);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_dataset_exists_only_for_its_readers),
        cmocka_unit_test(test_datasets_of_the_first_store_become_their_owners),
        cmocka_unit_test(test_readers_hold_across_a_cluster),
        cmocka_unit_test(test_if_none_match_keeps_what_is_there),
        cmocka_unit_test(test_a_key_keeps_to_its_quota),
    };

    return cmocka_run_group_tests(tests, write_keys, remove_keys);
}
