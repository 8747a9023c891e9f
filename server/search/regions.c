#include "search/regions.h"

#include <stdlib.h>

/* A longer region is cut into windows, so that taking an alignment costs what lies near it. */
#define STRIDE_IN_REACHES 3
#define LEAST_STRIDE 128
/* With more rows than this, summing their maxima would seldom rule a region out. */
#define MOST_SUMMED_ROWS 256

static const struct search *search_of(const struct regions *regions)
{
    return regions->assessor->search;
}

static struct query_profile profile_of(const struct regions *regions, unsigned matrix)
{
    const struct search *search = search_of(regions);

    return query_profile_at(&search->profiles, regions->assessor->query, matrix_profile(search, matrix));
}

static uint32_t record_of(const struct regions *regions, const struct region *region)
{
    const struct search *search = search_of(regions);

    return target_record(&search->database, region->best.target_index, matrix_frame_index(search, region->matrix));
}

static uint64_t track_of(uint32_t target, unsigned matrix)
{
    return (uint64_t)target << 8 | matrix;
}

static void forget_path(struct region *region)
{
    region->best.query_begin = region->best.query_end = (uint32_t)region->box.query_begin;
    region->best.target_begin = region->best.target_end = (uint32_t)region->box.target_begin;
    region->best.operation_count = 0;
}

void regions_add_span(struct regions *regions, struct region model, uint32_t begin, uint32_t end)
{
    const struct query_profile profile = profile_of(regions, model.matrix);

    model.box = (struct box){ 0, profile.length, begin, end };
    model.best.query_index = regions->assessor->query;
    model.best.is_reverse = profile.is_minus;
    forget_path(&model);
    if (profile.length && begin < end && model.best.score >= assessor_least_score(regions->assessor, &profile))
        bytes_append(&regions->items, &model, sizeof model);
}

struct pair region_pair(const struct regions *regions, const struct region *region)
{
    const struct search *search = search_of(regions);
    const struct query_profile profile = profile_of(regions, region->matrix);
    const struct sequence_set *records = search->database.records;
    const uint32_t record = record_of(regions, region);
    const struct box box = region->box;
    const enum alignment_mode mode =
        alignment_mode_in_part(alignment_mode_on_strand(search->parameters.mode, profile.is_reverse),
                               box.target_begin == 0, (uint64_t)box.target_end == sequence_length(records, record));

    return (struct pair){ .query =
                              profile.letters + (profile.is_reverse ? profile.length - box.query_end : box.query_begin),
                          .target = sequence_letters(records, record) + box.target_begin,
                          .query_length = (uint32_t)(box.query_end - box.query_begin),
                          .target_length = (uint32_t)(box.target_end - box.target_begin),
                          .mode = (uint8_t)mode,
                          .is_reverse = profile.is_reverse,
                          .scores = profile.scores ? profile.scores + box.query_begin * SCORING_ROW : NULL };
}

bool region_set_result(struct regions *regions, struct region *region, const struct alignment *found,
                       const uint32_t *operations, bool is_traced, struct error *err)
{
    const struct query_profile profile = profile_of(regions, region->matrix);
    struct alignment *best = &region->best;

    /* Two different kernels have now scored this region. A wrong score is worse than none. */
    if (region->state == REGION_SCORED ? found->score != best->score : found->score > best->score)
        return error_set(err, ERROR_DEVICE, "query %u scored %d against target %u when scanned and %d when traced",
                         best->query_index + 1, best->score, best->target_index + 1, found->score);
    best->score = found->score;
    /* An alignment that covers no target letter would be found again for ever, so it counts only as a matrix's first.
     */
    if (found->score < assessor_least_score(regions->assessor, &profile) ||
        (is_traced && found->target_begin == found->target_end && !region->is_leading)) {
        region->state = REGION_EMPTY;
        return true;
    }
    region->state = is_traced ? REGION_TRACED : REGION_SCORED;
    if (!is_traced)
        return true;
    best->query_begin = (uint32_t)region->box.query_begin + found->query_begin;
    best->query_end = (uint32_t)region->box.query_begin + found->query_end;
    best->target_begin = (uint32_t)region->box.target_begin + found->target_begin;
    best->target_end = (uint32_t)region->box.target_begin + found->target_end;
    best->forward_nats = found->forward_nats;
    best->operation_count = found->operation_count;
    best->first_operation = BYTES_COUNT(&regions->operations, uint32_t);
    bytes_append(&regions->operations, operations, found->operation_count * sizeof *operations);
    return bytes_check(&regions->operations, err);
}

