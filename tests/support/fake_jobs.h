/* Submitting jobs of the fake kind to a scheduler, and waiting for them. Whatever goes wrong fails the test. */
#pragma once

#include "sched/scheduler.h"
#include "tests/support/fake_kind.h"
#include "tests/support/waiting.h"

/* On fake devices, with short slices and retries. Returns before the self-tests end. */
struct scheduler *fake_scheduler_on(const struct device_list *devices, struct scheduler_options options);
/* The same on `device_count` fresh devices, once they are ready. */
struct scheduler *fake_scheduler(size_t device_count, struct scheduler_options options);
struct device_status fake_device_status(struct scheduler *scheduler, size_t index);
/* Also requires that no task, pause or memory is left. */
void fake_scheduler_end(struct scheduler *scheduler);

/* NULL if it is refused. It carries a request, so it may be lent. */
struct job *fake_try(struct scheduler *scheduler, const char *owner, const struct fake_spec *spec, struct error *err);
struct job *fake_submit(struct scheduler *scheduler, const char *owner, const struct fake_spec *spec);

enum job_state await_end(const struct job *job);
/* These release the job. The first returns the envelope, for the caller to release. */
json_t *await_envelope(struct job *job, const struct fake_spec *spec);
void await_answer(struct job *job, const struct fake_spec *spec);
void await_failure(struct job *job, enum error_code code, const char *words);
