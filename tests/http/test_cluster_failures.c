/* Nodes and the broker fail in mid-job. The job counts matches, so a shard that is lost or merged twice shows. */
#include <signal.h>

#include "tests/support/cluster.h"
#include "tests/support/workloads.h"

#define NODES 3

static struct test_broker broker;
static struct server *nodes[NODES];
static struct http_response expected;
static size_t scale;

static int start_all(void **state)
{
    struct server *lone = SERVER_START(.flags = LIST("--devices", "cpu", "--threads", "1"));

    (void)state;
    workload_put_datasets(lone);
    scale = workload_scale(lone, "match", 2.5);
    expected = workload_run(lone, "match", scale);
    server_stop(lone);
    broker_start(&broker);
    for (size_t i = 0; i < NODES; i++)
        nodes[i] = node_start(&broker, NULL);
    await_cluster(nodes, NODES);
    workload_put_datasets(nodes[0]);
    return 0;
}

static void expect_right_result(struct http_response result)
{
    struct http_response copy = { .status = expected.status };

    bytes_append(&copy.body, expected.body.data, expected.body.size);
    bytes_append(&copy.headers, expected.headers.data, expected.headers.size);
    bytes_text(&copy.body);
    expect_same_result(result, copy);
}

static void expect_right_answer(struct server *node, struct job_id id)
{
    await_job(node, id, "succeeded");
    expect_right_result(HTTP(node, .path = JOB_PATH(id, "/result")));
}

/* Stops `node` at a moment when it holds a lease, and has run a range before. */
static void freeze_with_lease(struct server *node)
{
    const unsigned taken = node_counter(node, "shards_taken");
    const struct job_id id = node_id(node);

    AWAIT(node_counter(node, "shards_taken") > taken);
    AWAIT(kill(node->pid, SIGSTOP) == 0 && (count_leases(&broker, id) || kill(node->pid, SIGCONT) != 0));
}

static void test_a_helper_is_killed(void **state)
{
    const struct job_id id = workload_submit(nodes[0], "match", scale);

    (void)state;
    freeze_with_lease(nodes[1]);
    server_kill(nodes[1]);
    expect_right_answer(nodes[2], id);
    await_clean_broker(&broker);
    server_restart(nodes[1], NULL);
    await_cluster(nodes, NODES);
}

static void test_a_helper_is_paused_past_its_lease(void **state)
{
    const struct job_id paused = node_id(nodes[1]), id = workload_submit(nodes[0], "match", scale);

    (void)state;
    freeze_with_lease(nodes[1]);
    AWAIT(!count_leases(&broker, paused));
    kill(nodes[1]->pid, SIGCONT);
    expect_right_answer(nodes[0], id);
    await_clean_broker(&broker);
    await_cluster(nodes, NODES);
}

/* In a job that is far from its end, only the lease can bring a range back. */
static void test_another_helper_takes_over_a_lapsed_lease(void **state)
{
    const unsigned reclaimed = node_counter(nodes[2], "shards_reclaimed");
    const struct job_id id = workload_submit(nodes[0], "gapmis", 20000);

    (void)state;
    freeze_with_lease(nodes[1]);
    AWAIT(node_counter(nodes[2], "shards_reclaimed") > reclaimed);
    kill(nodes[1]->pid, SIGCONT);
    expect_status(HTTP(nodes[0], .method = "DELETE", .path = JOB_PATH(id, "")), 204);
    await_clean_broker(&broker);
    await_cluster(nodes, NODES);
}

static void test_the_broker_restarts_empty(void **state)
{
    const struct job_id id = workload_submit(nodes[0], "match", scale);

    (void)state;
    freeze_with_lease(nodes[1]);
    broker_kill(&broker);
    broker_start(&broker);
    kill(nodes[1]->pid, SIGCONT);
    expect_right_answer(nodes[0], id);
    await_cluster(nodes, NODES);

    const unsigned merged = node_counter(nodes[0], "shards_merged");
    const struct job_id later = workload_submit(nodes[0], "gapmis", 20000);
    AWAIT(node_counter(nodes[0], "shards_merged") > merged);
    expect_status(HTTP(nodes[0], .method = "DELETE", .path = JOB_PATH(later, "")), 204);
    await_clean_broker(&broker);
}

