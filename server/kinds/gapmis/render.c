/* Writes a single-gap result. The cursor's item is 0 for the header and then the row plus one. Its part is the
 * position in the header, and then the row of the current query's best alignment. */
#include "base/text_out.h"
#include "kinds/gapmis/task.h"

struct writer {
    const struct gapmis_task *job;
    const struct gapmis_state *state;
    struct report report;
    enum result_format format;
    struct bytes operations; /* uint32_t, of the current row. */
    struct bytes *out;
};

/* A placement in the terms of the result. */
struct row {
    struct alignment alignment;
    uint32_t gap_length, gap_position;
    bool is_gap_in_text;
};

static void add_operation(struct bytes *operations, enum operation_kind kind, uint32_t length)
{
    for (uint32_t part; length; length -= part) {
        part = MIN(length, OPERATION_LENGTH(UINT32_MAX));
        bytes_append(operations, &(uint32_t){ OPERATION(kind, part) }, sizeof(uint32_t));
    }
}

static void add_pairs(struct writer *writer, const uint8_t *query, const uint8_t *target, uint32_t count)
{
    const enum sequence_type alphabet = writer->job->inputs.scoring.alphabet;

    for (uint32_t first = 0, end = 0; first < count; first = end) {
        const bool is_same = letters_are_same(alphabet, query[first], target[first]);

        do
            end++;
        while (end < count && letters_are_same(alphabet, query[end], target[end]) == is_same);
        add_operation(&writer->operations, is_same ? OPERATION_SAME : OPERATION_DIFFERENT, end - first);
    }
}

static void trace_row(struct writer *writer, const struct gapmis_placement *placement, struct row *row)
{
    struct alignment *alignment = &row->alignment;
    const uint8_t *query = sequence_letters(writer->job->inputs.queries, alignment->query_index);
    const uint8_t *target = sequence_letters(writer->job->inputs.targets, alignment->target_index);
    const uint32_t pairs = MIN(alignment->query_end, alignment->target_end);
    const uint32_t inserted = alignment->query_end - pairs, deleted = alignment->target_end - pairs;
    const uint32_t before = inserted || deleted ? placement->gap_position : pairs;

    row->gap_length = inserted + deleted;
    row->gap_position = before;
    row->is_gap_in_text = inserted != 0;
    writer->operations.size = 0;
    add_pairs(writer, query, target, before);
    add_operation(&writer->operations, inserted ? OPERATION_INSERTION : OPERATION_DELETION, row->gap_length);
    add_pairs(writer, query + before + inserted, target + before + deleted, pairs - before);
    alignment->operation_count = (uint32_t)BYTES_COUNT(&writer->operations, uint32_t);
    writer->out->failed |= writer->operations.failed;
}

/* Reopens the alignment's object. */
static void write_json_gap(const struct row *row, struct bytes *out)
{
    if (out->failed)
        return;
    out->size--;
    if (!row->gap_length) {
        bytes_append_text(out, ",\"gap_length\":0,\"gap_in\":null,\"gap_position\":null}");
        return;
    }
    bytes_append_text(out, ",\"gap_length\":");
    bytes_append_integer(out, row->gap_length);
    bytes_append_text(out, row->is_gap_in_text ? ",\"gap_in\":\"text\"" : ",\"gap_in\":\"pattern\"");
    bytes_append_text(out, ",\"gap_position\":");
    bytes_append_integer(out, row->gap_position);
    bytes_append_byte(out, '}');
}

static void write_tsv_id(const char *id, struct bytes *out)
{
    tsv_write_cell(out, id, strlen(id));
    bytes_append_byte(out, '\t');
}

static void write_tsv_gap(const struct writer *writer, const struct row *row)
{
    const uint32_t *operations = BYTES_ITEMS(&writer->operations, uint32_t);
    const size_t count = row->alignment.operation_count;
    struct bytes *out = writer->out;

    bytes_append_byte(out, '\t');
    bytes_append_integer(out, row->gap_length);
    bytes_append_text(out, !row->gap_length ? "\tNA\tNA" : row->is_gap_in_text ? "\ttext\t" : "\tpattern\t");
    if (row->gap_length)
        bytes_append_integer(out, row->gap_position);
    bytes_append_byte(out, '\t');
    bytes_append_integer(out, (int64_t)cigar_count(operations, count).mismatches);
    bytes_append_byte(out, '\t');
    cigar_write(operations, count, out);
}

