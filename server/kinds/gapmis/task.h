/* A single-gap alignment job, as its parts share it: parse.c checks it, run.c works it out and render.c writes it. */
#pragma once

#include "engines/gapmis/gapmis.h"
#include "kinds/alignment/inputs.h"
#include "report/report.h"

enum gapmis_pairing { GAPMIS_ALL, GAPMIS_ZIP, GAPMIS_BEST };

struct gapmis_task {
    struct task task;
    struct alignment_inputs inputs;
    struct gapmis_rules rules; /* Its max_gap leaves out lengths that cannot fit or cannot win. */
    enum gapmis_pairing pairing;
    enum report_detail detail;
    uint64_t row_count; /* Under `best` one for each query, even one that fits in no target. */

    /* Under `best`: the queries that fit in some target, shortest first. The first ones can be screened. */
    uint32_t *by_length;
    uint64_t *letters_before; /* Of each in that order, and then of all. */
    uint32_t fitting_count, screened_count;
};

#define GAPMIS_NO_TARGET UINT32_MAX

struct gapmis_state {
    uint32_t next_step;
    uint32_t *best_targets; /* Under `best`, by query. */
    struct gapmis_placement *rows;
};

/* Which pair a row of the result is. `best_targets` is read only under `best`. */
static inline void gapmis_row_pair(const struct gapmis_task *job, const uint32_t *best_targets, uint64_t row,
                                   uint32_t *query, uint32_t *target)
{
    const uint64_t targets = job->inputs.targets->count;

    *query = (uint32_t)(job->pairing == GAPMIS_ALL ? row / targets : row);
    *target = job->pairing == GAPMIS_BEST ? best_targets[row] : (uint32_t)(row % targets);
}

/* These are members of gapmis_kind. The first leaves the task's cost unset. */
struct task *gapmis_parse(const struct request *request, const struct limits *limits, struct error *err);
void gapmis_destroy(struct task *task);
void gapmis_report(const struct task *task, const void *state, struct report *report);
