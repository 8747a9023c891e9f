/* Finds the anchors of similar pairs: runs of equal letters that every optimal alignment holds, ties included. Only
 * the parts between them are left to align. Built with GPU_FAMILY of 0 or 1.
 *
 * The proof. A seed counts if the text has it nowhere but on the guide (guide.h). A path that avoids one of the guide's
 * steps makes a detour, from the last pair that it shares with the guide, or its start, to the next, or its end. The
 * detour matches none of the counted seeds in its rows, so it loses at least `seed_loss` in each. Where that sum is
 * more than the guide loses in the same rows, the path gains by following the guide, and is not optimal.
 *
 * So let the balance at a row be the counted seeds' loss up to there, less the guide's. A step of an exact run is in
 * every optimal path if its balance is above that of every place before the run, and below that of every place after
 * it. A detour that stays within one run loses a gap, where the guide loses nothing.
 *
 * Without anchors, the balance at the last row may still be positive. Then every optimal path meets the guide, and can
 * stray from it only as far as the guide's loss pays for gaps, so the rest of the text is cut off. */
#include "pairs/guide.h"
#include "pairs/probe.h"

#define LEAST_COUNTED_SEEDS 4096

#if GPU_FAMILY
#define GROUP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FOR_EACH_JOB(index) for (uint index = get_group_id(0); index < count; index += get_num_groups(0))
#else
#define GROUP_BARRIER()
#define FOR_EACH_JOB(index) for (uint index; (index = draw_ticket(output, count)) < count;)
#endif

/* The first seed that starts at this row or later. */
INLINE int seed_from(const struct seeded_pair *pair, int row)
{
    return min((uint)(row + pair->seed_length - 1) / pair->seed_length, (uint)pair->seed_count);
}

/* Turns the seeds' records into sums over the seeds before them, the losses over those that count. */
INLINE void add_up_seeds(const struct seeded_pair *pair, int run_count)
{
    long loss = 0, best = 0;
    int seed = 0;

    for (global const struct exact_run *run = pair->runs; run <= pair->runs + run_count; run++) {
        const bool is_tail = run == pair->runs + run_count;
        const int first_inside = is_tail ? INT_MAX : seed_from(pair, run->row);
        const int end = is_tail ? pair->seed_count + 2 : (uint)(run->row + run->length) / pair->seed_length;

#pragma clang loop vectorize(disable) unroll(disable)
        for (; seed < end; seed++) {
            const struct seed own = pair->seeds[seed];
            const bool counts = (own.hit == HIT_NONE) | ((own.hit != HIT_MANY) & (seed >= first_inside));

            pair->seeds[seed].loss = loss;
            pair->seeds[seed].best = best;
            loss += own.loss & -(long)counts;
            best += seed <= pair->seed_count ? own.best : 0;
        }
    }
}

/* A path that starts or ends inside a seed, where the mode lets it, may lose less there than `seed_loss`. */
INLINE long slack_of(const struct seeded_pair *pair, bool is_free)
{
    return is_free ? pair->scoring->most_seed_loss : 0;
}

/* Gives each run the first start of a seed, inside it, whose balance passes all before the run by more than `margin`.
 */
INLINE void bound_from_before(const struct seeded_pair *pair, int count, long margin)
{
    global const struct seed *seeds = pair->seeds;
    long highest = LONG_MIN, loss_before = -slack_of(pair, pair->pattern.has_free_start);

    for (global struct exact_run *run = pair->runs; run < pair->runs + count; loss_before = run++->loss) {
        const int end = (uint)(run->row + run->length - 1) / pair->seed_length + 1;
        int seed = (uint)run->row / pair->seed_length + 1;

        highest = max(highest, seeds[seed_from(pair, run->row)].loss - loss_before);
        while (seed < end && seeds[seed].loss - run->loss <= highest + margin)
            seed++;
        run->first_seed = seed;
        if (margin && seed <= run->last_seed)
            margin = 0;
    }
}

