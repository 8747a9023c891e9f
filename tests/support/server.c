/* The server's process; tests/support/client.c talks to it. */
#include "tests/support/server.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

/* Generous, for a cold kernel cache under a sanitizer on a busy machine. */
#define START_SECONDS 300
#define STOP_SECONDS 120
#define LOG_TAIL_BYTES 12000

struct server_private {
    char **flags, **environment;
    bool skips_ready;
    char log_path[300];
    size_t log_start; /* Where the latest run's part of the log begins. */
};

static char **copy_list(const char *const *list)
{
    size_t count = 0;

    while (list && list[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = strdup(list[i]);
    return copy;
}

static void free_list(char **list)
{
    for (size_t i = 0; list && list[i]; i++)
        free(list[i]);
    free(list);
}

static void set_options(struct server *server, const struct server_options *options)
{
    struct server_private *private = server->private;

    free_list(private->flags);
    free_list(private->environment);
    private->flags = copy_list(options->flags);
    private->environment = copy_list(options->environment);
    private->skips_ready = options->skips_ready;
    server->skips_recording = options->skips_recording;
    if (options->data_dir && options->data_dir != server->data_dir)
        snprintf(server->data_dir, sizeof server->data_dir, "%s", options->data_dir);
}

static struct server *create(const struct server_options *options)
{
    struct server *server = calloc(1, sizeof *server);
    const char *temporary = getenv("TMPDIR");

    server->private = calloc(1, sizeof *server->private);
    snprintf(server->folder, sizeof server->folder, "%s/alignd-test-XXXXXX", temporary ? temporary : "/tmp");
    EXPECT(mkdtemp(server->folder), "cannot create %s", server->folder);
    snprintf(server->data_dir, sizeof server->data_dir, "%s/data", server->folder);
    snprintf(server->private->log_path, sizeof server->private->log_path, "%s/log", server->folder);
    set_options(server, options ? options : &(struct server_options){ 0 });
    return server;
}

void server_program(char *path, size_t size)
{
    const char *build = getenv("ALIGND_BUILD");
    char own[PATH_MAX] = "";

    /* A test program is BUILD/tests/FOLDER/NAME. */
    EXPECT(build || readlink("/proc/self/exe", own, sizeof own - 1) > 0, "cannot find the test's own program");
    for (int level = 0; !build && level < 3 && strrchr(own, '/'); level++)
        *strrchr(own, '/') = 0;
    EXPECT((size_t)snprintf(path, size, "%s/alignd", build ? build : own) < size, "the program's path is too long");
}

/* Appends pointers, and no NULL. */
static void append_list(struct bytes *pointers, const char *const *list)
{
    for (; *list; list++)
        bytes_append(pointers, (const void *)list, sizeof *list);
}

/* The first of two variables with one name wins. */
static void list_environment(const struct server *server, struct bytes *environment)
{
    append_list(environment, (const char *const *)server->private->environment);
    append_list(environment, (const char *const *)environ);
    append_list(environment, LIST("LSAN_OPTIONS=suppressions=tests/leak-suppressions.txt:print_suppressions=0",
                                  SERVER_ASAN_OPTIONS));
    bytes_append(environment, (const void *)&(char *){ NULL }, sizeof(char *));
}

static void spawn(struct server *server)
{
    struct bytes arguments = { 0 }, environment = { 0 };
    const int log = open(server->private->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    char program[PATH_MAX];

    server_program(program, sizeof program);
    EXPECT(log >= 0 && access(program, X_OK) == 0, "cannot run %s", program);
    server->private->log_start = (size_t)lseek(log, 0, SEEK_END);
    append_list(&arguments, LIST(program, "--listen", "127.0.0.1:0", "--data-dir", server->data_dir));
    append_list(&arguments, (const char *const *)server->private->flags);
    bytes_append(&arguments, (const void *)&(char *){ NULL }, sizeof(char *));
    list_environment(server, &environment);

    server->pid = fork();
    if (server->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        execve(program, BYTES_ITEMS(&arguments, char *), BYTES_ITEMS(&environment, char *));
        _exit(127);
    }
    close(log);
    bytes_free(&arguments);
    bytes_free(&environment);
    EXPECT(server->pid > 0, "cannot fork");
}

struct bytes server_log(const struct server *server)
{
    struct bytes log = read_file(server->private->log_path);

    bytes_text(&log);
    return log;
}

/* cmocka cuts a long message short. */
void server_print_log(const struct server *server)
{
    struct bytes log = server_log(server);

    fprintf(stderr, "--- the end of the server's log\n%s---\n",
            bytes_text(&log) + log.size - MIN(log.size, LOG_TAIL_BYTES));
    bytes_free(&log);
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){ .tv_nsec = 5000000 }, NULL);
}

static bool has_ended(struct server *server, int *status)
{
    if (waitpid(server->pid, status, WNOHANG) == 0)
        return false;
    server->pid = 0;
    return true;
}

static bool find_url(struct server *server)
{
    static const char marker[] = "listening on ";
    struct bytes log = server_log(server);
    const char *found = strstr(bytes_text(&log) + server->private->log_start, marker);
    const bool is_there = found && strchr(found, '\n');

    if (is_there) {
        found += strlen(marker);
        snprintf(server->url, sizeof server->url, "%.*s", (int)strcspn(found, "\""), found);
        server->port = (unsigned)strtoul(strrchr(server->url, ':') + 1, NULL, 10);
    }
    bytes_free(&log);
    return is_there;
}

static bool is_ready(struct server *server)
{
    const bool skips_recording = server->skips_recording;

    server->skips_recording = true;
    struct http_response response = HTTP(server, .path = "/readyz", .may_fail = true);
    const bool has_passed = response.status == 200;
    server->skips_recording = skips_recording;
    http_response_free(&response);
    return has_passed;
}

static void await(struct server *server, bool (*condition)(struct server *server), const char *what)
{
    const double deadline = clock_seconds() + START_SECONDS;
    int status;

    for (long pause = 2000000; !condition(server); pause = MIN(pause + pause / 8, 100000000)) {
        if (has_ended(server, &status) || clock_seconds() > deadline) {
            server_print_log(server);
            EXPECT(false, "the server did not %s", what);
        }
        nanosleep(&(struct timespec){ .tv_nsec = pause }, NULL);
    }
}

void server_await_ready(struct server *server)
{
    await(server, is_ready, "become ready");
}

static bool is_warm(struct server *server)
{
    struct http_response response = HTTP(server, .path = "/v1/devices");
    const bool is_warming = strstr(bytes_text(&response.body), "\"warming\":true");

    expect_status(response, 200);
    return !is_warming;
}

void server_await_warm(struct server *server)
{
    await(server, is_warm, "compile its kernels");
}

void server_restart(struct server *server, const struct server_options *options)
{
    if (server->pid)
        server_halt(server);
    if (options)
        set_options(server, options);
    spawn(server);
    await(server, find_url, "listen");
    if (!server->private->skips_ready)
        server_await_ready(server);
}

struct server *server_start(const struct server_options *options)
{
    struct server *server = create(options);

    server_restart(server, NULL);
    return server;
}

int server_wait(struct server *server)
{
    const double deadline = clock_seconds() + STOP_SECONDS;
    int status;

    EXPECT(server->pid, "the server is not running");
    while (!has_ended(server, &status)) {
        if (clock_seconds() > deadline) {
            server_print_log(server);
            server_kill(server);
            EXPECT(false, "the server did not end in %d seconds", STOP_SECONDS);
        }
        pause_briefly();
    }
    return status;
}

static bool halts_cleanly(struct server *server)
{
    EXPECT(server->pid && kill(server->pid, SIGTERM) == 0, "the server is not running");
    const int status = server_wait(server);
    if (status != 0) {
        server_print_log(server);
        fprintf(stderr, "the server ended with wait status %#x\n", (unsigned)status);
    }
    return status == 0;
}

void server_halt(struct server *server)
{
    EXPECT(halts_cleanly(server), "the server did not stop cleanly");
}

void server_kill(struct server *server)
{
    EXPECT(server->pid && kill(server->pid, SIGKILL) == 0, "the server is not running");
    waitpid(server->pid, NULL, 0);
    server->pid = 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static bool stops_cleanly(struct server *server)
{
    const bool is_clean = !server->pid || halts_cleanly(server);

    nftw(server->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free_list(server->private->flags);
    free_list(server->private->environment);
    free(server->private);
    free(server);
    return is_clean;
}

void server_stop(struct server *server)
{
    EXPECT(stops_cleanly(server), "the server did not stop cleanly");
}

int server_setup(void **state)
{
    *state = server_start(NULL);
    return 0;
}

int server_teardown(void **state)
{
    if (*state && !stops_cleanly(*state))
        exit(EXIT_FAILURE);
    return 0;
}

struct bytes server_refusal(const struct server_options *options)
{
    struct server *server = create(options);

    spawn(server);
    const int status = server_wait(server);
    struct bytes log = server_log(server);
    server_stop(server);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) != 0 && !strstr(bytes_text(&log), "Sanitizer"),
           "the start was not cleanly refused (wait status %#x): %s", (unsigned)status, bytes_text(&log));
    return log;
}

uint64_t server_status_bytes(const struct server *server, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/status", server->pid);
    struct bytes status = read_file(path);
    const char *line = strstr(bytes_text(&status), name);
    EXPECT(line, "%s has no %s", path, name);
    const uint64_t kibibytes = strtoull(line + strlen(name) + 1, NULL, 10);
    bytes_free(&status);
    return kibibytes << 10;
}

uint64_t server_heap_bytes(const struct server *server)
{
    return server_status_bytes(server, "RssAnon");
}

unsigned server_descriptor_count(const struct server *server)
{
    char path[64];
    unsigned count = 0;

    snprintf(path, sizeof path, "/proc/%d/fd", server->pid);
    DIR *folder = opendir(path);
    EXPECT(folder, "cannot list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

double server_metric(struct server *server, const char *series)
{
    struct http_response response = HTTP(server, .path = "/metrics");
    const size_t length = strlen(series);
    double value = 0;

    EXPECT(response.status == 200, "/metrics gave %ld: %s", response.status, bytes_text(&response.body));
    for (const char *line = bytes_text(&response.body); (line = strchr(line, '\n'));) {
        if (strncmp(++line, series, length) == 0 && (line[length] == ' ' || line[length] == '{')) {
            value += strtod(memrchr(line, ' ', strcspn(line, "\n")), NULL);
        }
    }
    http_response_free(&response);
    return value;
}

void server_await_metric(struct server *server, const char *series, double wanted)
{
    const double deadline = clock_seconds() + STOP_SECONDS / 2.0;

    for (double value; (value = server_metric(server, series)) != wanted;) {
        EXPECT(clock_seconds() < deadline, "%s stays at %g, not %g", series, value, wanted);
        nanosleep(&(struct timespec){ .tv_nsec = 20000000 }, NULL);
    }
}
