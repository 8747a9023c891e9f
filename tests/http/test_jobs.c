/* /v1/jobs as a client sees it. After each test the jobs are deleted, which must leave no file. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/jobs.h"
#include "tests/support/waiting.h"
#include "tests/support/workloads.h"

#define CANCEL(server, id) HTTP(server, .method = "POST", .path = JOB_PATH(id, "/cancel"))
#define FORGET(server, id) HTTP(server, .method = "DELETE", .path = JOB_PATH(id, ""))

static bool server_has_flags;

static void kill_and_restart(struct server *server, const char *const *flags)
{
    server_kill(server);
    server_restart(server, &(struct server_options){ .flags = flags, .skips_ready = true });
    server_has_flags = flags != NULL;
}

static int forget_all(void **state)
{
    struct server *server = *state;
    json_t *page = expect_json(HTTP(server, .path = "/v1/jobs"), 200), *job;
    size_t index;

    json_array_foreach (json_object_get(page, "jobs"), index, job)
        expect_status(HTTP(server, .method = "DELETE", .path = path_of("/v1/jobs/%s", json_text(job, "id")).text), 204);
    json_decref(page);
    await_file_count(server, "sets", 0);
    await_file_count(server, "documents", 0);
    if (server_has_flags)
        kill_and_restart(server, NULL);
    return 0;
}

static void test_a_job_from_start_to_end(void **state)
{
    struct server *server = *state;
    struct http_response accepted = HTTP(server, .path = "/v1/jobs", .body = TINY_JOB);
    const struct path location = path_of("%s", http_header(&accepted, "Location"));
    const struct job_id id = expect_accepted(accepted);

    assert_string_equal(location.text, JOB_PATH(id, ""));
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "?wait=100")), 200);
    assert_string_equal(json_text(job, "kind"), "vector-add");
    assert_string_equal(json_text(job, "state"), "succeeded");
    assert_true(json_number_value(json_object_get(job, "progress")) == 1);
    assert_true(strcmp(json_text(job, "created"), "2024") > 0);
    assert_true(strcmp(json_text(job, "started"), json_text(job, "created")) >= 0);
    assert_true(strcmp(json_text(job, "finished"), json_text(job, "started")) >= 0);
    expect_problem(HTTP(server, .path = JOB_PATH(id, "/result?format=sam")), 422, "invalid", "tsv");

    kill_and_restart(server, NULL);
    json_t *again = expect_json(CANCEL(server, id), 200);
    assert_true(json_equal(job, again));
    expect_same_result(HTTP(server, .path = JOB_PATH(id, "/result")),
                       HTTP(server, .path = "/v1/vector-add", .body = "{\"a\":[1,2],\"b\":[10,20]}"));
    expect_status(FORGET(server, id), 204);
    expect_problem(FORGET(server, id), 404, "not_found", id.text);
    expect_status(HTTP(server, .path = JOB_PATH(id, "")), 404);
    expect_status(HTTP(server, .path = JOB_PATH(id, "/result")), 404);
    expect_status(HTTP(server, .path = JOB_PATH(id, "/events")), 404);
    json_decref(job);
    json_decref(again);
}

static void test_a_refused_job_leaves_nothing(void **state)
{
    struct server *server = *state;

    expect_problem(HTTP(server, .path = "/v1/jobs", .body = "{\"a\":[1],\"b\":[1]}"), 422, "invalid", "kind");
    expect_problem(HTTP(server, .path = "/v1/jobs", .body = "{\"kind\":\"vector-add\",\"a\":[1],\"b\":[]}"), 422,
                   "invalid", "lengths");
    kill_and_restart(server, LIST("--max-waiting-jobs", "1"));
    const struct job_id id = SUBMIT(server, .body = ENDLESS_JOB, .headers = LIST("Idempotency-Key: first"));
    expect_status(HTTP(server, .path = "/v1/jobs", .body = TINY_JOB), 429);
    expect_status(
        HTTP(server, .path = "/v1/jobs", .headers = LIST("Idempotency-Key: second"),
             .form = FORM({ "kind", .value = "align" }, { "query", .value = "ACGT" }, { "target", .value = "ACGT" })),
        429);
    assert_string_equal(SUBMIT(server, .body = ENDLESS_JOB, .headers = LIST("Idempotency-Key: first")).text, id.text);
    assert_int_equal(count_jobs(server, ""), 1);
}

/* The job is `form` without its first part, which is the kind. */
static void expect_direct_results(struct server *server, struct job_id id, const struct form_part *form, size_t count)
{
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "")), 200), *format;
    size_t index;

    assert_int_equal(json_array_size(json_object_get(job, "formats")), count);
    json_array_foreach (json_object_get(job, "formats"), index, format) {
        const char *name = json_string_value(format);

        expect_same_result(HTTP(server, .path = JOB_PATH(id, path_of("/result?format=%s", name).text)),
                           HTTP(server, .path = path_of("/v1/%s?format=%s", form->value, name).text, .form = form + 1));
    }
    json_decref(job);
}

