/* The inside of a pair run. Similar pairs are split into parts first (split.c). Of the others, and of the parts, those
 * that fit one tile go in batches (batch.c), and longer ones as grids (grids.c). */
#pragma once

#include "device/resident.h"
#include "engines/pairs/pairs.h"
#include "kernels/pairs/shared.h"

#include "kernels/pairs/anchor_layout.h"

#define CPU_CHECKPOINT_BYTES ((uint64_t)48 << 20)
#define MOST_LETTER_BYTES ((uint64_t)32 << 20)

/* How work is cut. Tests make these small. */
struct pair_sizes {
    uint32_t tile_rows;
    uint32_t narrow_columns, wide_columns; /* The widths that a grid's tiles lie between. */
    uint32_t fewest_for_lanes;             /* Pairs in a batch that make a pair per lane pay. */
    uint64_t launch_cells;
    uint64_t letter_bytes;      /* Copied for one batch. */
    uint64_t checkpoint_bytes;  /* Kept by each level of a long pair's traceback. */
    uint32_t anchor_cells;      /* For each of its letters, that make a pair worth a search for anchors. */
    uint32_t anchor_run_cells;  /* A smaller run ends before that search has begun. */
    uint32_t sample_stride;     /* At most one pair in so many shows whether a batch is worth it. */
    uint32_t unprobed_cells;    /* As anchor_cells, without a probe first. */
    uint32_t shortest_anchored; /* Of the longer sequence. */
    uint64_t anchor_letters;    /* In one launch of the search. */
};

/* The kernel that a short pair goes to. */
enum route {
    ROUTE_TILES,
    ROUTE_LOW_TILES, /* GPU: fewer rows for each work-item. */
    ROUTE_LANES,     /* CPU, in any mode but local. */
    ROUTE_LOCAL_LANES,
    ROUTE_BANDED_LANES,
    ROUTE_QUEUE,    /* Longer local pairs, in the hope that their scores fit a byte. */
    ROUTE_HALVES_8, /* GPU, by the work-items that share two pairs. */
    ROUTE_HALVES_16,
    ROUTE_HALVES_32,
    ROUTE_COUNT
};

static inline bool route_is_lanes(enum route route)
{
    return route >= ROUTE_LANES && route < ROUTE_QUEUE;
}

#define WARP_LANES 32
#define GPU_ROWS 16
#define GPU_LOW_ROWS 6
#define GPU_HALVES_ROWS 19

/* What a scoring allows on a device. */
struct pair_plan {
    struct pair_sizes sizes;
    bool is_gpu;             /* The kernels' family. */
    bool is_narrow;          /* CPU tiles hold 16-bit scores. */
    uint32_t whole_columns;  /* The longest target of a pair that is one tile. */
    uint32_t longest_packed; /* Of the sequences that lanes or halves take; 0 if the scoring rules them out. */
    uint32_t longest_banded; /* Of those that lanes take within a band. */
    bool has_queue;
    bool may_transpose; /* Tiles may swap a pair's sequences. */
    struct pair_scoring scoring;
};

struct pair_run {
    const struct scoring *scoring;
    enum pair_detail detail;
    const struct sequence_set *query_set, *target_set;
    struct pair_sizes wanted_sizes; /* Those that are not 0 replace the device's. */
    double *kernel_seconds;         /* If set, batches wait around each launch and add its time here. */

    struct pair_plan plan;
    bool is_planned;
    double cells, finished_cells, skipped_cells;
    uint32_t longest; /* Of the sequences. */
    struct alignment_list results;
    uint16_t *bands;           /* By pair, as in struct pair_job; NULL for none. */
    size_t next_to_split;      /* The first pair that has not had its chance of anchors. */
    struct split_batch *split; /* The current similar pairs. */
    bool seems_unrelated;      /* The last sample had none. */
    bool *is_split;            /* By pair; NULL for none. */
    size_t next;               /* The first pair that no batch has looked at. */
    struct bytes long_pairs;   /* uint64_t: the index of each pair that batches passed over, under a key to sort by. */
    size_t next_long;
    struct grid_batch *grids; /* The current long pairs. */
    size_t count;
    struct pair pairs[];
};

static inline double pair_cells(const struct pair *pair)
{
    return (double)pair->query_length * pair->target_length;
}

static inline bool pair_run_has_profiles(const struct pair_run *run)
{
    return run->count && run->pairs[0].scores;
}

/* Of its query in a pack. */
static inline uint64_t pair_query_bytes(const struct pair *pair)
{
    return (uint64_t)pair->query_length * (pair->scores ? 1 + SCORING_ROW : 1);
}

/* Without the places of its letters. */
static inline struct pair_job pair_job_of(const struct pair *pair)
{
    return (struct pair_job){ 0,     0,        pair->query_length, pair->target_length, pair->mode, pair->is_reverse,
                              false, BAND_NONE };
}

/* A gap in one sequence lies between letters of it or at an end, so the shorter one bounds the operations. */
static inline uint64_t pair_most_operations(const struct pair *pair)
{
    return 2 * (uint64_t)MIN(pair->query_length, pair->target_length) + 1;
}

/* plan.c */

