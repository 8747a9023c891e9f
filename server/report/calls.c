#include "report/calls.h"

#include <stdlib.h>

#include "report/range_set.h"
#include "report/variants.h"

/* One reading of the report. */
struct pass {
    struct call_batch *batch;
    size_t most_bytes;
    struct variant_list list;
    struct range_set in_targets, in_query; /* What the better hits of the query cover. */
    bool has_failed;

    /* The hit at hand. */
    uint32_t query;
    uint64_t origin; /* The place of its first letter. */
    size_t next_variant, next_unknown;
};

int call_compare_alleles(const struct call_batch *batch, const struct call *first, const struct call *second)
{
    if (first->query_length != second->query_length)
        return COMPARE(first->query_length, second->query_length);
    return memcmp(batch->letters.data + first->letters + first->length,
                  batch->letters.data + second->letters + second->length, first->query_length);
}

static int compare_calls(const void *left, const void *right, void *batch)
{
    const struct call *a = left, *b = right;

    if (a->place != b->place)
        return COMPARE(a->place, b->place);
    if (!a->query_length != !b->query_length)
        return COMPARE(a->query_length, b->query_length);
    if (a->length != b->length)
        return COMPARE(a->length, b->length);
    const int order = a->query_length ? call_compare_alleles(batch, a, b) : 0;
    return order ? order : COMPARE(a->query, b->query);
}

