/* Results are stored rendered, so that they outlive their datasets and any change to the kinds. */
#include "jobs/live_job.h"
#include "report/result.h"

/* Past this size the other formats wait until they are asked for, provided that the job is this quick to run again. */
#define HUGE_RESULT_BYTES ((uint64_t)8 << 20)
#define QUICK_JOB_SECONDS 30

const char *result_document_name(enum result_format format)
{
    static const char *const names[FORMAT_COUNT] = {
        [FORMAT_JSON] = "result.json", [FORMAT_TSV] = "result.tsv", [FORMAT_SAM] = "result.sam",
        [FORMAT_PAIR] = "result.pair", [FORMAT_BED] = "result.bed", [FORMAT_FASTA] = "result.fasta",
    };

    return names[format];
}

static bool check_wanted(struct live_job *live, struct error *err)
{
    pthread_mutex_lock(&live->runner->lock);
    const bool has_ended = job_record_has_ended(&live->record);
    pthread_mutex_unlock(&live->runner->lock);
    return !has_ended || error_set(err, ERROR_CANCELLED, "the job was cancelled");
}

static bool render(struct live_job *live, enum result_format format, struct document_draft *document, struct error *err)
{
    struct result_stream *stream = job_open_result(live->job, &(struct output){ .format = format }, err);
    enum step step = stream ? STEP_PAUSED : STEP_FAILED;
    struct bytes chunk = { 0 };

    *document = document_begin(live->runner->store, result_document_name(format));
    for (; step == STEP_PAUSED; chunk.size = 0) {
        step = check_wanted(live, err) ? result_stream_next(stream, &chunk, err) : STEP_FAILED;
        if (step != STEP_FAILED && !document_append(document, chunk.data, chunk.size, err))
            step = STEP_FAILED;
    }
    result_stream_close(stream);
    bytes_free(&chunk);
    return step == STEP_DONE && document_publish(document, err);
}

bool live_job_write_results(struct live_job *live, struct job_record *record, struct error *err)
{
    struct store *store = live->runner->store;
    struct document_draft results[FORMAT_COUNT];
    size_t count = 1;
    bool ok = render(live, live->format, &results[0], err);

    if (live->format != FORMAT_JSON) {
        ok = ok && job_records_add_result(store, record, &results[0], err);
    } else {
        const bool defers =
            results[0].size > HUGE_RESULT_BYTES && live->end_time - live->start_time < QUICK_JOB_SECONDS;
        const unsigned formats = defers ? 0 : record->formats & job_task(live->job)->formats;

        for (int format = FORMAT_JSON + 1; ok && format < FORMAT_COUNT; format++)
            if (formats & FORMAT_BIT(format))
                ok = render(live, (enum result_format)format, &results[count++], err);
        ok = ok && job_records_end(store, record, results, count, err);
    }
    for (size_t i = 0; i < count; i++)
        document_end(&results[i]);
    return ok;
}
