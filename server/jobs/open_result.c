/* Opens a stored result as a stream. */
#include <stdlib.h>
#include <zstd.h>

#include "jobs/live_job.h"
#include "jobs/result_names.h"
#include "report/saved.h"

/* A document that a stream reads in place. */
struct source {
    struct document document;
    struct text_view bytes;
    struct reservation memory;
};

static void release_source(void *owner)
{
    struct source *source = owner;

    document_close(&source->document);
    reservation_clear(&source->memory);
    free(source);
}

/* ERROR_NOT_FOUND if the job has no such document. */
static struct source *open_source(struct store *store, const char *job_id, const char *name, struct error *err)
{
    struct source *source = allocate(1, sizeof *source, err);

    if (!source)
        return NULL;
    if (document_open(store, job_id, name, false, &source->document, err) &&
        document_map(&source->document, &source->bytes, err))
        return source;
    release_source(source);
    return NULL;
}

static bool reserve_for_writing(struct job_runner *runner, const char *owner, struct source *source,
                                enum result_format format, struct error *err)
{
    struct memory_budget *budget = scheduler_memory(runner->scheduler, owner[0] ? owner : NULL, err);

    source->memory.budget = budget;
    /* What a small share has let a job store, it must let be read. */
    return budget && reservation_add(&source->memory,
                                     MIN(result_writing_memory(source->bytes.size, format), budget->most / 2), err);
}

/* Takes over `hits`. */
static bool open_hits(struct job_runner *runner, const struct job_record *record, struct source *hits,
                      const struct output_request *asked, struct stored_result *stored, struct error *err)
{
    struct result result;
    struct output output;

    if (!result_load(hits->bytes, release_source, hits, &result, err))
        return false;
    const struct output_offer offer = report_offer(&result.report);
    if (output_choose(asked, &offer, &output, err) &&
        reserve_for_writing(runner, record->owner, hits, output.format, err))
        *stored = (struct stored_result){ output.format, result_stream_open(&result, &output, err) };
    result_clear(&result);
    return stored->stream != NULL;
}

/* For these two, the cursor's `item` is an offset in the source. */

static void copy_chunk(const struct result *result, enum result_format format, struct render_cursor *cursor,
                       struct bytes *out)
{
    const struct text_view text = ((const struct source *)result->owner)->bytes;
    const size_t size = MIN(text.size - cursor->item, RENDER_CHUNK_BYTES);

    (void)format;
    bytes_append(out, text.data + cursor->item, size);
    cursor->item += size;
    cursor->is_done = cursor->item == text.size;
}

static void decompress_chunk(const struct result *result, enum result_format format, struct render_cursor *cursor,
                             struct bytes *out)
{
    const struct text_view frames = ((const struct source *)result->owner)->bytes;
    const uint8_t *frame = frames.data + cursor->item;
    const size_t frame_size = ZSTD_findFrameCompressedSize(frame, frames.size - cursor->item);
    const size_t size = ZSTD_isError(frame_size) ? 0 : ZSTD_getFrameContentSize(frame, frame_size);
    void *room = ZSTD_isError(frame_size) ? NULL : bytes_extend(out, size);

    (void)format;
    out->failed |= !room || ZSTD_decompress(room, size, frame, frame_size) != size;
    cursor->item += frame_size;
    cursor->is_done = cursor->item == frames.size;
}

/* The array is as it is to be shown, so none is left out. */
static void read_warnings(const struct bytes *array, struct warnings *warnings)
{
    json_t *texts = json_loadb((const char *)array->data, array->size, 0, NULL), *text;
    size_t index;

    json_array_foreach (texts, index, text) {
        bytes_append(&warnings->texts, json_string_value(text), json_string_length(text) + 1);
        warnings->count++;
    }
    warnings->texts.failed |= !texts;
    json_decref(texts);
}

static struct result_stream *open_text(struct store *store, const char *job_id, const struct output *output,
                                       struct error *err)
{
    struct result result = { .render = decompress_chunk, .is_stored_text = true, .release = release_source };
    struct source *text = open_source(store, job_id, text_document_name(output->format, true).text, err);

    if (!text && err->code == ERROR_NOT_FOUND) {
        text = open_source(store, job_id, text_document_name(output->format, false).text, err);
        result.render = copy_chunk;
    }
    if (!text)
        return NULL;
    result.owner = text;
    read_warnings(&text->document.warnings, &result.warnings);
    return result_stream_open(&result, output, err);
}

enum step jobs_open_result(struct job_runner *runner, const struct job_record *record,
                           const struct output_request *asked, struct stored_result *result, struct job_watch *watch,
                           struct error *err)
{
    struct source *hits = open_source(runner->store, record->id, HITS_DOCUMENT, err);
    const struct job_kind *kind = kind_find(record->kind);
    struct output_offer offer = { .formats = record->formats };
    struct output output;

    *result = (struct stored_result){ 0 };
    if (hits)
        return open_hits(runner, record, hits, asked, result, err) ? STEP_DONE : STEP_FAILED;
    if (kind)
        memcpy(offer.reasons, kind->format_reasons, sizeof offer.reasons);
    if (err->code != ERROR_NOT_FOUND || !output_choose(asked, &offer, &output, err))
        return STEP_FAILED;
    *result = (struct stored_result){ output.format, open_text(runner->store, record->id, &output, err) };
    if (result->stream)
        return STEP_DONE;
    if (err->code != ERROR_NOT_FOUND || output.format == FORMAT_JSON)
        return STEP_FAILED;
    return job_watch_further_run(runner, record, output.format, watch, err) ? STEP_PAUSED : STEP_FAILED;
}