void pair_plan_make(struct pair_plan *plan, const struct pair_run *run, const struct device *device);
/* ROUTE_TILES or ROUTE_LOW_TILES. */
enum route pair_plan_tile_route(const struct pair_plan *plan, uint32_t query_length);

/* launch.c */

enum pair_task { TASK_SCORE_PAIRS, TASK_TRACE_PAIRS, TASK_SWEEP_GRIDS, TASK_TRACE_GRIDS };

struct pair_call {
    enum route route;
    enum pair_task task;
    uint32_t rows, columns; /* The most of any tile. */
    struct buffer *scoring, *queries, *targets, *jobs, *strip_grids, *borders, *output;
    struct buffer *scratch; /* Taken from the worker by the first launch that finds it NULL. */
    uint32_t most_count;    /* Of the launches that share `scratch`. */
    struct pair_launch launch;
};

MUST_USE bool pair_call_launch(const struct pair_run *run, struct worker *worker, struct pair_call *call,
                               struct error *err);

static inline size_t pair_output_size(uint64_t outcomes, uint64_t operations)
{
    return sizeof(struct pair_output) + outcomes * sizeof(struct pair_outcome) + operations * sizeof(uint32_t);
}

/* Waits for a call and returns its outcomes, which its operations follow. It had room for `most_operations`. */
const struct pair_outcome *pair_call_fetch(struct worker *worker, const struct pair_call *call,
                                           uint64_t most_operations, struct error *err);

/* letters.c */

/* Sequences gathered into one buffer. One that was added lately is not added again. Starts as { 0 }. */
struct letter_pack {
    struct bytes spans;
    uint64_t size;
    uint32_t recent[256]; /* By a hash of the address: 1 + the index of a span. */
};

/* Returns the letters' offset in the buffer. */
uint64_t letter_pack_add(struct letter_pack *pack, const uint8_t *letters, uint32_t length);
/* The same for a query, whose scores follow its letters. */
uint64_t letter_pack_add_query(struct letter_pack *pack, const struct pair *pair);
/* Fills `buffer`, which may be NULL after a failure to make it. */
MUST_USE bool letter_pack_send(const struct letter_pack *pack, struct worker *worker, struct buffer *buffer,
                               struct error *err);

/* Where one side's letters come from: a piece of a set that the device holds, or else a copy. */
struct letter_source {
    const struct sequence_set *set;
    uint64_t piece;
};

/* Returns the letters' offset in the source's buffer, after adding them to `pack` if they need a copy. */
static inline uint64_t letter_source_place(const struct letter_source *source, struct letter_pack *pack,
                                           const uint8_t *letters, uint32_t length)
{
    if (source->set)
        return (uint64_t)(letters - source->set->letters) - source->piece * RESIDENT_PIECE_LETTERS;
    return letter_pack_add(pack, letters, length);
}

/* `copies` holds the pack. */
struct buffer *letter_source_buffer(struct worker *worker, const struct letter_source *source, struct buffer *copies,
                                    struct error *err);

/* pairs.c */

/* For a run from pair_run_with_room(), which must be filled before its first step. */
static inline void pair_run_add(struct pair_run *run, struct pair pair)
{
    run->pairs[run->count++] = pair;
    run->cells += pair_cells(&pair);
    run->longest = MAX(run->longest, MAX(pair.query_length, pair.target_length));
}

/* Records a pair's result. `backwards` holds the operations of its whole walk, last one first. */
void pair_run_record(struct pair_run *run, size_t index, const struct pair_outcome *outcome, const uint32_t *backwards,
                     size_t operation_count);

/* anchors.c */

/* False if none of its pairs can be. */
bool pair_run_is_worth_anchors(const struct pair_run *run);
/* Whether the proof holds, and a search that finds none would cost little beside the full matrix. */
bool pair_is_worth_anchors(const struct pair_run *run, const struct pair *pair);
/* A range for each of the pairs at `indexes`, and after those the anchors. They last until the worker rewinds. */
const struct anchor_range *pair_run_find_anchors(const struct pair_run *run, struct worker *worker,
                                                 const size_t *indexes, uint32_t count, struct error *err);
/* About the most bytes that the search needs for one pair. */
uint64_t pair_anchors_memory(uint64_t query_length, uint64_t target_length);
MUST_USE bool pair_anchors_warm_up(struct worker *worker, struct error *err);

/* split.c */

/* Takes the similar pairs a little further; they are done when `next_to_split` is at the end and `split` is NULL. */
MUST_USE bool pair_run_advance_split(struct pair_run *run, struct worker *worker, struct error *err);
/* The cells that the current similar pairs count as finished. */
double split_batch_progress(const struct split_batch *batch);
void split_batch_destroy(struct split_batch *batch); /* Accepts NULL. */

/* batch.c */

/* Aligns some short pairs from `next` on, and adds the long ones among them to `long_pairs`. */
MUST_USE bool pair_run_next_batch(struct pair_run *run, struct worker *worker, struct error *err);

/* grids.c */

/* Takes the long pairs a little further; they are done when `next_long` is at their end and `grids` is NULL. */
MUST_USE bool pair_run_advance_grids(struct pair_run *run, struct worker *worker, struct error *err);
/* The cells that the current long pairs count as finished. */
double grid_batch_progress(const struct grid_batch *batch);
void grid_batch_destroy(struct grid_batch *batch); /* Accepts NULL. */
