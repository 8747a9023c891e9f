/* Many clients at once. `test_load [SECONDS [TEST]]` lets each timed test run that long; `make soak-load` does so. */
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sched/scheduler.h"
#include "tests/bench/harness.h"
#include "tests/support/clients.h"
#include "tests/support/known_searches.h"
#include "tests/support/waiting.h"

#define CLIENTS 64
#define ROUNDS 10
/* Fewer than this do not fill the server's caches and pools, so memory cannot be flat yet. */
#define FLAT_AFTER_SECONDS 120

static double load_seconds = 3;

struct load {
    struct server *server;
    struct known_searches *searches;
    void (*act)(struct load *load, size_t client, struct random *random);
    double deadline;
    _Atomic uint64_t actions, seed;
};

static void run_client(void *context, size_t client)
{
    struct load *load = context;
    struct random random = { ++load->seed };

    do {
        load->act(load, client, &random);
        load->actions++;
    } while (clock_seconds() < load->deadline);
}

static void await_rest(struct server *server)
{
    server_await_metric(server, IN_FLIGHT, 1);
    server_await_metric(server, "alignd_http_connections", 1);
    server_await_metric(server, MEMORY_HELD, 0);
}

static void run_load(struct load *load, double seconds)
{
    load->deadline = clock_seconds() + seconds;
    bench_parallel(CLIENTS, CLIENTS, run_client, load);
    await_rest(load->server);
}

static void search(struct load *load, size_t client, struct random *random)
{
    (void)client;
    known_search_run(load->searches, random);
}

static void test_searches_get_only_right_answers(void **state)
{
    struct load load = { .server = server_start(NULL), .act = search };

    (void)state;
    load.searches = known_searches_create(load.server);
    run_load(&load, load_seconds);
    print_message("%d clients got %" PRIu64 " right answers in %.0f seconds\n", CLIENTS, (uint64_t)load.actions,
                  load_seconds);
    known_searches_destroy(load.searches);
    server_stop(load.server);
}

/* Uploads, counts and deletes a dataset of the client's own. */
static void use_dataset(struct server *server, size_t client, size_t repeats)
{
    struct bytes file = { 0 };
    char path[64], request[128], results[128];

    bytes_append_text(&file, ">x\n");
    append_repeated(&file, "ACCGTTAGGC\n", repeats);
    snprintf(path, sizeof path, "/v1/datasets/own%zu", client);
    snprintf(request, sizeof request, "{\"patterns\":[\"CCGTT\"],\"target\":{\"dataset\":\"own%zu\"}}", client);
    snprintf(results, sizeof results, "[{\"pattern\":\"CCGTT\",\"count\":%zu,\"matches\":[],\"truncated\":true}]",
             repeats);
    expect_status(HTTP(server, .method = "PUT", .path = path, .body = bytes_text(&file)), 201);
    expect_results(HTTP(server, .path = "/v1/match", .body = request), results);
    expect_status(HTTP(server, .method = "DELETE", .path = path), 204);
    bytes_free(&file);
}

static void use_job(struct server *server, bool is_endless)
{
    struct http_response job = HTTP(server, .path = "/v1/jobs",
                                    .body = is_endless ? "{\"kind\":\"nbody\"," ENDLESS_FIELDS "}"
                                                       : "{\"kind\":\"vector-add\",\"a\":[1,2],\"b\":[3,4]}");
    const char *location = http_header(&job, "Location");
    char path[128];

    EXPECT(location, "the job was refused: %s", bytes_text(&job.body));
    snprintf(path, sizeof path, "%s%s", location, is_endless ? "?wait=0.05" : "/events");
    expect_status(HTTP(server, .path = path), 200);
    snprintf(path, sizeof path, "%s/result", location);
    if (!is_endless)
        expect_results(HTTP(server, .path = path), "[4,6]");
    expect_status(HTTP(server, .method = "DELETE", .path = location), 204);
    expect_status(job, 202);
}

