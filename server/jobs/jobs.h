/* Durable jobs: on disk once accepted, run through the scheduler, and run again after a restart if unfinished.
 *
 * No client is shown an end that is not on disk. Calls block on the disk unless they say otherwise. A job of another
 * `owner` is ERROR_NOT_FOUND, like one that does not exist. */
#pragma once

#include "store/jobs/records.h"

struct job_runner;

/* Borrows all three. Returns at once, while the unfinished jobs of the last run are taken up again. */
struct job_runner *job_runner_create(struct store *store, struct scheduler *scheduler, const struct limits *limits,
                                     struct error *err);
/* Writes the results that are ready, and leaves other jobs to the next start. Call it before the scheduler is
 * destroyed. Jobs can still be read afterwards. Accepts NULL. */
void job_runner_stop(struct job_runner *runner);
/* Stops it if need be. No call may be in progress and no watch open. Accepts NULL. */
void job_runner_destroy(struct job_runner *runner);

#define IDEMPOTENCY_KEY_LENGTH 255

struct job_order {
    const struct job_kind *kind;
    struct request request; /* Taken over, on failure too. */
    uint64_t input_memory;
    const char *owner;
    const char *idempotency_key; /* May be NULL. */
};

/* Here and below, `record` is zeroed or an earlier one, and the caller clears it whether or not the call succeeds. A
 * repeated key gives the job that it first came with. */
MUST_USE bool jobs_submit(struct job_runner *runner, struct job_order *order, struct job_record *record,
                          bool *is_repeat, struct error *err);
MUST_USE bool jobs_get(struct job_runner *runner, const char *id, const char *owner, struct job_record *record,
                       struct error *err);
/* As job_records_visit(), with the present state and progress. */
MUST_USE bool jobs_visit(struct job_runner *runner, const struct job_filter *filter, job_visitor *visit, void *context,
                         struct error *err);
/* A job that has ended stays as it is. */
MUST_USE bool jobs_cancel(struct job_runner *runner, const char *id, const char *owner, struct job_record *record,
                          struct error *err);
MUST_USE bool jobs_delete(struct job_runner *runner, const char *id, const char *owner, struct error *err);

/* Follows one job. The caller keeps it in place from its opening to its close, and sets the first two members. */
struct job_watch {
    /* Called at each change of state, and a few times a second as progress is made. It runs under the runner's lock. */
    void (*wake)(void *context);
    void *context;
    struct live_job *live;
    struct job_watch *next;
};

MUST_USE bool job_watch_open(struct job_runner *runner, const char *id, const char *owner, struct job_watch *watch,
                             struct error *err);
/* These two never block. A deleted job reads as cancelled. */
void job_watch_read(const struct job_watch *watch, struct job_record *record);
void job_watch_close(struct job_watch *watch); /* Accepts one that is not open. */

/* A stored result, ready to be sent. */
struct stored_result {
    enum result_format format;
    struct result_stream *stream;
};

/* Opens the result of `record`, a job that has succeeded. The caller closes the stream.
 *
 * Store version 1 kept a huge result as JSON alone, and such a job runs again for another format when that is first
 * asked for. Then this gives STEP_PAUSED with `watch` open on that run; ask again when it has succeeded. */
enum step jobs_open_result(struct job_runner *runner, const struct job_record *record,
                           const struct output_request *asked, struct stored_result *result, struct job_watch *watch,
                           struct error *err);
