#include "tests/support/recording.h"

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text_out.h"

/* Of a larger response, only the status and the headers are checked. */
#define MOST_RESPONSE_BYTES ((size_t)16 << 20)
#define MOST_REQUEST_BYTES ((size_t)16 << 10)

static FILE *records;
static pid_t recorder;

static void check_records(void)
{
    char *const command[] = { "/usr/bin/python3", "tests/http/check_responses.py", "openapi.yaml", NULL };
    posix_spawn_file_actions_t actions;
    pid_t checker;
    int status = -1;

    if (getpid() != recorder)
        return;
    fflush(NULL);
    lseek(fileno(records), 0, SEEK_SET);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(records), STDIN_FILENO);
    if (posix_spawn(&checker, command[0], &actions, NULL, command, environ) == 0)
        waitpid(checker, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0) {
        fputs("[  FAILED  ] the check of the responses against openapi.yaml\n", stderr);
        _exit(EXIT_FAILURE);
    }
}

static void open_records(void)
{
    const char *setting = getenv("ALIGND_TEST_OPENAPI");

    if (setting && strcmp(setting, "off") == 0) {
        report_skip("checking the responses against openapi.yaml", "ALIGND_TEST_OPENAPI=off");
        return;
    }
    records = tmpfile();
    recorder = getpid();
    EXPECT(records && atexit(check_records) == 0, "cannot record responses");
}

static void write_member(struct bytes *line, const char *name, const void *text, size_t size)
{
    bytes_printf(line, ",\"%s\":", name);
    json_write_bytes(line, text, size);
}

/* One line of JSON, and then the body as it came, so that bytes that are not UTF-8 show. */
void record_response(const char *method, const struct http_request *request, const struct http_response *response,
                     bool is_whole)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const size_t request_size = !request->body ? 0 : request->size ? request->size : strlen(request->body);
    const bool keeps_body = is_whole && response->body.size <= MOST_RESPONSE_BYTES;
    struct bytes line = { 0 };

    pthread_once(&once, open_records);
    if (!records)
        return;
    bytes_printf(&line, "{\"status\":%ld,\"size\":%zd", response->status,
                 keeps_body ? (ssize_t)response->body.size : -1);
    write_member(&line, "method", method, strlen(method));
    write_member(&line, "path", request->path, strlen(request->path));
    write_member(&line, "headers", response->headers.data, response->headers.size);
    if (request_size && request_size <= MOST_REQUEST_BYTES)
        write_member(&line, "request", request->body, request_size);
    bytes_append_text(&line, "}\n");
    bytes_append(&line, response->body.data, keeps_body ? response->body.size : 0);
    EXPECT(!line.failed && fwrite(line.data, 1, line.size, records) == line.size, "cannot record a response");
    bytes_free(&line);
}
