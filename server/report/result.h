/* A finished job's result, and its text as a stream. */
#pragma once

#include "base/warnings.h"
#include "report/report.h"

/* Starts as { 0 }. */
struct result {
    const char *kind;
    struct bytes scoring, stats; /* The values of these members of the JSON. */
    struct warnings warnings;

    struct report report; /* Of a kind that aligns. */
    /* Of any other: appends the next chunk, for JSON of the value of `results`. */
    void (*render)(const struct result *result, enum result_format format, struct render_cursor *cursor,
                   struct bytes *out);
    const void *task, *state;
    bool is_stored_text; /* render() gives all of the JSON, and not only `results`. */

    /* Optional. `release(owner)` frees what the members above borrow. */
    void (*release)(void *owner);
    void *owner;
};

/* False, with `err` filled, if memory ran out as it was filled. */
MUST_USE bool result_check(const struct result *result, struct error *err);
void result_clear(struct result *result);

/* One thread at a time may use a stream. */
struct result_stream;

/* Takes over `result` and leaves it empty, on failure too. `output` was chosen from what the result offers. */
struct result_stream *result_stream_open(struct result *result, const struct output *output, struct error *err);
/* Appends about RENDER_CHUNK_BYTES to the empty `out`: STEP_PAUSED while more follows, and STEP_DONE with the last
 * chunk, which alone may be empty. A small result is one chunk. */
enum step result_stream_next(struct result_stream *stream, struct bytes *out, struct error *err);
/* Those that go with the text, known before any of it is made. */
const struct warnings *result_stream_warnings(const struct result_stream *stream);
void result_stream_close(struct result_stream *stream); /* Accepts NULL. */

/* Appends a whole result at once, for JSON only the value of `results`. */
void result_write_body(const struct result *result, const struct output *output, struct bytes *out);
