#include "tests/bench/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text_out.h"
#include "tests/support/clients.h"
#include "tests/support/folders.h"

#define RESULTS_FOLDER "build/bench"
#define TEXT(number) #number
#define TEXT_OF(macro) TEXT(macro)

/* The case in progress; each runs in a process of its own, so that a failed one does not end the rest. */
static const char *case_name;
static FILE *results;
static bool has_missed;

static void write_result(const char *what, const char *verdict, const char *members)
{
    struct bytes line = { 0 };

    bytes_printf(&line, "{\"program\":\"%s\",\"case\":\"%s\",\"what\":", program_invocation_short_name, case_name);
    json_write_string(&line, what);
    if (results) {
        fprintf(results, "%s,%s,\"verdict\":\"%s\"}\n", bytes_text(&line), members, verdict);
        fflush(results);
    }
    fflush(stdout);
    bytes_free(&line);
}

void bench_report(const char *what, double value, const char *unit, enum bench_bound bound, double target)
{
    static const char *const bounds[] = { [NO_TARGET] = "none", [AT_LEAST] = "at least", [AT_MOST] = "at most" };
    const bool is_met = bound == NO_TARGET || (bound == AT_LEAST ? value >= target : value <= target);
    const char *verdict = bound == NO_TARGET ? "-" : is_met ? "ok" : "MISSED";
    struct bytes members = { 0 };

    printf("%-7s %-16s %-56s %10.*f %s", verdict, case_name, what,
           fabs(value) >= 1000  ? 0
           : fabs(value) >= 100 ? 1
           : fabs(value) >= 1   ? 2
                                : 4,
           value, unit);
    if (bound != NO_TARGET)
        printf(" (target: %s %g)", bounds[bound], target);
    putchar('\n');
    bytes_append_text(&members, "\"value\":");
    json_write_real(&members, value, 6);
    bytes_append_text(&members, ",\"unit\":");
    json_write_string(&members, unit);
    bytes_printf(&members, ",\"bound\":\"%s\",\"target\":", bounds[bound]);
    json_write_real(&members, bound == NO_TARGET ? NAN : target, 6);
    write_result(what, verdict, bytes_text(&members));
    bytes_free(&members);
    has_missed |= !is_met;
}

void bench_not_run(const char *what, const char *reason)
{
    struct bytes members = { 0 };

    printf("%-7s %-16s %s: %s\n", "NOT RUN", case_name, what, reason);
    bytes_append_text(&members, "\"reason\":");
    json_write_string(&members, reason);
    write_result(what, "NOT RUN", bytes_text(&members));
    bytes_free(&members);
}

/* Returns waitpid()'s status, or -1 if the program cannot be started. */
static int run_command(const char *const *command, struct bytes *output, bool hides_errors)
{
    posix_spawn_file_actions_t actions;
    int ends[2], status = -1;
    char block[65536];
    pid_t child;

    EXPECT(pipe2(ends, O_CLOEXEC) == 0, "cannot make a pipe");
    posix_spawn_file_actions_init(&actions);
    if (output)
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (hides_errors)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const bool has_started = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    for (ssize_t size; output && (size = read(ends[0], block, sizeof block)) > 0;)
        bytes_append(output, block, (size_t)size);
    close(ends[0]);
    if (has_started)
        waitpid(child, &status, 0);
    return status;
}

double bench_command(const char *const *command, struct bytes *output)
{
    const double started = clock_seconds();
    const int status = run_command(command, output, false);

    EXPECT(status == 0, "%s failed (wait status %d)", command[0], status);
    return clock_seconds() - started;
}

static bool has_gpu(void)
{
    char program[PATH_MAX];

    server_program(program, sizeof program);
    return run_command(LIST(program, "--list-devices", "--devices", "gpu", "--data-dir", RESULTS_FOLDER), NULL, true) ==
           0;
}