static void write_tsv_row(const struct writer *writer, const struct row *row)
{
    const struct alignment_inputs *inputs = &writer->job->inputs;

    write_tsv_id(sequence_id(inputs->queries, row->alignment.query_index), writer->out);
    write_tsv_id(sequence_id(inputs->targets, row->alignment.target_index), writer->out);
    bytes_append_thousandths(writer->out, scoring_thousandths(&inputs->scoring, row->alignment.score));
    if (writer->job->detail != DETAIL_SCORE)
        write_tsv_gap(writer, row);
    bytes_append_byte(writer->out, '\n');
}

static void write_row(struct writer *writer, uint64_t index, uint32_t query, uint32_t target, bool is_primary)
{
    const struct gapmis_placement *placement = &writer->state->rows[index];
    const bool is_traced = writer->job->detail != DETAIL_SCORE;
    struct row row = { .alignment = { .query_index = query,
                                      .target_index = target,
                                      .score = placement->score,
                                      .query_end = (uint32_t)sequence_length(writer->job->inputs.queries, query),
                                      .target_end = placement->text_used } };

    if (is_traced)
        trace_row(writer, placement, &row);
    if (writer->out->failed)
        return;
    if (writer->format == FORMAT_TSV)
        write_tsv_row(writer, &row);
    else
        report_write_row(&writer->report, writer->format, &row.alignment, BYTES_ITEMS(&writer->operations, uint32_t),
                         is_primary, writer->out);
    if (writer->format == FORMAT_JSON && is_traced)
        write_json_gap(&row, writer->out);
}

static uint64_t first_best_row(const struct gapmis_placement *rows, uint64_t first, uint64_t count)
{
    uint64_t best = first;

    for (uint64_t row = first + 1; row < first + count; row++)
        if (rows[row].score > rows[best].score)
            best = row;
    return best;
}

static void write_next_row(struct writer *writer, struct render_cursor *cursor)
{
    const struct gapmis_task *job = writer->job;
    const uint64_t index = cursor->item++ - 1, per_query = job->row_count / job->inputs.queries->count;
    uint32_t query, target;

    gapmis_row_pair(job, writer->state->best_targets, index, &query, &target);
    if (target == GAPMIS_NO_TARGET) {
        report_write_unaligned(&writer->report, writer->format, query, writer->out);
        return;
    }
    if (writer->format == FORMAT_JSON && cursor->part != UINT64_MAX)
        bytes_append_byte(writer->out, ',');
    if (index % per_query == 0)
        cursor->part = first_best_row(writer->state->rows, index, per_query);
    write_row(writer, index, query, target, index == cursor->part);
}

/* True once the header is whole. */
static bool write_header(const struct writer *writer, uint64_t *position)
{
    if (writer->format == FORMAT_JSON)
        bytes_append_byte(writer->out, '[');
    else if (writer->format != FORMAT_TSV)
        return report_write_header(&writer->report, writer->format, position, writer->out);
    else if (writer->job->detail == DETAIL_SCORE)
        bytes_append_text(writer->out, "query\ttarget\tscore\n");
    else
        bytes_append_text(writer->out, "query\ttarget\tscore\tgap_length\tgap_in\tgap_position\tmismatches\tcigar\n");
    return true;
}

void gapmis_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                   struct bytes *out)
{
    const struct gapmis_task *job = (const struct gapmis_task *)task;
    struct writer writer = { .job = job,
                             .state = state,
                             .report = { .inputs = &job->inputs, .detail = job->detail, .mode = FREE_TARGET_END },
                             .format = format,
                             .out = out };

    if (cursor->item == 0) {
        if (!write_header(&writer, &cursor->part))
            return;
        *cursor = (struct render_cursor){ .item = 1, .part = UINT64_MAX }; /* No query has been written yet. */
    }
    while (cursor->item <= job->row_count && out->size < RENDER_CHUNK_BYTES && !out->failed)
        write_next_row(&writer, cursor);
    bytes_free(&writer.operations);
    cursor->is_done = cursor->item > job->row_count;
    if (cursor->is_done && format == FORMAT_JSON)
        bytes_append_byte(out, ']');
    else if (cursor->is_done && format != FORMAT_TSV)
        report_write_footer(&writer.report, format, out);
}
