/* Durable jobs as the catalogue has them. There a job is queued until it has ended: running is not written down.
 *
 * A job's request and input files stay for as long as it might have to run. */
#pragma once

#include "sched/scheduler.h"
#include "store/datasets/datasets.h"
#include "store/jobs/documents.h"

#define JOB_ID_LENGTH 32
/* A job that has crashed the server so many times is failed. */
#define JOB_MOST_CRASHES 3

/* By enum job_state; ends in NULL. The catalogue and the API both use these words. */
extern const char *const job_state_names[];

struct job_record {
    char id[JOB_ID_LENGTH + 1];
    char owner[OWNER_LENGTH + 1];
    char kind[32];
    enum job_state state;
    double progress;
    int64_t created, started, finished; /* Milliseconds since 1970; 0 for not yet. */
    unsigned formats;                   /* As in struct task. */
    struct bytes warnings;              /* A JSON array. */
    struct bytes request;               /* The JSON of request_summarise(); empty for a job of store version 1. */
    struct error error;                 /* Of a job that failed. */
    bool runs_alone;                    /* It was unfinished at a crash. */
};

static inline bool job_record_has_ended(const struct job_record *record)
{
    return record->state != JOB_QUEUED && record->state != JOB_RUNNING;
}

/* `to` is zeroed, or a record that this replaces. */
void job_record_copy(struct job_record *to, const struct job_record *from);
void job_record_clear(struct job_record *record);
/* Never 0. It stands for the job where only a number can be kept. */
uint64_t job_record_tag(const struct job_record *record);
/* Fills `err` for a job that does not exist, or is another's, and is false. */
bool job_refuse_unknown(const char *id, struct error *err);

/* A request made ready to be stored. */
struct saved_request {
    struct store *store;
    struct bytes fields;
    struct {
        const char *field;
        struct set_key key; /* Held. */
    } inputs[REQUEST_MOST_ATTACHMENTS];
    size_t input_count;
    char fingerprint[DIGEST_TEXT_LENGTH + 1]; /* The same for the same kind, fields and data. */
};

/* Writes the attachments that have no files yet. Clear `saved` whether or not this succeeds. */
MUST_USE bool saved_request_create(struct saved_request *saved, struct store *store, const struct job_kind *kind,
                                   const struct request *request, struct error *err);
void saved_request_clear(struct saved_request *saved);

/* Fills `earlier`, whose id stays "" if `owner` has not used the key. A key that came with another request is refused.
 */
MUST_USE bool job_records_find_repeat(const struct saved_request *saved, const char *owner, const char *idempotency_key,
                                      struct job_record *earlier, struct error *err);
/* Adds the job, unless the key, which may be NULL, turns out to have an `earlier` one. */
MUST_USE bool job_records_add(struct saved_request *saved, const struct job_record *record, const char *idempotency_key,
                              struct job_record *earlier, struct error *err);

/* Fills the zeroed `request`, with the defaults that it was accepted under. Clear it whether or not this succeeds.
 * `*size` is that of the fields as text. */
MUST_USE bool job_records_read_request(struct store *store, const char *id, const struct job_kind *kind,
                                       struct request *request, uint64_t *size, struct error *err);

/* Records the end of a job with its published results, formats and warnings, and drops its request, unless it has ended
 * already or is gone. Either way `record` becomes what the catalogue has; a job that is gone becomes cancelled. */
MUST_USE bool job_records_end(struct store *store, struct job_record *record, struct document_draft *results,
                              size_t result_count, struct error *err);
/* Adds a format to a job that store version 1 left without it. The last one drops the request. */
MUST_USE bool job_records_add_result(struct store *store, const struct job_record *record,
                                     struct document_draft *result, struct error *err);

MUST_USE bool job_records_get(struct store *store, const char *id, const char *owner, struct job_record *record,
                              struct error *err);

/* Borrows `record`, which it may change. Runs with the catalogue held. False ends the visit. */
typedef bool job_visitor(void *context, struct job_record *record);

/* One owner's jobs are listed newest first, by `created` and then by id. */
struct job_filter {
    const char *owner;
    const enum job_state *state; /* NULL for any. */
    int64_t last_created;        /* With `last_id`, the job after which to go on; INT64_MAX to start. */
    char last_id[JOB_ID_LENGTH + 1];
};

MUST_USE bool job_records_visit(struct store *store, const struct job_filter *filter, job_visitor *visit, void *context,
                                struct error *err);
/* Everyone's, oldest first. */
MUST_USE bool job_records_visit_unfinished(struct store *store, job_visitor *visit, void *context, struct error *err);

MUST_USE bool job_records_delete(struct store *store, const char *id, struct error *err);
/* Deletes the jobs that ended before then. */
MUST_USE bool job_records_expire(struct store *store, int64_t ended_before, struct error *err);
/* Counts a crash against the job with that tag, if any, and has all unfinished jobs run one at a time. */
MUST_USE bool job_records_note_crash(struct store *store, uint64_t tag, struct error *err);
