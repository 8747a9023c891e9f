#include "kinds/search/selection.h"

#include <stdlib.h>

static int compare_strands(const struct alignment *a, const struct alignment *b)
{
    return a->target_index != b->target_index ? COMPARE(a->target_index, b->target_index)
                                              : COMPARE(a->is_reverse, b->is_reverse);
}

/* The order in which one target's hits are taken, target by target. */
static int compare_taken(const void *left, const void *right)
{
    const struct alignment *a = left, *b = right;

    if (a->target_index != b->target_index)
        return COMPARE(a->target_index, b->target_index);
    if (a->score != b->score)
        return COMPARE(b->score, a->score);
    if (a->is_reverse != b->is_reverse)
        return COMPARE(a->is_reverse, b->is_reverse);
    return a->target_end != b->target_end ? COMPARE(a->target_end, b->target_end) : COMPARE(a->query_end, b->query_end);
}

static int compare_rank(const struct alignment *a, const struct alignment *b)
{
    return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->target_index, b->target_index);
}

static int compare_listed(const void *left, const void *right)
{
    const struct alignment *a = left, *b = right;
    const int order = compare_rank(a, b);

    return order                                ? order
           : a->target_begin != b->target_begin ? COMPARE(a->target_begin, b->target_begin)
                                                : COMPARE(a->is_reverse, b->is_reverse);
}

/* Along a strand no piece lies strictly inside another, so this sorts their ends too. */
static int compare_places(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    const int order = compare_strands(&a->best, &b->best);

    return order ? order : a->begin != b->begin ? COMPARE(a->begin, b->begin) : COMPARE(a->end, b->end);
}

static void sort(struct bytes *items, size_t item_size, int (*compare)(const void *, const void *))
{
    if (items->size)
        qsort(items->data, items->size / item_size, item_size, compare);
}

static struct piece open_piece(struct alignment bound, uint32_t begin, uint32_t end)
{
    bound.target_end = begin + 1;
    bound.query_end = 0;
    return (struct piece){ .begin = begin, .end = end, .is_open = true, .best = bound };
}

bool selection_begin(struct selection *selection, const struct search_task *task, const struct candidate *candidates,
                     size_t count, struct error *err)
{
    for (const struct candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        const struct alignment bound = { .query_index = candidate->query,
                                         .target_index = candidate->target,
                                         .score = candidate->score,
                                         .is_reverse = candidate->is_reverse };
        const struct piece piece = open_piece(bound, candidate->begin, candidate->end);

        bytes_append(&selection->pieces, &piece, sizeof piece);
    }
    if (!bytes_check(&selection->pieces, err))
        return false;
    for (size_t strand = 0; count && strand < search_strands(task); strand++)
        selection->least_scores[strand] = search_least_score(task, candidates->query, strand);

    struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);
    sort(&selection->pieces, sizeof *pieces, compare_places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t leading = first;

        for (; end < count && compare_strands(&pieces[first].best, &pieces[end].best) == 0; end++)
            if (pieces[end].best.score > pieces[leading].best.score)
                leading = end;
        pieces[leading].is_leading = true;
    }
    return true;
}

static bool scores_enough(const struct selection *selection, const struct piece *piece)
{
    return piece->best.score >= selection->least_scores[piece->best.is_reverse];
}

static bool covers_nothing(const struct alignment *alignment)
{
    return alignment->target_begin == alignment->target_end;
}

static bool touches(const struct piece *piece, const struct alignment *hit)
{
    return compare_strands(&piece->best, hit) == 0 && piece->begin < hit->target_end && hit->target_begin < piece->end;
}

/* An alignment that covers no target letter would be found again for ever, so it counts only as a strand's first. */
static void drop_empty_pieces(struct selection *selection)
{
    struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);
    size_t kept = 0;

    for (size_t i = 0; i < BYTES_COUNT(&selection->pieces, struct piece); i++)
        if (scores_enough(selection, &pieces[i]) && (pieces[i].is_leading || !covers_nothing(&pieces[i].best)))
            pieces[kept++] = pieces[i];
    selection->pieces.size = kept * sizeof *pieces;
}

/* Whether the alignment of `pieces[index]` is a hit. When two pieces hold alignments with one end, the earlier piece
 * has the true one, since the later may have lost its beginning. */
static bool is_settled(const struct piece *pieces, size_t count, size_t index)
{
    const struct alignment *best = &pieces[index].best;

    for (size_t i = index; i-- > 0 && touches(&pieces[i], best);)
        if (compare_taken(&pieces[i].best, best) <= 0)
            return false;
    for (size_t i = index + 1; i < count && touches(&pieces[i], best); i++)
        if (compare_taken(&pieces[i].best, best) < 0)
            return false;
    return true;
}

static void keep_remainder(const struct search_task *task, const struct piece *piece, uint32_t begin, uint32_t end,
                           struct bytes *remainders)
{
    const enum alignment_mode mode = task->options.mode;
    struct piece remainder = open_piece(piece->best, begin, end);

