/* Three nodes as one service. */
#include <stdio.h>

#include "tests/support/cluster.h"
#include "tests/support/faults.h"
#include "tests/support/workloads.h"

#define NODES 3

static struct test_broker broker;
static struct server *nodes[NODES], *lone;

static int start_all(void **state)
{
    (void)state;
    lone = SERVER_START(.flags = LIST("--devices", "cpu", "--threads", "1"));
    const struct path keys = write_two_keys(lone);
    broker_start(&broker);
    faults_open();
    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = node_start_with(&broker, LIST("--api-keys-file", keys.text, "--cluster-lease-seconds", "20"),
                                   LIST(FAULT_VARIABLES));
        nodes[i]->key = FIRST_KEY;
    }
    await_cluster(nodes, NODES);
    for (size_t i = 0; i < NODES; i++)
        server_await_warm(nodes[i]);
    workload_put_datasets(lone);
    workload_put_datasets(nodes[0]);
    return 0;
}

static void test_all_nodes_share_a_job_and_give_one_nodes_answer(void **state)
{
    size_t turn = 0;

    (void)state;
    for (const char *const *kind = WORKLOAD_KINDS; *kind; kind++) {
        const size_t scale = workload_scale(lone, *kind, 0.8);
        const struct http_response expected = workload_run(lone, *kind, scale);

        faults_gather_devices(NODES);
        struct http_response shared = workload_run(nodes[turn++ % NODES], *kind, scale);
        EXPECT(count_nodes_that_worked(&shared) == NODES, "%s did not run on every node", *kind);
        expect_same_result(shared, expected);
    }
    for (size_t i = 0; i < NODES; i++)
        assert_int_equal(node_counter(nodes[i], "sets_fetched"), i ? 2 : 0);
    await_clean_broker(&broker);
}

static void test_files_in_a_form_travel_too(void **state)
{
    struct bytes targets = random_fasta(8, PROTEIN_LETTERS, 4000, 300);
    const struct path target_path = path_of("%s/targets.fa", lone->folder);
    const unsigned fetched = node_counter(nodes[1], "sets_fetched") + node_counter(nodes[2], "sets_fetched");
    struct bytes queries = random_fasta(9, PROTEIN_LETTERS, workload_scale(lone, "search", 0.8), 300);
    const struct form_part *form = FORM({ "query", bytes_text(&queries), NULL }, { "target", NULL, target_path.text });

    (void)state;
    file_write_text(target_path.text, bytes_text(&targets));
    faults_gather_devices(NODES);
    struct http_response shared = HTTP(nodes[0], .path = "/v1/search", .form = form);
    assert_true(count_nodes_that_worked(&shared) > 1);
    expect_same_result(shared, HTTP(lone, .path = "/v1/search", .form = form));
    bytes_free(&queries);
    assert_true(node_counter(nodes[1], "sets_fetched") + node_counter(nodes[2], "sets_fetched") > fetched);
    bytes_free(&targets);
}

static void test_small_jobs_stay_where_they_are(void **state)
{
    const unsigned offered = node_counter(nodes[0], "shards_offered");

    (void)state;
    for (int i = 0; i < 20; i++)
        expect_status(HTTP(nodes[0], .path = "/v1/align", .body = "{\"query\":\"ACGTAC\",\"target\":\"ACGAC\"}"), 200);
    assert_int_equal(node_counter(nodes[0], "shards_offered"), offered);
}

static void expect_letters(struct server *node, const char *letters)
{
    json_t *record = expect_json(HTTP(node, .path = "/v1/datasets/shared/sequences/a"), 200);

    assert_string_equal(json_text(record, "sequence"), letters);
    json_decref(record);
}

static void test_a_change_to_a_dataset_shows_on_every_node_at_once(void **state)
{
    (void)state;
    put_dataset(nodes[0], "shared?readers=all", ">a\nACGT\n");
    expect_letters(nodes[1], "ACGT");
    expect_problem(HTTP(nodes[2], .method = "DELETE", .path = "/v1/datasets/shared", .key = SECOND_KEY), 403,
                   "forbidden", NULL);
    put_dataset(nodes[2], "shared?circular=true", ">a\nGGCC\n");
    json_t *ring = expect_json(HTTP(nodes[0], .path = "/v1/datasets/shared"), 200);
    assert_int_equal(json_integer_value(json_object_get(ring, "circular_sequences")), 1);
    json_decref(ring);
    expect_letters(nodes[0], "GGCC");
    expect_letters(nodes[1], "GGCC");
    expect_status(HTTP(nodes[1], .method = "DELETE", .path = "/v1/datasets/shared"), 204);
    for (size_t i = 0; i < NODES; i++)
        expect_problem(HTTP(nodes[i], .path = "/v1/datasets/shared"), 404, "not_found", NULL);
    put_dataset(nodes[1], "shared", ">a\nTTAA\n");
    expect_letters(nodes[2], "TTAA");
}

