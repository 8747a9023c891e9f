/* What the tests of the HTTP layer share: jobs of known length, and requests written by hand. */
#pragma once

#include "tests/support/server.h"

#define SMALL_PATH "/v1/vector-add"
#define SMALL_JOB "{\"a\":[1,2],\"b\":[3,4]}"

/* Small to send, and days to run. */
#define ENDLESS_PATH "/v1/nbody"
#define ENDLESS_FIELDS                                                                                                 \
    "\"bodies\":[{\"mass\":1,\"position\":[0,0,0]},{\"mass\":0,\"position\":[1,0,0],\"velocity\":[0,1,0]}],"           \
    "\"dt\":0.001,\"steps\":1000000000000"
#define ENDLESS_JOB "{" ENDLESS_FIELDS "}"

#define JOBS_RUNNING "alignd_jobs{state=\"running\"}"
#define MEMORY_HELD "alignd_memory_held_bytes"
/* The request for /metrics counts too. */
#define IN_FLIGHT "alignd_http_requests_in_flight"

/* A sanitizer's own memory swamps the server's, so the plain build's run holds the bounds. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define MEASURES_MEMORY false
#else
#define MEASURES_MEMORY true
#endif

/* Requires a 200 whose `results` equal the JSON text `wanted`, and frees the response. */
void expect_results(struct http_response response, const char *wanted);
/* Requires the server to run SMALL_JOB. */
void expect_served(struct server *server);

void raw_printf(int connection, const char *format, ...) PRINTF_LIKE(2);
/* Opens a connection and sends a whole POST, without waiting for the answer. */
int raw_post(const struct server *server, const char *path, const char *body);
/* Requires the server to close the connection with nothing more to say, and closes it. */
void raw_expect_closed(int connection);

/* Writes a file in `folder` and returns its path, which lasts until the fourth call after. */
const char *folder_file(const char *folder, const char *name, const void *data, size_t size);
/* `count` copies of `unit`, appended. */
void append_repeated(struct bytes *out, const char *unit, size_t count);
/* Appends one gzip member that holds `plain`. Members in a row are one stream. */
void append_gzip(struct bytes *out, const struct bytes *plain);
/* A file in the server's folder that unzips to `unit`, `count` times `members` times over. */
const char *zipped_file(const struct server *server, const char *name, const char *unit, size_t count, size_t members);

/* Requires the server to refuse to start, with `words` in what it says. */
void expect_no_start(const struct server_options *options, const char *words);