    if (begin >= end || (begin > 0 && !(mode & FREE_TARGET_START)) ||
        (end < sequence_length(task->inputs.targets, piece->best.target_index) && !(mode & FREE_TARGET_END)))
        return;
    /* An equal score there would have ended sooner, and so been this piece's best. */
    if (end < piece->best.target_end)
        remainder.best.score--;
    bytes_append(remainders, &remainder, sizeof remainder);
}

/* Replaces the pieces by what `hits` leave of them. Both are in order along their strands. */
static bool cut_pieces(struct selection *selection, const struct search_task *task, const struct alignment *hits,
                       size_t hit_count, struct error *err)
{
    const struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);
    struct bytes remainders = { 0 };

    for (size_t i = 0, first = 0; i < BYTES_COUNT(&selection->pieces, struct piece); i++) {
        const struct piece *piece = &pieces[i];
        uint32_t begin = piece->begin;
        size_t hit;

        while (first < hit_count &&
               (compare_strands(&hits[first], &piece->best) < 0 ||
                (compare_strands(&hits[first], &piece->best) == 0 && hits[first].target_end <= begin)))
            first++;
        for (hit = first; hit < hit_count && touches(piece, &hits[hit]); begin = hits[hit++].target_end)
            keep_remainder(task, piece, begin, hits[hit].target_begin, &remainders);
        if (hit > first)
            keep_remainder(task, piece, begin, piece->end, &remainders);
        else if (!covers_nothing(&piece->best))
            bytes_append(&remainders, piece, sizeof *piece);
    }
    bytes_free(&selection->pieces);
    selection->pieces = remainders;
    sort(&selection->pieces, sizeof *pieces, compare_places);
    return bytes_check(&selection->pieces, err);
}

static int compare_hit_places(const void *left, const void *right)
{
    const struct alignment *a = left, *b = right;
    const int order = compare_strands(a, b);

    return order ? order : COMPARE(a->target_begin, b->target_begin);
}

/* Drops the hits beyond `hits_per_target`, and the pieces that could only give such. */
static void apply_target_limit(struct selection *selection, size_t limit)
{
    struct alignment *hits = BYTES_ITEMS(&selection->hits, struct alignment);
    struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);
    size_t hit_count = 0, piece_count = 0;

    sort(&selection->hits, sizeof *hits, compare_taken);
    for (size_t i = 0; i < BYTES_COUNT(&selection->hits, struct alignment); i++)
        if (hit_count < limit || hits[hit_count - limit].target_index != hits[i].target_index)
            hits[hit_count++] = hits[i];
    selection->hits.size = hit_count * sizeof *hits;

    for (size_t i = 0, first = 0; i < BYTES_COUNT(&selection->pieces, struct piece); i++) {
        const struct alignment *best = &pieces[i].best;

        while (first < hit_count && hits[first].target_index < best->target_index)
            first++;
        const size_t last = first + limit - 1;
        if (last >= hit_count || hits[last].target_index != best->target_index || compare_taken(best, &hits[last]) <= 0)
            pieces[piece_count++] = pieces[i];
    }
    selection->pieces.size = piece_count * sizeof *pieces;
}

/* Puts the hits in the result's order and drops the pieces that could only give hits beyond `top`. */
static void apply_top(struct selection *selection, size_t top)
{
    const struct alignment *hits = BYTES_ITEMS(&selection->hits, struct alignment);
    struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);
    const bool is_full = BYTES_COUNT(&selection->hits, struct alignment) >= top;
    size_t kept = 0;

    sort(&selection->hits, sizeof *hits, compare_listed);
    for (size_t i = 0; i < BYTES_COUNT(&selection->pieces, struct piece); i++)
        if (scores_enough(selection, &pieces[i]) && (!is_full || compare_rank(&pieces[i].best, &hits[top - 1]) <= 0))
            pieces[kept++] = pieces[i];
    selection->pieces.size = kept * sizeof *pieces;
    if (is_full && kept == 0)
        selection->hits.size = top * sizeof *hits;
}

bool selection_advance(struct selection *selection, const struct search_task *task, struct error *err)
{
    struct bytes settled = { 0 };

    drop_empty_pieces(selection);
    const struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);
    const size_t count = BYTES_COUNT(&selection->pieces, struct piece);
    for (size_t i = 0; i < count; i++)
        if (is_settled(pieces, count, i))
            bytes_append(&settled, &pieces[i].best, sizeof pieces[i].best);
    sort(&settled, sizeof(struct alignment), compare_hit_places);
    bytes_append(&selection->hits, settled.data, settled.size);

    const bool ok = bytes_check(&settled, err) && bytes_check(&selection->hits, err) &&
                    cut_pieces(selection, task, BYTES_ITEMS(&settled, struct alignment),
                               BYTES_COUNT(&settled, struct alignment), err);
    bytes_free(&settled);
    if (ok) {
        apply_target_limit(selection, task->hits_per_target);
        apply_top(selection, task->top);
    }
    return ok;
}

void selection_clear(struct selection *selection)
{
    bytes_free(&selection->pieces);
    bytes_free(&selection->hits);
}