static void test_a_job_finishes_when_its_own_node_returns(void **state)
{
    const struct job_id id = workload_submit(nodes[0], "match", scale);

    (void)state;
    freeze_with_lease(nodes[1]);
    server_kill(nodes[0]);
    kill(nodes[1]->pid, SIGCONT);
    expect_problem(HTTP(nodes[2], .path = JOB_PATH(id, "")), 503, "unavailable", "the job is on node");
    json_t *page = expect_json(HTTP(nodes[2], .path = "/v1/jobs"), 200);
    assert_int_equal(json_array_size(json_object_get(page, "missing_nodes")), 1);
    json_decref(page);
    await_clean_broker(&broker);
    await_cluster(nodes + 1, NODES - 1);
    server_restart(nodes[0], NULL);
    await_cluster(nodes, NODES);
    expect_right_answer(nodes[2], id);
}

static bool has_dataset(struct server *node, const char *name)
{
    struct http_response response = HTTP(node, .path = path_of("/v1/datasets/%s", name).text);
    const bool has = response.status == 200;

    http_response_free(&response);
    return has;
}

static void test_without_the_broker_nodes_go_on_alone_and_catch_up_later(void **state)
{
    (void)state;
    put_dataset(nodes[0], "old", ">a\nACGT\n");
    AWAIT(has_dataset(nodes[1], "old") && has_dataset(nodes[2], "old"));
    server_halt(nodes[2]);
    broker_kill(&broker);
    AWAIT(server_metric(nodes[1], "alignd_cluster_broker_up") == 0);
    struct http_response alone = workload_run(nodes[1], "match", scale);
    assert_int_equal(count_nodes_that_worked(&alone), 1);
    expect_right_result(alone);
    await_job(nodes[1], SUBMIT(nodes[0], .body = TINY_JOB), "succeeded");
    expect_status(HTTP(nodes[1], .method = "DELETE", .path = "/v1/datasets/old"), 204);
    put_dataset(nodes[0], "new", ">a\nGGCC\n");
    server_restart(nodes[2], NULL);
    assert_true(has_dataset(nodes[2], "old") && !has_dataset(nodes[2], "new"));

    broker_start(&broker);
    await_cluster(nodes, NODES);
    for (size_t i = 0; i < NODES; i++)
        AWAIT(has_dataset(nodes[i], "new") && !has_dataset(nodes[i], "old"));
    server_halt(nodes[0]);
    expect_problem(HTTP(nodes[1], .path = "/v1/datasets/new/sequences/a"), 503, "unavailable", "no node that holds");
}

/* A test, since cmocka does not count a failed group teardown. */
static void test_nodes_stop_cleanly_in_mid_job(void **state)
{
    (void)state;
    await_cluster(nodes + 1, NODES - 1);
    workload_submit(nodes[1], "gapmis", 20000);
    AWAIT(count_leases(&broker, node_id(nodes[2])));
    for (size_t i = NODES; i--;)
        server_stop(nodes[i]);
    await_clean_broker(&broker);
    broker_kill(&broker);
    http_response_free(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_helper_is_killed),
        cmocka_unit_test(test_a_helper_is_paused_past_its_lease),
        cmocka_unit_test(test_another_helper_takes_over_a_lapsed_lease),
        cmocka_unit_test(test_the_broker_restarts_empty),
        cmocka_unit_test(test_a_job_finishes_when_its_own_node_returns),
        cmocka_unit_test(test_without_the_broker_nodes_go_on_alone_and_catch_up_later),
        cmocka_unit_test(test_nodes_stop_cleanly_in_mid_job),
    };

    return cmocka_run_group_tests(tests, start_all, NULL);
}
