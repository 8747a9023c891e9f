/* BLAST's -outfmt 6, and the table that single-gap alignments have unless columns are chosen. */
#include "base/text_out.h"
#include "report/columns.h"

static bool is_single_gap_table(const struct writing *writing)
{
    return writing->report->layout == LAYOUT_SINGLE_GAP && !writing->output->column_count;
}

static const char *refuse(const struct report *report)
{
    return report->layout == LAYOUT_SINGLE_GAP ? NULL : writer_needs_traces(report);
}

static size_t column_count(const struct output *output)
{
    return output->column_count ? output->column_count : STANDARD_COLUMNS;
}

static const struct column *column_at(const struct output *output, size_t index)
{
    return &columns[output->column_count ? output->columns[index] : index];
}

static bool write_header(struct writing *writing, struct bytes *out)
{
    const struct output *output = writing->output;

    if (is_single_gap_table(writing)) {
        bytes_append_text(out, writing->report->detail == DETAIL_SCORE
                                   ? "query\ttarget\tscore\n"
                                   : "query\ttarget\tscore\tgap_length\tgap_in\tgap_position\tmismatches\tcigar\n");
        return true;
    }
    for (size_t i = 0, count = column_count(output); output->has_header && i < count; i++)
        bytes_printf(out, "%s%c", column_at(output, i)->name, i + 1 < count ? '\t' : '\n');
    return true;
}

static void write_single_gap_row(const struct row *row, struct bytes *out)
{
    tsv_write_cell(out, row->query.id, strlen(row->query.id));
    bytes_append_byte(out, '\t');
    tsv_write_cell(out, row->target.id, strlen(row->target.id));
    bytes_append_byte(out, '\t');
    bytes_append_thousandths(out, scoring_thousandths(row->report->scoring, row->hit->alignment.score));
    if (row->report->detail != DETAIL_SCORE) {
        const struct single_gap gap = row_single_gap(row);

        bytes_append_byte(out, '\t');
        bytes_append_integer(out, (int64_t)gap.length);
        bytes_append_text(out, !gap.length ? "\tNA\tNA" : gap.is_in_text ? "\ttext\t" : "\tpattern\t");
        if (gap.length)
            bytes_append_integer(out, (int64_t)gap.position);
        bytes_append_byte(out, '\t');
        bytes_append_integer(out, (int64_t)row->counts.mismatches);
        bytes_append_byte(out, '\t');
        cigar_write(row->operations, row->hit->alignment.operation_count, out);
    }
    bytes_append_byte(out, '\n');
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    if (is_single_gap_table(writing)) {
        write_single_gap_row(row, out);
        return;
    }
    for (size_t i = 0, count = column_count(writing->output); i < count; i++) {
        column_at(writing->output, i)->write(writing, row, out);
        bytes_append_byte(out, i + 1 < count ? '\t' : '\n');
    }
}

const struct writer tabular_writer = { .refuse = refuse,
                                       .skips_empty = true,
                                       .groups_by_target = true,
                                       .wants_significance = true,
                                       .begin = write_header,
                                       .write_row = write_row };
