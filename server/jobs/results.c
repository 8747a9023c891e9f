/* A job's result on disk, where it outlives its datasets and any change to the kinds. Alignments are kept once, as
 * hits, and written out when they are asked for. Any other result is kept as the text of each of its formats. */
#include <stdio.h>
#include <stdlib.h>

#include "jobs/live_job.h"
#include "report/saved.h"
#include "store/quota.h"

#define HITS_DOCUMENT "hits"

struct document_name {
    char text[32];
};

static struct document_name text_document_name(enum result_format format)
{
    struct document_name name;

    snprintf(name.text, sizeof name.text, "result.%s", format_names[format]);
    return name;
}

/* Writing. */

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

static bool store_text(struct storing *storing, enum result_format format, struct error *err)
{
    struct document_draft *document = add_document(storing, text_document_name(format));
    struct result_stream *stream = job_open_result(storing->live->job, &(struct output){ .format = format }, err);
    enum step step = STEP_PAUSED;
    struct bytes chunk = { 0 };

    if (!stream)
        return false;
    warnings_write_json(result_stream_warnings(stream), &document->warnings);
    for (; step == STEP_PAUSED; chunk.size = 0) {
        step = result_stream_next(stream, &chunk, err);
        if (step != STEP_FAILED && !append(storing, chunk.data, chunk.size, err))
            step = STEP_FAILED;
    }
    result_stream_close(stream);
    bytes_free(&chunk);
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

/* Reading. */

static void release_document(void *document)
{
    document_close(document);
    free(document);
}

/* Takes over `hits`. */
static bool open_hits(struct document *hits, const struct output_request *asked, struct stored_result *stored,
                      struct error *err)
{
    struct document *kept = allocate(1, sizeof *kept, err);
    const uint8_t *bytes = kept ? document_map(hits, err) : NULL;
    struct result result;
    struct output output;

    if (!bytes) {
        document_close(hits);
        free(kept);
        return false;
    }
    *kept = *hits;
    if (!result_load((struct text_view){ bytes, kept->size }, release_document, kept, &result, err))
        return false;
    const struct output_offer offer = report_offer(&result.report);
    if (output_choose(asked, &offer, &output, err))
        stored->stream = result_stream_open(&result, &output, err);
    stored->format = output.format;
    result_clear(&result);
    return stored->stream != NULL;
}

static bool read_warnings(const struct bytes *array, struct warnings *warnings, struct error *err)
{
    json_t *texts = json_loadb((const char *)array->data, array->size, 0, NULL), *text;
    size_t index;

    /* The array is as it is to be shown, so none is left out. */
    json_array_foreach (texts, index, text) {
        bytes_append(&warnings->texts, json_string_value(text), json_string_length(text) + 1);
        warnings->count++;
    }
    warnings->texts.failed |= !texts;
    json_decref(texts);
    return bytes_check(&warnings->texts, err);
}

static struct output_offer text_offer(const struct job_record *record)
{
    const struct job_kind *kind = kind_find(record->kind);
    struct output_offer offer = { .formats = record->formats };

    if (kind)
        memcpy(offer.reasons, kind->format_reasons, sizeof offer.reasons);
    return offer;
}

enum step jobs_open_result(struct job_runner *runner, const struct job_record *record,
                           const struct output_request *asked, struct stored_result *result, struct job_watch *watch,
                           struct error *err)
{
    struct document document;
    struct output output;

    *result = (struct stored_result){ 0 };
    if (document_open(runner->store, record->id, HITS_DOCUMENT, false, &document, err))
        return open_hits(&document, asked, result, err) ? STEP_DONE : STEP_FAILED;
    const struct output_offer offer = text_offer(record);
    if (err->code != ERROR_NOT_FOUND || !output_choose(asked, &offer, &output, err))
        return STEP_FAILED;
    result->format = output.format;
    if (document_open(runner->store, record->id, text_document_name(output.format).text, false, &document, err)) {
        result->text = document;
        result->has_text = true;
        return read_warnings(&document.warnings, &result->warnings, err) ? STEP_DONE : STEP_FAILED;
    }
    if (err->code != ERROR_NOT_FOUND || output.format == FORMAT_JSON)
        return STEP_FAILED;
    return job_watch_further_run(runner, record, output.format, watch, err) ? STEP_PAUSED : STEP_FAILED;
}

void stored_result_close(struct stored_result *result)
{
    result_stream_close(result->stream);
    if (result->has_text)
        document_close(&result->text);
    warnings_free(&result->warnings);
    *result = (struct stored_result){ 0 };
}
