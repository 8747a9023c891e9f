/* The threads behind durable jobs. Runner threads advance live jobs from stage to stage, and a timer thread
 * handles progress, retries and expiry. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "jobs/live_job.h"
#include "store/crash_note.h"

#define TICK_NANOSECONDS 200000000
#define RETRY_SECONDS 1
#define LONGEST_EXPIRY_PERIOD 60
/* Progress is 1 only once the result is on disk. */
#define PROGRESS_BEFORE_END 0.999

struct live_job *live_job_create(struct job_runner *runner, const struct job_record *record, enum result_format format,
                                 struct error *err)
{
    struct live_job *live = allocate(1, sizeof *live, err);

    if (!live)
        return NULL;
    *live = (struct live_job){ .runner = runner, .references = 1, .format = format };
    job_record_copy(&live->record, record);
    return live;
}

void live_job_enlist(struct live_job *live)
{
    struct live_job **link = &live->runner->lives;

    while (*link)
        link = &(*link)->next;
    *link = live;
}

struct live_job *live_job_find(struct job_runner *runner, const char *id, enum result_format format)
{
    struct live_job *live = runner->lives;

    while (live && (live->format != format || strcmp(live->record.id, id) != 0))
        live = live->next;
    return live;
}

static double progress_of(const struct live_job *live)
{
    if (!live->job || job_record_has_ended(&live->record))
        return live->record.progress;
    const double progress = job_progress(live->job);
    return MAX(MIN(progress, PROGRESS_BEFORE_END), live->record.progress);
}

void live_job_read(const struct live_job *live, struct job_record *record)
{
    job_record_copy(record, &live->record);
    record->progress = progress_of(live);
}

void live_job_release(struct live_job *live)
{
    if (--live->references)
        return;
    job_record_clear(&live->record);
    free(live);
}

static void wake_watches(const struct live_job *live)
{
    for (struct job_watch *watch = live->watches; watch; watch = watch->next)
        watch->wake(watch->context);
}

/* Jobs are cancelled outside the lock, since the scheduler may call back at once. NULL is any id. */
static void cancel_scheduled(struct job_runner *runner, const char *id)
{
    struct bytes jobs = { 0 };

    pthread_mutex_lock(&runner->lock);
    for (struct live_job *live = runner->lives; live; live = live->next) {
        if (live->stage != LIVE_SCHEDULED || !live->job || (id && strcmp(live->record.id, id) != 0))
            continue;
        struct job **slot = bytes_extend(&jobs, sizeof *slot);
        if (slot)
            *slot = job_retain(live->job);
    }
    pthread_mutex_unlock(&runner->lock);
    for (size_t i = 0; i < BYTES_COUNT(&jobs, struct job *); i++) {
        job_cancel(BYTES_ITEMS(&jobs, struct job *)[i]);
        job_release(BYTES_ITEMS(&jobs, struct job *)[i]);
    }
    bytes_free(&jobs);
}

void live_jobs_end(struct job_runner *runner, const struct job_record *ended)
{
    pthread_mutex_lock(&runner->lock);
    for (struct live_job *live = runner->lives; live; live = live->next)
        if (strcmp(live->record.id, ended->id) == 0) {
            job_record_copy(&live->record, ended);
            wake_watches(live);
        }
    pthread_cond_broadcast(&runner->has_work);
    pthread_mutex_unlock(&runner->lock);
    cancel_scheduled(runner, ended->id);
}

/* With the scheduler. */

static void on_start(struct job *job, void *context)
{
    struct live_job *live = context;

    (void)job;
    pthread_mutex_lock(&live->runner->lock);
    if (live->record.state == JOB_QUEUED) {
        live->record.state = JOB_RUNNING;
        live->record.started = MAX(wall_clock_milliseconds(), live->record.created);
        wake_watches(live);
    }
    pthread_mutex_unlock(&live->runner->lock);
}

static void on_finish(struct job *job, void *context)
{
    struct live_job *live = context;
    struct job_runner *runner = live->runner;

    (void)job;
    pthread_mutex_lock(&runner->lock);
    live->stage = LIVE_ENDED;
    pthread_cond_signal(&runner->has_work);
    pthread_mutex_unlock(&runner->lock);
}

