/* A file or standard input that libcurl reads piece by piece. */
#pragma once

#include <curl/curl.h>

#include "server/cli/alignctl/outcome.h"

struct input {
    const char *name; /* For messages. */
    FILE *file;
    curl_off_t start, size; /* `size` is -1 for a pipe. */
    bool was_read;
    int read_errno;
};

/* `path` is borrowed; "-" is standard input. Close `input` after a failure too. */
enum outcome input_open(struct input *input, const char *path);
/* Moves what a pipe holds into a temporary file, so that it has a size and can be sent again. */
enum outcome input_spool(struct input *input);
/* False for a pipe that has been read from. */
bool input_rewind(struct input *input);
void input_close(struct input *input); /* Accepts zeros. */

/* libcurl's callbacks; `context` is the input. */
size_t input_read(char *buffer, size_t size, size_t count, void *context);
int input_seek(void *context, curl_off_t offset, int origin);