static void test_any_node_answers_for_any_job(void **state)
{
    struct bytes body = { 0 };

    (void)state;
    bytes_append_text(&body, "{\"kind\":\"match\",\"patterns\":[\"AC\"],\"target\":{\"dataset\":\"genome\"},"
                             "\"max_positions\":60000}"); /* Megabytes of result, more than a relay holds at once. */
    const struct job_id id = SUBMIT(nodes[0], .body = bytes_text(&body));
    await_job(nodes[1], id, "succeeded");
    expect_same_result(HTTP(nodes[2], .path = JOB_PATH(id, "/result")),
                       HTTP(nodes[0], .path = JOB_PATH(id, "/result")));
    expect_same_result(HTTP(nodes[1], .path = JOB_PATH(id, "/result?format=bed")),
                       HTTP(nodes[0], .path = JOB_PATH(id, "/result?format=bed")));
    const struct job_id warned =
        SUBMIT(nodes[0], .body = "{\"kind\":\"align\",\"query\":\">a\\n>b\\n>c\\nACGT\",\"target\":\"ACGT\"}");
    await_job(nodes[1], warned, "succeeded");
    struct http_response table = HTTP(nodes[2], .path = JOB_PATH(warned, "/result?format=tsv&columns=qseqid"));
    assert_non_null(strstr(http_header(&table, "Alignd-Warning"), "(a)"));
    assert_non_null(memmem(table.headers.data, table.headers.size, "(b)", 3));
    expect_status(table, 200);
    struct http_response events = HTTP(nodes[1], .path = JOB_PATH(id, "/events"));
    assert_string_equal(http_header(&events, "Content-Type"), "text/event-stream");
    assert_non_null(strstr((const char *)events.body.data, "\"succeeded\""));
    http_response_free(&events);
    expect_problem(HTTP(nodes[1], .path = JOB_PATH(id, "?wait=soon")), 422, "invalid", "wait");
    expect_problem(HTTP(nodes[1], .path = JOB_PATH(id, ""), .key = SECOND_KEY), 404, "not_found", NULL);
    expect_status(HTTP(nodes[2], .method = "DELETE", .path = JOB_PATH(id, "")), 204);
    expect_problem(HTTP(nodes[0], .path = JOB_PATH(id, "")), 404, "not_found", NULL);
    bytes_free(&body);
}

static void test_the_list_pages_through_all_nodes_jobs(void **state)
{
    struct job_id ids[7];
    struct path path = path_of("/v1/jobs?limit=2");
    size_t left = COUNT_OF(ids), index;
    json_t *job;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ids[i] = SUBMIT(nodes[i * i % NODES], .body = TINY_JOB, .key = SECOND_KEY);
        sleep_seconds(0.002); /* Jobs of one millisecond are ordered by id. */
    }
    for (size_t turn = 0; left; turn++) {
        json_t *page = expect_json(HTTP(nodes[turn % NODES], .path = path.text, .key = SECOND_KEY), 200);

        assert_int_equal(json_array_size(json_object_get(page, "jobs")), MIN(left, 2));
        json_array_foreach (json_object_get(page, "jobs"), index, job)
            assert_string_equal(json_text(job, "id"), ids[--left].text);
        assert_int_equal(json_is_null(json_object_get(page, "next")), left == 0);
        path = path_of("/v1/jobs?limit=2&cursor=%s", json_text(page, "next"));
        json_decref(page);
    }
    expect_problem(HTTP(nodes[0], .path = "/v1/jobs?state=asleep"), 422, "invalid", "state");
}

static void test_an_idempotency_key_finds_its_job_from_any_node(void **state)
{
    const char *const *key = LIST("Idempotency-Key: caf\xe9");
    const struct form_part *form =
        FORM({ "kind", "align", NULL }, { "query", "ACGTAC", NULL }, { "target", NULL, "tests/data/files/clean.fa" });
    const struct job_id first = SUBMIT(nodes[0], .form = form, .headers = key);
    struct http_response again = HTTP(nodes[1], .path = "/v1/jobs", .form = form, .headers = key);

    (void)state;
    assert_string_equal(http_header(&again, "Idempotent-Replayed"), "true");
    assert_string_equal(expect_accepted(again).text, first.text);
    expect_problem(HTTP(nodes[2], .path = "/v1/jobs", .body = TINY_JOB, .headers = key), 409, "conflict", NULL);
    assert_string_not_equal(SUBMIT(nodes[2], .body = TINY_JOB, .headers = key, .key = SECOND_KEY).text, first.text);
}

static void test_cancelling_reaches_all_nodes_and_leaves_the_broker_clean(void **state)
{
    const struct job_id id = workload_submit(nodes[0], "gapmis", 20000);

    (void)state;
    AWAIT(count_leases(&broker, node_id(nodes[1])) && count_leases(&broker, node_id(nodes[2])));
    expect_status(HTTP(nodes[1], .method = "POST", .path = JOB_PATH(id, "/cancel")), 200);
    await_job(nodes[2], id, "cancelled");
    await_clean_broker(&broker);
    for (size_t i = 0; i < NODES; i++)
        AWAIT(server_metric(nodes[i], "alignd_memory_held_bytes") == 0);
}