static void test_every_format_survives_a_restart(void **state)
{
    const struct form_part query = { "query", .path = "tests/data/files/reads.fq" };
    const struct form_part target = { "target", .value = ">t\nTTGGCAGGGATATTCTGGCTTCGTCGCGATAGATGATCG\n>empty\n" };
    const struct form_part *forms[] = {
        FORM({ "kind", .value = "align" }, query, target),
        FORM({ "kind", .value = "search" }, query, target),
        FORM({ "kind", .value = "gapmis" }, { "query", .value = "GGCAGGGATTCTGG" }, target),
        FORM({ "kind", .value = "match" }, { "patterns", .value = "GGC" }, target, { "max_positions", .value = "5" }),
    };
    static const size_t format_counts[] = { 9, 11, 7, 3 };
    struct job_id ids[COUNT_OF(forms)];
    struct server *server = *state;

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        ids[i] = SUBMIT(server, .form = forms[i]);
        await_job(server, ids[i], "succeeded");
    }
    await_file_count(server, "sets", 0);
    kill_and_restart(server, NULL);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        expect_direct_results(server, ids[i], forms[i], format_counts[i]);
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(ids[0], "")), 200);
    assert_int_equal(json_array_size(json_object_get(job, "warnings")), 1);
    json_decref(job);
}

static void test_a_running_job_keeps_its_version_of_a_dataset(void **state)
{
    struct server *server = *state;
    struct bytes old = random_fasta(1, PROTEIN_LETTERS, 2000, 300), query = { 0 };
    struct job_id id;

    /* Longer and longer, until a job is still unfinished when its dataset has gone. */
    for (size_t count = 20, unfinished = 0; !unfinished; count *= 2) {
        bytes_free(&query);
        query = random_fasta(2, PROTEIN_LETTERS, count, 500);
        put_dataset(server, "db", bytes_text(&old));
        id = SUBMIT(server, .form = FORM({ "kind", .value = "search" }, { "query", .value = bytes_text(&query) },
                                         { "target_dataset", .value = "db" }));
        put_dataset(server, "db", ">other\nMKVLE\n");
        expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/db"), 204);
        unfinished = count_jobs(server, "") - count_jobs(server, "&state=succeeded");
    }
    kill_and_restart(server, NULL);
    await_job(server, id, "succeeded");
    expect_same_result(
        HTTP(server, .path = JOB_PATH(id, "/result")),
        HTTP(server, .path = "/v1/search",
             .form = FORM({ "query", .value = bytes_text(&query) }, { "target", .value = bytes_text(&old) })));
    bytes_free(&old);
    bytes_free(&query);
}