/* A place in a path, walking backwards. */
struct path_cursor {
    const uint32_t *operations;
    uint32_t left, steps; /* Operations not begun, and steps of the one in hand. */
};

/* The next step's place in the order of preference: stop, pair, deletion, insertion. */
static int peek_step(struct path_cursor *path)
{
    static const int preferences[] = {
        [OPERATION_SAME] = 1, [OPERATION_DIFFERENT] = 1, [OPERATION_DELETION] = 2, [OPERATION_INSERTION] = 3
    };

    if (!path->steps && path->left)
        path->steps = OPERATION_LENGTH(path->operations[--path->left]);
    return path->steps ? preferences[OPERATION_KIND(path->operations[path->left])] : 0;
}

/* Of two paths with one end and one score, the whole matrix's traceback would give the one that this puts first. */
static int compare_paths(const struct regions *regions, const struct alignment *a, const struct alignment *b)
{
    struct path_cursor first = { regions_operations(regions, a), a->operation_count, 0 },
                       second = { regions_operations(regions, b), b->operation_count, 0 };

    for (;;) {
        const int step = peek_step(&first), other_step = peek_step(&second);
        const uint32_t shared = MIN(first.steps, second.steps);

        if (step != other_step || !step)
            return COMPARE(step, other_step);
        first.steps -= shared;
        second.steps -= shared;
    }
}

/* The order in which one target's alignments are taken. A region that is not traced comes as early as it might. */
static bool comes_before(const struct regions *regions, const struct region *first, const struct region *second)
{
    const struct alignment *a = &first->best, *b = &second->best;

    if (a->score != b->score)
        return a->score > b->score;
    if (first->matrix != second->matrix)
        return first->matrix < second->matrix;
    if (a->target_end != b->target_end)
        return a->target_end < b->target_end;
    return a->query_end != b->query_end ? a->query_end < b->query_end : compare_paths(regions, a, b) < 0;
}

/* Where an alignment lies in one matrix. On a circle it lies in several places. */
struct footprint {
    struct box box;
    unsigned matrix;
};

static struct footprint footprint_of(const struct regions *regions, const struct region *region, int turns)
{
    const struct search *search = search_of(regions);
    const struct alignment *best = &region->best;
    const struct record_place place =
        target_turn(&search->database, best->target_index,
                    (struct record_place){ matrix_frame_index(search, region->matrix), best->target_begin }, turns);

    return (struct footprint){ { best->query_begin, best->query_end, place.position,
                                 place.position + (best->target_end - best->target_begin) },
                               matrix_of(search, matrix_profile(search, region->matrix), place.frame_index) };
}

static struct interval_cursor find_near(struct regions *regions, uint32_t target, unsigned matrix, struct box box)
{
    /* Most queries of a search for scores never come here. */
    for (; regions->indexed_count < regions_count(regions); regions->indexed_count++) {
        const struct region *region = region_at(regions, regions->indexed_count);

        interval_index_add(&regions->index, track_of(region->best.target_index, region->matrix),
                           (uint32_t)region->box.target_begin, (uint32_t)region->box.target_end,
                           regions->indexed_count);
    }
    return interval_index_find(&regions->index, track_of(target, matrix),
                               (uint32_t)MIN(MAX(box.target_begin, 0), UINT32_MAX),
                               (uint32_t)MIN(MAX(box.target_end, 0), UINT32_MAX));
}

/* Skips those that have been cut. */
static struct region *next_near(struct regions *regions, struct interval_cursor *cursor)
{
    for (uint32_t index; interval_cursor_next(cursor, &index); interval_cursor_forget(cursor))
        if (region_at(regions, index)->state != REGION_CUT)
            return region_at(regions, index);
    return NULL;
}

static bool share_target_letters(struct box a, struct box b)
{
    return a.target_begin < b.target_end && b.target_begin < a.target_end;
}

static int64_t margin_of(struct box taken)
{
    return MAX(taken.target_end - taken.target_begin, LEAST_MARGIN);
}

