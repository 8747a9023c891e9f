/* A job as a multipart form. */
#pragma once

#include <curl/curl.h>

#include "cli/input.h"
#include "cli/job_fields.h"

/* Starts as { 0 }. */
struct form {
    struct job_fields fields;
    json_t *implied;    /* The names of those, and the fields that the format adds. */
    struct bytes parts; /* Of struct form_part. */
};

/* Opens the job's files, and borrows the strings of `invocation`. Free `form` after a failure too. */
enum outcome form_fill(struct form *form, const struct invocation *invocation, enum result_format format);
/* The form as one request's body, from the start of each file; libcurl cannot send a body twice. NULL on failure. */
curl_mime *form_encode(struct form *form, CURL *curl);
void form_free(struct form *form);

/* libcurl's callbacks for any body that comes from a `struct input`. */
size_t upload_read(char *buffer, size_t size, size_t count, void *input);
int upload_seek(void *input, curl_off_t offset, int origin);
