/* The data directory under mishaps: a full disk, damaged files, another version, another server. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

#define SEARCH_DB "{\"query\":\"MKVLEAAGW\",\"target\":{\"dataset\":\"db\"}}"

/* Makes each write past `size` in any file fail, as far as the server is concerned. This needs no privilege, and
 * tests/unit/test_store_faults.c does the same with ENOSPC itself. */
static void cap_files(const struct server *server, rlim_t size)
{
    struct rlimit limit;

    assert_int_equal(prlimit(server->pid, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    assert_int_equal(prlimit(server->pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void expect_dataset(struct server *server, const char *name, size_t count)
{
    expect_status(HTTP(server, .path = path_of("/v1/datasets/%s/sequences/s%zu", name, count - 1).text), 200);
    expect_status(HTTP(server, .path = path_of("/v1/datasets/%s/sequences/s%zu", name, count).text), 404);
}

static void test_a_full_disk_is_a_507_and_damages_nothing(void **state)
{
    struct server *server = *state;
    struct bytes big = random_fasta(1, "ACGT", 30, 100000);
    const struct form_part *big_job =
        FORM({ "kind", .value = "match" }, { "patterns", .value = "AA" }, { "target", .value = bytes_text(&big) });
    const struct form_part *big_result =
        FORM({ "kind", .value = "match" }, { "patterns", .value = "A" }, { "target_dataset", .value = "big" },
             { "max_positions", .value = "1000000" });

    server_await_warm(server); /* The cap would hit POCL's cache too. */
    put_dataset(server, "small", ">s0\nACGT\n");
    put_dataset(server, "big", bytes_text(&big));
    const struct job_id done = SUBMIT(server, .form = big_job);
    await_job(server, done, "succeeded");

    /* Room for the catalogue, but not for a large file. */
    cap_files(server, 2 << 20);
    expect_problem(HTTP(server, .method = "PUT", .path = "/v1/datasets/small", .body = big.data), 507, "disk_full",
                   NULL);
    expect_problem(HTTP(server, .path = "/v1/jobs", .form = big_job), 507, "disk_full", NULL);
    const struct job_id too_big = SUBMIT(server, .form = big_result);
    await_job(server, too_big, "failed");
    expect_problem(HTTP(server, .path = JOB_PATH(too_big, "/result")), 409, "conflict", "cannot write");

    /* Room for a small file, but not for the catalogue. */
    cap_files(server, 8192);
    expect_problem(HTTP(server, .method = "PUT", .path = "/v1/datasets/small", .body = "GG"), 507, "disk_full", NULL);
    expect_problem(HTTP(server, .path = "/v1/jobs", .body = TINY_JOB), 507, "disk_full", NULL);
    expect_dataset(server, "small", 1);
    expect_same_result(HTTP(server, .path = JOB_PATH(done, "/result")),
                       HTTP(server, .path = "/v1/match", .form = big_job + 1));

    cap_files(server, RLIM_INFINITY);
    await_job(server, SUBMIT(server, .body = TINY_JOB), "succeeded");
    await_file_count(server, "sets", 2);
    assert_int_equal(folder_count(server->data_dir, "drafts") + folder_count(server->data_dir, "documents"), 0);
    server_kill(server);
    server_restart(server, NULL);
    expect_dataset(server, "small", 1);
    expect_dataset(server, "big", 30);
    assert_int_equal(count_jobs(server, ""), 3);
    expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/small"), 204);
    expect_status(HTTP(server, .method = "DELETE", .path = "/v1/datasets/big"), 204);
    await_file_count(server, "sets", 0);
    bytes_free(&big);
}

static bool is_all_but_done(struct server *server, struct job_id id)
{
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "?wait=0.1")), 200);
    const double progress = json_number_value(json_object_get(job, "progress"));

    assert_true(json_is_null(json_object_get(job, "finished")));
    json_decref(job);
    return progress >= 0.999;
}

static void test_an_end_is_not_shown_until_it_is_on_disk(void **state)
{
    struct server *server = *state;
    struct job_id id;
    struct bytes body = { 0 };

    server_await_warm(server);
    /* Longer and longer, until a job is still unfinished when the disk is full. */
    for (unsigned steps = 100000, unfinished = 0; !unfinished; steps *= 2) {
        cap_files(server, RLIM_INFINITY);
        body.size = 0;
        bytes_printf(&body, ORBIT_JOB("%u"), steps);
        id = SUBMIT(server, .body = bytes_text(&body));
        cap_files(server, 8192);
        unfinished = (unsigned)(count_jobs(server, "&state=queued") + count_jobs(server, "&state=running"));
    }
    AWAIT(is_all_but_done(server, id));
    expect_problem(HTTP(server, .method = "POST", .path = JOB_PATH(id, "/cancel")), 507, "disk_full", NULL);
    cap_files(server, RLIM_INFINITY);
    /* Room may return just after a try at the result, in time to record that failure. */
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "?wait=100")), 200);
    assert_true(strcmp(json_text(job, "state"), "succeeded") == 0 ||
                strcmp(json_text(json_object_get(job, "error"), "code"), "disk_full") == 0);
    json_decref(job);
    bytes_free(&body);
}

