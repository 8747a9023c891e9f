/* Checks of a job kind whose requests are written out as JSON text. Each fails the test if it does not hold. */
#pragma once

#include "tests/support/rigs.h"
#include "tests/support/testing.h"

/* JSON from printf-style text in which ' stands for ". For the caller to release. */
json_t *json_of(const char *format, ...) PRINTF_LIKE(1);

/* The job renders as exactly `expected`. */
void expect_rendered(struct rig *rig, const struct job_kind *kind, const char *fields, enum result_format format,
                     const char *expected);

struct refusal {
    const char *fields;
    enum error_code code;
    const char *pointer, *words; /* The message must hold `words`. */
};

/* Each job is refused, or fails, in that way. */
void expect_refusals(struct rig *rig, const struct job_kind *kind, const struct refusal *refusals, size_t count);

/* A task of the default limits, for the caller to destroy. */
struct task *expect_task(const struct job_kind *kind, const json_t *fields);

/* Runs the task in shards of `shard_units` that pause wherever they can. Progress must never fall, and the shards'
 * costs must add up to the task's. Returns the number of pauses. */
uint64_t expect_steady_progress(struct rig *rig, const struct task *task, uint64_t shard_units);