bool live_job_admit(struct live_job *live, struct submission *submission, struct error *err)
{
    struct job_runner *runner = live->runner;
    struct job_record record = { 0 };

    pthread_mutex_lock(&runner->lock);
    live_job_read(live, &record);
    live->stage = LIVE_SCHEDULED;
    pthread_mutex_unlock(&runner->lock);

    submission->owner = record.owner[0] ? record.owner : NULL;
    submission->tag = job_record_tag(&record);
    submission->on_start = on_start;
    submission->on_finish = on_finish;
    submission->context = live;
    struct job *job = scheduler_admit(runner->scheduler, submission, err);
    submission->owner = NULL;
    job_record_clear(&record);

    pthread_mutex_lock(&runner->lock);
    live->job = job;
    if (!job)
        live->stage = LIVE_STORED;
    pthread_mutex_unlock(&runner->lock);
    return job != NULL;
}

void live_job_unclaim(struct live_job *live)
{
    struct job_runner *runner = live->runner;

    pthread_mutex_lock(&runner->lock);
    struct job *job = live->stage == LIVE_SCHEDULED ? job_retain(live->job) : NULL;
    const bool is_wanted = !runner->is_stopping && !job_record_has_ended(&live->record);
    live->is_claimed = false;
    if (!job)
        pthread_cond_signal(&runner->has_work);
    pthread_mutex_unlock(&runner->lock);
    if (job && is_wanted)
        job_start(job);
    else if (job)
        job_cancel(job);
    job_release(job);
}

/* The runner threads. */

/* A job that has lacked room waits for it on disk, where its request takes no memory. */
static bool check_room(const struct live_job *live, const char *owner, struct error *err)
{
    struct reservation trial = { .budget = scheduler_memory(live->runner->scheduler, owner, err) };
    const bool ok = trial.budget && (reservation_add(&trial, live->least_memory, err) || err->code != ERROR_BUSY);

    reservation_clear(&trial);
    return ok;
}

static bool submit_stored(struct live_job *live, const struct job_record *record, struct error *err)
{
    struct job_runner *runner = live->runner;
    const struct job_kind *kind = kind_find(record->kind);
    struct submission submission = { .is_recovered = live->format == FORMAT_JSON, .least_memory = live->least_memory };

    if (!kind)
        return error_set(err, ERROR_INVALID, "this server has no kind of job called \"%s\"", record->kind);
    if (check_room(live, record->owner, err) &&
        job_records_read_request(runner->store, record->id, kind, &submission.request, &submission.input_memory, err) &&
        (submission.task = task_parse(kind, &submission.request, runner->limits, err)))
        return live_job_admit(live, &submission, err);
    request_clear(&submission.request);
    return false;
}

static void take_up(struct live_job *live, const struct job_record *record)
{
    struct error err;

    if (!submit_stored(live, record, &err)) {
        /* An accepted job waits for the server to be able; a further run has a client to tell. */
        const bool may_pass = err.code == ERROR_BUSY || err.code == ERROR_UNAVAILABLE || err.code == ERROR_NO_MEMORY;

        pthread_mutex_lock(&live->runner->lock);
        if (may_pass && live->format == FORMAT_JSON) {
            live->retry_time = clock_seconds() + RETRY_SECONDS;
        } else {
            live->failure = err;
            live->stage = LIVE_ENDED;
        }
        pthread_mutex_unlock(&live->runner->lock);
    }
    live_job_unclaim(live);
}

/* Takes a claimed job out of the list. `ended` is NULL if its record is to stay as it is. */
static void retire(struct live_job *live, const struct job_record *ended)
{
    struct job_runner *runner = live->runner;
    struct live_job **link = &runner->lives;

    pthread_mutex_lock(&runner->lock);
    struct job *job = live->job;
    while (*link != live)
        link = &(*link)->next;
    *link = live->next;
    live->job = NULL;
    live->stage = LIVE_DONE;
    if (ended)
        job_record_copy(&live->record, ended);
    wake_watches(live);
    if (live->record.runs_alone || runner->is_stopping)
        pthread_cond_broadcast(&runner->has_work);
    live_job_release(live);
    pthread_mutex_unlock(&runner->lock);
    job_release(job);
}