/* Likewise the last one whose balance is below all after the run. */
INLINE void bound_from_after(const struct seeded_pair *pair, int count, long margin)
{
    global const struct seed *seeds = pair->seeds;
    long lowest = LONG_MAX, slack = slack_of(pair, pair->pattern.has_free_end);

    for (global struct exact_run *run = pair->runs + count - 1; run >= pair->runs; run--, slack = 0) {
        const int first = (uint)run->row / pair->seed_length + 1;
        int seed = (uint)(run->row + run->length - 1) / pair->seed_length;

        lowest = min(lowest, seeds[(uint)(run->row + run->length) / pair->seed_length].loss - run[1].loss - slack);
        while (seed >= first && seeds[seed].loss - run->loss >= lowest - margin)
            seed--;
        run->last_seed = seed;
        if (margin && seed >= run->first_seed)
            margin = 0;
    }
}

/* A local pair's first and last parts are aligned as local pairs, and must reach their anchors. That takes the slack
 * of a free end as a margin, at the first anchor's start and at the last one's end. */
INLINE void bound_anchors(const struct seeded_pair *pair, int count)
{
    const long margin = slack_of(pair, pair->is_local);

    bound_from_after(pair, count, 0);
    bound_from_before(pair, count, margin);
    if (margin)
        bound_from_after(pair, count, margin);
}

INLINE bool has_anchor(global const struct exact_run *run)
{
    return run->first_seed <= run->last_seed;
}

/* Leaves only the runs with an anchor, and of those that crowd each other the first, or the very last. */
INLINE int keep_anchors(const struct seeded_pair *pair, int count)
{
    global struct exact_run *runs = pair->runs;
    int kept = 0, next_row = 0;

    while (count && !has_anchor(runs + count - 1))
        count--;
    for (int i = 0; i < count; i++) {
        const int row = runs[i].first_seed * pair->seed_length;

        if (has_anchor(runs + i) && (row >= next_row || i == count - 1)) {
            runs[kept++] = runs[i];
            next_row = row + ANCHOR_SPACING;
        }
    }
    return kept;
}

INLINE void write_anchor(const struct seeded_pair *pair, global struct anchor *anchor, int row, int column, int length,
                         long score, long score_before)
{
    anchor->row = pair->is_transposed ? column : row;
    anchor->column = pair->is_transposed ? row : column;
    anchor->length = length;
    anchor->score = score;
    anchor->score_before = max(score_before, (long)SCORE_NONE);
}

INLINE void write_anchors(const struct seeded_pair *pair, int count, long whole_loss, global struct anchor *anchors)
{
    long reached = 0; /* The guide's score at the end of the anchor before. */

    for (global const struct exact_run *run = pair->runs; run < pair->runs + count; run++) {
        const int row = run->first_seed * pair->seed_length;
        const long at_start = pair->seeds[run->first_seed].best - run->loss;
        const long at_end = pair->seeds[run->last_seed].best - run->loss;

        write_anchor(pair, anchors++, row, row + run->column - run->row,
                     (run->last_seed - run->first_seed) * pair->seed_length, at_end - at_start, at_start - reached);
        reached = at_end;
    }
    write_anchor(pair, anchors, pair->pattern.length, pair->text.length, 0, 0,
                 pair->seeds[pair->seed_count + 1].best - whole_loss - reached);
}

/* Gives the columns that an optimal path can reach. False if that is not proved, or they are most of the text. */
INLINE bool crop_text(const struct seeded_pair *pair, int run_count, int *first, int *end)
{
    const long whole_loss = pair->runs[run_count].loss;
    const bool has_free_pattern_end = pair->pattern.has_free_start || pair->pattern.has_free_end;
    long lowest = LONG_MAX, highest = LONG_MIN;

    if (!pair->text.has_free_start || !pair->text.has_free_end || has_free_pattern_end != pair->is_local ||
        !pair->gap_extend || pair->seeds[pair->seed_count + 1].loss - 2 * slack_of(pair, pair->is_local) <= whole_loss)
        return false;
    for (global const struct exact_run *run = pair->runs; run < pair->runs + run_count; run++) {
        lowest = min(lowest, (long)run->column - run->row);
        highest = max(highest, (long)run->column - run->row);
    }
    const long stray = whole_loss / pair->gap_extend + 1;

    *first = max(lowest - stray, 0L);
    *end = min(highest + stray + pair->pattern.length, (long)pair->text.length);
    return *end - *first <= pair->text.length / 4 * 3;
}

