/* What clients do to jobs. Each change goes to the catalogue first, and only then to the job in memory. */
#include "jobs/jobs.h"

#include <stdio.h>

#include "jobs/live_job.h"
#include "jobs/summary.h"
#include "store/quota.h"

static bool refuse_stopping(struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "the server is stopping");
}

/* Submitting. */

static void describe_new(struct job_record *record, const struct store *store, const struct job_order *order,
                         const struct task *task)
{
    job_record_clear(record);
    memcpy(record->id, store_id(store), STORE_ID_LENGTH);
    hex_write_random(record->id + STORE_ID_LENGTH, JOB_ID_LENGTH - STORE_ID_LENGTH);
    snprintf(record->owner, sizeof record->owner, "%s", order->owner);
    snprintf(record->kind, sizeof record->kind, "%s", task->kind->name);
    record->formats = task->formats | FORMAT_BIT(FORMAT_JSON);
    warnings_write_json(&task->warnings, &record->warnings);
    request_summarise(&order->request, task->kind, &record->request);
}

static struct live_job *enlist_claimed(struct job_runner *runner, struct job_record *record, struct error *err)
{
    struct live_job *live = NULL;

    pthread_mutex_lock(&runner->lock);
    /* No two alike, so that the list keeps the order of submission. */
    record->created = runner->last_created = MAX(wall_clock_milliseconds(), runner->last_created + 1);
    if (runner->is_stopping) {
        refuse_stopping(err);
    } else if ((live = live_job_create(runner, record, FORMAT_JSON, err))) {
        live->is_claimed = true;
        live_job_enlist(live);
    }
    pthread_mutex_unlock(&runner->lock);
    return live;
}

/* The job gets its place in the queue before it is written down, and starts after. */
static bool accept(struct job_runner *runner, struct job_order *order, struct task **task, struct saved_request *saved,
                   struct job_record *record, struct job_record *earlier, struct error *err)
{
    describe_new(record, runner->store, order, *task);
    struct live_job *live = bytes_check(&record->warnings, err) && bytes_check(&record->request, err)
                                ? enlist_claimed(runner, record, err)
                                : NULL;
    if (!live)
        return false;
    struct submission submission = { .task = *task, .request = order->request, .input_memory = order->input_memory };
    *task = NULL;
    order->request = (struct request){ 0 };

    const bool ok =
        live_job_admit(live, &submission, err) && job_records_add(saved, record, order->idempotency_key, earlier, err);
    if (!ok || earlier->id[0]) {
        record->state = JOB_CANCELLED;
        live_jobs_end(runner, record);
    }
    live_job_unclaim(live);
    return ok;
}

static bool claim_disk(struct quota_claim *quota, const struct request *request, const struct saved_request *saved,
                       struct error *err)
{
    for (size_t i = 0; i < request->attachment_count; i++)
        if (!quota_claim_input(quota, request->attachments[i].set, err))
            return false;
    return quota_claim_grow(quota, QUOTA_JOB_BYTES + saved->fields.size, err);
}

bool jobs_submit(struct job_runner *runner, struct job_order *order, struct job_record *record, bool *is_repeat,
                 struct error *err)
{
    struct saved_request saved = { 0 };
    struct job_record earlier = { 0 };
    struct task *task = task_parse(order->kind, &order->request, runner->limits, err);
    struct quota_claim quota;

    quota_claim_begin(&quota, runner->store, order->owner, NULL, runner->limits);
    bool ok = task && saved_request_create(&saved, runner->store, order->kind, &order->request, err) &&
              job_records_find_repeat(&saved, order->owner, order->idempotency_key, &earlier, err) &&
              (earlier.id[0] || (claim_disk(&quota, &order->request, &saved, err) &&
                                 accept(runner, order, &task, &saved, record, &earlier, err)));
    quota_claim_end(&quota);

    *is_repeat = earlier.id[0] != 0;
    if (ok && *is_repeat)
        ok = jobs_get(runner, earlier.id, order->owner, record, err);
    task_destroy(task);
    request_clear(&order->request);
    saved_request_clear(&saved);
    job_record_clear(&earlier);
    return ok;
}

/* Reading. */

/* Under the lock. */
static struct live_job *find_own(struct job_runner *runner, const char *id, const char *owner)
{
    struct live_job *live = live_job_find(runner, id, FORMAT_JSON);

    /* One that has ended may have been deleted too, which only the catalogue knows. */
    return live && strcmp(live->record.owner, owner) == 0 && !job_record_has_ended(&live->record) ? live : NULL;
}

