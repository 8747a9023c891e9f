/* Puts a job's result on disk, where it outlives its datasets and any change to the kinds. */
#include <zstd.h>

#include "jobs/live_job.h"
#include "jobs/result_names.h"
#include "report/saved.h"
#include "store/quota.h"

struct storing {
    struct live_job *live;
    struct quota_claim quota;
    struct document_draft documents[FORMAT_COUNT];
    struct document_name names[FORMAT_COUNT];
    size_t count;
};

static struct document_draft *add_document(struct storing *storing, struct document_name name)
{
    const size_t index = storing->count++;

    storing->names[index] = name;
    storing->documents[index] = document_begin(storing->live->runner->store, storing->names[index].text);
    return &storing->documents[index];
}

/* To the latest document. */
static bool append(void *context, const void *data, size_t size, struct error *err)
{
    struct storing *storing = context;
    struct live_job *live = storing->live;

    pthread_mutex_lock(&live->runner->lock);
    const bool has_ended = job_record_has_ended(&live->record);
    pthread_mutex_unlock(&live->runner->lock);
    if (has_ended)
        return error_set(err, ERROR_CANCELLED, "the job was cancelled");
    return quota_claim_grow(&storing->quota, size, err) &&
           document_append(&storing->documents[storing->count - 1], data, size, err);
}

/* Each chunk is a frame of its own, so that it can be read back alone. */
static bool append_compressed(struct storing *storing, const struct bytes *chunk, struct bytes *frame,
                              struct error *err)
{
    frame->size = 0;
    if (!bytes_extend(frame, ZSTD_compressBound(chunk->size)))
        return error_no_memory(err);
    const size_t size = ZSTD_compress(frame->data, frame->size, chunk->data, chunk->size, 1);
    return ZSTD_isError(size) ? error_no_memory(err) : append(storing, frame->data, size, err);
}

static bool store_text(struct storing *storing, enum result_format format, struct error *err)
{
    struct document_draft *document = add_document(storing, text_document_name(format, true));
    struct result_stream *stream = job_open_result(storing->live->job, &(struct output){ .format = format }, err);
    enum step step = STEP_PAUSED;
    struct bytes chunk = { 0 }, frame = { 0 };

    if (!stream)
        return false;
    warnings_write_json(result_stream_warnings(stream), &document->warnings);
    for (; step == STEP_PAUSED; chunk.size = 0) {
        step = result_stream_next(stream, &chunk, err);
        if (step != STEP_FAILED && !append_compressed(storing, &chunk, &frame, err))
            step = STEP_FAILED;
    }
    result_stream_close(stream);
    bytes_free(&chunk);
    bytes_free(&frame);
    return step == STEP_DONE && bytes_check(&document->warnings, err) && document_publish(document, err);
}

static bool store_result(struct storing *storing, struct job_record *record, struct error *err)
{
    struct bytes warnings = { 0 };
    struct result result;

    job_result(storing->live->job, FORMAT_JSON, &result);
    warnings_write_json(&result.warnings, &warnings);
    bool ok = bytes_check(&warnings, err);
    bytes_free(ok ? &record->warnings : &warnings);
    if (ok)
        record->warnings = warnings;
    record->formats = job_task(storing->live->job)->formats;
    if (ok && !result.render) {
        struct document_draft *hits = add_document(storing, (struct document_name){ HITS_DOCUMENT });

        ok = result_save(&result, append, storing, err) && document_publish(hits, err);
    }
    for (enum result_format format = FORMAT_JSON; ok && result.render && format < FORMAT_COUNT; format++)
        ok = !(record->formats & FORMAT_BIT(format)) || store_text(storing, format, err);
    result_clear(&result);
    return ok;
}

bool live_job_write_results(struct live_job *live, struct job_record *record, struct error *err)
{
    struct store *store = live->runner->store;
    struct storing storing = { .live = live };
    bool ok;

    quota_claim_begin(&storing.quota, store, record->owner, NULL, live->runner->limits);
    if (live->format == FORMAT_JSON)
        ok = store_result(&storing, record, err) &&
             job_records_end(store, record, storing.documents, storing.count, err);
    else if (job_task(live->job)->formats & FORMAT_BIT(live->format))
        ok = store_text(&storing, live->format, err) && job_records_add_result(store, record, storing.documents, err);
    else
        ok = error_set(err, ERROR_CONFLICT, "this job is from an earlier version, and can no longer be made as %s",
                       format_names[live->format]);
    for (size_t i = 0; i < storing.count; i++)
        document_end(&storing.documents[i]);
    quota_claim_end(&storing.quota);
    return ok;
}