/* Makes `record` the job's end, on disk. */
static bool write_end(struct live_job *live, struct job_record *record, struct error *err)
{
    if (!live->failure.code && job_error(live->job))
        live->failure = *job_error(live->job);
    record->state = JOB_SUCCEEDED;
    if (!live->failure.code && live_job_write_results(live, record, err))
        return true;
    if (live->format != FORMAT_JSON && live->failure.code == ERROR_NOT_FOUND)
        return true; /* An earlier run has just added the last format, and so dropped the request. */
    record->state = JOB_FAILED;
    record->error = live->failure.code ? live->failure : *err;
    return live->format != FORMAT_JSON || job_records_end(live->runner->store, record, NULL, 0, err);
}

/* An accepted job does not fail because others hold the memory just now. */
static void run_again_with_room(struct live_job *live)
{
    struct job *job = live->job;

    pthread_mutex_lock(&live->runner->lock);
    live->job = NULL;
    live->stage = LIVE_STORED;
    live->least_memory = job_memory_wanted(job);
    live->retry_time = clock_seconds() + RETRY_SECONDS;
    pthread_mutex_unlock(&live->runner->lock);
    job_release(job);
    live_job_unclaim(live);
}

static void conclude(struct live_job *live, struct job_record *record, bool is_stopping)
{
    const bool is_for_next_start = is_stopping && !(live->job && job_state(live->job) == JOB_SUCCEEDED);
    struct error err;

    const bool is_to_write = !job_record_has_ended(record) && !is_for_next_start;
    if (is_to_write && live->format == FORMAT_JSON && live->job && job_error(live->job) &&
        job_error(live->job)->code == ERROR_BUSY) {
        run_again_with_room(live);
        return;
    }
    const bool is_written = is_to_write && write_end(live, record, &err);
    if (is_written || !is_to_write || is_stopping) {
        retire(live, is_written ? record : NULL);
        return;
    }
    if (!live->retry_time)
        log_warning("the end of job %s waits to be written: %s", record->id, err.message);
    live->retry_time = clock_seconds() + RETRY_SECONDS;
    live_job_unclaim(live);
}

/* After a crash the unfinished jobs take turns, so that a second crash shows whose fault it is. */
static struct live_job *find_work(struct job_runner *runner)
{
    const double now = clock_seconds();
    bool is_turn_taken = false;

    for (struct live_job *live = runner->lives; live; live = live->next) {
        const bool must_wait = live->stage == LIVE_STORED && live->record.runs_alone && is_turn_taken;
        const bool is_moot = runner->is_stopping || job_record_has_ended(&live->record);

        is_turn_taken |= live->record.runs_alone;
        if (!live->is_claimed && live->stage != LIVE_SCHEDULED && (is_moot || (!must_wait && live->retry_time <= now)))
            return live;
    }
    return NULL;
}

static void *runner_main(void *context)
{
    struct job_runner *runner = context;
    struct job_record record = { 0 };

    pthread_mutex_lock(&runner->lock);
    while (!runner->is_stopping || runner->lives) {
        struct live_job *live = find_work(runner);

        if (!live) {
            pthread_cond_wait(&runner->has_work, &runner->lock);
            continue;
        }
        live->is_claimed = true;
        live_job_read(live, &record);
        const bool is_stopping = runner->is_stopping;
        const bool is_to_run = live->stage == LIVE_STORED && !is_stopping && !job_record_has_ended(&record);
        pthread_mutex_unlock(&runner->lock);

        crash_note_blame(job_record_tag(&record));
        if (is_to_run)
            take_up(live, &record);
        else
            conclude(live, &record, is_stopping);
        crash_note_blame(0);
        pthread_mutex_lock(&runner->lock);
    }
    pthread_mutex_unlock(&runner->lock);
    job_record_clear(&record);
    return NULL;
}

/* The timer thread. */

static void tick(struct job_runner *runner)
{
    for (struct live_job *live = runner->lives; live; live = live->next) {
        const double progress = progress_of(live);

        if (progress != live->record.progress)
            wake_watches(live);
        live->record.progress = progress;
    }
    if (find_work(runner))
        pthread_cond_broadcast(&runner->has_work);
}

