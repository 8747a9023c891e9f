#include "tests/oracle/search.h"

#include <math.h>
#include <stdlib.h>

#include "score/bias.h"

#define MARGIN 512
#define MOST_MATRICES (FRAMES * FRAMES)

/* One strand or frame of a sequence. */
struct side {
    uint8_t *letters;
    int64_t length;
    bool is_reverse;
    int8_t frame;
};

struct rectangle {
    int64_t top, bottom, left, right;
    unsigned matrix;
    bool has_best;
    struct alignment best;
};

struct entry {
    struct hit hit;
    double merit;
    unsigned matrix;
    bool passes, is_significant;
};

struct run {
    const struct oracle_search *search;
    const struct search_parameters *asked;
    struct side queries[FRAMES], targets[FRAMES];
    unsigned query_sides, target_sides;
    int64_t query_length, copy_score;
    struct search_space space;
    struct bias_model bias_model;
    struct alignment_list paths;
    struct bytes rectangles, entries;
    uint32_t target;
    bool has_hit[MOST_MATRICES];
};

static unsigned make_sides(const struct run *run, const uint8_t *letters, size_t length, bool is_translated,
                           bool has_strands, struct side *sides)
{
    const unsigned count = (is_translated ? 3 : 1) * (has_strands ? 2 : 1);

    for (unsigned i = 0; i < count; i++) {
        struct side *side = &sides[i];

        *side = (struct side){ malloc(length), (int64_t)length, !is_translated && i, is_translated ? frame_at(i) : 0 };
        if (!side->letters)
            abort();
        memcpy(side->letters, letters, length);
        if (is_translated) {
            side->length = (int64_t)frame_length(length, side->frame);
            translate_frame(run->asked->translation.genetic_code, letters, length, side->frame, 0,
                            (uint64_t)side->length, side->letters);
        }
    }
    return count;
}

static void free_sides(struct side *sides, unsigned count)
{
    while (count--)
        free(sides[count].letters);
}

static bool can_be_empty(unsigned mode)
{
    return (mode & FREE_QUERY_START && mode & FREE_TARGET_END) || (mode & FREE_TARGET_START && mode & FREE_QUERY_END);
}

static void add_rectangle(struct run *run, struct rectangle box)
{
    const struct side *query = &run->queries[box.matrix / run->target_sides];
    const struct side *target = &run->targets[box.matrix % run->target_sides];
    const struct rectangle *all = BYTES_ITEMS(&run->rectangles, struct rectangle);
    const unsigned whole_mode = alignment_mode_on_strand(run->asked->mode, query->is_reverse);
    unsigned mode = whole_mode;

    if (box.top >= box.bottom || box.left >= box.right || (box.left > 0 && !(mode & FREE_TARGET_START)) ||
        (box.right < target->length && !(mode & FREE_TARGET_END)))
        return;
    for (size_t i = 0; i < BYTES_COUNT(&run->rectangles, struct rectangle); i++)
        if (all[i].matrix == box.matrix && all[i].top <= box.top && box.bottom <= all[i].bottom &&
            all[i].left <= box.left && box.right <= all[i].right)
            return;
    if (mode != MODE_LOCAL)
        mode &= ~((box.left > 0 ? FREE_QUERY_START : 0U) | (box.right < target->length ? FREE_QUERY_END : 0U));

    const struct pair pair = { .query = query->letters + (query->is_reverse ? query->length - box.bottom : box.top),
                               .target = target->letters + box.left,
                               .query_length = (uint32_t)(box.bottom - box.top),
                               .target_length = (uint32_t)(box.right - box.left),
                               .mode = (uint8_t)mode,
                               .is_reverse = query->is_reverse };
    box.best = *oracle_align(run->search->scoring, &pair, &run->paths);
    box.best.target_index = run->target;
    box.best.is_reverse = query->is_reverse;
    box.best.query_begin += box.top;
    box.best.query_end += box.top;
    box.best.target_begin += box.left;
    box.best.target_end += box.left;
    box.has_best = box.best.score >= MAX(run->asked->min_score, can_be_empty(whole_mode) ? 1 : INT32_MIN) &&
                   (box.best.target_begin < box.best.target_end || !run->has_hit[box.matrix]);
    bytes_append(&run->rectangles, &box, sizeof box);
}

/* The path backwards, a letter for each step, so that the one that the traceback prefers sorts first. */
static struct bytes spell_backwards(const struct run *run, const struct alignment *alignment)
{
    const uint32_t *operations = alignment_operations(&run->paths, alignment);
    struct bytes steps = { 0 };

