/* One search on several nodes of one machine, against one such node, and what the broker spends on it. */
#include <sched.h>

#include "tests/bench/search_workloads.h"
#include "tests/support/cluster.h"

#define MOST_NODES 4
#define LEAST_SECONDS 10
#define BUSY_SECONDS "alignd_device_busy_seconds_total"

static struct http_response search(struct server *node, size_t queries)
{
    struct bytes body = example_search_body("", queries);
    const struct http_response response = BENCH_SEND(node, .path = "/v1/search", .body = bytes_text(&body));

    bytes_free(&body);
    return response;
}

/* Lengthens the search until one node needs long enough, and returns that run. */
static struct http_response search_long_enough(struct server *node, size_t *queries)
{
    for (*queries = 10;;) {
        struct http_response response = search(node, *queries);
        const double aim = response.seconds < 0.7 ? 1.2 : 1.2 * LEAST_SECONDS;

        if (response.seconds >= LEAST_SECONDS)
            return response;
        *queries = (size_t)((double)*queries * aim / response.seconds) + 1;
        http_response_free(&response);
    }
}

static double broker_cpu_seconds(struct test_broker *broker)
{
    const char *text = answer_text(broker_run(&broker->connection, "INFO cpu"));
    double seconds = 0;

    for (const char *const *name = LIST("used_cpu_sys:", "used_cpu_user:"); *name; name++) {
        const char *line = strstr(text, *name);

        EXPECT(line, "the broker does not report %s", *name);
        seconds += strtod(line + strlen(*name), NULL);
    }
    return seconds;
}

static double sum_metric(struct server *const *nodes, size_t count, const char *series)
{
    double sum = 0;

    while (count--)
        sum += server_metric(nodes[count], series);
    return sum;
}

static struct server *start_node(struct test_broker *broker, unsigned threads)
{
    const struct path count = path_of("%u", threads);

    return bench_cpu_server(
        &(struct server_options){ .flags = LIST("--broker", broker->url, "--threads", count.text) });
}

static void measure(size_t node_count, unsigned threads, double target)
{
    const struct path what = path_of("search on %zu nodes of %u thread%s", node_count, threads, threads > 1 ? "s" : "");
    struct server *nodes[MOST_NODES];
    struct test_broker broker = { 0 };
    cpu_set_t cores;
    size_t queries;

    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || (size_t)CPU_COUNT(&cores) < node_count * threads) {
        bench_not_run(what.text, "the machine has too few cores");
        return;
    }
    broker_start(&broker);
    nodes[0] = start_node(&broker, threads);
    example_search_upload(nodes[0]);
    const struct http_response alone = search_long_enough(nodes[0], &queries);
    for (size_t i = 1; i < node_count; i++)
        nodes[i] = start_node(&broker, threads);
    await_cluster(nodes, node_count);
    expect_status(search(nodes[0], queries / 5), 200); /* The dataset travels, and the helpers learn their pace. */

    const double cpu_before = broker_cpu_seconds(&broker), shards_before = node_counter(nodes[0], "shards_offered");
    const double busy_before = sum_metric(nodes, node_count, BUSY_SECONDS);
    struct http_response shared = search(nodes[0], queries);
    const double busy = sum_metric(nodes, node_count, BUSY_SECONDS) - busy_before;
    const double cpu = broker_cpu_seconds(&broker) - cpu_before;
    const double shards = node_counter(nodes[0], "shards_offered") - shards_before;
    assert_int_equal(count_nodes_that_worked(&shared), node_count);
    expect_same_result(shared, alone);

    bench_report(path_of("%zu queries on one node", queries).text, alone.seconds, "s", AT_LEAST, LEAST_SECONDS);
    bench_report(what.text, alone.seconds / shared.seconds, "x one node", AT_LEAST, target);
    bench_report("the nodes' devices were busy", 100 * busy / shared.seconds / (double)node_count, "%", NO_TARGET, 0);
    bench_report("the broker's CPU time for a shard, all traffic included", 1e6 * cpu / shards, "us", NO_TARGET, 0);
    bench_report("shards for each helping node", shards / shared.seconds / (double)(node_count - 1), "a second",
                 NO_TARGET, 0);
    bench_report("so one broker core can feed", shared.seconds * (double)(node_count - 1) / cpu, "busy nodes",
                 NO_TARGET, 0);
    for (size_t i = 0; i < node_count; i++)
        server_stop(nodes[i]);
    broker_kill(&broker);
}

static void two_nodes(void)
{
    measure(2, 1, 1.7);
}

static void four_nodes(void)
{
    measure(4, 4, 3.4);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = { { "two-nodes", two_nodes, false },
                                               { "four-nodes", four_nodes, false },
                                               { 0 } };

    return bench_main(argument_count, arguments, cases);
}