/* Reads an event stream on until `words` have come. */
static void read_until(int connection, struct bytes *seen, const char *words)
{
    for (seen->size = 0; !strstr(bytes_text(seen), words);) {
        char piece[4096];
        const ssize_t size = read(connection, piece, sizeof piece);

        EXPECT(size > 0, "the stream ended without %s: %s", words, bytes_text(seen));
        bytes_append(seen, piece, (size_t)size);
    }
}

static int send_get(struct server *server, const char *path)
{
    const struct path head = path_of("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n", path);
    const int connection = raw_connect(server);

    raw_send(connection, head.text, strlen(head.text));
    return connection;
}

static void test_waiters_hear_of_progress_and_of_the_end(void **state)
{
    struct server *server = *state;
    struct bytes seen = { 0 };

    for (int deletes = 0; deletes < 2; deletes++) {
        const struct job_id id = SUBMIT(server, .body = ENDLESS_JOB);
        const int poll = send_get(server, JOB_PATH(id, "?wait=300")),
                  events = send_get(server, JOB_PATH(id, "/events"));

        close(send_get(server, JOB_PATH(id, "/events")));
        close(send_get(server, JOB_PATH(id, "?wait=300")));
        for (int i = 0; i < 3; i++)
            read_until(events, &seen, "\"running\"");
        assert_null(strstr(bytes_text(&seen), "\"progress\":0,"));
        expect_problem(HTTP(server, .path = JOB_PATH(id, "/result")), 409, "conflict", "still running");
        expect_status(deletes ? FORGET(server, id) : CANCEL(server, id), deletes ? 204 : 200);
        read_until(events, &seen, "\n\n\r\n0\r\n\r\n");
        assert_non_null(strstr(bytes_text(&seen), "\"cancelled\""));
        read_until(poll, &seen, "\"cancelled\"");
        close(events);
        close(poll);
    }
    bytes_free(&seen);
}

static double progress_of(struct server *server, struct job_id id)
{
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "")), 200);
    const double progress = json_number_value(json_object_get(job, "progress"));

    json_decref(job);
    return progress;
}

/* Past half of its cost, a search of two rounds is in its second. */
static void test_a_later_round_can_be_cancelled_or_cut_off(void **state)
{
    struct server *server = *state;

    workload_put_datasets(server);
    const size_t scale = workload_scale(server, "rounds", 1);
    const struct job_id cancelled = workload_submit(server, "rounds", scale);
    AWAIT(progress_of(server, cancelled) > 0.5);
    expect_status(FORGET(server, cancelled), 204);

    const struct job_id id = workload_submit(server, "rounds", scale);
    AWAIT(progress_of(server, id) > 0.5);
    kill_and_restart(server, NULL);
    await_job(server, id, "succeeded");
    expect_same_result(HTTP(server, .path = JOB_PATH(id, "/result")), workload_run(server, "rounds", scale));
    expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/proteins"), 204);
    expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/genome"), 204);
}

static void test_a_stop_resumes_jobs_and_a_cancel_is_final(void **state)
{
    struct server *server = *state;
    const struct job_id kept = SUBMIT(server, .body = ENDLESS_JOB), cancelled = SUBMIT(server, .body = ENDLESS_JOB);
    const int events = send_get(server, JOB_PATH(kept, "/events"));
    struct bytes seen = { 0 };

    read_until(events, &seen, "\"running\"");
    expect_status(CANCEL(server, cancelled), 200);
    server_halt(server);
    read_until(events, &seen, "0\r\n\r\n");
    close(events);
    server_restart(server, NULL);
    await_start(server, kept);
    expect_problem(HTTP(server, .path = JOB_PATH(cancelled, "/result")), 409, "conflict", "cancelled");
    struct http_response stream = HTTP(server, .path = JOB_PATH(cancelled, "/events"));
    assert_non_null(strstr((char *)stream.body.data, "\"state\":\"cancelled\""));
    expect_status(stream, 200);

    /* A job that the new settings refuse fails, and says why. */
    kill_and_restart(server, LIST("--max-cells", "1000000"));
    await_job(server, kept, "failed");
    kill_and_restart(server, NULL);
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(kept, "")), 200);
    assert_string_equal(json_text(json_object_get(job, "error"), "code"), "limit_exceeded");
    expect_problem(HTTP(server, .path = JOB_PATH(kept, "/result")), 409, "conflict", "max_cells");
    json_decref(job);
    bytes_free(&seen);
}