static void expect_marked(struct server *server, bool is_damaged)
{
    json_t *dataset = expect_json(HTTP(server, .path = "/v1/datasets/db"), 200);

    assert_int_equal(json_is_true(json_object_get(dataset, "damaged")), is_damaged);
    json_decref(dataset);
}

static void test_a_damaged_dataset_is_refused_by_name(void **state)
{
    enum damage { A_LETTER, THE_HEADER, CUT_SHORT, DAMAGE_COUNT };
    struct server *server = *state;
    struct bytes fasta = random_fasta(1, PROTEIN_LETTERS, 100, 300);

    put_dataset(server, "db", bytes_text(&fasta));
    const struct path file = folder_only_file(server->data_dir, "sets");
    put_dataset(server, "other", ">s0\nACGT\n");
    for (int round = 0; round < 2 * DAMAGE_COUNT; round++) {
        const enum damage damage = round / 2;
        const bool is_between_runs = round % 2;

        expect_status(HTTP(server, .path = "/v1/search", .body = SEARCH_DB), 200);
        if (is_between_runs)
            server_halt(server);
        if (damage == CUT_SHORT)
            assert_int_equal(truncate(file.text, 8192), 0);
        else
            file_flip_byte(file.text, damage == A_LETTER ? 20000 : 24);
        if (is_between_runs) {
            server_restart(server, NULL);
            expect_marked(server, damage != A_LETTER);
        }
        expect_problem(HTTP(server, .path = "/v1/search", .body = SEARCH_DB), 500, "damaged", "dataset \"db\"");
        expect_problem(HTTP(server, .path = "/v1/datasets/db/sequences/s0"), 500, "damaged",
                       strstr(file.text, "sets/"));
        expect_marked(server, true);
        expect_dataset(server, "other", 1);
        put_dataset(server, "db", bytes_text(&fasta));
        expect_marked(server, false);
    }
    bytes_free(&fasta);
}

static void test_a_damaged_result_is_refused_by_name(void **state)
{
    struct server *server = *state;
    struct bytes query = random_fasta(1, "ACGT", 1, 200000);
    const struct job_id id =
        SUBMIT(server, .form = FORM({ "kind", .value = "align" }, { "query", .value = bytes_text(&query) },
                                    { "target", .value = "ACGTTGCA" }));

    await_job(server, id, "succeeded");
    const struct path file = folder_only_file(server->data_dir, "documents");
    file_flip_byte(file.text, 100000);
    expect_problem(HTTP(server, .path = JOB_PATH(id, "/result")), 500, "damaged", id.text);
    assert_int_equal(truncate(file.text, 1000), 0);
    expect_problem(HTTP(server, .path = JOB_PATH(id, "/result")), 500, "damaged", "cut short");
    expect_status(HTTP(server, .method = "DELETE", .path = JOB_PATH(id, "")), 204);
    bytes_free(&query);
}

static void expect_refusal(const struct server *server, const char *words)
{
    struct bytes output = server_refusal(&(struct server_options){ .data_dir = server->data_dir });

    EXPECT(strstr(bytes_text(&output), words) && strstr(bytes_text(&output), server->data_dir), "%s", output.data);
    bytes_free(&output);
}

static void test_a_second_server_is_refused(void **state)
{
    struct server *server = *state;

    put_dataset(server, "first", ">s0\nAC\n");
    expect_refusal(server, "another alignd is using it");
    expect_dataset(server, "first", 1);
}

