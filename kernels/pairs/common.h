/* What all pair kernels share: their parameters, reading letters, and tracing back through four bits a cell. */
#ifndef PAIRS_COMMON_H
#define PAIRS_COMMON_H

#include "letters.h"
#include "pairs/shared.h"

/* `jobs` holds pair_job or pair_grid records. `strip_grids` and `borders` are for grids only. */
#define PAIR_PARAMETERS(job_type)                                                                                      \
    global const struct pair_scoring *scoring, global const uchar *queries, global const uchar *targets,               \
        global const job_type *jobs, global const uint *strip_grids, global struct border_cell *borders,               \
        global uchar *scratch, global struct pair_output *output, struct pair_launch launch

#define BIT_DELETION 1          /* E is above the paired score. */
#define BIT_INSERTION 2         /* F is above both. */
#define BIT_DELETION_EXTENDS 4  /* A deletion into the next column goes on backwards from this cell. */
#define BIT_INSERTION_EXTENDS 8 /* So does an insertion into the next row. */

/* One pair's letters. */
struct sides {
    global const struct pair_scoring *scoring;
    global const uchar *query, *target;
    struct pair_job job;
};

INLINE struct sides sides_of(global const struct pair_scoring *scoring, global const uchar *queries,
                             global const uchar *targets, struct pair_job job)
{
    const struct sides sides = { scoring, (job.is_transposed ? targets : queries) + job.query,
                                 (job.is_transposed ? queries : targets) + job.target, job };

    return sides;
}

INLINE uint query_code(const struct sides *sides, uint index)
{
    const uint at = sides->job.is_reverse ? sides->job.query_length - 1 - index : index;

    return sides->scoring->codes[sides->job.is_reverse][sides->query[at]];
}

/* The scores of a profile's row, by the target's letter. */
INLINE global const char *profile_row(const struct sides *sides, uint row)
{
    return (global const char *)sides->query + sides->job.query_length + (ulong)row * SCORING_ROW;
}

/* A base's byte in `base_scores`. */
INLINE uint base_of(uint code)
{
    return code >> 1 & 3;
}

INLINE global struct pair_outcome *outcomes_of(global struct pair_output *output)
{
    return (global struct pair_outcome *)(output + 1);
}

/* Hands out a launch's work on a CPU; tickets of `count` and up mean that none is left. Whoever draws the last one
 * sets the counter back for the next launch. */
INLINE uint draw_ticket(global struct pair_output *output, uint count)
{
    const uint ticket = atomic_inc(&output->next_ticket);

    if (ticket == count + get_global_size(0) - 1)
        atomic_xchg(&output->next_ticket, 0);
    return ticket;
}

/* A walk and the operations that it has found. The newest is still growing. */
struct traceback {
    struct pair_walk walk;
    global uint *operations;
    uint count, newest;
};

INLINE struct traceback traceback_from(struct pair_walk walk, global uchar *scratch)
{
    const struct traceback traceback = { walk, (global uint *)scratch, 0, 0 };

    return traceback;
}

INLINE void traceback_add(struct traceback *traceback, uint kind, uint length)
{
    if ((traceback->newest & 3) != kind) {
        if (traceback->newest >> 2)
            traceback->operations[traceback->count++] = traceback->newest;
        traceback->newest = kind;
    }
    traceback->newest += 4 * length;
}

/* Takes a step back into a gap, or on through one, if these bits call for it. Leaving a gap is charged its opening. */
INLINE bool traceback_step_in_gap(struct traceback *traceback, global const struct pair_scoring *scoring, uint bits)
{
    struct pair_walk *walk = &traceback->walk;

    if (walk->gap && !(bits & (walk->gap == OPERATION_DELETION ? BIT_DELETION_EXTENDS : BIT_INSERTION_EXTENDS))) {
        walk->score += scoring->gap_open - scoring->gap_extend;
        walk->gap = 0;
    }
    if (!walk->gap && bits & (BIT_DELETION | BIT_INSERTION))
        walk->gap = bits & BIT_INSERTION ? OPERATION_INSERTION : OPERATION_DELETION;
    if (!walk->gap)
        return false;
    walk->score += scoring->gap_extend;
    walk->row -= walk->gap == OPERATION_INSERTION;
    walk->column -= walk->gap == OPERATION_DELETION;
    traceback_add(traceback, walk->gap, 1);
    return true;
}

/* Takes one step back from a cell with these bits. Most steps are pairs, and a CPU runs ahead on that guess. */
INLINE void traceback_step(struct traceback *traceback, const struct sides *sides, uint bits)
{
    global const struct pair_scoring *scoring = sides->scoring;
    struct pair_walk *walk = &traceback->walk;

    if (walk->gap | (bits & (BIT_DELETION | BIT_INSERTION)) && traceback_step_in_gap(traceback, scoring, bits))
        return;
    const uint query = query_code(sides, --walk->row), target = scoring->codes[0][sides->target[--walk->column]];

    walk->score -= scoring->has_profiles ? profile_row(sides, walk->row)[target] : scoring->substitution[query][target];
    traceback_add(traceback,
                  scoring->identity[query] == scoring->identity[target] ? OPERATION_SAME : OPERATION_DIFFERENT, 1);
}

/* Moves the operations to the launch's output, where they lie without holes so that little is read back. */
INLINE void traceback_publish(struct traceback *traceback, global struct pair_output *output, uint outcome_count,
                              uint index)
{
    global struct pair_outcome *outcome = outcomes_of(output) + index;

    if (traceback->newest >> 2)
        traceback->operations[traceback->count++] = traceback->newest;
    const uint first = atomic_add(&output->operation_count, traceback->count);
    global uint *published = (global uint *)(outcomes_of(output) + outcome_count) + first;

    for (uint i = 0; i < traceback->count; i++)
        published[i] = traceback->operations[i];
    outcome->walk = traceback->walk;
    outcome->first_operation = first;
    outcome->operation_count = traceback->count;
}

#endif
