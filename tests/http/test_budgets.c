/* Memory and disk keep to their limits, and jobs take no more of them than they need. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/jobs.h"
#undef ENDLESS_JOB
#include "tests/support/clients.h"
#include "tests/support/waiting.h"

#define MEMORY_CACHED "alignd_memory_cached_bytes"
#define GUIDES 100
#define GUIDE_LENGTH 20

static void restart_with(struct server *server, const char *const *flags)
{
    server_restart(server, &(struct server_options){ .flags = flags });
}

/* Each could list a million matches, and they hold their results until all have been admitted. */
static void test_jobs_reserve_for_the_matches_that_there_are(void **state)
{
    struct server *server = *state;
    struct bytes genome = random_fasta(1, DNA_LETTERS, 1, 4600000), body = { 0 };
    int connections[8];

    restart_with(server, LIST("--max-job-memory", "2G"));
    put_dataset(server, "genome", bytes_text(&genome));
    bytes_append_text(&body, "{\"target\":{\"dataset\":\"genome\"},\"max_mismatches\":3,\"max_positions\":1000000,"
                             "\"patterns\":[");
    for (size_t i = 0; i < GUIDES; i++)
        bytes_printf(&body, "%s\"%.*s\"", i ? "," : "", GUIDE_LENGTH, genome.data + 100 + 40000 * i);
    bytes_append_text(&body, "]}");
    for (size_t i = 0; i < COUNT_OF(connections); i++)
        connections[i] = raw_post(server, "/v1/match", bytes_text(&body));
    for (size_t i = 0; i < COUNT_OF(connections); i++) {
        json_t *answer = expect_json(raw_receive(server, connections[i], "POST", "/v1/match"), 200), *result;
        size_t index;

        assert_int_equal(json_array_size(json_object_get(answer, "results")), GUIDES);
        json_array_foreach (json_object_get(answer, "results"), index, result)
            assert_true(json_array_size(json_object_get(result, "matches")) >= 1);
        json_decref(answer);
        close(connections[i]);
    }
    bytes_free(&genome);
    bytes_free(&body);
}

#define EVERY_A(count) "\"patterns\":[\"A\"],\"target\":{\"dataset\":\"genome\"},\"max_positions\":" count "}"

static void test_results_that_outgrow_the_memory(void **state)
{
    struct server *server = *state;

    restart_with(server, LIST("--max-job-memory", "32M"));
    expect_problem(HTTP(server, .path = "/v1/match", .body = "{" EVERY_A("3000000")), 422, "limit_exceeded",
                   "max_job_memory");

    const int stalled = raw_connect(server);
    raw_printf(stalled, "POST " SMALL_PATH " HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%*s", 30 << 20,
               24 << 20, "");
    server_await_metric(server, MEMORY_HELD, 24 << 20);
    expect_problem(HTTP(server, .path = "/v1/match", .body = "{" EVERY_A("100000")), 429, "busy", "max_job_memory");
    AWAIT(server_metric(server, MEMORY_HELD) < 26 << 20); /* A refused job is freed after its answer. */
    const double failed = server_metric(server, "alignd_job_outcomes_total{outcome=\"failed\"}");
    const struct job_id job = SUBMIT(server, .body = "{\"kind\":\"match\"," EVERY_A("100000"));
    server_await_metric(server, "alignd_job_outcomes_total{outcome=\"failed\"}", failed + 1);
    expect_status(HTTP(server, .path = JOB_PATH(job, "?wait=1.5")), 200); /* Past its first look for room. */
    expect_state(server, job, "running");
    expect_served(server);
    close(stalled);
    await_job(server, job, "succeeded");
    expect_same_result(HTTP(server, .path = JOB_PATH(job, "/result?format=tsv")),
                       HTTP(server, .path = "/v1/match?format=tsv", .body = "{" EVERY_A("100000")));
}

/* A CIGAR's operation takes four bytes. Unrelated sequences that are aligned whole have about a hundred. */
static void expect_cigars_counted(struct server *server, const char *path, const char *body)
{
    static const char key[] = "\"cigar\":\"";
    struct http_response whole = HTTP(server, .path = path, .body = body);
    double operations = 0;
    char first;

    /* ASan's strstr() and memmem() would each check all the rest of the text. */
    for (const char *at = bytes_text(&whole.body); *at; at++) {
        if (*at != key[0] || strncmp(at, key, strlen(key)) != 0)
            continue;
        for (at += strlen(key); *at != '"'; at++)
            operations += *at > '9';
    }
    expect_status(whole, 200);
    server_await_metric(server, MEMORY_HELD, 0);

    /* The client stops reading, so the job keeps its result. */
    const int connection = raw_post(server, path, body);
    assert_int_equal(read(connection, &first, 1), 1);
    const double held = server_metric(server, MEMORY_HELD);
    EXPECT(operations > 1e6 && held > 4 * operations, "%s counts %.0f bytes for %.0f operations", path, held,
           operations);
    close(connection);
}

