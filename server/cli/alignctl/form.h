/* The fields of a job, from the command line. */
#pragma once

#include "base/bytes.h"
#include "server/cli/alignctl/input.h"

/* Starts as { 0 }. */
struct form {
    struct bytes parts; /* struct form_part */
    bool reads_standard_input;
};

/* `field` is copied, and `value` and `path` are borrowed. */
enum outcome form_add_value(struct form *form, const char *field, const char *value);
enum outcome form_add_file(struct form *form, const char *field, const char *path);

/* The form as one request's body, from the start of each file; libcurl cannot send a body twice. NULL on failure. */
curl_mime *form_encode(struct form *form, CURL *curl);
void form_free(struct form *form);