static void test_a_newer_store_is_refused_and_left_alone(void **state)
{
    enum { USER_VERSION_OFFSET = 60 }; /* In SQLite's header; four bytes, the highest first. */
    struct server *server = *state;
    const struct path catalogue = path_of("%s/catalogue.sqlite", server->data_dir);

    put_dataset(server, "first", ">s0\nAC\n");
    server_halt(server);
    file_flip_byte(catalogue.text, USER_VERSION_OFFSET + 2);
    struct bytes before = read_file(catalogue.text);
    expect_refusal(server, "from a newer alignd");
    struct bytes after = read_file(catalogue.text);
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.data, before.data, before.size);
    file_flip_byte(catalogue.text, USER_VERSION_OFFSET + 2);
    server_restart(server, NULL);
    expect_dataset(server, "first", 1);
    bytes_free(&before);
    bytes_free(&after);
}

static void expect_body(struct server *server, const char *path, const char *words)
{
    struct http_response response = HTTP(server, .path = path);

    EXPECT(strstr((char *)response.body.data, words), "%s gives %s", path, response.body.data);
    expect_status(response, 200);
}

/* A server on a copy of that folder of tests/data. `ids` gets its jobs, newest first. */
static struct server *open_fixture(const struct server *home, const char *name, struct job_id *ids, size_t count)
{
    const struct path folder = path_of("%s/%s", home->folder, name);

    assert_int_equal(system(path_of("cp -R --no-preserve=mode tests/data/%s '%s'", name, folder.text).text), 0);
    struct server *server = SERVER_START(.data_dir = folder.text, .flags = LIST("--max-job-age-seconds", "4000000000"));
    json_t *page = expect_json(HTTP(server, .path = "/v1/jobs"), 200), *jobs = json_object_get(page, "jobs");
    assert_int_equal(json_array_size(jobs), count);
    for (size_t i = 0; i < count; i++)
        snprintf(ids[i].text, sizeof ids[i].text, "%s", json_text(json_array_get(jobs, i), "id"));
    json_decref(page);
    return server;
}

/* It has four datasets, and a job in each state that is stored. */
static void test_a_directory_of_version_1_opens(void **state)
{
    struct job_id ids[4];
    struct server *server = open_fixture(*state, "store-v1", ids, COUNT_OF(ids));

    expect_body(server, "/v1/datasets/dna",
                "\"sha256\":\"178cce39ee4f9802afe9ee6994213d39a76c88238743223859314bca7e07");
    expect_body(server, "/v1/datasets/dna", "has no letters");
    expect_body(server, "/v1/datasets/dna", "\"circular_sequences\":0,");
    expect_body(server, "/v1/datasets/dna/sequences/one", "\"ACGTacgtNU\"");
    expect_body(server, "/v1/datasets/reads/sequences/read", "\"a read\"");
    expect_body(server, "/v1/datasets/protein/sequences/p", "\"MKVLE*\"");
    expect_same_result(
        HTTP(server, .path = "/v1/match", .body = "{\"patterns\":[\"be\"],\"text\":{\"dataset\":\"text\"}}"),
        HTTP(server, .path = "/v1/match", .body = "{\"patterns\":[\"be\"],\"text\":\"to be or not to be\"}"));

    await_job(server, ids[0], "succeeded");
    expect_body(server, JOB_PATH(ids[0], "/result?format=bed"), "two\t3\t6\t");
    expect_body(server, JOB_PATH(ids[1], ""), "\"limit_exceeded\"");
    expect_state(server, ids[2], "cancelled");
    expect_body(server, JOB_PATH(ids[3], "/result"), "[11,22]");
    assert_string_equal(SUBMIT(server, .body = TINY_JOB, .headers = LIST("Idempotency-Key: small")).text, ids[3].text);
    server_stop(server);
}

static void expect_ten_rows_and_a_warning(struct server *server, struct job_id id)
{
    struct http_response table = HTTP(server, .path = JOB_PATH(id, "/result?format=tsv"));
    const char *line = (const char *)table.body.data, *warning = http_header(&table, "Alignd-Warning");

    for (int i = 0; i < 10; i++, line = strchr(line, '\n') + 1) {
        const struct path wanted = path_of("q\tt%d\t100.000\t30\t0\t0\t1\t30\t1\t30\t", i);

        EXPECT(strncmp(line, wanted.text, strlen(wanted.text)) == 0, "row %d of %s", i, table.body.data);
    }
    assert_string_equal(line, "");
    assert_true(warning && strstr(warning, "has no letters"));
    expect_status(table, 200);
}