#define ALL_PAIRS "{\"query\":{\"dataset\":\"proteins\"},\"target\":{\"dataset\":\"proteins\"},\"mode\":\"global\","

static void test_long_cigars_are_counted(void **state)
{
    struct server *server = *state;
    struct bytes proteins = random_fasta(2, PROTEIN_LETTERS, 120, 300);

    restart_with(server, NULL);
    put_dataset(server, "proteins", bytes_text(&proteins));
    expect_cigars_counted(server, "/v1/search", ALL_PAIRS "\"detail\":\"full\",\"top\":120}");
    expect_cigars_counted(server, "/v1/align", ALL_PAIRS "\"detail\":\"full\"}");
    restart_with(server, LIST("--max-job-memory", "4M"));
    expect_problem(HTTP(server, .path = "/v1/search", .body = ALL_PAIRS "\"top\":120}"), 422, "limit_exceeded",
                   "max_job_memory");
    bytes_free(&proteins);
}

static struct http_response put_tiny_records(struct server *server, const char *name, const char *record, size_t count)
{
    return HTTP(server, .method = "PUT", .path = path_of("/v1/datasets/%s", name).text,
                .file = zipped_file(server, "tiny", record, count / 10, 10));
}

static struct http_response search_in(struct server *server, const char *name)
{
    return HTTP(server, .path = "/v1/search",
                .form = FORM({ "query", .value = "ACGT" }, { "min_score", .value = "6" }, { "top", .value = "1" },
                             { "target_dataset", .value = name }));
}

static void test_tiny_records_count_as_they_are_stored_and_laid_out(void **state)
{
    struct server *server = *state;

    restart_with(server, LIST("--max-dataset-bytes", "10M"));
    expect_problem(put_tiny_records(server, "many", ">s\nA\n", 1000000), 413, "too_large",
                   "as stored (max_dataset_bytes)");
    await_file_count(server, "drafts", 0);

    restart_with(server, LIST("--max-job-memory", "16M"));
    expect_status(put_tiny_records(server, "many", ">s\nA\n", 1500000), 201);
    expect_problem(search_in(server, "many"), 422, "limit_exceeded", "max_job_memory");
    assert_true(server_metric(server, MEMORY_CACHED) == 0);

    /* Any one of these fits, and not all three. */
    for (const char *const *record = LIST(">s\nA\n", ">s\nC\n", ">s\nG\n"); *record; record++) {
        const char name[] = { (*record)[3], 0 };

        expect_status(put_tiny_records(server, name, *record, 500000), 201);
        expect_status(search_in(server, name), 200);
        assert_in_range(server_metric(server, MEMORY_CACHED), 12 * 500000, 16 << 20);
        server_await_metric(server, MEMORY_HELD, 0); /* Until the job is freed, its dataset cannot be evicted. */
    }
    expect_status(search_in(server, "A"), 200);
}

/* The limit is below the size at which SQLite empties its log by itself. */
static void test_jobs_can_be_deleted_at_the_file_size_limit(void **state)
{
    struct server *server = server_start(NULL);
    struct bytes body = { 0 }, jobs = { 0 };
    struct rlimit limit;

    (void)state;
    server_await_warm(server); /* The limit would hit the cache of kernels too. */
    assert_int_equal(prlimit(server->pid, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = 1 << 20;
    assert_int_equal(prlimit(server->pid, RLIMIT_FSIZE, &limit, NULL), 0);
    for (const char *const *head = LIST("{\"kind\":\"vector-add\",\"a\":[1", "],\"b\":[1"); *head; head++) {
        bytes_append_text(&body, *head);
        append_repeated(&body, ",1234", 2000);
    }
    bytes_append_text(&body, "]}");

    struct http_response response;
    while ((response = HTTP(server, .path = "/v1/jobs", .body = bytes_text(&body))).status == 202) {
        const struct job_id job = expect_accepted(response);

        bytes_append(&jobs, &job, sizeof job);
        assert_in_range(BYTES_COUNT(&jobs, struct job_id), 1, 2000);
        expect_status(HTTP(server, .path = JOB_PATH(job, "?wait=100")), 200);
    }
    expect_problem(response, 507, "disk_full", NULL);
    assert_true(file_size(path_of("%s/catalogue.sqlite", server->data_dir).text) > 1 << 19);
    for (size_t i = 0; i < BYTES_COUNT(&jobs, struct job_id); i++)
        expect_status(HTTP(server, .method = "DELETE", .path = JOB_PATH(BYTES_ITEMS(&jobs, struct job_id)[i], "")),
                      204);
    await_job(server, SUBMIT(server, .body = bytes_text(&body)), "succeeded");
    bytes_free(&body);
    bytes_free(&jobs);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_jobs_reserve_for_the_matches_that_there_are),
        cmocka_unit_test(test_results_that_outgrow_the_memory),
        cmocka_unit_test(test_long_cigars_are_counted),
        cmocka_unit_test(test_tiny_records_count_as_they_are_stored_and_laid_out),
        cmocka_unit_test(test_jobs_can_be_deleted_at_the_file_size_limit),
    };

    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
