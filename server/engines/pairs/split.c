/* Similar pairs, split at their anchors. The parts between the anchors are aligned as a run of their own, and joined.
 *
 * Every optimal alignment holds each anchor, and the pair of letters on either side of it. So the optimal alignments
 * are just the parts' optimal alignments in every combination, and the rules for ties pick the same one. */
#include <stdlib.h>

#include "engines/pairs/run.h"

#define LEAST_SAMPLE 8
#define LEAST_SAMPLE_STRIDE 7
#define UNRELATED_LAUNCHES 4 /* That one sample stands for, after one without anchors. */

#define FREE_STARTS (FREE_QUERY_START | FREE_TARGET_START)
#define FREE_ENDS (FREE_QUERY_END | FREE_TARGET_END)

/* One part, and the anchor that follows it. A pair's last part has none. */
struct part {
    size_t pair;
    uint32_t row, column; /* Where it begins. */
    uint32_t anchor_length;
    int32_t anchor_score;
};

struct split_batch {
    struct part *parts; /* One for each of the pairs of `run`. */
    struct pair_run *run;
    double cells; /* Of the whole pairs. */
};

struct rectangle {
    uint32_t row, column, rows, columns;
};

/* What a path that scores `least_score` or more can have spent on gaps. */
static int64_t room_for_gaps(const struct scoring *scoring, struct rectangle part, int32_t least_score)
{
    return least_score == SCORE_NONE ? INT64_MAX / 2
                                     : (int64_t)scoring->best * MIN(part.rows, part.columns) - least_score;
}

/* An optimal path in a first or last part lies at the anchor's corner. This cuts off what it cannot reach, but for one
 * letter, so that a path to the new border is not optimal either. */
static void trim_outer_part(const struct scoring *scoring, struct rectangle *part, int32_t least_score, bool is_first)
{
    if (!scoring->gap_extend)
        return;
    const int64_t reach =
        MIN(part->rows, part->columns) + room_for_gaps(scoring, *part, least_score) / scoring->gap_extend + 1;
    const uint32_t rows = MIN(part->rows, reach), columns = MIN(part->columns, reach);

    if (is_first) {
        part->row += part->rows - rows;
        part->column += part->columns - columns;
    }
    part->rows = rows;
    part->columns = columns;
}

/* How far an optimal global path can stray from the diagonal. Each step beyond the difference of the lengths takes a
 * letter of a gap in both sequences, and gives up a pair. */
static uint32_t band_of(const struct scoring *scoring, struct rectangle part, int32_t least_score)
{
    const int64_t difference = llabs((int64_t)part.rows - part.columns), extend = scoring->gap_extend;
    const int64_t room =
        room_for_gaps(scoring, part, least_score) - 2 * (scoring->gap_open - extend) - extend * difference;

    return MIN(difference + MAX(room, 0) / (scoring->best + 2 * extend), BAND_NONE);
}

static uint8_t mode_of_part(uint8_t mode, bool is_first, bool is_last)
{
    if (mode == MODE_LOCAL)
        return is_first || is_last ? MODE_LOCAL : MODE_GLOBAL;
    return mode & ((is_first ? FREE_STARTS : 0) | (is_last ? FREE_ENDS : 0));
}

/* Adds the parts before each of the pair's records. */
static void add_parts(const struct pair_run *run, size_t index, const struct anchor *anchors, struct anchor_range range)
{
    const struct pair *pair = &run->pairs[index];
    struct pair_run *parts = run->split->run;
    uint32_t row = range.row, column = range.column;

    for (const struct anchor *anchor = anchors; anchor < anchors + range.count; anchor++) {
        const uint8_t mode = mode_of_part(pair->mode, anchor == anchors, anchor == anchors + range.count - 1);
        struct rectangle area = { row, column, anchor->row - row, anchor->column - column };

        if (mode != MODE_GLOBAL)
            trim_outer_part(run->scoring, &area, anchor->score_before, anchor == anchors);
        const uint32_t query_offset = pair->is_reverse ? pair->query_length - area.row - area.rows : area.row;

        run->split->parts[parts->count] = (struct part){ index, area.row, area.column, anchor->length, anchor->score };
        parts->bands[parts->count] =
            mode == MODE_GLOBAL ? band_of(run->scoring, area, anchor->score_before) : BAND_NONE;
        pair_run_add(parts, (struct pair){ .query = pair->query + query_offset,
                                           .target = pair->target + area.column,
                                           .query_length = area.rows,
                                           .target_length = area.columns,
                                           .mode = mode,
                                           .is_reverse = pair->is_reverse });
        row = anchor->row + anchor->length;
        column = anchor->column + anchor->length;
    }
    run->split->cells += pair_cells(pair);
}

