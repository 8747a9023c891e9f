/* BLAST's -outfmt 6: qseqid sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore. */
#include <math.h>
#include <stdlib.h>

#include "base/put_text.h"
#include "base/text_out.h"
#include "kinds/alignment/report_formats.h"

#define NUMBER_COLUMNS 10

static void write_id(const struct sequence_set *set, uint32_t index, struct bytes *out)
{
    const char *id = sequence_id(set, index);

    /* Readers of this format take a line that starts with # for a comment. */
    if (id[0] == '#')
        bytes_append_byte(out, '\'');
    tsv_write_cell(out, id, strlen(id));
    bytes_append_byte(out, '\t');
}

void report_write_tabular(const struct report_row *row, struct bytes *out)
{
    const struct alignment *alignment = row->alignment;
    const struct alignment_counts counts = cigar_count(row->operations, alignment->operation_count);
    const struct positions query = report_query_positions(row), target = report_target_positions(row);
    const uint64_t columns[] = { counts.length,
                                 counts.mismatches,
                                 counts.gap_opens,
                                 query.start,
                                 query.end,
                                 alignment->is_reverse ? target.end : target.start,
                                 alignment->is_reverse ? target.start : target.end };
    double bits, evalue;

    write_id(row->queries, alignment->query_index, out);
    write_id(row->targets, alignment->target_index, out);

    char *at = text_reserve(out, NUMBER_COLUMNS * (NUMBER_TEXT_BYTES + 1));
    if (!at)
        return;
    at = put_decimal(at, llround(100000.0 * (double)counts.identities / (double)counts.length), 3);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        at = put_unsigned(put_literal(at, "\t"), columns[i]);
    if (report_significance(row, &bits, &evalue)) {
        at = put_scientific(put_literal(at, "\t"), evalue, 3);
        at = put_decimal(put_literal(at, "\t"), llround(bits * 10), 1);
    } else {
        at = put_literal(at, "\tNA\tNA");
    }
    text_commit(out, put_literal(at, "\n"));
}

struct table_row {
    uint32_t group, hit;
};

static int compare_table_rows(const void *left, const void *right)
{
    const struct table_row *a = left, *b = right;

    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->hit, b->hit);
}

void report_order_table(const struct hit *hits, size_t count, struct bytes *order)
{
    struct error err;
    struct table_row *rows = allocate(count, sizeof *rows, &err);

    order->failed |= !rows;
    if (!rows)
        return;
    /* A group is first named by its target, and then by its best hit. */
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (struct table_row){ hits[i].alignment.target_index, i };
    qsort(rows, count, sizeof *rows, compare_table_rows);
    for (size_t i = 0; i < count; i++) {
        const bool is_first =
            !i || hits[rows[i].hit].alignment.target_index != hits[rows[i - 1].hit].alignment.target_index;

        rows[i].group = is_first ? rows[i].hit : rows[i - 1].group;
    }
    qsort(rows, count, sizeof *rows, compare_table_rows);
    for (size_t i = 0; i < count; i++)
        bytes_append(order, &rows[i].hit, sizeof rows[i].hit);
    free(rows);
}
