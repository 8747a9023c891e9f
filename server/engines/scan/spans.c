#include "engines/scan/spans.h"

#include <stdlib.h>

#include "device/resident.h"

/* Nearly no protein is longer, and windows that overlap by 12 query lengths would gain little if it were. */
#define LONGEST_SHORT_PROTEIN 65536
#define LONGEST_SHORT_DNA 4096
#define LONGEST_OVERLAP (RESIDENT_PIECE_OVERLAP / 8)

/* Enough windows to fill the lanes of a CPU's threads, and of a GPU. */
#define WINDOWS_FOR_CPU 512
#define WINDOWS_FOR_GPU 32768

#define FULL_STRIDE 8 /* In overlaps. */

/* The variants of the memo: one of these two, or else an overlap, plus 1 for full strides. */
enum { SHORT_TARGETS, WHOLE_LONG_TARGETS };

struct cutting {
    const struct sequence_set *set;
    bool wants_long;
    uint64_t stride, overlap;
};

bool spans_keep_whole(const struct sequence_set *set, uint64_t length)
{
    return length <= (set->type == SEQUENCE_DNA ? LONGEST_SHORT_DNA : LONGEST_SHORT_PROTEIN);
}

static bool is_wanted(const struct cutting *cutting, uint64_t length)
{
    return spans_keep_whole(cutting->set, length) != cutting->wants_long;
}

/* Letters in an overlap are scanned twice, so strides are as long as they can be while every lane has a window. */
static uint64_t choose_stride(const struct cutting *cutting, bool is_full)
{
    const uint64_t overlap = cutting->overlap;
    uint64_t letters = 0;

    for (uint64_t target = 0; target < cutting->set->count; target++)
        if (is_wanted(cutting, sequence_length(cutting->set, target)))
            letters += sequence_length(cutting->set, target);
    const uint64_t for_cpu = MIN(is_full ? UINT64_MAX : divide_up(letters, WINDOWS_FOR_CPU), FULL_STRIDE * overlap);
    const uint64_t for_gpu = MIN(divide_up(letters, WINDOWS_FOR_GPU), 32 * overlap);
    const uint64_t stride = MAX(for_cpu, for_gpu);
    return MIN(MAX(stride, overlap), RESIDENT_PIECE_OVERLAP - overlap);
}

/* Counts each part's spans, and stores them too where the part has its arrays. */
static void cut_targets(const struct cutting *cutting, struct span_part *parts)
{
    const struct sequence_set *set = cutting->set;

    for (uint64_t target = 0; target < set->count; target++) {
        const uint64_t end = set->starts[target + 1];

        if (!is_wanted(cutting, sequence_length(set, target)))
            continue;
        for (uint64_t begin = set->starts[target], length = 0; begin + length < end;) {
            begin += length ? cutting->stride : 0;
            length = MIN(end - begin, cutting->stride + cutting->overlap);

            struct span_part *part = &parts[begin / RESIDENT_PIECE_LETTERS];
            if (part->spans) {
                part->spans[part->count] =
                    (struct span){ (uint32_t)(begin % RESIDENT_PIECE_LETTERS), (uint32_t)length };
                part->targets[part->count] = (uint32_t)target;
            }
            part->count++;
        }
    }
}

/* A stable radix sort, which keeps spans of one length in the order of their letters in memory. */
static bool sort_longest_first(struct span_part *part, uint64_t longest, struct error *err)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    struct span_part other = *part;

    other.spans = allocate(part->count, sizeof *other.spans, err);
    other.targets = allocate(part->count, sizeof *other.targets, err);
    const bool ok = other.spans && other.targets;
    for (unsigned shift = 0; ok && shift < 32 && longest >> shift; shift += DIGIT_BITS) {
        size_t places[DIGITS + 1] = { 0 };

        for (size_t i = 0; i < part->count; i++)
            places[(~part->spans[i].length >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < part->count; i++) {
            const size_t place = places[(~part->spans[i].length >> shift) % DIGITS]++;

            other.spans[place] = part->spans[i];
            other.targets[place] = part->targets[i];
        }
        const struct span_part sorted = other;
        other = *part;
        *part = sorted;
    }
    free(other.spans);
    free(other.targets);
    return ok;
}

static void destroy_layout(void *value)
{
    struct span_layout *layout = value;

    for (size_t i = 0; i < layout->part_count; i++) {
        free(layout->parts[i].spans);
        free(layout->parts[i].targets);
    }
    free(layout->parts);
    free(layout->letters_before);
    free(layout);
}

/* What a layout has reserved: what it keeps, and the copy that sorting one part takes. */
struct layout_memory {
    uint64_t kept, sorting;
};

static bool reserve_layout(const struct span_layout *layout, const struct sequence_set *set,
                           struct layout_memory *memory, struct error *err)
{
    struct layout_memory needed = { 0 };

    for (const struct span_part *part = layout->parts; part < layout->parts + layout->part_count; part++) {
        const uint64_t bytes = part->count * (sizeof *part->spans + sizeof *part->targets);

        needed.kept += bytes + divide_up(part->count, UNIT_SPANS) * sizeof *layout->letters_before;
        needed.sorting = MAX(needed.sorting, bytes);
    }
    if (!sequence_set_reserve(set, needed.kept + needed.sorting, err))
        return false;
    *memory = needed;
    return true;
}