    for (size_t i = alignment->operation_count; i-- > 0;)
        for (size_t step = 0; step < OPERATION_LENGTH(operations[i]); step++)
            bytes_append_byte(&steps, (uint8_t) "aacb"[OPERATION_KIND(operations[i])]);
    return steps;
}

static int compare_keys(const double keys[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool is_taken_before(const struct run *run, const struct rectangle *a, const struct rectangle *b)
{
    const double keys[][2] = { { b->best.score, a->best.score },
                               { a->matrix, b->matrix },
                               { a->best.target_end, b->best.target_end },
                               { a->best.query_end, b->best.query_end } };
    int order = compare_keys(keys, COUNT_OF(keys));

    if (!order) {
        struct bytes first = spell_backwards(run, &a->best), second = spell_backwards(run, &b->best);

        order = strcmp(bytes_text(&first), bytes_text(&second));
        bytes_free(&first);
        bytes_free(&second);
    }
    return order < 0;
}

static const struct rectangle *find_next(const struct run *run)
{
    const struct rectangle *all = BYTES_ITEMS(&run->rectangles, struct rectangle), *next = NULL;

    for (size_t i = 0; i < BYTES_COUNT(&run->rectangles, struct rectangle); i++)
        if (all[i].has_best && (!next || is_taken_before(run, &all[i], next)))
            next = &all[i];
    return next;
}

/* Replaces each rectangle that `taken` is in the way of by what lies left and right of it, and above and below. */
static void cut_rectangles(struct run *run, struct alignment taken, unsigned matrix)
{
    const int64_t left = taken.target_begin, right = taken.target_end, margin = MAX(right - left, MARGIN);
    struct rectangle *all = BYTES_ITEMS(&run->rectangles, struct rectangle);
    struct bytes cut = { 0 };
    size_t kept = 0;

    run->has_hit[matrix] = true;
    for (size_t i = 0; i < BYTES_COUNT(&run->rectangles, struct rectangle); i++) {
        if (all[i].matrix != matrix || (left < right && (all[i].right <= left || right <= all[i].left)))
            all[kept++] = all[i];
        else
            bytes_append(&cut, &all[i], left < right ? sizeof *all : 0);
    }
    run->rectangles.size = kept * sizeof *all;
    for (size_t i = 0; i < BYTES_COUNT(&cut, struct rectangle); i++) {
        const struct rectangle box = BYTES_ITEMS(&cut, struct rectangle)[i];
        const int64_t near = MAX(box.left, left - margin), far = MIN(box.right, right + margin);

        add_rectangle(run, (struct rectangle){ box.top, box.bottom, box.left, left, .matrix = matrix });
        add_rectangle(run, (struct rectangle){ box.top, box.bottom, right, box.right, .matrix = matrix });
        if (run->asked->mode != MODE_LOCAL)
            continue;
        add_rectangle(run,
                      (struct rectangle){ box.top, MIN(box.bottom, taken.query_begin), near, far, .matrix = matrix });
        add_rectangle(run,
                      (struct rectangle){ MAX(box.top, taken.query_end), box.bottom, near, far, .matrix = matrix });
    }
    bytes_free(&cut);
}

static struct entry assess(const struct run *run, const struct rectangle *box, bool corrects_bias)
{
    const struct side *query = &run->queries[box->matrix / run->target_sides];
    const struct side *target = &run->targets[box->matrix % run->target_sides];
    const uint64_t residues = MAX(sequence_length(run->search->targets, run->target) / (target->frame ? 3 : 1), 1);
    struct entry entry = { { box->best, NAN, NAN, 0, query->frame, target->frame, 0 },
                           box->best.score,
                           box->matrix,
                           true,
                           run->asked->has_min_score };

    if (!run->asked->has_evalues)
        return entry;
    if (corrects_bias)
        entry.hit.bias = bias_of(&run->bias_model, query->letters, (uint32_t)query->length, target->letters,
                                 (uint32_t)target->length, &box->best, alignment_operations(&run->paths, &box->best));
    entry.merit = entry.hit.bits = bit_score(run->search->statistics, box->best.score, entry.hit.bias);
    entry.hit.evalue = evalue_of(&run->space, box->best.score, entry.hit.bias, residues);
    entry.passes = entry.hit.evalue <= run->asked->max_evalue || box->best.score >= run->copy_score;
    entry.is_significant = entry.passes && (isfinite(run->asked->max_evalue) || entry.hit.evalue <= 0.05);
    return entry;
}

/* Stops only when even without a bias the next alignment would not count, and so no later one would. */
static void align_target(struct run *run)
{
    const size_t first = BYTES_COUNT(&run->entries, struct entry);

    run->rectangles.size = 0;
    memset(run->has_hit, 0, sizeof run->has_hit);
    for (unsigned matrix = 0; matrix < run->query_sides * run->target_sides; matrix++)
        add_rectangle(run, (struct rectangle){ 0, run->queries[matrix / run->target_sides].length, 0,
                                               run->targets[matrix % run->target_sides].length, .matrix = matrix });
    for (const struct rectangle *next; (next = find_next(run));) {
        const struct entry at_best = assess(run, next, false), entry = assess(run, next, run->asked->corrects_bias);
        size_t better = 0;

        for (size_t i = first; i < BYTES_COUNT(&run->entries, struct entry); i++)
            better += BYTES_ITEMS(&run->entries, struct entry)[i].merit > at_best.merit;
        if (!at_best.passes || (!at_best.is_significant && better >= MAX(run->asked->hits_per_target, 1)))
            break;
        bytes_append(&run->entries, &entry, entry.passes ? sizeof entry : 0);
        cut_rectangles(run, next->best, next->matrix);
    }
}

static int compare_best_first(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const double keys[][2] = { { b->merit, a->merit },
                               { a->hit.alignment.target_index, b->hit.alignment.target_index },
                               { a->matrix, b->matrix },
                               { a->hit.alignment.target_end, b->hit.alignment.target_end },
                               { a->hit.alignment.query_end, b->hit.alignment.query_end } };

    return compare_keys(keys, COUNT_OF(keys));
}

static int compare_listed(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    const double keys[][2] = { { b->merit, a->merit },
                               { a->hit.alignment.target_index, b->hit.alignment.target_index },
                               { a->hit.alignment.target_begin, b->hit.alignment.target_begin },
                               { a->matrix, b->matrix },
                               { a->hit.alignment.query_begin, b->hit.alignment.query_begin } };

    return compare_keys(keys, COUNT_OF(keys));
}

static bool goes_by_ties(const struct run *run)
{
    return !run->asked->has_evalues && !run->asked->has_min_score;
}

static bool counts(const struct run *run, const struct entry *entries, size_t index)
{
    const struct alignment *own = &entries[index].hit.alignment;
    int32_t first_score = own->score;
    size_t earlier = 0;

    for (size_t i = 0; i < index; i++)
        if (entries[i].hit.alignment.target_index == own->target_index && !earlier++)
            first_score = entries[i].hit.alignment.score;
    return earlier < MAX(run->asked->hits_per_target, 1) ||
           (goes_by_ties(run) ? own->score == first_score : entries[index].is_significant);
}

static double per_cent(double part, double whole)
{
    return part > 0 ? round(100000 * part / whole) / 1000 : 0;
}

static bool passes_filters(const struct run *run, const struct hit *hit)
{
    const struct alignment *own = &hit->alignment;
    const struct alignment_counts columns = cigar_count(alignment_operations(&run->paths, own), own->operation_count);

    return per_cent((double)columns.identities, (double)columns.length) >= run->asked->min_identity &&
           per_cent((own->query_end - own->query_begin) * (hit->query_frame ? 3 : 1), (double)run->query_length) >=
               run->asked->min_query_coverage &&
           per_cent((own->target_end - own->target_begin) * (hit->target_frame ? 3 : 1),
                    (double)sequence_length(run->search->targets, own->target_index)) >=
               run->asked->min_target_coverage;
}

static bool covers(const struct run *run, const struct hit *hit, int64_t letter)
{
    const int64_t on_strand =
        hit->alignment.is_reverse || hit->query_frame < 0 ? run->query_length - 1 - letter : letter;
    const int64_t in_frame = on_strand - (hit->query_frame ? abs(hit->query_frame) - 1 : 0);
    const int64_t width = hit->query_frame ? 3 : 1;

    return in_frame >= width * hit->alignment.query_begin && in_frame < width * hit->alignment.query_end;
}

static bool is_culled(const struct run *run, const struct hit *hit, const struct entry *kept, size_t count)
{
    size_t covering = 0;

    for (size_t i = 0; run->asked->cull && i < count; i++) {
        int64_t own = 0, shared = 0;

        for (int64_t letter = 0; letter < run->query_length; letter++) {
            own += covers(run, hit, letter);
            shared += covers(run, hit, letter) && covers(run, &kept[i].hit, letter);
        }
        covering += 2 * shared > own;
    }
    return run->asked->cull && covering >= run->asked->cull;
}

/* Appends each entry that counts and passes the filters to `kept`, or if a limit on targets forbids it to `left_out`.
 */
static void apply_rules(const struct run *run, struct bytes *kept, struct bytes *left_out)
{
    const struct entry *entries = BYTES_ITEMS(&run->entries, struct entry);
    size_t targets = 0;

    for (size_t index = 0; index < BYTES_COUNT(&run->entries, struct entry); index++) {
        const struct entry *entry = &entries[index], *before = BYTES_ITEMS(kept, struct entry);
        const size_t count = BYTES_COUNT(kept, struct entry);
        size_t in_target = 0;

        if (!counts(run, entries, index) || !passes_filters(run, &entry->hit) ||
            is_culled(run, &entry->hit, before, count))
            continue;
        for (size_t i = 0; i < count; i++)
            in_target += before[i].hit.alignment.target_index == entry->hit.alignment.target_index;
        const bool fits = in_target ? !run->asked->hits_per_target || in_target < run->asked->hits_per_target
                                    : targets < run->asked->max_targets;
        targets += fits && !in_target;
        bytes_append(fits ? kept : left_out, entry, sizeof *entry);
    }
}

static void sort_entries(struct bytes *entries, int (*compare)(const void *, const void *))
{
    if (entries->size)
        qsort(entries->data, BYTES_COUNT(entries, struct entry), sizeof(struct entry), compare);
}

static bool make_list(struct run *run, struct hit_list *hits)
{
    struct bytes kept = { 0 }, left_out = { 0 };
    int32_t lowest = INT32_MAX;
    bool is_truncated = false;

    sort_entries(&run->entries, compare_best_first);
    apply_rules(run, &kept, &left_out);
    sort_entries(&kept, compare_listed);
    for (size_t i = 0; i < BYTES_COUNT(&kept, struct entry); i++) {
        const struct entry *entry = BYTES_ITEMS(&kept, struct entry) + i;

        if (i >= run->asked->top) {
            bytes_append(&left_out, entry, sizeof *entry);
            continue;
        }
        hit_list_add(hits, &entry->hit, alignment_operations(&run->paths, &entry->hit.alignment));
        lowest = MIN(lowest, entry->hit.alignment.score);
    }
    for (size_t i = 0; i < BYTES_COUNT(&left_out, struct entry); i++) {
        const struct entry *entry = BYTES_ITEMS(&left_out, struct entry) + i;

        is_truncated |= goes_by_ties(run) ? entry->hit.alignment.score >= lowest
                                          : entry->is_significant || run->asked->has_min_score;
    }
    bytes_free(&kept);
    bytes_free(&left_out);
    return is_truncated;
}

/* For a query of plain letters. */
static int64_t self_score(const struct run *run)
{
    int64_t score = 0;

    for (int64_t i = 0; i < run->queries[0].length; i++)
        score += run->search->scoring
                     ->substitution[letter_code(run->queries[0].letters[i])][letter_code(run->queries[0].letters[i])];
    return score;
}

bool oracle_search(const struct oracle_search *search, const char *query, struct hit_list *hits)
{
    const struct search_parameters *asked = search->parameters;
    const struct translation translation = asked->translation;
    const struct sequence_set *targets = search->targets;
    struct run run = { search, asked, .query_length = (int64_t)strlen(query) };

    run.query_sides = make_sides(&run, (const uint8_t *)query, strlen(query), translation.of_query,
                                 asked->both_strands && (translation.of_query || !translation.of_target), run.queries);
    run.copy_score = asked->keeps_copies ? self_score(&run) : INT64_MAX;
    if (asked->has_evalues) {
        const uint64_t width = translation.of_target ? 3 : 1;
        const uint64_t matrices = run.query_sides * width * (translation.of_target && asked->both_strands ? 2 : 1);

        run.space =
            search_space_of(search->statistics, (uint64_t)MAX(run.queries[0].length, 1),
                            (struct database_size){ MAX(targets->letter_count / width, 1) * matrices,
                                                    targets->count * matrices, 1, MAX(targets->longest / width, 1) });
        bias_model_init(&run.bias_model, search->scoring, search->statistics);
    }
    for (; run.target < targets->count; run.target++) {
        run.target_sides = make_sides(&run, sequence_letters(targets, run.target), sequence_length(targets, run.target),
                                      translation.of_target, translation.of_target && asked->both_strands, run.targets);
        align_target(&run);
        free_sides(run.targets, run.target_sides);
    }

    const bool is_truncated = make_list(&run, hits);
    free_sides(run.queries, run.query_sides);
    alignment_list_free(&run.paths);
    bytes_free(&run.rectangles);
    bytes_free(&run.entries);
    return is_truncated;
}
