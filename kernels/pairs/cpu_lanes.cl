/* Many short pairs on a CPU, a pair in each lane. Pairs with a letter outside the scoring's classes are declined. A
 * launch's pairs are all local, or none is; neighbours should be alike in size. */
#include "pairs/cpu_byte_lanes.h"

INLINE struct pair_end end_of_lane(const struct batch *batch, const struct sides *sides, uint lane)
{
    const struct pair_end end = { batch->score.at[lane], batch->row.at[lane], batch->column.at[lane] };

    return end_with_borders(end, &sides->job, sides->scoring->gap_open, sides->scoring->gap_extend);
}

/* Outside a gap, equal letters need no bits. No pair scores more, so a gap there does as well one letter sooner. */
INLINE void walk_matches(const struct batch *batch, const struct sides *sides, uint lane, struct traceback *traceback)
{
    struct pair_walk *walk = &traceback->walk;
    global const short *query = (global const short *)(batch->query + walk->row - 1) + lane;
    global const short *target = (global const short *)(batch->target + walk->column - 1) + lane;
    const int match = sides->scoring->match;
    long most = min(walk->row, walk->column), count = 0;

    if (sides->job.mode == MODE_LOCAL)
        most = min(most, (long)(walk->score / max(match, 1)));
    while (count < most && query[-count * LANES] == target[-count * LANES])
        count++;
    if (count)
        traceback_add(traceback, OPERATION_SAME, count);
    walk->score -= count * match;
    walk->row -= count;
    walk->column -= count;
}

INLINE void walk_lane(const struct batch *batch, const struct sides *sides, uint lane, struct traceback *traceback)
{
    global const ushort *bits = (global const ushort *)batch->bits + lane;

    while (!walk_is_out(traceback->walk, sides->job.mode, 0, 0)) {
        const uint row = traceback->walk.row - 1, column = traceback->walk.column - 1;
        const uint found = bits[(column / BLOCK * batch->rows + row) * LANES] >> column % BLOCK * 4;

        traceback_step(traceback, sides, found & BIT_DELETION ? found & ~BIT_INSERTION : found);
        if (!traceback->walk.gap)
            walk_matches(batch, sides, lane, traceback);
    }
}

INLINE void report_batch(const struct batch *batch, uint first, uint count, PAIR_PARAMETERS(struct pair_job),
                         const bool traces)
{
    for (uint lane = 0; lane < count; lane++) {
        const struct sides sides = sides_of(scoring, queries, targets, jobs[first + lane]);
        struct pair_end end = end_of_lane(batch, &sides, lane);

        if (batch->is_declined.at[lane]) {
            end.score = SCORE_NONE;
        } else if (traces) {
            struct traceback traceback = traceback_from(walk_from(end), scratch);

            walk_lane(batch, &sides, lane, &traceback);
            traceback_publish(&traceback, output, launch.outcome_count, first + lane);
        }
        outcomes_of(output)[first + lane].end = end;
    }
}

/* A ticket is two batches, each with half of the scratch memory. */
INLINE void align_batches(PAIR_PARAMETERS(struct pair_job), const bool traces)
{
    const uint tickets = (launch.count + 2 * LANES - 1) / (2 * LANES);
    const struct class_tables tables = { class_table_of(scoring, false, 100), class_table_of(scoring, true, 100),
                                         class_table_of(scoring, false, 101) };
    const ulong operation_bytes = launch.most_operations * sizeof(uint);
    const bool wants_ends = traces || launch.wants_ends;
    struct batch batches[2];

    scratch += get_global_id(0) * launch.scratch_bytes;
    for (uint ticket; (ticket = draw_ticket(output, tickets)) < tickets;) {
        const uint first = ticket * 2 * LANES, count = min(launch.count - first, 2u * LANES);

#pragma nounroll
        for (uint done = 0; done < count; done += LANES) {
            const ulong offset = operation_bytes + done / LANES * (launch.scratch_bytes - operation_bytes) / 2;

            begin_batch(&batches[done / LANES], jobs + first, count);
            load_batch(&batches[done / LANES], queries, targets, jobs + first + done, min(count - done, (uint)LANES),
                       &tables, (global short_vector *)(scratch + offset));
        }
        if (count > LANES)
            fill_in_bytes(batches, scoring, wants_ends, traces);
#pragma nounroll
        for (uint done = 0; done < count; done += LANES) {
            fill_batch(&batches[done / LANES], scoring, wants_ends, traces);
            report_batch(&batches[done / LANES], first + done, min(count - done, (uint)LANES), scoring, queries,
                         targets, jobs, strip_grids, borders, scratch, output, launch, traces);
        }
    }
}

kernel void score_lanes(PAIR_PARAMETERS(struct pair_job))
{
    align_batches(scoring, queries, targets, jobs, strip_grids, borders, scratch, output, launch, false);
}

kernel void trace_lanes(PAIR_PARAMETERS(struct pair_job))
{
    align_batches(scoring, queries, targets, jobs, strip_grids, borders, scratch, output, launch, true);
}
