#include "report/result.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text_out.h"
#include "report/excerpt.h"
#include "report/writer.h"

/* A result's text without the envelope that all kinds share around JSON. */
struct body {
    const struct result *result;
    const struct output *output;
    struct writing writing;
    struct render_cursor cursor;
};

struct result_stream {
    struct result result;
    struct output output;
    struct body body;
    bool has_begun;
};

bool result_check(const struct result *result, struct error *err)
{
    return bytes_check(&result->scoring, err) && bytes_check(&result->stats, err) &&
           bytes_check(&result->warnings.texts, err);
}

void result_clear(struct result *result)
{
    bytes_free(&result->scoring);
    bytes_free(&result->stats);
    warnings_free(&result->warnings);
    if (result->release)
        result->release(result->owner);
    *result = (struct result){ 0 };
}

static void begin_body(struct body *body, const struct result *result, const struct output *output)
{
    *body = (struct body){ .result = result, .output = output };
    if (!result->render)
        writing_begin(&body->writing, &result->report, output, &result->warnings);
}

/* True after its end. */
static bool continue_body(struct body *body, struct bytes *out)
{
    if (!body->result->render)
        return writing_continue(&body->writing, out);
    while (!body->cursor.is_done && !out->failed && out->size < RENDER_CHUNK_BYTES)
        body->result->render(body->result, body->output->format, &body->cursor, out);
    return body->cursor.is_done;
}

void result_write_body(const struct result *result, const struct output *output, struct bytes *out)
{
    struct bytes chunk = { 0 };
    struct body body;

    begin_body(&body, result, output);
    for (bool is_done = false; !is_done && !chunk.failed; chunk.size = 0) {
        is_done = continue_body(&body, &chunk);
        bytes_append(out, chunk.data, chunk.size);
    }
    out->failed |= chunk.failed;
    writing_clear(&body.writing);
    bytes_free(&chunk);
}

struct result_stream *result_stream_open(struct result *result, const struct output *output, struct error *err)
{
    const struct excerpt *excerpt = result->report.excerpt;

    if (excerpt && !excerpt->parts[EXCERPT_REFERENCES].size && format_writer(output->format)->lists_references)
        warnings_add(
            &result->warnings,
            "the header lists only the targets with hits, since a stored job does not keep the names of all %" PRIu64,
            excerpt->summary.count);
    struct result_stream *stream = result_check(result, err) ? allocate(1, sizeof *stream, err) : NULL;
    if (!stream) {
        result_clear(result);
        return NULL;
    }
    *stream = (struct result_stream){ .result = *result, .output = *output };
    *result = (struct result){ 0 };
    begin_body(&stream->body, &stream->result, &stream->output);
    return stream;
}

static void begin_envelope(const struct result *result, struct bytes *out)
{
    bytes_append_text(out, "{\"kind\":");
    json_write_string(out, result->kind);
    bytes_append_text(out, ",\"scoring\":");
    bytes_append(out, result->scoring.data, result->scoring.size);
    bytes_append_text(out, ",\"results\":");
}

static void end_envelope(const struct result *result, struct bytes *out)
{
    bytes_append_text(out, ",\"warnings\":");
    warnings_write_json(&result->warnings, out);
    bytes_append_text(out, ",\"stats\":");
    bytes_append(out, result->stats.data, result->stats.size);
    bytes_append_text(out, "}\n");
}

enum step result_stream_next(struct result_stream *stream, struct bytes *out, struct error *err)
{
    const bool has_envelope = stream->output.format == FORMAT_JSON && !stream->result.is_stored_text;

    if (has_envelope && !stream->has_begun)
        begin_envelope(&stream->result, out);
    stream->has_begun = true;
    const bool is_done = continue_body(&stream->body, out);
    if (has_envelope && is_done)
        end_envelope(&stream->result, out);
    if (!bytes_check(out, err))
        return STEP_FAILED;
    return is_done ? STEP_DONE : STEP_PAUSED;
}

const struct warnings *result_stream_warnings(const struct result_stream *stream)
{
    return &stream->result.warnings;
}

void result_stream_close(struct result_stream *stream)
{
    if (!stream)
        return;
    writing_clear(&stream->body.writing);
    result_clear(&stream->result);
    free(stream);
}