/* Whether every alignment in `box` keeps out of the way of one that was taken at `taken`. */
static bool is_clear_of(struct box box, struct box taken)
{
    return !share_target_letters(box, taken) ||
           ((box.query_end <= taken.query_begin || taken.query_end <= box.query_begin) &&
            box.target_begin >= taken.target_begin - margin_of(taken) &&
            box.target_end <= taken.target_end + margin_of(taken));
}

static bool is_local(const struct regions *regions)
{
    return search_of(regions)->parameters.mode == MODE_LOCAL;
}

uint32_t regions_find_rival(struct regions *regions, uint32_t index)
{
    const struct region *region = region_at(regions, index);
    const int turns = target_turns(&search_of(regions)->database, region->best.target_index);
    /* Then it lies within the margin of whatever it shares target letters with. */
    const bool is_short = is_local(regions) && region->best.target_end - region->best.target_begin <= LEAST_MARGIN;

    for (int turn = -turns; turn <= turns; turn++) {
        const struct footprint own = footprint_of(regions, region, turn);
        struct interval_cursor cursor = find_near(regions, region->best.target_index, own.matrix, own.box);

        for (const struct region *other; (other = next_near(regions, &cursor));)
            if (region_is_live(other) && share_target_letters(other->box, own.box) &&
                !(is_short && is_clear_of(other->box, own.box)) && comes_before(regions, other, region))
                return (uint32_t)(other - region_at(regions, 0));
    }
    return NO_REGION;
}

static bool contains(struct box outer, struct box inner)
{
    return outer.query_begin <= inner.query_begin && inner.query_end <= outer.query_end &&
           outer.target_begin <= inner.target_begin && inner.target_end <= outer.target_end;
}

/* Notes `box` as a part of `whole`, with what is known of its best alignment. `bound` is the most that it can score. */
static void note_part(struct regions *regions, const struct region *whole, struct box box, int64_t bound)
{
    const struct alignment *best = &whole->best;
    const struct query_profile profile = profile_of(regions, whole->matrix);
    const bool is_traced = whole->state == REGION_TRACED;
    struct region part = { box, *best, REGION_TRACED, whole->matrix, .target_slot = whole->target_slot };

    if (!is_traced || best->target_begin == best->target_end ||
        !contains(box, (struct box){ best->query_begin, best->query_end, best->target_begin, best->target_end })) {
        part.state = REGION_BOUNDED;
        /* An equal score there would have ended sooner, and so been the whole's best. */
        part.best.score = (int32_t)MIN(best->score - (is_traced && box.target_end < best->target_end), bound);
        forget_path(&part);
    }
    if (part.best.score >= assessor_least_score(regions->assessor, &profile))
        bytes_append(&regions->parts, &part, sizeof part);
}

/* Notes windows such that every range of `reach` along one side of `box` lies whole in one; false if it is too short.
 */
static bool note_windows(struct regions *regions, const struct region *whole, struct box box, bool along_query,
                         uint64_t reach, int64_t bound)
{
    int64_t *begin = along_query ? &box.query_begin : &box.target_begin;
    int64_t *end = along_query ? &box.query_end : &box.target_end;
    const int64_t last = *end, overlap = (int64_t)MIN(reach, UINT32_MAX);
    const int64_t stride = MAX(STRIDE_IN_REACHES * overlap, LEAST_STRIDE);

    if (last - *begin <= 2 * (stride + overlap))
        return false;
    for (*end = *begin; *end < last; *begin += stride) {
        *end = MIN(*begin + stride + overlap, last);
        note_part(regions, whole, box, bound);
    }
    return true;
}

static void note_remainder(struct regions *regions, const struct region *whole, struct box box)
{
    const struct search *search = search_of(regions);
    const enum alignment_mode mode = search->parameters.mode;
    const struct query_profile profile = profile_of(regions, whole->matrix);
    const int64_t rows = box.query_end - box.query_begin, letters = box.target_end - box.target_begin;
    const int64_t record_length = (int64_t)sequence_length(search->database.records, record_of(regions, whole));
    const int64_t best = MAX(search->scoring->best, 0);

    if (rows <= 0 || letters <= 0 || (box.target_begin > 0 && !(mode & FREE_TARGET_START)) ||
        (box.target_end < record_length && !(mode & FREE_TARGET_END)))
        return;
    int64_t bound = MIN(rows, letters) * best;
    if (rows <= MOST_SUMMED_ROWS)
        bound = MIN(bound, query_profile_bound(&search->profiles, &profile, (uint32_t)box.query_begin,
                                               (uint32_t)box.query_end));
    if (!note_windows(regions, whole, box, false, alignment_reach(search->scoring, mode, (uint64_t)rows, bound),
                      bound) &&
        !(is_local(regions) && note_windows(regions, whole, box, true,
                                            alignment_reach(search->scoring, mode, (uint64_t)letters, bound), bound)))
        note_part(regions, whole, box, bound);
}

