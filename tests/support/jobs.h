/* Durable jobs and datasets over HTTP, for tests. Whatever goes wrong fails the test. */
#pragma once

#include "tests/support/folders.h"
#include "tests/support/random.h"
#include "tests/support/server.h"

struct job_id {
    char text[33];
};

#define ORBIT_JOB(steps)                                                                                               \
    "{\"kind\":\"nbody\",\"dt\":0.001,\"steps\":" steps ",\"bodies\":["                                                \
    "{\"mass\":1,\"position\":[1,0,0],\"velocity\":[0,0.5,0]},"                                                        \
    "{\"mass\":1,\"position\":[-1,0,0],\"velocity\":[0,-0.5,0]}]}"
/* Lasts far longer than any test. */
#define ENDLESS_JOB ORBIT_JOB("2000000000")
#define TINY_JOB "{\"kind\":\"vector-add\",\"a\":[1,2],\"b\":[10,20]}"

/* The path of a job, followed by `rest`, such as "/result". */
#define JOB_PATH(id, rest) path_of("/v1/jobs/%s%s", (id).text, rest).text

const char *json_text(const json_t *object, const char *name); /* "" unless the member is a string. */

/* Requires 202, and frees the response. */
struct job_id expect_accepted(struct http_response response);
#define SUBMIT(server, ...) expect_accepted(HTTP(server, .path = "/v1/jobs", __VA_ARGS__))

/* Requires the job to be in that state now. */
void expect_state(struct server *server, struct job_id id, const char *state);
/* Waits for the job's end, which must be `state`. */
void await_job(struct server *server, struct job_id id, const char *state);
/* Waits until it is running. */
void await_start(struct server *server, struct job_id id);
size_t count_jobs(struct server *server, const char *query);

/* Both must be a 200 with the same media type and, `stats` aside, the same body. Frees them. */
void expect_same_result(struct http_response response, struct http_response expected);

void put_dataset(struct server *server, const char *name, const char *text);
/* FASTA with ids s0, s1, ..., as a string. */
struct bytes random_fasta(uint64_t seed, const char *alphabet, size_t count, size_t length);
/* Waits until that folder of the data directory has so many files. */
void await_file_count(const struct server *server, const char *folder, size_t count);

#define FIRST_KEY "first-secret-of-the-test"
#define SECOND_KEY "second-secret-of-the-test"

/* A file for --api-keys-file, with the keys "one" and "two". */
struct path write_two_keys(const struct server *server);
