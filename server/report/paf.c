/* minimap2's PAF, with the CIGAR as cg:Z. */
#include <math.h>

#include "base/text_out.h"
#include "report/writer.h"

static void write_number(uint64_t value, struct bytes *out)
{
    bytes_append_byte(out, '\t');
    bytes_append_integer(out, (int64_t)value);
}

static void write_side(const struct named_sequence *sequence, struct positions range, struct bytes *out)
{
    tsv_write_cell(out, sequence->id, strlen(sequence->id));
    write_number(sequence->length, out);
    write_number(range.start - 1, out);
    write_number(range.end, out);
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct positions query = row_query_positions(row), target = row_target_positions(row);

    if (!query.start || !target.start)
        return;
    write_side(&row->query, query, out);
    bytes_append_text(out, row_is_reverse(row) ? "\t-\t" : "\t+\t");
    write_side(&row->target, target, out);
    write_number(row->counts.identities, out);
    write_number(row->counts.length, out);
    bytes_append_text(out, "\t255\tNM:i:");
    bytes_append_integer(out, (int64_t)(row->counts.mismatches + row->counts.gaps));
    bytes_append_text(out, "\tAS:i:");
    bytes_append_integer(out, llround((double)row->hit->alignment.score / writing->report->scoring->scale));
    bytes_append_text(out, row->is_primary ? "\ttp:A:P\tcg:Z:" : "\ttp:A:S\tcg:Z:");
    cigar_write(row->operations, row->hit->alignment.operation_count, out);
    bytes_append_byte(out, '\n');
}

const struct writer paf_writer = { .refuse = writer_needs_letters, .splits_at_origin = true, .write_row = write_row };