/* Pairs that one launch searches for anchors. */
struct anchor_search {
    struct bytes indexes;              /* size_t */
    const struct anchor_range *ranges; /* One for each of them, once it has run. */
    size_t part_count;
};

static bool run_search(const struct pair_run *run, struct worker *worker, struct anchor_search *search,
                       struct error *err)
{
    const uint32_t count = BYTES_COUNT(&search->indexes, size_t);

    if (!bytes_check(&search->indexes, err) ||
        (count &&
         !(search->ranges = pair_run_find_anchors(run, worker, BYTES_ITEMS(&search->indexes, size_t), count, err))))
        return false;
    for (uint32_t i = 0; i < count; i++)
        search->part_count += search->ranges[i].count;
    return true;
}

static void add_found(struct pair_run *run, const struct anchor_search *search)
{
    const size_t *indexes = BYTES_ITEMS(&search->indexes, size_t), count = BYTES_COUNT(&search->indexes, size_t);
    const struct anchor_range *ranges = search->ranges;

    for (uint32_t i = 0; i < count; i++)
        if ((run->is_split[indexes[i]] = ranges[i].count))
            add_parts(run, indexes[i], (const struct anchor *)(ranges + count) + ranges[i].first, ranges[i]);
}

static bool open_batch(struct pair_run *run, const struct anchor_search *sample, const struct anchor_search *rest,
                       struct error *err)
{
    const size_t part_count = sample->part_count + rest->part_count;
    struct split_batch *batch;

    if (!(batch = run->split = allocate(1, sizeof *batch, err)) ||
        (!run->is_split && !(run->is_split = allocate(run->count, sizeof *run->is_split, err))) ||
        !(batch->run = pair_run_with_room(run->scoring, run->detail, part_count, err)) ||
        !(batch->parts = allocate(part_count, sizeof *batch->parts, err)) ||
        !(batch->run->bands = allocate(part_count, sizeof *batch->run->bands, err)))
        return false;
    pair_run_use_sets(batch->run, run->query_set, run->target_set);
    batch->run->wanted_sizes = run->wanted_sizes;
    batch->run->kernel_seconds = run->kernel_seconds;
    add_found(run, sample);
    add_found(run, rest);
    batch->run->next_to_split = part_count;
    return true;
}

/* Of many pairs, leaves in `sample` only some, with every large one, and moves the others to `rest`. */
static void draw_sample(const struct pair_run *run, unsigned launches, struct bytes *sample, struct bytes *rest)
{
    size_t *indexes = BYTES_ITEMS(sample, size_t), kept = 0;
    const uint32_t count = BYTES_COUNT(sample, size_t);
    /* Odd, since the strands of a query take turns. */
    const uint32_t stride = MIN(count / LEAST_SAMPLE, run->plan.sizes.sample_stride * launches) | 1;
    double cells = 0;

    if (stride < LEAST_SAMPLE_STRIDE)
        return;
    for (uint32_t i = 0; i < count; i++)
        cells += pair_cells(&run->pairs[indexes[i]]);
    for (uint32_t i = 0; i < count; i++)
        if (i % stride == 0 || pair_cells(&run->pairs[indexes[i]]) * count > cells * stride)
            indexes[kept++] = indexes[i];
        else
            bytes_append(rest, &indexes[i], sizeof *indexes);
    sample->size = kept * sizeof *indexes;
}