struct retry {
    pthread_t thread;
    struct server *server;
    struct http_response response;
};

static void *submit_again(void *context)
{
    struct retry *retry = context;

    retry->response =
        HTTP(retry->server, .path = "/v1/jobs", .headers = LIST("Idempotency-Key: k"), .may_fail = true,
             .form = FORM({ "kind", .value = "align" }, { "query", .value = "ACGT" }, { "target", .value = "ACGA" }));
    return NULL;
}

static void test_an_idempotency_key_makes_one_job(void **state)
{
    struct server *server = *state;
    struct retry retries[8];
    struct job_id ids[COUNT_OF(retries)];
    size_t firsts = 0;

    for (size_t i = 0; i < COUNT_OF(retries); i++) {
        retries[i].server = server;
        assert_int_equal(pthread_create(&retries[i].thread, NULL, submit_again, &retries[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(retries); i++)
        pthread_join(retries[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(retries); i++) {
        firsts += !http_header(&retries[i].response, "Idempotent-Replayed");
        ids[i] = expect_accepted(retries[i].response);
        assert_string_equal(ids[i].text, ids[0].text);
    }
    assert_int_equal(firsts, 1);
    kill_and_restart(server, NULL);
    assert_string_equal(
        SUBMIT(server, .headers = LIST("Idempotency-Key: k"),
               .form = FORM({ "kind", .value = "align" }, { "target", .value = "ACGA" }, { "query", .value = "ACGT" }))
            .text,
        ids[0].text);
    expect_problem(
        HTTP(server, .path = "/v1/jobs", .headers = LIST("Idempotency-Key: k"),
             .form = FORM({ "kind", .value = "align" }, { "query", .value = "ACGT" }, { "target", .value = "ACGC" })),
        409, "conflict", "different request");
    expect_problem(
        HTTP(server, .path = "/v1/jobs", .body = TINY_JOB, .headers = LIST(path_of("Idempotency-Key: %0256d", 0).text)),
        422, "invalid", "255");
    assert_int_equal(count_jobs(server, ""), 1);
}

static void test_the_list_comes_in_pages(void **state)
{
    struct server *server = *state;
    struct job_id ids[6];
    struct path next = path_of("/v1/jobs?limit=2");

    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = SUBMIT(server, .body = i == 2 ? ENDLESS_JOB : TINY_JOB);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        i == 2 ? await_start(server, ids[i]) : await_job(server, ids[i], "succeeded");
    assert_int_equal(count_jobs(server, "&state=running"), 1);
    assert_int_equal(count_jobs(server, "&state=queued"), 0);
    assert_int_equal(count_jobs(server, "&state=succeeded"), 5);

    /* Neither new jobs nor deleted ones shift the later pages. */
    for (size_t left = COUNT_OF(ids); left;) {
        json_t *page = expect_json(HTTP(server, .path = next.text), 200);

        for (size_t i = 0; i < 2; i++)
            assert_string_equal(json_text(json_array_get(json_object_get(page, "jobs"), i), "id"), ids[--left].text);
        assert_int_equal(json_is_null(json_object_get(page, "next")), left == 0);
        next = path_of("/v1/jobs?limit=2&cursor=%s", json_text(page, "next"));
        expect_status(FORGET(server, ids[left]), 204);
        SUBMIT(server, .body = TINY_JOB);
        json_decref(page);
    }
    expect_problem(HTTP(server, .path = "/v1/jobs?cursor=5"), 422, "invalid", "cursor");
    expect_problem(HTTP(server, .path = "/v1/jobs?limit=0"), 422, "invalid", "limit");
}

static void test_finished_jobs_expire(void **state)
{
    struct server *server = *state;
    const struct job_id running = SUBMIT(server, .body = ENDLESS_JOB);

    await_job(server, SUBMIT(server, .body = TINY_JOB), "succeeded");
    kill_and_restart(server, LIST("--max-job-age-seconds", "1"));
    SUBMIT(server, .body = TINY_JOB);
    AWAIT(count_jobs(server, "") == 1);
    await_start(server, running);
}

static void crash_and_restart(struct server *server, int number)
{
    assert_int_equal(prlimit(server->pid, RLIMIT_CORE, &(struct rlimit){ 0, 0 }, NULL), 0);
    kill(server->pid, number);
    const int status = server_wait(server);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == number);
    server_restart(server, NULL);
}

static void test_only_three_crashes_alone_fail_a_job(void **state)
{
    static const int signals[] = { SIGSEGV, SIGKILL, SIGABRT, SIGKILL, SIGBUS };
    struct server *server = *state;
    const struct job_id first = SUBMIT(server, .body = ENDLESS_JOB), second = SUBMIT(server, .body = ENDLESS_JOB);

    /* With two running, neither is to blame, and afterwards they take turns. */
    await_start(server, first);
    await_start(server, second);
    crash_and_restart(server, SIGSEGV);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        await_start(server, first);
        expect_state(server, second, "queued");
        crash_and_restart(server, signals[i]);
    }
    expect_state(server, first, "failed");
    expect_problem(HTTP(server, .path = JOB_PATH(first, "/result")), 409, "conflict", "crashed 3 times");
    await_start(server, second);
}

static void test_a_key_reaches_only_its_own_jobs(void **state)
{
    static const char *const reads[] = { "", "?wait=1", "/result", "/events" };
    struct server *server = *state;
    const struct path keys = write_two_keys(server);

    kill_and_restart(server, LIST("--api-keys-file", keys.text));
    server->key = FIRST_KEY;
    const struct job_id ids[] = { SUBMIT(server, .body = TINY_JOB, .headers = LIST("Idempotency-Key: k")),
                                  SUBMIT(server, .body = ENDLESS_JOB) };
    await_job(server, ids[0], "succeeded");
    server->key = SECOND_KEY;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        for (size_t j = 0; j < COUNT_OF(reads); j++)
            expect_status(HTTP(server, .path = JOB_PATH(ids[i], reads[j])), 404);
        expect_status(CANCEL(server, ids[i]), 404);
        expect_status(FORGET(server, ids[i]), 404);
    }
    assert_int_equal(count_jobs(server, ""), 0);
    assert_string_not_equal(SUBMIT(server, .body = TINY_JOB, .headers = LIST("Idempotency-Key: k")).text, ids[0].text);
    assert_int_equal(count_jobs(server, ""), 1);
    server->key = FIRST_KEY;
    assert_int_equal(count_jobs(server, ""), 2);
    await_start(server, ids[1]);
}

#define JOB_TEST(test) cmocka_unit_test_teardown(test, forget_all)

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(test_a_job_from_start_to_end),
        JOB_TEST(test_a_refused_job_leaves_nothing),
        JOB_TEST(test_every_format_survives_a_restart),
        JOB_TEST(test_a_running_job_keeps_its_version_of_a_dataset),
        JOB_TEST(test_waiters_hear_of_progress_and_of_the_end),
        JOB_TEST(test_a_later_round_can_be_cancelled_or_cut_off),
        JOB_TEST(test_a_stop_resumes_jobs_and_a_cancel_is_final),
        JOB_TEST(test_an_idempotency_key_makes_one_job),
        JOB_TEST(test_the_list_comes_in_pages),
        JOB_TEST(test_finished_jobs_expire),
        JOB_TEST(test_only_three_crashes_alone_fail_a_job),
        JOB_TEST(test_a_key_reaches_only_its_own_jobs),
    };

    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