static void leave_early(struct server *server, struct random *random)
{
    static const char *const starts[] = {
        "POST " SMALL_PATH " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\n",
        "PUT /v1/datasets/cut?type=text HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\n"
    };
    const size_t choice = random_next(random) % 3;
    const int connection = choice == 2 ? raw_post(server, ENDLESS_PATH, ENDLESS_JOB) : raw_connect(server);

    if (choice < 2)
        raw_printf(connection, "%s%*s", starts[choice], (int)random_between(random, 0, 400000), "");
    sleep_seconds((double)random_between(random, 0, 30) / 1000);
    close(connection);
}

static void do_anything(struct load *load, size_t client, struct random *random)
{
    struct server *server = load->server;
    const int64_t choice = random_between(random, 0, 15);

    if (choice < 2)
        use_dataset(server, client, (size_t)random_between(random, 1, 40000));
    else if (choice < 4)
        use_job(server, choice == 2);
    else if (choice == 4)
        leave_early(server, random);
    else if (choice == 5)
        expect_status(
            HTTP(server, .path = "/v1/search", .form = FORM({ "query", .value = "A" }, { "target", .value = "#" })),
            422);
    else if (choice == 6)
        expect_status(HTTP(server, .path = "/metrics", .headers = LIST("Connection: close")), 200);
    else if (choice == 7)
        expect_status(
            HTTP(server, .path = "/v1/align?format=pair", .body = "{\"query\":\"ACGTTGCA\",\"target\":\"ACGTGCA\"}"),
            200);
    else if (choice == 8)
        expect_served(server);
    else
        known_search_run(load->searches, random);
}

static void test_mixed_load_leaves_nothing_behind(void **state)
{
    /* So many threads bring several HTTP threads. */
    struct load load = { .server = SERVER_START(.flags = LIST("--threads", "8"),
                                                .environment = LIST("POCL_MAX_PTHREAD_COUNT=2")),
                         .act = do_anything };
    const bool is_long = load_seconds >= FLAT_AFTER_SECONDS;
    const int rounds = is_long ? ROUNDS : 2;
    uint64_t early_heap = 0, heap = 0;
    unsigned first_descriptors = 0;

    (void)state;
    load.searches = known_searches_create(load.server);
    if (is_long)
        server_await_warm(load.server);
    for (int round = 0; round < rounds; round++) {
        run_load(&load, load_seconds / rounds);
        /* Buffers that are kept for reuse fill up over many minutes, and would pass for a leak. */
        if (is_long)
            sleep_seconds(SCHEDULER_IDLE_SECONDS + 1);
        /* Resident memory also counts the gaps between blocks, which differ by chance from round to round. */
        heap = (uint64_t)server_metric(load.server, "alignd_heap_bytes");
        early_heap = round < rounds / 2 ? MAX(early_heap, heap) : early_heap;
        first_descriptors = round ? first_descriptors : server_descriptor_count(load.server);
        AWAIT(server_descriptor_count(load.server) <= first_descriptors);
        print_message("round %d: %" PRIu64 " actions so far, heap %.2f MiB, %.1f MiB resident, %u descriptors\n",
                      round + 1, (uint64_t)load.actions, (double)heap / (1 << 20),
                      (double)server_heap_bytes(load.server) / (1 << 20), server_descriptor_count(load.server));
        load.server->skips_recording = is_long; /* Later rounds would only repeat the first one's gigabytes. */
    }
    if (is_long && MEASURES_MEMORY)
        assert_in_range(heap, 0, early_heap + early_heap / 20);
    known_searches_destroy(load.searches);
    server_stop(load.server);
}

#define QUEUE 1024
#define OFFERING 1000
#define STALLED 1000
#define GREEDY 300
#define BUDGET_BYTES ((uint64_t)256 << 20)
#define KEYS "flood:flood\nhealthy:healthy\n"
#define LONG_BODY "Content-Length: 2000000\r\n\r\n%*s"
#define AS_FLOOD " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer flood\r\n"

/* They stop before the head, in it, in an upload, or in a job's body; the greedy ones after so much of a body that
 * together they would overfill the budget. */
