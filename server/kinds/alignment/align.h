/* The align kind. A unit is one row of the result: a query and a target, on each strand or frame
 * that the request asks for. */
#pragma once

#include "engines/pairs/pairs.h"
#include "kinds/alignment/options.h"
#include "score/statistics.h"
#include "search/frames.h"
#include "seq/hit.h"

/* A phase's `step`. A scoring without known statistics is simulated first, as one unit, since a stored result may be
 * asked for in a format that shows E-values. */
enum align_step { ALIGN_ROWS, ALIGN_CALIBRATE };

struct align_task {
    struct task task;
    struct alignment_inputs inputs;
    struct alignment_options options;
    struct reading query_reading, target_reading;
    struct scoring default_scoring;         /* Judges the strands, if the task chooses them. */
    enum statistics_state statistics_state; /* STATISTICS_NONE too where the rows can have no E-values. */
    bool is_zip;
    uint64_t rows;
    double *zip_cells; /* The cells before every so many rows. */
};

/* The strands of an untranslated query. */
static inline unsigned align_strands(const struct align_task *task)
{
    return task->options.both_strands && task->inputs.scoring.alphabet == SEQUENCE_DNA ? 2 : 1;
}

/* The pairs that are aligned for one row. */
static inline unsigned align_row_pairs(const struct align_task *task)
{
    return align_strands(task) * task->query_reading.frames * task->target_reading.frames;
}

struct row_indexes {
    uint32_t query, target;
};

static inline struct row_indexes align_row_indexes(const struct align_task *task, uint64_t row)
{
    const uint64_t targets = task->inputs.targets->count;

    return task->is_zip ? (struct row_indexes){ row, row } : (struct row_indexes){ row / targets, row % targets };
}

static inline void align_next_row(const struct align_task *task, struct row_indexes *indexes)
{
    if (task->is_zip || ++indexes->target == task->inputs.targets->count) {
        indexes->query++;
        indexes->target = task->is_zip ? indexes->query : 0;
    }
}

/* A shard's partial result has an int32_t for each row under DETAIL_SCORE. Otherwise it has one of these and then its
 * operations, padded to align_record_size(). It ends in a double: the cells that it computed. */
struct align_record {
    struct alignment alignment; /* As in a struct hit, and so are the frames. */
    int8_t query_frame, target_frame;
};

static inline size_t align_record_size(const struct alignment *alignment)
{
    return sizeof(struct align_record) +
           round_up(alignment->operation_count * sizeof(uint32_t), _Alignof(struct align_record));
}

/* The partial results are kept as they came. */
struct align_state {
    bool is_planned;
    struct statistics statistics; /* Zeros until they are known, and if there are none. */
    double computed_cells;
    uint64_t merged_rows, row_bytes;
    struct bytes pieces;             /* struct align_piece; in the rows' order once the job is done. */
    struct align_primary *primaries; /* By query, if there are CIGARs and a query has several rows. */
};

/* Fills a row's bits and E-value, which counts the pair's own target alone. They are NAN where there are none. */
void align_assess(const struct align_task *task, const struct align_state *state, struct hit *hit);

enum step align_run(const struct task *base, struct shard *shard, struct error *err);

bool align_merge(const struct task *base, void *job_state, const struct phase *phase, struct range range,
                 struct bytes *partial, struct error *err);
void align_sort_pieces(struct align_state *state);
void align_report(const struct task *base, const void *job_state, struct report *report);
void align_clear_state(void *job_state);