static int compare_places(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A place near the median, and above the least. */
static uint64_t middle_place(const struct call *calls, size_t count)
{
    uint64_t sample[255], least = UINT64_MAX;

    for (size_t i = 0; i < COUNT_OF(sample); i++)
        sample[i] = calls[i * count / COUNT_OF(sample)].place;
    qsort(sample, COUNT_OF(sample), sizeof *sample, compare_places);
    for (size_t i = 0; i < count; i++)
        least = MIN(least, calls[i].place);
    return MAX(sample[COUNT_OF(sample) / 2], least + 1);
}

/* Leaves the later half of the places to the next batch. The calls of one place stay together, however many. */
static void halve_batch(struct pass *pass)
{
    struct call_batch *batch = pass->batch;
    struct call *calls = BYTES_ITEMS(&batch->calls, struct call);
    const size_t count = BYTES_COUNT(&batch->calls, struct call);
    size_t kept = 0, letter_bytes = 0;

    batch->end = middle_place(calls, count);
    for (size_t i = 0; i < count; i++) {
        if (calls[i].place >= batch->end)
            continue;
        const size_t size = calls[i].query_length ? (size_t)calls[i].length + calls[i].query_length : 0;

        if (size)
            memmove(batch->letters.data + letter_bytes, batch->letters.data + calls[i].letters, size);
        calls[kept] = calls[i];
        calls[kept++].letters = letter_bytes;
        letter_bytes += size;
    }
    batch->calls.size = kept * sizeof *calls;
    batch->letters.size = letter_bytes;
    pass->most_bytes = MAX(batch->most_bytes, (batch->calls.size + letter_bytes) * 3 / 2);
}

/* A run if `query` is empty. */
static void add_call(struct pass *pass, struct letter_range target, struct letter_range query)
{
    struct call_batch *batch = pass->batch;
    const struct call call = { pass->origin + target.begin, batch->letters.size, pass->query, target.end - target.begin,
                               query.end - query.begin };

    if (target.begin >= target.end || call.place < batch->begin || call.place >= batch->end || pass->has_failed)
        return;
    bytes_append(&batch->calls, &call, sizeof call);
    if (call.query_length) {
        bytes_append(&batch->letters, pass->list.target.data + target.begin, call.length);
        bytes_append(&batch->letters, pass->list.query.data + query.begin, call.query_length);
    }
    pass->has_failed = batch->calls.failed || batch->letters.failed;
    if (!pass->has_failed && batch->calls.size + batch->letters.size > pass->most_bytes)
        halve_batch(pass);
}

/* Adds the runs between the unknown letters of that range. */
static void add_runs(struct pass *pass, uint32_t begin, uint32_t end)
{
    const struct letter_range *unknown = BYTES_ITEMS(&pass->list.unknown, struct letter_range), none = { 0 };

    for (; pass->next_unknown < BYTES_COUNT(&pass->list.unknown, struct letter_range); pass->next_unknown++) {
        const struct letter_range *next = &unknown[pass->next_unknown];

        add_call(pass, (struct letter_range){ begin, MIN(next->begin, end) }, none);
        begin = MAX(begin, next->end);
        if (begin > end)
            return;
    }
    add_call(pass, (struct letter_range){ begin, end }, none);
}

/* Adds the calls of one range of the hit. A variant that is only partly inside leaves its letters without a call. */
static void add_range(struct pass *pass, uint32_t begin, uint32_t end)
{
    const struct variant_list *list = &pass->list;

    begin = MAX(begin, list->first_called);
    for (; pass->next_variant < BYTES_COUNT(&list->variants, struct variant); pass->next_variant++) {
        const struct variant *variant = BYTES_ITEMS(&list->variants, struct variant) + pass->next_variant;
        const bool has_anchor = list->target.data[variant->target.begin] == list->query.data[variant->query.begin];

        add_runs(pass, begin, MIN(variant->target.begin + has_anchor, end));
        if (variant->target.end > end)
            return;
        if (variant->target.begin >= begin)
            add_call(pass, variant->target, variant->query);
        begin = MAX(begin, variant->target.end);
    }
    add_runs(pass, begin, end);
}

static void add_part(void *context, struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;
    const struct place_range own = { PLACE(alignment->target_index, alignment->target_begin),
                                     PLACE(alignment->target_index, alignment->target_end) };
    struct pass *pass = context;

    if (own.end > pass->batch->begin && own.begin < pass->batch->end && alignment->query_begin < alignment->query_end) {
        pass->has_failed |= !variants_find(&pass->list, row);
        pass->origin = own.begin;
        pass->next_variant = pass->next_unknown = 0;
        for (struct place_range rest = own, gap; !pass->has_failed; rest.begin = gap.end) {
            gap = range_set_first_gap(&pass->in_targets, rest);
            if (gap.begin == gap.end)
                break;
            add_range(pass, (uint32_t)(gap.begin - own.begin), (uint32_t)(gap.end - own.begin));
        }
    }
    range_set_add(&pass->in_targets, own);
}

/* Only a search has several hits of one query in one target, and then they are one group. */
static void add_group(struct pass *pass, const struct hit_group *group, struct row *row)
{
    pass->query = group->query;
    pass->in_targets.ranges.size = pass->in_query.ranges.size = 0;
    for (size_t i = 0; i < group->count; i++) {
        row_load(row, group, i);
        const struct positions query = row_query_positions(row);
        const struct place_range letters = { query.start, query.end + 1 };

        if (2 * range_set_count_missing(&pass->in_query, letters) < letters.end - letters.begin)
            continue;
        if (row->report->layout == LAYOUT_SEARCH)
            range_set_add(&pass->in_query, letters);
        row_visit_parts(row, add_part, pass);
    }
    pass->has_failed |= row->has_failed || pass->in_targets.ranges.failed || pass->in_query.ranges.failed;
}

bool call_batch_next(struct call_batch *batch)
{
    struct pass pass = { .batch = batch, .most_bytes = batch->most_bytes };
    struct report_reader reader = { .report = batch->report, .group_bytes = RENDER_CHUNK_BYTES };
    struct row row = { .report = batch->report };
    enum step step = STEP_FAILED;

    batch->begin = batch->end;
    batch->end = UINT64_MAX;
    batch->calls.size = batch->letters.size = 0;
    while (!pass.has_failed && (step = report_read(&reader)) == STEP_PAUSED)
        add_group(&pass, &reader.group, &row);
    if (step == STEP_DONE && batch->calls.size)
        qsort_r(batch->calls.data, BYTES_COUNT(&batch->calls, struct call), sizeof(struct call), compare_calls, batch);
    variant_list_free(&pass.list);
    bytes_free(&pass.in_targets.ranges);
    bytes_free(&pass.in_query.ranges);
    row_clear(&row);
    report_reader_clear(&reader);
    return step == STEP_DONE;
}

void call_batch_free(struct call_batch *batch)
{
    bytes_free(&batch->calls);
    bytes_free(&batch->letters);
}
