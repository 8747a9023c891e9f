/* What the kinds match and pcr share: a job that counts the matches of patterns and keeps their first positions. */
#pragma once

#include "engines/match/scan.h"
#include "kinds/match/patterns.h"

/* Such a kind's task starts with this. The kind fills it in this order. */
struct site_task {
    struct task task;
    struct pattern_list patterns;
    unsigned strands; /* How many of each pattern's needles count: 1 or 2. */
    struct row_bounds bounds;
    /* Says that the job needs more rows than `bounds.total`. Always false. */
    bool (*refuse_rows)(const struct site_task *sites, struct error *err);
    struct matcher *matcher; /* From sites_prepare(). */
};

/* And its state with this. */
struct site_state {
    uint32_t phases_planned;
    struct findings findings;
    uint64_t *first_rows; /* At the end, if positions are kept: for each needle, where its rows start. */
};

struct site_options {
    enum sequence_type type;
    bool ignores_case;
    struct match_rules rules;
    enum match_method method;
    const char *patterns_pointer; /* Of the field that holds them. */
};

/* Reads the field `circular`. */
MUST_USE bool read_circular(const json_t *fields, enum read_topology *topology, struct error *err);
/* Reads a field that is a whole number, or "all" for INT64_MAX. */
MUST_USE bool read_count_or_all(const json_t *fields, const char *name, int64_t *count, struct error *err);

/* Checks the patterns against the rules, makes the matcher, and states the task's work and memory. */
MUST_USE bool sites_prepare(struct site_task *sites, const struct sequence_set *subject,
                            const struct site_options *options, const struct limits *limits, struct error *err);

/* For struct job_kind. After the last phase, sites_plan() has sorted the rows. */
void sites_destroy(struct task *task);
void sites_clear_state(void *opaque);
uint64_t sites_state_memory(const struct task *task, const void *state);
bool sites_plan(const struct task *task, void *state, struct phase *next, struct error *err);
double sites_cost(const struct task *task, const struct phase *phase, uint64_t units);
double sites_stretch(const struct task *task, const struct phase *phase, uint64_t first, const struct device *device);
enum step sites_run(const struct task *task, struct shard *shard, struct error *err);
bool sites_merge(const struct task *task, void *state, const struct phase *phase, struct range range,
                 struct bytes *partial, struct error *err);
void sites_write_stats(const struct task *task, const void *state, struct bytes *out);

/* Some of a needle's rows, in order. */
struct row_range {
    const struct match_row *next, *end;
};

/* All that were kept. */
static inline struct row_range needle_rows(const struct site_state *state, uint32_t needle)
{
    const struct match_row *rows = BYTES_ITEMS(&state->findings.rows, struct match_row);

    if (!rows)
        return (struct row_range){ NULL, NULL };
    return (struct row_range){ rows + state->first_rows[needle], rows + state->first_rows[needle + 1] };
}
