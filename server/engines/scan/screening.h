/* Whether a table should hold a screen's bounds in place of exact scores. It changes no result; see verify.h. */
#pragma once

#include "engines/scan/pass.h"

static inline struct screen_record *screen_record_on(const struct scan_job *job, const struct device *device)
{
    return &job->hints->screens[device->family == FAMILY_GPU];
}

/* For a table of all of the job's queries, which have `rows` together. */
bool should_screen(const struct scan_job *job, const struct scan_pass *table, uint64_t rows,
                   const struct device *device);

/* For one query against the spans that skipping chose, of which it needs those that score `least_score`. */
bool should_screen_chosen(const struct scan_pass *table, int64_t least_score, const struct device *device);