static bool fill_layout(struct span_layout *layout, const struct cutting *cutting, struct layout_memory *memory,
                        struct error *err)
{
    const size_t pieces = divide_up(cutting->set->letter_count, RESIDENT_PIECE_LETTERS);

    if (!(layout->parts = allocate(pieces, sizeof *layout->parts, err)))
        return false;
    layout->part_count = pieces;
    cut_targets(cutting, layout->parts);
    if (!reserve_layout(layout, cutting->set, memory, err))
        return false;
    for (size_t piece = 0; piece < pieces; piece++) {
        struct span_part *part = &layout->parts[piece];
        const size_t count = part->count;

        *part = (struct span_part){ .piece = piece,
                                    .first_unit = layout->units,
                                    .has_windows = cutting->overlap > 0,
                                    .letters = cutting->set->letters + piece * RESIDENT_PIECE_LETTERS,
                                    .spans = allocate(count, sizeof *part->spans, err),
                                    .targets = allocate(count, sizeof *part->targets, err) };
        if (!part->spans || !part->targets)
            return false;
        layout->units += divide_up(count, UNIT_SPANS);
    }
    cut_targets(cutting, layout->parts);

    if (!(layout->letters_before = allocate(layout->units + 1, sizeof *layout->letters_before, err)))
        return false;
    uint64_t letters = 0;
    for (struct span_part *part = layout->parts; part < layout->parts + pieces; part++) {
        if (!sort_longest_first(part, cutting->set->longest, err))
            return false;
        part->letters_before = layout->letters_before + part->first_unit;
        for (size_t i = 0; i < part->count; i++) {
            letters += part->spans[i].length;
            layout->letters_before[part->first_unit + i / UNIT_SPANS + 1] = letters;
        }
    }
    return true;
}

static void *build_layout(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    struct cutting cutting = { .set = set, .wants_long = variant != SHORT_TARGETS, .stride = UINT32_MAX };
    struct span_layout *layout = allocate(1, sizeof *layout, err);

    if (!layout)
        return NULL;
    layout->shortest = set->longest;
    for (uint64_t target = 0; target < set->count; target++)
        layout->shortest = MIN(layout->shortest, sequence_length(set, target));
    if (variant > WHOLE_LONG_TARGETS) {
        cutting.overlap = variant - variant % 2;
        cutting.stride = choose_stride(&cutting, variant % 2);
    }
    struct layout_memory memory = { 0 };
    const bool ok = fill_layout(layout, &cutting, &memory, err);
    sequence_set_unreserve(set, memory.sorting + (ok ? 0 : memory.kept));
    if (ok)
        return layout;
    destroy_layout(layout);
    return NULL;
}

static const struct set_memo layout_memo = { build_layout, destroy_layout };

const struct span_layout *spans_of_short_targets(const struct sequence_set *set, struct error *err)
{
    return sequence_set_memo(set, &layout_memo, SHORT_TARGETS, err);
}

const struct span_layout *spans_of_long_targets(const struct sequence_set *set, uint64_t reach, bool has_many_queries,
                                                struct error *err)
{
    static uint64_t no_letters;
    static const struct span_layout none = { .letters_before = &no_letters };
    uint64_t step = 64;

    if (spans_keep_whole(set, set->longest))
        return &none;
    /* Sixteen overlaps to each doubling, so that a set keeps few layouts whatever is asked of it. */
    while (step * 32 <= MIN(reach, LONGEST_OVERLAP))
        step *= 2;
    const uint64_t overlap = round_up(MIN(reach, LONGEST_OVERLAP), step);
    const bool widens = has_many_queries && set->letter_count < overlap * FULL_STRIDE * WINDOWS_FOR_CPU;

    return sequence_set_memo(set, &layout_memo, reach > LONGEST_OVERLAP ? WHOLE_LONG_TARGETS : overlap + widens, err);
}

const struct span_part *span_layout_part(const struct span_layout *layout, uint64_t unit)
{
    const struct span_part *part = layout->parts;

    while (unit >= part->first_unit + divide_up(part->count, UNIT_SPANS))
        part++;
    return part;
}

uint64_t span_part_letters_before(const struct span_part *part, size_t count)
{
    uint64_t letters = part->letters_before[count / UNIT_SPANS] - part->letters_before[0];

    for (size_t i = count - count % UNIT_SPANS; i < count; i++)
        letters += part->spans[i].length;
    return letters;
}

uint64_t spans_estimate_letters(const struct span *spans, size_t count)
{
    uint64_t letters = 0;

    for (size_t first = 0; first < count; first += UNIT_SPANS)
        letters += (uint64_t)spans[first].length * MIN(UNIT_SPANS, count - first);
    return letters;
}

uint32_t span_begin(const struct sequence_set *set, const struct span_part *part, size_t index)
{
    return (uint32_t)(part->letters + part->spans[index].offset - sequence_letters(set, part->targets[index]));
}
