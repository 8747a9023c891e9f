#include "engines/match/origins.h"

#include "engines/match/positions.h"

#define AMPLE_LETTERS ((size_t)1 << 20)
#define AMPLE_RANGES ((size_t)1 << 15)

/* Starts of one record, which were copied with the letters around them. */
struct copied_range {
    uint64_t record, first; /* `first` counts from the record's start. */
    uint32_t lead, count;   /* The letters copied before the first start, and the starts. */
};

struct margins match_margins(const struct matcher *matcher)
{
    const struct match_problem *problem = &matcher->problem;
    const enum read_topology topology = problem->rules.topology;

    if (topology == TOPOLOGY_LINEAR || (topology == TOPOLOGY_AS_STATED && !problem->text->topology))
        return (struct margins){ 0, 0 };
    /* A site is weighed against stretches that start or end one letter from it, and gaps move their other end. */
    const uint32_t around = matcher->plans.has_general ? 2 * match_max_gaps(problem) + 2 : 0;
    return (struct margins){ around, problem->needles.longest - 1 + around };
}

uint64_t origin_copy_bytes(const struct matcher *matcher)
{
    const struct margins margins = match_margins(matcher);
    const uint64_t letters = AMPLE_LETTERS + 3 * ((uint64_t)margins.start + margins.end);

    /* The letters go to the device and may be packed; growing doubles the room. */
    return margins.end ? 4 * letters + 2 * AMPLE_RANGES * (sizeof(struct copied_range) + 2 * sizeof(uint64_t)) : 0;
}

/* Copies what the record's starts from `first` to `end` need. */
static void copy_range(struct origin_copy *copy, const struct matcher *matcher, struct margins margins, uint64_t record,
                       uint64_t first, uint64_t end)
{
    const struct sequence_set *text = matcher->problem.text;
    const uint64_t length = sequence_length(text, record), size = copy->letters.size;
    const bool is_circular = match_is_circular(&matcher->problem, record);

    if (first >= end)
        return;
    const uint64_t lead = is_circular ? margins.start : MIN(margins.start, first);
    /* No match is longer than its circle. */
    const uint64_t trail = MIN(margins.end, is_circular ? length + 2 * (uint64_t)margins.start : length - end);
    bytes_append(&copy->starts, &size, sizeof size);
    bytes_append(&copy->ranges, &(struct copied_range){ record, first, lead, end - first },
                 sizeof(struct copied_range));
    append_around(&copy->letters, text, record, (first + length - lead % length) % length, lead + end - first + trail);
}

bool origin_copy_fill(struct origin_copy *copy, const struct matcher *matcher, uint64_t *next, uint64_t end,
                      struct error *err)
{
    const struct sequence_set *text = matcher->problem.text;
    const struct margins margins = match_margins(matcher);

    copy->letters.size = copy->starts.size = copy->ranges.size = 0;
    for (uint64_t record = record_holding(text, *next); *next < end && copy->letters.size < AMPLE_LETTERS &&
                                                        BYTES_COUNT(&copy->ranges, struct copied_range) < AMPLE_RANGES;
         record++) {
        const uint64_t length = sequence_length(text, record), tail = length - MIN(margins.end, length);
        const uint64_t from = *next - text->starts[record], to = MIN(end - text->starts[record], length);

        *next = text->starts[record] + to;
        if (!matcher->plans.has_general && !match_is_circular(&matcher->problem, record))
            continue;
        if (tail > margins.start)
            copy_range(copy, matcher, margins, record, from, MIN(to, margins.start));
        copy_range(copy, matcher, margins, record, tail > margins.start ? MAX(from, tail) : from, to);
    }
    const uint64_t size = copy->letters.size;
    uint8_t *slack = bytes_extend(&copy->letters, SEQUENCE_SET_SLACK);
    if (slack)
        memset(slack, 0, SEQUENCE_SET_SLACK);
    copy->letters.size = size;
    bytes_append(&copy->starts, &size, sizeof size);
    return bytes_check(&copy->letters, err) && bytes_check(&copy->starts, err) && bytes_check(&copy->ranges, err);
}

bool origin_copy_takes(const struct origin_copy *copy, const struct matcher *matcher, struct match_hit hit,
                       struct match_row *row)
{
    const struct match_problem *problem = &matcher->problem;
    const uint64_t *starts = BYTES_ITEMS(&copy->starts, uint64_t);
    const uint64_t index = range_holding(starts, BYTES_COUNT(&copy->ranges, struct copied_range), hit.start);
    const struct copied_range *range = BYTES_ITEMS(&copy->ranges, struct copied_range) + index;
    const uint64_t offset = hit.start - starts[index] - range->lead, start = range->first + offset;
    const uint64_t length = (int64_t)needle_at(&problem->needles, hit.needle)->length + hit.length_change;
    const uint64_t record_length = sequence_length(problem->text, range->record);

    *row = (struct match_row){ problem->text->starts[range->record] + start, hit.needle, hit.differences,
                               hit.length_change };
    return offset < range->count && length <= record_length &&
           (start + length > record_length || needle_sort_of(problem, hit.needle) == SORT_GENERAL);
}

void origin_copy_free(struct origin_copy *copy)
{
    bytes_free(&copy->letters);
    bytes_free(&copy->starts);
    bytes_free(&copy->ranges);
}