INLINE struct anchor_range prove_anchors(const struct seeded_pair *pair, global struct pair_output *output,
                                         global struct anchor *anchors)
{
    const int run_count = find_guide(pair);
    struct anchor_range range = { 0 };

    if (!run_count)
        return range;
    const long whole_loss = pair->runs[run_count].loss;

    add_up_seeds(pair, run_count);
    bound_anchors(pair, run_count);
    const int count = keep_anchors(pair, run_count);
    int first, end;

    if (count) {
        range.count = count + 1;
        range.first = atomic_add(&output->operation_count, range.count);
        write_anchors(pair, count, whole_loss, anchors + range.first);
    } else if (crop_text(pair, run_count, &first, &end)) {
        range = (struct anchor_range){ atomic_inc(&output->operation_count), 1, pair->is_transposed ? first : 0,
                                       pair->is_transposed ? 0 : first };
        write_anchor(pair, anchors + range.first, pair->pattern.length, end, 0, 0, SCORE_NONE);
    }
    return range;
}

/* An anchor needs the guide to lose less than the counted seeds, so under three edits for four seeds. Then about half
 * of the seeds are exact, and over a fifth follow an exact one. In a long pair the group counts that, since one
 * work-item takes long to find the guide. This adds the work-item's part of the surplus. */
INLINE void count_chained_seeds(const struct seeded_pair *pair, local int *surplus)
{
    int own = 0;

    if (pair->seed_count < LEAST_COUNTED_SEEDS)
        return;
    for (int seed = get_local_id(0); seed < pair->seed_count; seed += get_local_size(0)) {
        const uint hit = pair->seeds[seed].hit;

        if (hit != HIT_MANY)
            own += hit != HIT_NONE && pair->seeds[seed + 1].hit == hit + pair->seed_length ? 4 : -1;
    }
    atomic_add(surplus, own);
}

INLINE bool is_same_sequence(const struct sequence *a, const struct sequence *b)
{
    return a->first == b->first && a->step == b->step && a->length == b->length;
}

/* A work-group takes a pair at a time, and has `scratch_bytes` to itself. Its index serves until the text changes. */
kernel void find_anchors(global const struct anchor_scoring *scoring, global const uchar *queries,
                         global const uchar *targets, global const struct anchor_job *jobs, uint count,
                         global uchar *scratch, ulong scratch_bytes, global struct pair_output *output)
{
    global struct anchor_range *ranges = (global struct anchor_range *)(output + 1);
    struct sequence indexed = { 0 };
    local uint is_text_plain;
    local int surplus;

    FOR_EACH_JOB(index)
    {
        const struct seeded_pair pair =
            seeded_pair_of(scoring, queries, targets, jobs[index], scratch + get_group_id(0) * scratch_bytes);
        const bool is_new_text = !is_same_sequence(&pair.text, &indexed);

#if !GPU_FAMILY
        if (is_new_text && jobs[index].is_probed && !probes_find_word(scoring, queries, targets, jobs[index].pair)) {
            ranges[index].count = 0;
            continue;
        }
#endif
        indexed = pair.text;
        if (get_local_id(0) == 0) {
            is_text_plain = is_new_text || is_text_plain;
            surplus = 0;
        }
        if (is_new_text)
            clear_index(&pair);
        GROUP_BARRIER();
        if (is_new_text && !index_text(&pair))
            atomic_xchg(&is_text_plain, false);
        GROUP_BARRIER();
        look_up_seeds(&pair, is_text_plain);
        GROUP_BARRIER();
        count_chained_seeds(&pair, &surplus);
        GROUP_BARRIER();
        if (get_local_id(0) == 0)
            ranges[index] = surplus < 0 ? (struct anchor_range){ 0 }
                                        : prove_anchors(&pair, output, (global struct anchor *)(ranges + count));
        GROUP_BARRIER();
    }
}