static void test_the_nodes_own_routes_refuse_clients(void **state)
{
    const struct path set = path_of("/v1/cluster/sets/%064d", 0);

    (void)state;
    for (const char *const *key = LIST("", FIRST_KEY, set.text + strlen("/v1/cluster/sets/")); *key; key++) {
        expect_problem(HTTP(nodes[0], .path = set.text, .key = *key), 401, "unauthorized", NULL);
        expect_problem(HTTP(nodes[0], .method = "POST", .path = "/v1/cluster/sync", .key = *key), 401, "unauthorized",
                       NULL);
        expect_problem(HTTP(nodes[0], .path = "/v1/cluster/jobs", .body = "{}", .key = *key), 401, "unauthorized",
                       NULL);
        expect_problem(HTTP(lone, .path = set.text, .key = *key), 401, "unauthorized", NULL);
    }
}

static void expect_outsider(struct server *node, const char *id, const char *words)
{
    struct job_id job;

    snprintf(job.text, sizeof job.text, "%.8s%024d", id, 0);
    expect_problem(HTTP(node, .path = JOB_PATH(job, "")), 503, "unavailable", words);
}

static void test_nodes_of_another_secret_or_version_do_not_mix(void **state)
{
    /* A copy of a good node's record, as a later release at the same address would write it. */
    static const char add_newer_node[] = "redis.call('HSET', 'alignd:nodes', 'abcdef01', (string.gsub("
                                         "redis.call('HGET', 'alignd:nodes', ARGV[1]), '\"version\":\"', '%09')))";
    const struct path secret = path_of("%s/secret", lone->folder);

    (void)state;
    file_write_text(secret.text, "another secret altogether\n");
    struct server *outsider = node_start(&broker, LIST("--cluster-secret-file", secret.text));
    EXPECT_OK(broker_run(&broker.connection, "EVAL %s 0 %s", add_newer_node, node_id(nodes[1]).text),
              broker.connection.error);
    put_dataset(nodes[0], "refreshing", ">a\nACGT\n"); /* Which has every node read the broker. */
    expect_outsider(nodes[0], node_id(outsider).text, "another secret");
    expect_outsider(nodes[0], "abcdef01", "another version (9" ALIGND_VERSION);
    await_cluster(nodes, NODES);
    await_cluster(&outsider, 1);
    expect_problem(HTTP(outsider, .path = "/v1/datasets/genome"), 404, "not_found", NULL);

    struct server *partner = node_start(&broker, LIST("--cluster-secret-file", secret.text));
    await_cluster((struct server *[]){ outsider, partner }, 2);
    put_dataset(outsider, "shared", ">a\nCCCC\n");
    expect_letters(partner, "CCCC");
    server_stop(partner);
    server_stop(outsider);
}

static void test_wrong_settings_are_refused_by_name(void **state)
{
    const struct {
        const char *const *flags, *words;
    } cases[] = {
        { LIST("--broker", "http://:hidden@127.0.0.1:1"), "--broker must read" },
        { LIST("--broker", broker.url, "--advertise", "127.0.0.1:1"), "--advertise" },
        { LIST("--broker", broker.url, "--advertise", "http://0.0.0.0:1"), "--advertise" },
        { LIST("--broker", broker.url, "--cluster-secret-file", "/dev/null"), "at least 16" },
        { LIST("--broker", broker.url, "--cluster-lease-seconds", "9999"), "--cluster-lease-seconds" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes said = server_refusal(&(struct server_options){ .flags = cases[i].flags });

        EXPECT(strstr(bytes_text(&said), cases[i].words) && !strstr(bytes_text(&said), "hidden"), "%s",
               bytes_text(&said));
        bytes_free(&said);
    }
}

/* A test, since cmocka does not count a failed group teardown. */
static void test_all_stop_cleanly(void **state)
{
    (void)state;
    for (size_t i = 0; i < NODES; i++)
        server_stop(nodes[i]);
    server_stop(lone);
    broker_kill(&broker);
    faults_close();
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_all_nodes_share_a_job_and_give_one_nodes_answer),
        cmocka_unit_test(test_files_in_a_form_travel_too),
        cmocka_unit_test(test_small_jobs_stay_where_they_are),
        cmocka_unit_test(test_a_change_to_a_dataset_shows_on_every_node_at_once),
        cmocka_unit_test(test_any_node_answers_for_any_job),
        cmocka_unit_test(test_the_list_pages_through_all_nodes_jobs),
        cmocka_unit_test(test_an_idempotency_key_finds_its_job_from_any_node),
        cmocka_unit_test(test_cancelling_reaches_all_nodes_and_leaves_the_broker_clean),
        cmocka_unit_test(test_the_nodes_own_routes_refuse_clients),
        cmocka_unit_test(test_nodes_of_another_secret_or_version_do_not_mix),
        cmocka_unit_test(test_wrong_settings_are_refused_by_name),
        cmocka_unit_test(test_all_stop_cleanly),
    };

    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, start_all, NULL);
}