static void note_remainders(struct regions *regions, const struct region *whole, struct box taken)
{
    const struct box box = whole->box;
    const int64_t near_begin = MAX(box.target_begin, taken.target_begin - margin_of(taken));
    const int64_t near_end = MIN(box.target_end, taken.target_end + margin_of(taken));

    note_remainder(regions, whole,
                   (struct box){ box.query_begin, box.query_end, box.target_begin, taken.target_begin });
    note_remainder(regions, whole, (struct box){ box.query_begin, box.query_end, taken.target_end, box.target_end });
    if (!is_local(regions))
        return;
    note_remainder(regions, whole,
                   (struct box){ box.query_begin, MIN(box.query_end, taken.query_begin), near_begin, near_end });
    note_remainder(regions, whole,
                   (struct box){ MAX(box.query_begin, taken.query_end), box.query_end, near_begin, near_end });
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct box a = ((const struct region *)left)->box, b = ((const struct region *)right)->box;

    return COMPARE(b.query_end - b.query_begin + b.target_end - b.target_begin,
                   a.query_end - a.query_begin + a.target_end - a.target_begin);
}

static bool is_covered(struct regions *regions, const struct region *part)
{
    const struct box corner = { .target_begin = part->box.target_begin, .target_end = part->box.target_begin };
    struct interval_cursor cursor = find_near(regions, part->best.target_index, part->matrix, corner);

    for (const struct region *other; (other = next_near(regions, &cursor));)
        if (contains(other->box, part->box))
            return true;
    return false;
}

static void cut_around(struct regions *regions, uint32_t target, struct footprint taken, struct bytes *cut)
{
    struct interval_cursor cursor = find_near(regions, target, taken.matrix, taken.box);

    regions->parts.size = 0;
    for (struct region *region; (region = next_near(regions, &cursor));) {
        const uint32_t index = (uint32_t)(region - region_at(regions, 0));

        if (!region_is_live(region) || !share_target_letters(region->box, taken.box) ||
            (is_local(regions) && is_clear_of(region->box, taken.box)))
            continue;
        note_remainders(regions, region, taken.box);
        region->state = REGION_CUT;
        bytes_append(cut, &index, sizeof index);
    }

    struct region *parts = BYTES_ITEMS(&regions->parts, struct region);
    const size_t count = BYTES_COUNT(&regions->parts, struct region);
    if (count > 1)
        qsort(parts, count, sizeof *parts, compare_largest_first);
    for (size_t i = 0; i < count; i++)
        if (!is_covered(regions, &parts[i]))
            bytes_append(&regions->items, &parts[i], sizeof *parts);
}

void regions_take(struct regions *regions, uint32_t index, struct bytes *cut)
{
    const struct region taken = *region_at(regions, index);
    const int turns = target_turns(&search_of(regions)->database, taken.best.target_index);

    if (taken.best.target_begin == taken.best.target_end) {
        region_at(regions, index)->state = REGION_EMPTY;
        bytes_append(cut, &index, sizeof index);
        return;
    }
    for (int turn = -turns; turn <= turns; turn++)
        cut_around(regions, taken.best.target_index, footprint_of(regions, &taken, turn), cut);
}

bool regions_check(const struct regions *regions, struct error *err)
{
    return bytes_check(&regions->items, err) && bytes_check(&regions->parts, err) &&
           interval_index_check(&regions->index, err);
}

uint64_t regions_memory(const struct regions *regions)
{
    return regions->items.capacity + regions->operations.capacity + interval_index_memory(&regions->index);
}

void regions_free(struct regions *regions)
{
    bytes_free(&regions->items);
    bytes_free(&regions->operations);
    bytes_free(&regions->parts);
    interval_index_free(&regions->index);
}
