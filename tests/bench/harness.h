/* What every benchmark shares. `bench_NAME [CASE...]` runs the named cases, or all of them.
 *
 * Each figure is one line on standard output, and one JSON line in build/bench/PROGRAM.CASE.jsonl. The exit status is
 * not 0 after a missed target; a wrong answer is an EXPECT() that fails, which ends the case. */
#pragma once

#include "tests/support/server.h"

/* Both sides of a comparison on the CPU use this many threads. */
#define BENCH_THREADS 2

struct bench_case {
    const char *name;
    void (*run)(void);
    bool needs_gpu; /* Without one, the case is reported as not run. */
};

/* `cases` ends in a NULL name. Returns the exit status. */
int bench_main(int argument_count, char **arguments, const struct bench_case *cases);

/* False too under POCL_KERNELLIB_NAME=avx2, which keeps the kernels to AVX2. */
bool bench_uses_avx512(void);

/* A server on the CPU alone with BENCH_THREADS threads, or on the GPUs alone. `options` may be NULL. */
struct server *bench_cpu_server(const struct server_options *options);
struct server *bench_gpu_server(const struct server_options *options);
/* Stops it and starts it on the same data with these flags alone. */
void bench_restart(struct server *server, const char *const *flags);

/* Sends the request, requires a status of 2xx and returns the response, whose `seconds` is the time at the client. */
struct http_response bench_send(struct server *server, const struct http_request *request);
#define BENCH_SEND(server, ...) bench_send(server, &(struct http_request){ __VA_ARGS__ })
/* Stores `size` bytes as a dataset. `name` may end in "?type=...". */
void bench_upload(struct server *server, const char *name, const void *data, size_t size);

/* Requests a second that wrk gets over `connections` connections in a second; each must succeed. Without a body it
 * sends GET. wrk shares the cores with the server. */
double bench_wrk(struct server *server, const char *path, const char *body, const char *connections);

/* Does the work once and returns the seconds that count, so that it can check its answer off the clock. */
typedef double (*bench_run)(void *context);

struct bench_comparison {
    double seconds, peer_seconds; /* Medians. */
    double ratio;                 /* The median of peer / ours over the rounds: above 1, alignd is faster. */
};

/* Warms `ours` up with one run, then runs the two in turn, `rounds` times. */
struct bench_comparison bench_compare(bench_run ours, bench_run peer, void *context, unsigned rounds);
/* The median of `rounds` runs, after one to warm up. */
double bench_median(bench_run run, void *context, unsigned rounds);
/* Sorts `values`; `fraction` 0.5 is the median. */
double bench_percentile(double *values, size_t count, double fraction);

/* Calls `work(context, index)` for each index below `count`, on `threads` threads that pull them. Returns the seconds.
 */
double bench_parallel(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context);
/* Runs a program (LIST("seqkit", "locate", ...)), requires exit status 0 and returns the seconds. Its standard output
 * is appended to `output`, or dropped if that is NULL. */
double bench_command(const char *const *command, struct bytes *output);

enum bench_bound { NO_TARGET, AT_LEAST, AT_MOST };

/* Reports one figure, such as ("search, 20 queries", 6.1, "x parasail", AT_LEAST, 5). */
void bench_report(const char *what, double value, const char *unit, enum bench_bound bound, double target);

/* A second server, on all devices, with a copy of the idle first one's data. Stop it before the first. */
struct server *bench_twin_with_cpu(const struct server *server);
/* Reports the twin's speed beside that of the GPU alone. `run` uses `server`, which stands for each of the two in turn,
 * and last for the twin. */
void bench_report_together(const char *what, struct server *server, struct server *twin, bench_run run, void *context,
                           unsigned rounds, double target);

/* Reports that a figure cannot be taken on this machine, and why. */
void bench_not_run(const char *what, const char *reason);