/* The searches have 12 targets with two copies of the query each. One kept every format, one only its JSON and its
 * request, as a huge one did, and one had not run. Nor had an alignment whose query is reversed. */
static void test_jobs_of_version_1_give_what_they_were_accepted_for(void **state)
{
    enum { REVERSED, UNFINISHED, JSON_ONLY, WHOLE, JOBS };
    struct job_id ids[JOBS];
    struct server *server = open_fixture(*state, "store-v1-jobs", ids, JOBS);

    for (size_t i = UNFINISHED; i < JOBS; i++) {
        await_job(server, ids[i], "succeeded");
        expect_ten_rows_and_a_warning(server, ids[i]);
        expect_body(server, JOB_PATH(ids[i], "/result"), "\"target\":\"t9\"");
        expect_body(server, JOB_PATH(ids[i], "/result?format=sam"), "\nq\t256\tt9\t1\t255\t30=\t");
        expect_body(server, JOB_PATH(ids[i], "/result?format=pair"), "# 2: t9\n");
        expect_body(server, JOB_PATH(ids[i], ""), "\"request\":null");
    }
    expect_body(server, JOB_PATH(ids[UNFINISHED], "/result?format=paf"), "cg:Z:30=");
    expect_problem(HTTP(server, .path = JOB_PATH(ids[WHOLE], "/result?format=tsv&columns=qlen")), 422, "invalid",
                   "table is fixed");
    await_job(server, ids[REVERSED], "succeeded");
    expect_body(server, JOB_PATH(ids[REVERSED], "/result"), "\"strand\":\"+\"");
    server_stop(server);
}

/* A protein's gene on the minus strand, and a read across the origin of a plasmid, both in a dataset that is gone. */
static void test_a_directory_of_version_2_opens(void **state)
{
    enum { UNFINISHED, MATCH, TRANSLATED, ROUND, JOBS };
    struct job_id ids[JOBS];
    struct server *server = open_fixture(*state, "store-v2", ids, JOBS);

    struct http_response across = HTTP(server, .path = "/v1/match?format=tsv",
                                       .body = "{\"patterns\":[\"ACAGA\"],\"target\":{\"dataset\":\"ring\"}}");
    assert_string_equal(bytes_text(&across.body), "pattern\tcount\nACAGA\t1\n");
    expect_status(across, 200);
    expect_body(server, "/v1/datasets/ring", "\"circular_sequences\":1,");
    expect_body(server, "/v1/datasets/ring/sequences/r", "\"GATTACA\"");
    expect_body(server, JOB_PATH(ids[ROUND], ""), "\"dataset\":\"gone\"");
    expect_body(server, JOB_PATH(ids[ROUND], "/result"), "\"target_start\":91,\"target_end\":30,");
    expect_body(server, JOB_PATH(ids[ROUND], "/result"), "has no letters");
    expect_body(server, JOB_PATH(ids[ROUND], "/result?format=sam"), "\n@SQ\tSN:other\tLN:12\n");
    expect_body(server, JOB_PATH(ids[ROUND], "/result?format=sam"), "\nread\t2048\tplasmid\t1\t255\t30S30=\t");
    expect_body(server, JOB_PATH(ids[TRANSLATED], "/result?format=tsv&columns=sstart,send,sframe,sseq,stitle,dataset"),
                "90\t31\t-1\tMKWVTFISLLHQCYDERNGP\ta plasmid\tN/A\n");
    expect_body(server, JOB_PATH(ids[MATCH], "/result?format=bed"), "other\t3\t9\tGAATTC\t0\t+\n");
    await_job(server, ids[UNFINISHED], "succeeded");
    expect_body(server, JOB_PATH(ids[UNFINISHED], "/result?format=tsv"), "11\n22\n");
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_full_disk_is_a_507_and_damages_nothing),
        cmocka_unit_test(test_an_end_is_not_shown_until_it_is_on_disk),
        cmocka_unit_test(test_a_damaged_dataset_is_refused_by_name),
        cmocka_unit_test(test_a_damaged_result_is_refused_by_name),
        cmocka_unit_test(test_a_second_server_is_refused),
        cmocka_unit_test(test_a_newer_store_is_refused_and_left_alone),
        cmocka_unit_test(test_a_directory_of_version_1_opens),
        cmocka_unit_test(test_jobs_of_version_1_give_what_they_were_accepted_for),
        cmocka_unit_test(test_a_directory_of_version_2_opens),
    };

    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, server_setup, server_teardown);
}
