#include "report/writer.h"

#include "report/order.h"

void writing_begin(struct writing *writing, const struct report *report, const struct output *output,
                   const struct warnings *warnings)
{
    const struct writer *writer = format_writer(output->format);

    *writing = (struct writing){ .report = report,
                                 .writer = writer,
                                 .output = output,
                                 .warnings = warnings,
                                 .reader = { report, writer->wants_significance, writer->mixes_queries,
                                             writer->groups_by_target ? WHOLE_GROUP_BYTES : RENDER_CHUNK_BYTES },
                                 .row.report = report };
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
        return;
    }
    if (writer->groups_by_target && group->count)
        out->failed |= !order_by_target(writing->report, group, &writing->order);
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

    if (++writing->sibling_index >= writing->sibling_count) {
        const uint32_t target = group->hits[*next].alignment.target_index;
        size_t count = 1;

        while (writing->next_hit + count < group->count && group->hits[next[count]].alignment.target_index == target)
            count++;
        writing->repeats_id =
            writing->next_hit && strcmp(report_target(writing->report, target).id, writing->row.target.id) == 0;
        writing->siblings = next;
        writing->sibling_count = count;
        writing->sibling_index = writing->covered[0] = writing->covered[1] = 0;
    }
    return *next;
}

struct destination {
    struct writing *writing;
    struct bytes *out;
};

static void write_part(void *context, struct row *part)
{
    const struct destination *to = context;

    to->writing->writer->write_row(to->writing, part, to->out);
}

static void write_next_row(struct writing *writing, struct bytes *out)
{
    const struct writer *writer = writing->writer;
    struct row *row = &writing->row;

    row_load(row, &writing->reader.group, writer->groups_by_target ? next_by_target(writing) : writing->next_hit);
    writing->next_hit++;
    if (writer->skips_empty && writing->report->detail != DETAIL_SCORE && !row->counts.length)
        return;
    if (writer->splits_at_origin)
        row_visit_parts(row, write_part, &(struct destination){ writing, out });
    else
        writer->write_row(writing, row, out);
    out->failed |= row->has_failed;
    writing->rows++;
    writing->query_rows++;
}

bool writing_continue(struct writing *writing, struct bytes *out)
{
    const struct writer *writer = writing->writer;

    while (writing->stage != WRITING_DONE && out->size < RENDER_CHUNK_BYTES && !out->failed) {
        if (writing->stage == WRITING_HEAD)
            writing->stage = !writer->begin || writer->begin(writing, out) ? WRITING_ROWS : WRITING_HEAD;
        else if (writing->stage == WRITING_ROWS && !writer->write_row)
            writing->stage = WRITING_TAIL;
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
    if (writing->own)
        writing->writer->clear(writing);
    report_reader_clear(&writing->reader);
    row_clear(&writing->row);
    bytes_free(&writing->order);
}
