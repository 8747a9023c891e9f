/* A real alignd in a process of its own, and a libcurl client for it. Whatever goes wrong fails the test.
 *
 * The program is $ALIGND_BUILD/alignd, by default the one of the test's own build variant. It listens on a free
 * loopback port, keeps its data in a temporary folder, and dies with the thread that started it. Every response is
 * recorded, and checked against openapi.yaml when the test program ends. */
#pragma once

#include <sys/types.h>

#include "tests/support/testing.h"

/* A list of strings that ends in NULL. */
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* LLVM swaps the signal stack of the thread that first compiles, and ASan would unmap it when that thread ends. Its
 * guess at the thread-local storage of loaded libraries is sometimes wrong, which crashes the leak check. */
#define SERVER_ASAN_OPTIONS "ASAN_OPTIONS=use_sigaltstack=0:intercept_tls_get_addr=0"

struct server_options {
    const char *const *flags;       /* Such as LIST("--max-top", "5"). They win over the defaults. */
    const char *const *environment; /* Such as LIST("POCL_DEVICES=pthread basic"). */
    const char *data_dir;           /* By default "data" in the server's folder. */
    bool skips_ready;               /* Return once it listens, without waiting for /readyz. */
    bool skips_recording;           /* For benchmarks. */
};

struct server {
    pid_t pid; /* 0 while it is not running. */
    unsigned port;
    char url[64];     /* Such as "http://127.0.0.1:40123". */
    char folder[256]; /* Holds its log; tests may put files there. Removed by server_stop(). */
    char data_dir[300];
    const char *key;         /* If set, the secret that requests carry unless they name their own. */
    const char *certificate; /* If set, the PEM file that an https URL is checked against. */
    bool skips_recording;
    struct server_private *private;
};

/* `options` may be NULL, and is copied. */
struct server *server_start(const struct server_options *options);
#define SERVER_START(...) server_start(&(struct server_options){ __VA_ARGS__ })
/* Halts it if it runs, removes its folder and frees it. */
void server_stop(struct server *server);

/* For cmocka_run_group_tests(): one default server in `*state`. Since cmocka does not count a failed group teardown,
 * the second ends the program with a failure by itself. */
int server_setup(void **state);
int server_teardown(void **state);

/* SIGTERM, which must end in exit status 0; a sanitizer's report does not. */
void server_halt(struct server *server);
/* kill -9. */
void server_kill(struct server *server);
/* Waits for it to end by itself or by the test's own signal, and returns waitpid()'s status. */
int server_wait(struct server *server);
/* Starts it again on the same data and a new port. NULL keeps the options. */
void server_restart(struct server *server, const struct server_options *options);
/* For a start that must fail: requires a failing exit status and returns what the program wrote. */
struct bytes server_refusal(const struct server_options *options);

/* For a server that was started with `skips_ready`. */
void server_await_ready(struct server *server);
/* Waits until every kernel is compiled, which an idle server does by itself, at a cost in time and memory. */
void server_await_warm(struct server *server);

/* The path of the alignd under test. */
void server_program(char *path, size_t size);
struct bytes server_log(const struct server *server);
void server_print_log(const struct server *server);
/* A size in /proc/PID/status, such as "VmHWM". */
uint64_t server_status_bytes(const struct server *server, const char *name);
/* Resident anonymous memory: the heap, without mapped files. */
uint64_t server_heap_bytes(const struct server *server);
unsigned server_descriptor_count(const struct server *server);
/* The value of a series of /metrics, such as `alignd_jobs{state="running"}`. A bare name sums over its labels. */
double server_metric(struct server *server, const char *series);
/* Waits until it has that value. */
void server_await_metric(struct server *server, const char *series, double wanted);

/* One field of a form: `value`, or the file at `path`. */
struct form_part {
    const char *name, *value, *path;
};
#define FORM(...) ((const struct form_part[]){ __VA_ARGS__, { 0 } })

struct http_request {
    const char *method; /* By default POST if there is a body, else GET. */
    const char *path;   /* With any query; sent as it is. */
    const char *const *headers;
    const char *key;  /* "" for none, even if the server has a default. */
    const void *body; /* At most one of body, file and form. */
    size_t size;      /* 0: `body` is a string. */
    const char *file; /* Streamed from this path. */
    const struct form_part *form;
    double timeout_seconds; /* By default 300. Running out hangs up. */
    bool may_fail;          /* A broken connection or a timeout gives status 0, with what came, and fails nothing. */
};

struct http_response {
    long status;
    struct bytes body;    /* Followed by a NUL. */
    struct bytes headers; /* For http_header(). */
    json_t *json;         /* The body, once http_json() has parsed it. */
    double seconds;
};

/* Thread-safe; each thread keeps its connection open between requests. */
struct http_response http_send(struct server *server, const struct http_request *request);
#define HTTP(server, ...) http_send(server, &(struct http_request){ __VA_ARGS__ })
void http_response_free(struct http_response *response);

/* Borrowed from the response. The first is NULL for an absent header. */
const char *http_header(const struct http_response *response, const char *name);
json_t *http_json(struct http_response *response);

/* These require the status, and free the response. */
void expect_status(struct http_response response, long status);
/* Returns the body, for the caller to release. */
json_t *expect_json(struct http_response response, long status);
/* Also requires a problem document with that `code` and, unless it is NULL, with `words` in its detail. */
void expect_problem(struct http_response response, long status, const char *code, const char *words);

/* Posts `fields` to `path`, requires 200 and returns the answer, for the caller to release. */
json_t *http_post_json(struct server *server, const char *path, const json_t *fields);

/* A bare connection, for requests that libcurl would not send. The caller closes it. */
int raw_connect(const struct server *server);
void raw_send(int connection, const void *data, size_t size);
/* Reads one response with a Content-Length; status 0 if the connection ends first. It is recorded as the answer to
 * `method` and `path`, unless `method` is NULL. */
struct http_response raw_receive(struct server *server, int connection, const char *method, const char *path);
