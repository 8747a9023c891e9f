#include "report/writer.h"

#include <stdlib.h>

void writing_begin(struct writing *writing, const struct report *report, const struct output *output,
                   const struct warnings *warnings)
{
    const struct writer *writer = format_writer(output->format);

    *writing = (struct writing){ .report = report,
                                 .writer = writer,
                                 .output = output,
                                 .warnings = warnings,
                                 .reader = { report, writer->wants_significance },
                                 .row.report = report };
}

static int compare_keys(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A key is a hit's number, below first its target and then the number of that target's best hit. */
static bool order_by_target(const struct hit_group *group, struct bytes *order)
{
    struct error err;
    uint64_t *keys = allocate(group->count, sizeof *keys, &err);
    uint32_t *numbers = keys ? bytes_extend(order, group->count * sizeof *numbers) : NULL;

    if (numbers) {
        for (size_t i = 0; i < group->count; i++)
            keys[i] = (uint64_t)group->hits[i].alignment.target_index << 32 | i;
        qsort(keys, group->count, sizeof *keys, compare_keys);
        for (uint64_t i = 0, target = UINT64_MAX, best = 0; i < group->count; i++) {
            if (keys[i] >> 32 != target)
                best = (uint32_t)keys[i];
            target = keys[i] >> 32;
            keys[i] = best << 32 | (uint32_t)keys[i];
        }
        qsort(keys, group->count, sizeof *keys, compare_keys);
        for (size_t i = 0; i < group->count; i++)
            numbers[i] = (uint32_t)keys[i];
    }
    free(keys);
    return numbers != NULL;
}

static void begin_next_group(struct writing *writing, struct bytes *out)
{
    const struct writer *writer = writing->writer;
    const struct hit_group *group = &writing->reader.group;

    if (writing->is_in_query && !group->is_continued) {
        if (writer->end_query)
            writer->end_query(writing, out);
        writing->is_in_query = false;
    }
    writing->next_hit = writing->order.size = writing->sibling_count = 0;

    const enum step step = report_read(&writing->reader);
    if (step != STEP_PAUSED) {
        out->failed |= step == STEP_FAILED;
        writing->stage = WRITING_TAIL;
        writing->place = 0;
        return;
    }
    if (writer->groups_by_target && group->count)
        out->failed |= !order_by_target(group, &writing->order);
    if (!writing->is_in_query) {
        writing->is_in_query = true;
        writing->query_rows = 0;
        if (writer->begin_query)
            writer->begin_query(writing, out);
    }
}

/* The number of the next hit of a writer that groups by target. */
static size_t next_by_target(struct writing *writing)
{
    const struct hit_group *group = &writing->reader.group;
    const uint32_t *next = BYTES_ITEMS(&writing->order, uint32_t) + writing->next_hit;

    if (!writing->sibling_count || next == writing->siblings + writing->sibling_count) {
        const uint32_t target = group->hits[*next].alignment.target_index;
        size_t count = 1;

        while (writing->next_hit + count < group->count && group->hits[next[count]].alignment.target_index == target)
            count++;
        writing->siblings = next;
        writing->sibling_count = count;
    }
    return *next;
}

static void write_next_row(struct writing *writing, struct bytes *out)
{
    const struct writer *writer = writing->writer;
    struct row *row = &writing->row;

    row_load(row, &writing->reader.group, writer->groups_by_target ? next_by_target(writing) : writing->next_hit);
    writing->next_hit++;
    if (writer->skips_empty && writing->report->detail != DETAIL_SCORE && !row->counts.length)
        return;
    writer->write_row(writing, row, out);
    out->failed |= row->scratch.failed;
    writing->rows++;
    writing->query_rows++;
}

bool writing_continue(struct writing *writing, struct bytes *out)
{
    const struct writer *writer = writing->writer;

    while (writing->stage != WRITING_DONE && out->size < RENDER_CHUNK_BYTES && !out->failed) {
        if (writing->stage == WRITING_HEAD)
            writing->stage = !writer->begin || writer->begin(writing, out) ? WRITING_ROWS : WRITING_HEAD;
        else if (writing->stage == WRITING_TAIL)
            writing->stage = !writer->end || writer->end(writing, out) ? WRITING_DONE : WRITING_TAIL;
        else if (writing->next_hit < writing->reader.group.count)
            write_next_row(writing, out);
        else
            begin_next_group(writing, out);
    }
    return writing->stage == WRITING_DONE;
}

void writing_clear(struct writing *writing)
{
    report_reader_clear(&writing->reader);
    row_clear(&writing->row);
    bytes_free(&writing->order);
}
