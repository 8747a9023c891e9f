#include "tests/support/jobs.h"

#include <stdio.h>

#include "tests/support/waiting.h"

const char *json_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));

    return text ? text : "";
}

struct job_id expect_accepted(struct http_response response)
{
    json_t *job = expect_json(response, 202);
    struct job_id id;

    assert_int_equal(snprintf(id.text, sizeof id.text, "%s", json_text(job, "id")), sizeof id.text - 1);
    json_decref(job);
    return id;
}

static void check_state(struct server *server, const char *path, const char *state)
{
    json_t *job = expect_json(HTTP(server, .path = path), 200);

    EXPECT(strcmp(json_text(job, "state"), state) == 0, "%s is %s, not %s. %s", path, json_text(job, "state"), state,
           json_text(json_object_get(job, "error"), "detail"));
    json_decref(job);
}

void expect_state(struct server *server, struct job_id id, const char *state)
{
    check_state(server, JOB_PATH(id, ""), state);
}

void await_job(struct server *server, struct job_id id, const char *state)
{
    check_state(server, JOB_PATH(id, "?wait=110"), state);
}

static bool is_queued(struct server *server, struct job_id id)
{
    json_t *job = expect_json(HTTP(server, .path = JOB_PATH(id, "")), 200);
    const bool answer = strcmp(json_text(job, "state"), "queued") == 0;

    json_decref(job);
    return answer;
}

void await_start(struct server *server, struct job_id id)
{
    AWAIT(!is_queued(server, id));
    expect_state(server, id, "running");
}

size_t count_jobs(struct server *server, const char *query)
{
    json_t *page = expect_json(HTTP(server, .path = path_of("/v1/jobs?limit=1000%s", query).text), 200);
    const size_t count = json_array_size(json_object_get(page, "jobs"));

    assert_true(json_is_null(json_object_get(page, "next")));
    json_decref(page);
    return count;
}

static size_t size_before_stats(const struct http_response *response)
{
    const uint8_t *stats = memmem(response->body.data, response->body.size, "\"stats\":", strlen("\"stats\":"));

    return stats ? (size_t)(stats - response->body.data) : response->body.size;
}

void expect_same_result(struct http_response response, struct http_response expected)
{
    const size_t size = size_before_stats(&expected);

    EXPECT(response.status == 200 && expected.status == 200, "%.300s\n%.300s", response.body.data, expected.body.data);
    assert_string_equal(http_header(&response, "Content-Type"), http_header(&expected, "Content-Type"));
    EXPECT(size && size_before_stats(&response) == size && memcmp(response.body.data, expected.body.data, size) == 0,
           "the results differ:\n%.400s\n%.400s", response.body.data, expected.body.data);
    http_response_free(&response);
    http_response_free(&expected);
}

void put_dataset(struct server *server, const char *name, const char *text)
{
    struct http_response response =
        HTTP(server, .method = "PUT", .path = path_of("/v1/datasets/%s", name).text, .body = text);

    expect_status(response, response.status == 200 ? 200 : 201);
}

struct bytes random_fasta(uint64_t seed, const char *alphabet, size_t count, size_t length)
{
    struct random random = { seed };
    struct bytes fasta = { 0 };

    for (size_t i = 0; i < count; i++) {
        char *letters = random_letters(&random, alphabet, length);

        bytes_printf(&fasta, ">s%zu\n%s\n", i, letters);
        free(letters);
    }
    bytes_text(&fasta);
    return fasta;
}

void await_file_count(const struct server *server, const char *folder, size_t count)
{
    AWAIT(folder_count(server->data_dir, folder) == count);
}

struct path write_two_keys(const struct server *server)
{
    const struct path path = path_of("%s/keys", server->folder);
    FILE *file = fopen(path.text, "w");

    EXPECT(file && fputs("one:" FIRST_KEY "\ntwo:" SECOND_KEY "\n", file) >= 0 && fclose(file) == 0, "%s", path.text);
    return path;
}