static bool read_if_live(struct job_runner *runner, const char *id, const char *owner, struct job_record *record)
{
    pthread_mutex_lock(&runner->lock);
    const struct live_job *live = find_own(runner, id, owner);
    if (live)
        live_job_read(live, record);
    pthread_mutex_unlock(&runner->lock);
    return live != NULL;
}

bool jobs_get(struct job_runner *runner, const char *id, const char *owner, struct job_record *record,
              struct error *err)
{
    if (!job_records_get(runner->store, id, owner, record, err))
        return false;
    /* A job that is not live either has ended since the first reading, or waits for the next start. */
    return job_record_has_ended(record) || read_if_live(runner, id, owner, record) ||
           job_records_get(runner->store, id, owner, record, err);
}

struct listing {
    struct job_runner *runner;
    const char *owner;
    const enum job_state *state;
    job_visitor *visit;
    void *context;
};

static bool visit_present(void *context, struct job_record *record)
{
    const struct listing *listing = context;

    if (!job_record_has_ended(record))
        read_if_live(listing->runner, record->id, listing->owner, record);
    return (listing->state && record->state != *listing->state) || listing->visit(listing->context, record);
}

bool jobs_visit(struct job_runner *runner, const struct job_filter *filter, job_visitor *visit, void *context,
                struct error *err)
{
    static const enum job_state queued = JOB_QUEUED;
    struct listing listing = { runner, filter->owner, filter->state, visit, context };
    struct job_filter on_disk = *filter;

    if (filter->state && *filter->state == JOB_RUNNING)
        on_disk.state = &queued;
    return job_records_visit(runner->store, &on_disk, visit_present, &listing, err);
}

/* Stopping jobs. */

bool jobs_cancel(struct job_runner *runner, const char *id, const char *owner, struct job_record *record,
                 struct error *err)
{
    if (!jobs_get(runner, id, owner, record, err))
        return false;
    if (job_record_has_ended(record))
        return true;
    record->state = JOB_CANCELLED;
    if (!job_records_end(runner->store, record, NULL, 0, err))
        return false;
    if (record->state == JOB_CANCELLED)
        live_jobs_end(runner, record);
    return true;
}

bool jobs_delete(struct job_runner *runner, const char *id, const char *owner, struct error *err)
{
    struct job_record record = { 0 };
    const bool ok = jobs_get(runner, id, owner, &record, err) && job_records_delete(runner->store, id, err);

    if (ok) {
        record.state = JOB_CANCELLED;
        record.finished = wall_clock_milliseconds();
        live_jobs_end(runner, &record);
    }
    job_record_clear(&record);
    return ok;
}

/* Watching. */

/* Under the lock. */
static void attach(struct job_watch *watch, struct live_job *live)
{
    live->references++;
    watch->live = live;
    watch->next = live->watches;
    live->watches = watch;
}

bool job_watch_open(struct job_runner *runner, const char *id, const char *owner, struct job_watch *watch,
                    struct error *err)
{
    struct job_record record = { 0 };

    pthread_mutex_lock(&runner->lock);
    struct live_job *live = find_own(runner, id, owner);
    if (live)
        attach(watch, live);
    pthread_mutex_unlock(&runner->lock);

    /* Any other job will not change, and is watched through a copy. */
    if (!live && job_records_get(runner->store, id, owner, &record, err) &&
        (live = live_job_create(runner, &record, FORMAT_JSON, err))) {
        live->stage = LIVE_DONE;
        live->references = 0;
        attach(watch, live);
    }
    job_record_clear(&record);
    return live != NULL;
}

void job_watch_read(const struct job_watch *watch, struct job_record *record)
{
    pthread_mutex_lock(&watch->live->runner->lock);
    live_job_read(watch->live, record);
    pthread_mutex_unlock(&watch->live->runner->lock);
}

void job_watch_close(struct job_watch *watch)
{
    struct live_job *live = watch->live;

    if (!live)
        return;
    struct job_runner *runner = live->runner;
    struct job_watch **link = &live->watches;
    pthread_mutex_lock(&runner->lock);
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
    live_job_release(live);
    pthread_mutex_unlock(&runner->lock);
    watch->live = NULL;
}

bool job_watch_further_run(struct job_runner *runner, const struct job_record *record, enum result_format format,
                           struct job_watch *watch, struct error *err)
{
    pthread_mutex_lock(&runner->lock);
    struct live_job *live = live_job_find(runner, record->id, format);
    if (!live && runner->is_stopping) {
        refuse_stopping(err);
    } else if (!live && (live = live_job_create(runner, record, format, err))) {
        live->record.state = JOB_QUEUED;
        live->record.runs_alone = false;
        live_job_enlist(live);
        pthread_cond_signal(&runner->has_work);
    }
    if (live)
        attach(watch, live);
    pthread_mutex_unlock(&runner->lock);
    return live != NULL;
}
