/* A file or standard input, read piece by piece. */
#pragma once

#include <stdio.h>

#include "cli/outcome.h"
#include "kinds/request.h"
#include "seqio/unzip.h"

/* How a file is read as a dataset or a packed database. They are named as the parameters of an upload. */
extern const struct field_spec reading_options[];

struct input {
    const char *name; /* For messages. */
    FILE *file;
    int64_t start, size; /* `size` is -1 for a pipe. */
    bool was_read;
    int read_errno;
};

/* `path` is borrowed; "-" is standard input. Close `input` after a failure too. */
enum outcome input_open(struct input *input, const char *path);
/* Fewer than `size` bytes at the end, and after a failure, which sets `read_errno`. */
size_t input_read(struct input *input, void *buffer, size_t size);
/* Passes all that is left to `consume`, with a progress bar. An interruption is ERROR_CANCELLED. */
MUST_USE bool input_pour(struct input *input, byte_consumer *consume, void *context, struct error *err);
/* Moves what a pipe holds into a temporary file, so that it has a size and can be sent again. */
enum outcome input_spool(struct input *input);
/* `offset` counts from `start`. False for a pipe that has been read from. */
bool input_seek(struct input *input, int64_t offset);
void input_close(struct input *input); /* Accepts zeros. */