/* Looks for anchors in a launch's worth of pairs. If a sample of them has none, too few of the rest would gain to pay
 * for the search, and `run->split` stays NULL. */
static bool split_next_pairs(struct pair_run *run, struct worker *worker, struct error *err)
{
    struct anchor_search sample = { 0 }, rest = { 0 };
    const unsigned launches =
        run->seems_unrelated && !run->plan.is_gpu && !worker_is_hurried(worker) ? UNRELATED_LAUNCHES : 1;
    uint64_t letters = 0;

    for (; run->next_to_split < run->count && letters < launches * run->plan.sizes.anchor_letters;
         run->next_to_split++) {
        const struct pair *pair = &run->pairs[run->next_to_split];

        if (pair_is_worth_anchors(run, pair)) {
            bytes_append(&sample.indexes, &run->next_to_split, sizeof run->next_to_split);
            letters += (uint64_t)pair->query_length + pair->target_length;
        }
    }
    draw_sample(run, launches, &sample.indexes, &rest.indexes);
    const bool ok =
        run_search(run, worker, &sample, err) &&
        (!sample.part_count || (run_search(run, worker, &rest, err) && open_batch(run, &sample, &rest, err)));

    run->seems_unrelated = !sample.part_count;
    bytes_free(&sample.indexes);
    bytes_free(&rest.indexes);
    return ok;
}

/* Records the pair whose parts run from `first` up to `end`. `backwards` is room for its operations. */
static void join_parts(struct pair_run *run, size_t first, size_t end, struct bytes *backwards)
{
    const struct alignment_list *results = &run->split->run->results;
    const struct part *parts = run->split->parts;
    const struct alignment *head = alignment_list_at(results, first), *tail = alignment_list_at(results, end - 1);
    struct pair_outcome outcome = {
        .end = { 0, parts[end - 1].row + tail->query_end, parts[end - 1].column + tail->target_end },
        .walk = { .row = parts[first].row + head->query_begin, .column = parts[first].column + head->target_begin },
    };
    int64_t score = 0;

    backwards->size = 0;
    for (size_t i = end; i-- > first;) {
        const struct alignment *part = alignment_list_at(results, i);
        const uint32_t *operations = alignment_operations(results, part);
        uint32_t *added;

        score += (int64_t)part->score + parts[i].anchor_score;
        if (run->detail != PAIR_CIGAR ||
            !(added = bytes_extend(backwards, (part->operation_count + 1) * sizeof *added)))
            continue;
        *added++ = OPERATION(OPERATION_SAME, parts[i].anchor_length);
        for (uint32_t left = part->operation_count; left--;)
            *added++ = operations[left];
    }
    outcome.end.score = (int)score;
    pair_run_record(run, parts[first].pair, &outcome, BYTES_ITEMS(backwards, uint32_t),
                    BYTES_COUNT(backwards, uint32_t));
}

static bool close_batch(struct pair_run *run, struct error *err)
{
    const struct part *parts = run->split->parts;
    const size_t count = run->split->run->count;
    struct bytes backwards = { 0 };

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && parts[end].pair == parts[first].pair)
            end++;
        join_parts(run, first, end, &backwards);
    }
    const bool ok = bytes_check(&backwards, err);

    run->skipped_cells += run->split->cells - pair_run_computed_cells(run->split->run);
    bytes_free(&backwards);
    split_batch_destroy(run->split);
    run->split = NULL;
    return ok;
}

bool pair_run_advance_split(struct pair_run *run, struct worker *worker, struct error *err)
{
    if (!run->split)
        return split_next_pairs(run, worker, err);
    const enum step step = pair_run_step(run->split->run, worker, 0, err);

    return step == STEP_PAUSED || (step == STEP_DONE && close_batch(run, err));
}

double split_batch_progress(const struct split_batch *batch)
{
    return 0.99 * batch->cells * pair_run_progress(batch->run);
}

void split_batch_destroy(struct split_batch *batch)
{
    if (!batch)
        return;
    pair_run_destroy(batch->run);
    free(batch->parts);
    free(batch);
}