/* Returns the time of the next round. */
static double expire(struct job_runner *runner)
{
    const int64_t now = wall_clock_milliseconds();
    const uint64_t age = MIN(runner->limits->max_job_age_seconds, (uint64_t)now / 1000);
    struct error err;

    if (!job_records_expire(runner->store, now - (int64_t)age * 1000, &err))
        log_warning("cannot delete expired jobs: %s", err.message);
    return clock_seconds() + MIN((double)age / 10, LONGEST_EXPIRY_PERIOD);
}

static void *timer_main(void *context)
{
    struct job_runner *runner = context;
    double expiry_time = 0;
    bool is_stopping = false;

    while (!is_stopping) {
        struct timespec until;

        if (clock_seconds() >= expiry_time)
            expiry_time = expire(runner);
        crash_note_renew();
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + TICK_NANOSECONDS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + TICK_NANOSECONDS) % 1000000000;

        pthread_mutex_lock(&runner->lock);
        tick(runner);
        if (!runner->is_stopping)
            pthread_cond_clockwait(&runner->timer_wake, &runner->lock, CLOCK_MONOTONIC, &until);
        is_stopping = runner->is_stopping;
        pthread_mutex_unlock(&runner->lock);
    }
    return NULL;
}

/* Starting and stopping. */

static bool enlist_unfinished(void *context, struct job_record *record)
{
    struct error err;
    struct live_job *live = live_job_create(context, record, FORMAT_JSON, &err);

    if (live)
        live_job_enlist(live);
    else
        log_error("job %s waits for the next start: %s", record->id, err.message);
    return true;
}

static bool recover(struct job_runner *runner, struct error *err)
{
    bool has_crashed;
    uint64_t tag;

    if (!crash_note_open(runner->store, runner->scheduler, &has_crashed, &tag, err))
        return false;
    if (has_crashed) {
        log_warning("the last run ended in a crash; its unfinished jobs now run one at a time");
        if (!job_records_note_crash(runner->store, tag, err))
            log_error("cannot count the crash: %s", err->message);
    }
    return job_records_visit_unfinished(runner->store, enlist_unfinished, runner, err);
}

static bool start_threads(struct job_runner *runner, struct error *err)
{
    /* The timer thread comes last, so that whenever there are threads, one is there to empty the list. */
    for (size_t i = 0; i < COUNT_OF(runner->threads); i++) {
        const int status =
            pthread_create(&runner->threads[i], NULL, i < RUNNER_THREADS ? runner_main : timer_main, runner);

        if (status != 0)
            return error_system(err, status, "cannot start a thread");
        runner->thread_count++;
    }
    return true;
}

struct job_runner *job_runner_create(struct store *store, struct scheduler *scheduler, const struct limits *limits,
                                     struct error *err)
{
    struct job_runner *runner = allocate(1, sizeof *runner, err);

    if (!runner)
        return NULL;
    *runner = (struct job_runner){ .store = store, .scheduler = scheduler, .limits = limits };
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->has_work, NULL);
    pthread_cond_init(&runner->timer_wake, NULL);
    if (recover(runner, err) && start_threads(runner, err))
        return runner;
    job_runner_destroy(runner);
    return NULL;
}

void job_runner_stop(struct job_runner *runner)
{
    if (!runner || runner->is_stopping)
        return;
    pthread_mutex_lock(&runner->lock);
    runner->is_stopping = true;
    pthread_cond_broadcast(&runner->has_work);
    pthread_cond_signal(&runner->timer_wake);
    pthread_mutex_unlock(&runner->lock);
    cancel_scheduled(runner, NULL);
    if (runner->thread_count == 0)
        runner_main(runner);
    for (size_t i = 0; i < runner->thread_count; i++)
        pthread_join(runner->threads[i], NULL);
    crash_note_close();
}

void job_runner_destroy(struct job_runner *runner)
{
    if (!runner)
        return;
    job_runner_stop(runner);
    pthread_cond_destroy(&runner->timer_wake);
    pthread_cond_destroy(&runner->has_work);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}