static void run_in_child(const struct bench_case *bench_case)
{
    char path[PATH_MAX];

    case_name = bench_case->name;
    mkdir("build", 0777);
    mkdir(RESULTS_FOLDER, 0777);
    snprintf(path, sizeof path, RESULTS_FOLDER "/%s.%s.jsonl", program_invocation_short_name, case_name);
    results = fopen(path, "we");
    EXPECT(results, "cannot write %s", path);
    if (bench_case->needs_gpu && !has_gpu())
        bench_not_run("every figure", "this machine has no GPU");
    else
        bench_case->run();
    exit(has_missed ? EXIT_FAILURE : EXIT_SUCCESS);
}

static bool run_case(const struct bench_case *bench_case)
{
    int status = -1;

    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        run_in_child(bench_case);
    if (child > 0)
        waitpid(child, &status, 0);
    if (status != 0 && !(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE))
        printf("%-7s %-16s a wrong answer or a fault ended the case\n", "FAILED", bench_case->name);
    return status == 0;
}

static const struct bench_case *find_case(const struct bench_case *cases, const char *name)
{
    for (const struct bench_case *each = cases; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    fprintf(stderr, "There is no case \"%s\". The cases are:", name);
    for (const struct bench_case *each = cases; each->name; each++)
        fprintf(stderr, " %s", each->name);
    fputc('\n', stderr);
    return NULL;
}

int bench_main(int argument_count, char **arguments, const struct bench_case *cases)
{
    bool ok = true;

    /* Outside a test, cmocka prints why an EXPECT() failed only if it is told to abort. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (int i = 1; i < argument_count; i++) {
        const struct bench_case *bench_case = find_case(cases, arguments[i]);

        ok &= bench_case && run_case(bench_case);
    }
    for (; argument_count == 1 && cases->name; cases++)
        ok &= run_case(cases);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool bench_uses_avx512(void)
{
    const char *forced = getenv("POCL_KERNELLIB_NAME");

    return __builtin_cpu_supports("avx512bw") && (!forced || strcmp(forced, "avx512") == 0);
}

static struct server *start_server(const char *const *flags, const struct server_options *options)
{
    struct server_options joined = options ? *options : (struct server_options){ 0 };
    const char *all[64] = { 0 };
    size_t count = 0;

    for (; *flags; flags++)
        all[count++] = *flags;
    for (flags = joined.flags; flags && *flags; flags++) {
        EXPECT(count + 1 < COUNT_OF(all), "too many flags");
        all[count++] = *flags;
    }
    joined.flags = all;
    joined.skips_recording = true;
    struct server *server = server_start(&joined);
    if (!joined.skips_ready)
        server_await_warm(server);
    return server;
}

struct server *bench_cpu_server(const struct server_options *options)
{
    return start_server(LIST("--devices", "cpu", "--threads", TEXT_OF(BENCH_THREADS)), options);
}

struct server *bench_gpu_server(const struct server_options *options)
{
    return start_server(LIST("--devices", "gpu"), options);
}

void bench_restart(struct server *server, const char *const *flags)
{
    server_halt(server);
    server_restart(server, &(struct server_options){ .flags = flags, .skips_recording = true });
    server_await_warm(server);
}

struct server *bench_twin_with_cpu(const struct server *server)
{
    const struct path copy = path_of("%s/twin", server->folder);

    bench_command(LIST("cp", "-r", server->data_dir, copy.text), NULL);
    return start_server(LIST("--devices", "all"), &(struct server_options){ .data_dir = copy.text });
}

struct twins {
    struct server *server, *twin;
    bench_run run;
    void *context;
};

static double run_on_first(void *context)
{
    const struct twins *twins = context;

    return twins->run(twins->context);
}

static double run_on_twin(void *context)
{
    const struct twins *twins = context;
    const struct server first = *twins->server;

    *twins->server = *twins->twin;
    const double seconds = twins->run(twins->context);
    *twins->twin = *twins->server;
    *twins->server = first;
    return seconds;
}

void bench_report_together(const char *what, struct server *server, struct server *twin, bench_run run, void *context,
                           unsigned rounds, double target)
{
    struct twins twins = { server, twin, run, context };

    /* The first run loads the data, and the next ones let the CPU's pace settle. */
    run_on_twin(&twins);
    for (double seconds = 0; seconds < 0.5;)
        seconds += run_on_twin(&twins);
    bench_report(path_of("%s, with the CPU too", what).text,
                 1 / bench_compare(run_on_first, run_on_twin, &twins, rounds).ratio, "x GPU alone", AT_LEAST, target);
}

struct http_response bench_send(struct server *server, const struct http_request *request)
{
    struct http_response response = http_send(server, request);

    EXPECT(response.status / 100 == 2, "%s gave %ld: %.700s", request->path, response.status,
           bytes_text(&response.body));
    return response;
}

void bench_upload(struct server *server, const char *name, const void *data, size_t size)
{
    char path[256];

    snprintf(path, sizeof path, "/v1/datasets/%s", name);
    struct http_response response =
        BENCH_SEND(server, .method = "PUT", .path = path, .body = data, .size = size, .timeout_seconds = 900);
    http_response_free(&response);
}

double bench_wrk(struct server *server, const char *path, const char *body, const char *connections)
{
    struct bytes script = { 0 }, output = { 0 };
    char url[128];

    bytes_printf(&script, body ? "wrk.method = 'POST'\nwrk.body = [==[%s]==]\n" : "\n", body);
    snprintf(url, sizeof url, "%s%s", server->url, path);
    bench_command(LIST("wrk", "-t1", "-d1", "-c", connections, "-s",
                       folder_file(server->folder, "wrk.lua", script.data, script.size), url),
                  &output);
    const char *rate = strstr(bytes_text(&output), "Requests/sec:");
    EXPECT(rate && !strstr(bytes_text(&output), "Non-2xx") && !strstr(bytes_text(&output), "Socket errors"),
           "wrk says: %s", bytes_text(&output));
    const double value = strtod(rate + strlen("Requests/sec:"), NULL);
    bytes_free(&script);
    bytes_free(&output);
    return value;
}

static int compare_doubles(const void *first, const void *second)
{
    return COMPARE(*(const double *)first, *(const double *)second);
}

double bench_percentile(double *values, size_t count, double fraction)
{
    EXPECT(count, "there is nothing to take a percentile of");
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;

    qsort(values, count, sizeof *values, compare_doubles);
    return values[below] + (values[MIN(below + 1, count - 1)] - values[below]) * (position - (double)below);
}

struct bench_comparison bench_compare(bench_run ours, bench_run peer, void *context, unsigned rounds)
{
    double *seconds = calloc(3 * (size_t)rounds, sizeof *seconds), *peer_seconds = seconds + rounds;
    double *ratios = peer_seconds + rounds;

    ours(context);
    for (unsigned i = 0; i < rounds; i++) {
        seconds[i] = ours(context);
        peer_seconds[i] = peer ? peer(context) : 0;
        ratios[i] = peer_seconds[i] / seconds[i];
    }
    const struct bench_comparison comparison = { bench_percentile(seconds, rounds, 0.5),
                                                 bench_percentile(peer_seconds, rounds, 0.5),
                                                 bench_percentile(ratios, rounds, 0.5) };
    free(seconds);
    return comparison;
}

double bench_median(bench_run run, void *context, unsigned rounds)
{
    return bench_compare(run, NULL, context, rounds).seconds;
}

struct shared_work {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    _Atomic size_t next;
};

static void *pull_work(void *context)
{
    struct shared_work *shared = context;

    for (size_t index; (index = shared->next++) < shared->count;)
        shared->work(shared->context, index);
    return NULL;
}

double bench_parallel(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct shared_work shared = { work, context, count, 0 };
    pthread_t *helpers = calloc(threads, sizeof *helpers);
    const double started = clock_seconds();

    for (unsigned i = 0; i < threads; i++)
        EXPECT(pthread_create(&helpers[i], NULL, pull_work, &shared) == 0, "cannot start a thread");
    for (unsigned i = 0; i < threads; i++)
        pthread_join(helpers[i], NULL);
    free(helpers);
    return clock_seconds() - started;
}
