/* The jobs that a runner has in memory, for the files behind jobs/jobs.h alone. */
#pragma once

#include <pthread.h>

#include "jobs/jobs.h"

/* Threads that take stored jobs up and write results, so that one huge result does not hold up the rest. */
#define RUNNER_THREADS 4

enum live_stage {
    LIVE_STORED,    /* For a runner thread to read and submit. */
    LIVE_SCHEDULED, /* With the scheduler. */
    LIVE_ENDED,     /* For a runner thread to write down. */
    LIVE_DONE,      /* Out of the list, and kept only for those who refer to it. */
};

/* All under the runner's lock, but for the members that never change, and `job` and `failure` for the claimant. */
struct live_job {
    struct job_runner *runner;
    struct live_job *next;
    size_t references;
    struct job_record record;
    enum result_format format; /* FORMAT_JSON, unless this is a further run for that format. */
    enum live_stage stage;
    bool is_claimed; /* One thread is working on it, outside the lock. */
    struct job *job;
    struct error failure;  /* Why it could not be submitted or its result written; ERROR_NONE otherwise. */
    uint64_t least_memory; /* For its next run, if one has lacked room. */
    double retry_time;
    struct job_watch *watches;
};

struct job_runner {
    struct store *store;
    struct scheduler *scheduler;
    const struct limits *limits;
    pthread_mutex_t lock; /* May be taken while the catalogue is held, but not the other way round. */
    pthread_cond_t has_work, timer_wake;
    struct live_job *lives; /* Oldest first. The list holds a reference to each. */
    pthread_t threads[1 + RUNNER_THREADS];
    size_t thread_count;
    int64_t last_created;
    bool is_stopping;
};

/* These five want the lock held. */

/* A copy of `record` with one reference, in no list. */
struct live_job *live_job_create(struct job_runner *runner, const struct job_record *record, enum result_format format,
                                 struct error *err);
/* The list takes over the reference. */
void live_job_enlist(struct live_job *live);
struct live_job *live_job_find(struct job_runner *runner, const char *id, enum result_format format);
void live_job_read(const struct live_job *live, struct job_record *record);
void live_job_release(struct live_job *live);

/* These take the lock themselves. */

/* Hands a claimed job to the scheduler, where it waits for live_job_unclaim(). Fills in the rest of `submission`. */
MUST_USE bool live_job_admit(struct live_job *live, struct submission *submission, struct error *err);
/* Lets an admitted job start, and the runner's threads take it up. */
void live_job_unclaim(struct live_job *live);
/* Every run of the job shows `ended` from now on, and is stopped. */
void live_jobs_end(struct job_runner *runner, const struct job_record *ended);

/* Opens `watch` on a further run of a job for `format`. Clients that want the same format share one run. */
MUST_USE bool job_watch_further_run(struct job_runner *runner, const struct job_record *record,
                                    enum result_format format, struct job_watch *watch, struct error *err);

/* Stores the result of a claimed job that has succeeded, and records it with `record`. */
MUST_USE bool live_job_write_results(struct live_job *live, struct job_record *record, struct error *err);