static void stall(struct server *server, struct pollfd *connections)
{
    for (size_t i = 0; i < STALLED + GREEDY; i++) {
        const size_t place = i < STALLED ? i % 4 : 2 + i % 2;
        const int sent = i < STALLED ? 100 : 1 << 20;

        connections[i] = (struct pollfd){ .fd = raw_connect(server), .events = POLLIN };
        if (place == 1)
            raw_printf(connections[i].fd, "POST " SMALL_PATH AS_FLOOD "Content-");
        if (place == 2)
            raw_printf(connections[i].fd, "PUT /v1/datasets/d%zu?type=text" AS_FLOOD LONG_BODY, i, sent, "");
        if (place == 3)
            raw_printf(connections[i].fd, "POST " SMALL_PATH AS_FLOOD LONG_BODY, sent, "");
    }
}

static void offer(int connection)
{
    raw_printf(connection, "POST " ENDLESS_PATH AS_FLOOD "Content-Length: %zu\r\n\r\n" ENDLESS_JOB,
               strlen(ENDLESS_JOB));
}

/* A connection whose job is admitted stays silent; each other one offers again as soon as it is refused. */
static size_t flood(struct server *server, struct pollfd *connections)
{
    size_t offered = OFFERING, rounds = 0;

    for (size_t i = 0; i < OFFERING; i++) {
        connections[i] = (struct pollfd){ .fd = raw_connect(server), .events = POLLIN };
        offer(connections[i].fd);
    }
    while (offered < (size_t)10 * QUEUE) {
        assert_true(poll(connections, OFFERING, 120000) > 0);
        for (size_t i = 0; i < OFFERING; i++) {
            if (!connections[i].revents)
                continue;
            expect_problem(raw_receive(server, connections[i].fd, "POST", ENDLESS_PATH), 429, "busy", NULL);
            offer(connections[i].fd);
            offered++;
        }
        expect_served(server);
        rounds++;
    }
    return rounds;
}

static void test_overload(void **state)
{
    struct server *server = SERVER_START(.skips_ready = true);
    static struct pollfd connections[STALLED + GREEDY + OFFERING];
    struct rlimit descriptors;

    (void)state;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ descriptors.rlim_max, descriptors.rlim_max });
    server_restart(server, &(struct server_options){
                               .flags = LIST("--api-keys-file", folder_file(server->folder, "keys", KEYS, strlen(KEYS)),
                                             "--max-job-memory", "256M", "--max-stall-seconds", "600") });
    server->key = "healthy";
    if (MEASURES_MEMORY)
        server_await_warm(server);
    expect_served(server);
    const uint64_t heap_before = server_heap_bytes(server);

    stall(server, connections);
    const size_t served = flood(server, connections + STALLED + GREEDY);
    const uint64_t growth = MAX(server_heap_bytes(server), heap_before) - heap_before;
    const double open = server_metric(server, "alignd_http_connections"), held = server_metric(server, MEMORY_HELD);

    assert_int_equal(poll(connections, STALLED, 0), 0);
    const int refused = poll(connections + STALLED, GREEDY, 0);
    for (size_t i = STALLED; i < STALLED + GREEDY; i++)
        if (connections[i].revents)
            expect_problem(raw_receive(server, connections[i].fd, "POST", SMALL_PATH), 429, "busy", "max_job_memory");
    print_message("%.0f connections, %.0f jobs admitted, %d bodies refused, %zu healthy requests served; %.0f MiB "
                  "counted and %" PRIu64 " MiB more heap, of a budget of 256\n",
                  open, server_metric(server, "alignd_jobs"), refused, served, held / (1 << 20), growth >> 20);
    assert_true(refused > 0 && open > STALLED + OFFERING);
    assert_true(held <= BUDGET_BYTES && (growth <= BUDGET_BYTES || !MEASURES_MEMORY));

    for (size_t i = 0; i < COUNT_OF(connections); i++)
        close(connections[i].fd);
    await_rest(server);
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_searches_get_only_right_answers),
        cmocka_unit_test(test_mixed_load_leaves_nothing_behind),
        cmocka_unit_test(test_overload),
    };

    if (argument_count > 1)
        load_seconds = strtod(arguments[1], NULL);
    if (argument_count > 2)
        cmocka_set_test_filter(arguments[2]);
    /* cmocka cannot jump out of another thread. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
