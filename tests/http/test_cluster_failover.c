/* A broker's replica takes over from its primary, with real Redis and Valkey servers. */
#include <stdio.h>

#include "tests/support/cluster.h"
#include "tests/support/workloads.h"

#define NODES 2

struct scene {
    struct test_broker first, second; /* The nodes know the first one's address alone. */
    struct server *nodes[NODES];
};

#define RUN(broker, ...) EXPECT_OK(broker_run(&(broker)->connection, __VA_ARGS__), (broker)->connection.error)

static bool says(struct test_broker *broker, const char *words)
{
    return strstr(answer_text(broker_run(&broker->connection, "INFO replication")), words);
}

static void start_scene(struct scene *scene, bool is_valkey)
{
    *scene = (struct scene){ .first.is_valkey = is_valkey, .second.is_valkey = is_valkey };
    if (!broker_is_installed(&scene->first) && is_valkey)
        skip();
    broker_start(&scene->first);
    broker_start(&scene->second);
    RUN(&scene->second, "REPLICAOF 127.0.0.1 %d", scene->first.address.port);
    /* The password alone, without a colon. */
    snprintf(scene->first.url, sizeof scene->first.url, "redis://pass%%20word@127.0.0.1:%d/1",
             scene->first.address.port);
    for (size_t i = 0; i < NODES; i++)
        scene->nodes[i] = node_start(&scene->first, NULL);
    await_cluster(scene->nodes, NODES);
    workload_put_datasets(scene->nodes[0]);
    AWAIT(says(&scene->first, "state=online"));
}

static bool has_dataset(struct server *node, const char *name)
{
    struct http_response response = HTTP(node, .path = path_of("/v1/datasets/%s", name).text);
    const bool has = response.status == 200;

    http_response_free(&response);
    return has;
}

/* Both take the broker: names spread through it, and so do the shards of the job that is running. */
static void expect_one_cluster(struct scene *scene, const char *new_name)
{
    put_dataset(scene->nodes[1], new_name, ">a\nACGT\n");
    AWAIT(has_dataset(scene->nodes[0], new_name));
    await_cluster(scene->nodes, NODES);
    const unsigned merged = node_counter(scene->nodes[0], "shards_merged");
    AWAIT(node_counter(scene->nodes[0], "shards_merged") > merged);
}

/* The servers stay where they are, and the nodes must go from the replica to the new primary. */
static void swap_roles(struct scene *scene)
{
    RUN(&scene->first, "FAILOVER");
    AWAIT(says(&scene->first, "role:slave") && says(&scene->first, "master_failover_state:no-failover"));
    AWAIT(says(&scene->second, "state=online"));
}

/* As behind a proxy or a moving name: the address comes to lead to the new primary, while open connections stay with
 * the old one, whose own idea of a primary is of no use to the nodes. */
static void move_address(struct scene *scene)
{
    RUN(&scene->second, "REPLICAOF 127.0.0.1 %u", free_port());
    RUN(&scene->first, "CONFIG SET port %u", free_port());
    RUN(&scene->first, "REPLICAOF 127.0.0.1 %u", free_port());
    for (size_t i = 0; i < NODES; i++)
        server_await_metric(scene->nodes[i], "alignd_cluster_broker_up", 0);
    RUN(&scene->second, "CONFIG SET port %d", scene->first.address.port);
    RUN(&scene->second, "REPLICAOF NO ONE");
}

static void check_failovers(bool is_valkey)
{
    struct scene scene;

    start_scene(&scene, is_valkey);
    const struct job_id job = workload_submit(scene.nodes[0], "gapmis", 20000);
    expect_one_cluster(&scene, "before");
    swap_roles(&scene);
    expect_one_cluster(&scene, "swapped");
    move_address(&scene);
    expect_one_cluster(&scene, "moved");

    expect_status(HTTP(scene.nodes[1], .method = "DELETE", .path = JOB_PATH(job, "")), 204);
    for (size_t i = 0; i < NODES; i++)
        server_stop(scene.nodes[i]);
    broker_kill(&scene.first);
    broker_kill(&scene.second);
}

static void test_nodes_rejoin_after_failovers_of_redis(void **state)
{
    (void)state;
    check_failovers(false);
}

static void test_nodes_rejoin_after_failovers_of_valkey(void **state)
{
    (void)state;
    check_failovers(true);
}

static void test_credentials_are_read_as_redis_cli_reads_them(void **state)
{
    static const struct {
        const char *url, *user, *password, *host;
    } cases[] = {
        { "redis://host", "", "", "host" },
        { "redis://host:6380/2", "", "", "host" },
        { "redis://secret@host", "", "secret", "host" },
        { "valkey://a%3Ab%40c@[::1]:6380", "", "a:b@c", "::1" },
        { "redis://:secret@host:6380", "", "secret", "host" },
        { "redis://ada:secret@host", "ada", "secret", "host" },
        { "redis://ada:@host", "ada", "", "host" },
    };
    struct broker_address address;
    struct error err;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_OK(broker_address_parse(cases[i].url, &address, &err), err);
        assert_string_equal(address.user, cases[i].user);
        assert_string_equal(address.password, cases[i].password);
        assert_string_equal(address.host, cases[i].host);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_credentials_are_read_as_redis_cli_reads_them),
        cmocka_unit_test(test_nodes_rejoin_after_failovers_of_redis),
        cmocka_unit_test(test_nodes_rejoin_after_failovers_of_valkey),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
