/* One search on several nodes of one machine, against one such node, and what the broker spends on it. */
#include <sched.h>

#include "tests/bench/search_workloads.h"
#include "tests/support/cluster.h"

#define MOST_NODES 4
#define ROUNDS 3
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

/* `broker` may be NULL. */
static struct server *start_node(struct test_broker *broker, unsigned threads)
{
    const struct path count = path_of("%u", threads);

    return bench_cpu_server(&(struct server_options){
        .flags = LIST("--threads", count.text, broker ? "--broker" : NULL, broker ? broker->url : NULL) });
}

struct contest {
    struct test_broker broker;
    struct server *lone[MOST_NODES], *nodes[MOST_NODES];
    size_t node_count, queries;
    double shared_seconds, busy_seconds, broker_seconds, shards; /* Summed over the rounds. */
};

/* How many times as fast the cluster is as the lone node was for `alone`, which it frees. */
static double run_shared(struct contest *contest, struct http_response alone)
{
    struct server *first = contest->nodes[0];

    contest->broker_seconds -= broker_cpu_seconds(&contest->broker);
    contest->shards -= node_counter(first, "shards_offered");
    contest->busy_seconds -= sum_metric(contest->nodes, contest->node_count, BUSY_SECONDS);
    struct http_response shared = search(first, contest->queries);
    contest->busy_seconds += sum_metric(contest->nodes, contest->node_count, BUSY_SECONDS);
    contest->broker_seconds += broker_cpu_seconds(&contest->broker);
    contest->shards += node_counter(first, "shards_offered");
    contest->shared_seconds += shared.seconds;
    assert_int_equal(count_nodes_that_worked(&shared), contest->node_count);
    expect_same_result(shared, alone);
    return alone.seconds / shared.seconds;
}

static void search_on_lone_node(void *context, size_t index)
{
    const struct contest *contest = context;

    expect_status(search(contest->lone[index], contest->queries / contest->node_count), 200);
}

/* Busy cores slow each other down, so no cluster can beat as many nodes that each run a job of their own. */
static double measure_ceiling(struct contest *contest)
{
    const double one = bench_parallel(1, 1, search_on_lone_node, contest);

    return (double)contest->node_count * one /
           bench_parallel((unsigned)contest->node_count, contest->node_count, search_on_lone_node, contest);
}

static void report_costs(const struct contest *contest)
{
    const double helping_seconds = contest->shared_seconds * (double)(contest->node_count - 1);

    bench_report("the nodes' devices were busy",
                 100 * contest->busy_seconds / contest->shared_seconds / (double)contest->node_count, "%", NO_TARGET,
                 0);
    bench_report("the broker's CPU time for a shard, all traffic included",
                 1e3 * contest->broker_seconds / contest->shards, "ms", NO_TARGET, 0);
    bench_report("shards for each helping node", contest->shards / helping_seconds, "a second", NO_TARGET, 0);
    bench_report("so one broker core can feed", helping_seconds / contest->broker_seconds, "busy nodes", NO_TARGET, 0);
}

static void measure(size_t node_count, unsigned threads, double target)
{
    const struct path what = path_of("search on %zu nodes of %u thread%s", node_count, threads, threads > 1 ? "s" : "");
    struct contest contest = { .node_count = node_count };
    double ratios[ROUNDS], ceilings[ROUNDS];
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || (size_t)CPU_COUNT(&cores) < node_count * threads) {
        bench_not_run(what.text, "the machine has too few cores");
        return;
    }
    broker_start(&contest.broker);
    for (size_t i = 0; i < node_count; i++) {
        contest.nodes[i] = start_node(&contest.broker, threads);
        example_search_upload(contest.lone[i] = start_node(NULL, threads));
        expect_status(search(contest.lone[i], 10), 200);
    }
    await_cluster(contest.nodes, node_count);
    example_search_upload(contest.nodes[0]);

    const struct http_response alone = search_long_enough(contest.lone[0], &contest.queries);
    bench_report(path_of("%zu queries on one node", contest.queries).text, alone.seconds, "s", NO_TARGET, 0);
    /* The dataset travels, and the nodes learn their pace. */
    expect_status(search(contest.nodes[0], contest.queries / 3), 200);
    for (unsigned round = 0; round < ROUNDS; round++) {
        ratios[round] = run_shared(&contest, round ? search(contest.lone[0], contest.queries) : alone);
        ceilings[round] = measure_ceiling(&contest);
    }
    bench_report(what.text, bench_percentile(ratios, ROUNDS, 0.5), "x one node", AT_LEAST, target);
    bench_report("as many nodes that share nothing", bench_percentile(ceilings, ROUNDS, 0.5), "x one node", NO_TARGET,
                 0);
    report_costs(&contest);
    for (size_t i = 0; i < node_count; i++) {
        server_stop(contest.nodes[i]);
        server_stop(contest.lone[i]);
    }
    broker_kill(&contest.broker);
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
