/* The scheduler's seam for an executor that is not one of its devices. Thread-safe.
 *
 * The node that owns a job lends out ranges of it. Another node runs such a range as a part: it cuts it into shards for
 * its own devices, and collects their partial results in a report, which the owner merges. */
#pragma once

#include "sched/scheduler.h"

/* Has `announce` called once for each job with a phase that would keep this machine busy for `least_seconds`. It is
 * called under the scheduler's lock, so it may only retain the job and pass it on. It returns how many other nodes
 * may help. NULL stops the calls. */
void scheduler_watch_large_jobs(struct scheduler *scheduler, double least_seconds,
                                size_t (*announce)(struct job *job, void *context), void *context);

const struct request *job_request(const struct job *job);
const char *job_owner(const struct job *job);
/* The cost a second at which this machine runs the job's present phase. */
double job_rate(struct job *job);

struct job_outlook {
    bool is_over;
    uint32_t rate_class;
    double pending_cost;  /* Of the ranges of this phase that nobody has taken. */
    double open_cost;     /* What is left of this machine's shards. */
    double rate;          /* This machine's, in cost a second. */
    double shard_seconds; /* How long the next shard would like to last... */
    double least_seconds; /* ...and the least that is worth a shard. */
};

/* Other nodes add `remote_rate`, in cost a second, and hold `remote_cost`. Local shards are cut to end with
 * theirs. */
void job_outlook(struct job *job, double remote_rate, double remote_cost, struct job_outlook *outlook);

/* A range that is out with other nodes. Its phase cannot end before it is settled. */
struct loan {
    struct job *job; /* Borrowed: the lender keeps a reference. */
    const struct phase *phase;
    uint64_t phase_number;
    struct range range;
    double cost;
};

/* The cost that a range should have, and the most that it may grow to in order to end where its kind likes. */
struct budget {
    double wanted, most;
};

/* Lends the next range. False if there is none, or if its first unit alone costs more than `largest_unit`. */
bool job_lend(struct job *job, struct budget budget, double largest_unit, struct loan *loan);
/* Ends the loan: merges the results in `report`, from the node so named, and takes back what they do not cover. An
 * empty report recalls the loan, and so does a malformed one. Returns the cost that was merged. */
double loan_settle(const struct loan *loan, const char *node, const void *report, size_t size);

struct part {
    const struct task *task;   /* Borrowed until `on_finish`. */
    const struct phase *phase; /* Likewise. */
    struct range range;
    const char *owner;
    double seconds; /* No new shard begins this long after the first, so a slow node reports what it has. */
    void (*on_finish)(struct job *job, void *context);
    void *context;
};

/* Runs a range of another node's job. It takes no place in the queue. Refused when no device can run it. */
struct job *scheduler_run_part(struct scheduler *scheduler, const struct part *part, struct error *err);
/* Of a part that succeeded. */
const struct bytes *part_report(const struct job *job);
