#include "report/columns.h"

#include <math.h>
#include <strings.h>

#include "base/put_text.h"
#include "base/text_out.h"
#include "report/blast.h"
#include "report/range_set.h"

/* Defines write_NAME(). */
#define COLUMN(name)                                                                                                   \
    static void write_##name(struct writing *writing __attribute__((unused)), struct row *row, struct bytes *out)
/* The same for a number, which `expression` puts `at`. */
#define NUMBER_COLUMN(name, expression)                                                                                \
    COLUMN(name)                                                                                                       \
    {                                                                                                                  \
        char *at = text_reserve(out, NUMBER_TEXT_BYTES);                                                               \
                                                                                                                       \
        if (at)                                                                                                        \
            text_commit(out, expression);                                                                              \
    }
/* The same for whatever `statement` appends to `out`. */
#define TEXT_COLUMN(name, statement)                                                                                   \
    COLUMN(name)                                                                                                       \
    {                                                                                                                  \
        statement;                                                                                                     \
    }
#define COUNT_COLUMN(name, value) NUMBER_COLUMN(name, put_unsigned(at, value))

static void write_text(const char *text, struct bytes *out)
{
    /* Readers of this format take a line that starts with # for a comment. */
    if (text[0] == '#')
        bytes_append_byte(out, '\'');
    tsv_write_cell(out, text, strlen(text));
}

static void write_accession(const char *id, bool with_version, struct bytes *out)
{
    struct bytes accession = { 0 };

    blast_write_accession(id, with_version, &accession);
    write_text(bytes_text(&accession), out);
    out->failed |= accession.failed;
    bytes_free(&accession);
}

static void write_title(const struct named_sequence *sequence, struct bytes *out)
{
    write_text(*description_of(sequence) ? description_of(sequence) : "N/A", out);
}

static char *put_percent(char *at, uint64_t part, uint64_t whole, unsigned decimals)
{
    return put_decimal(at, llrint(pow(10, 2 + decimals) * (double)part / (double)whole), decimals);
}

/* BLAST's rounding, by which only a whole sequence is 100. */
static uint64_t whole_percent(uint64_t part, uint64_t whole)
{
    const double percent = 100.0 * (double)MIN(part, whole) / (double)whole;

    return (uint64_t)(percent < 99 ? percent + 0.5 : percent);
}

enum side { SIDE_QUERY, SIDE_TARGET };

static struct positions positions_on(const struct row *row, enum side side)
{
    return side == SIDE_QUERY ? row_query_positions(row) : row_target_positions(row);
}

static uint64_t span_of(const struct row *row, enum side side)
{
    const struct positions range = positions_on(row, side);

    return range.start ? MIN(range.end - range.start + 1, (side == SIDE_QUERY ? row->query : row->target).length) : 0;
}

/* The letters of one side that lie in any hit of the row's query and target. */
static uint64_t covered_by_siblings(struct writing *writing, const struct row *row, enum side side, struct bytes *out)
{
    const uint64_t length = (side == SIDE_QUERY ? row->query : row->target).length;
    struct range_set covered = { 0 };
    struct row sibling = *row;

    if (writing->sibling_count == 1 || writing->covered[side])
        return MAX(span_of(row, side), writing->covered[side]);
    for (size_t i = 0; i < writing->sibling_count; i++) {
        sibling.hit = &writing->reader.group.hits[writing->siblings[i]];
        const struct positions range = positions_on(&sibling, side);

        range_set_add(&covered, (struct place_range){ range.start, range.end + 1 });
        if (range.end > length)
            range_set_add(&covered, (struct place_range){ 1, range.end - length + 1 });
    }
    writing->covered[side] = length - range_set_count_missing(&covered, (struct place_range){ 1, length + 1 });
    out->failed |= covered.ranges.failed;
    bytes_free(&covered.ranges);
    return writing->covered[side];
}

/* A table gives both sides of a protein alignment frame 1, where the XML gives 0. */
static int table_frame(const struct row *row, int frame)
{
    return frame || report_is_translated(row->report) ? frame : 1;
}

/* Runs of identities as their length, and every other column as its query's and its target's letter. */
COLUMN(btop)
{
    struct bytes lines = { 0 };
    const uint64_t length = row->counts.length;

    blast_write_line(row, LINE_QUERY, &lines);
    blast_write_line(row, LINE_TARGET, &lines);
    for (uint64_t i = 0, run = 0; i <= length && !lines.failed; i++) {
        if (i < length && lines.data[i] == lines.data[length + i]) {
            run++;
            continue;
        }
        if (run)
            bytes_append_integer(out, (int64_t)run);
        if (i < length)
            bytes_append(out, (uint8_t[]){ lines.data[i], lines.data[length + i] }, 2);
        run = 0;
    }
    out->failed |= lines.failed;
    bytes_free(&lines);
}

TEXT_COLUMN(qseqid, write_text(row->query.id, out))
TEXT_COLUMN(sseqid, write_text(row->target.id, out))
NUMBER_COLUMN(pident,
              put_decimal(at, llround(100000.0 * (double)row->counts.identities / (double)row->counts.length), 3))
COUNT_COLUMN(length, row->counts.length)
COUNT_COLUMN(mismatch, row->counts.mismatches)
COUNT_COLUMN(gapopen, row->counts.gap_opens)
COUNT_COLUMN(qstart, blast_query_range(row).start)
COUNT_COLUMN(qend, blast_query_range(row).end)
COUNT_COLUMN(sstart, blast_target_range(row).start)
COUNT_COLUMN(send, blast_target_range(row).end)
NUMBER_COLUMN(evalue, isnan(row->hit->evalue) ? put_literal(at, "NA") : put_scientific(at, row->hit->evalue, 3))
NUMBER_COLUMN(bitscore,
              isnan(row->hit->bits) ? put_literal(at, "NA") : put_decimal(at, llround(row->hit->bits * 10), 1))

TEXT_COLUMN(qacc, write_accession(row->query.id, false, out))
TEXT_COLUMN(qaccver, write_accession(row->query.id, true, out))
TEXT_COLUMN(qtitle, write_title(&row->query, out))
COUNT_COLUMN(qlen, row->query.length)
TEXT_COLUMN(sacc, write_accession(row->target.id, false, out))
TEXT_COLUMN(saccver, write_accession(row->target.id, true, out))
TEXT_COLUMN(stitle, write_title(&row->target, out))
COUNT_COLUMN(slen, row->target.length)
TEXT_COLUMN(qseq, blast_write_line(row, LINE_QUERY, out))
TEXT_COLUMN(sseq, blast_write_line(row, LINE_TARGET, out))
NUMBER_COLUMN(score, put_thousandths(at, scoring_thousandths(row->report->scoring, row->hit->alignment.score)))
COUNT_COLUMN(nident, row->counts.identities)
COUNT_COLUMN(positive, row_positives(row))
NUMBER_COLUMN(ppos, put_percent(at, row_positives(row), row->counts.length, 2))
COUNT_COLUMN(gaps, row->counts.gaps)
TEXT_COLUMN(qframe, bytes_append_integer(out, table_frame(row, blast_query_frame(row))))
TEXT_COLUMN(sframe, bytes_append_integer(out, table_frame(row, blast_target_frame(row))))
TEXT_COLUMN(frames, (write_qframe(writing, row, out), bytes_append_byte(out, '/'), write_sframe(writing, row, out)))
TEXT_COLUMN(sstrand, bytes_append_text(out, !blast_target_frame(row)      ? "N/A"
                                            : blast_target_frame(row) < 0 ? "minus"
                                                                          : "plus"))
COUNT_COLUMN(qcovs, whole_percent(covered_by_siblings(writing, row, SIDE_QUERY, out), row->query.length))
/* Of a translated query BLAST+ counts amino acids against bases, and so gives a third of the coverage. */
COUNT_COLUMN(qcovhsp, whole_percent(row->hit->alignment.query_end - row->hit->alignment.query_begin, row->query.length))
COUNT_COLUMN(scovs, whole_percent(covered_by_siblings(writing, row, SIDE_TARGET, out), row->target.length))
COUNT_COLUMN(scovhsp, whole_percent(span_of(row, SIDE_TARGET), row->target.length))
NUMBER_COLUMN(qcoverage, put_percent(at, span_of(row, SIDE_QUERY), row->query.length, 2))
NUMBER_COLUMN(scoverage, put_percent(at, span_of(row, SIDE_TARGET), row->target.length, 2))
TEXT_COLUMN(cigar, cigar_write(row->operations, row->hit->alignment.operation_count, out))
NUMBER_COLUMN(bias, isnan(row->hit->bits) ? put_literal(at, "NA") : put_decimal(at, llround(row->hit->bias * 10), 1))
TEXT_COLUMN(dataset,
            write_text(row->report->dataset_count ? report_dataset_of(row->report, row->hit->alignment.target_index)
                                                  : "N/A",
                       out))

/* clang-format off */
#define ENTRY(name) { #name, write_##name }

const struct column columns[] = {
    ENTRY(qseqid), ENTRY(sseqid), ENTRY(pident), ENTRY(length), ENTRY(mismatch), ENTRY(gapopen),
    ENTRY(qstart), ENTRY(qend), ENTRY(sstart), ENTRY(send), ENTRY(evalue), ENTRY(bitscore),
    ENTRY(qacc), ENTRY(qaccver), ENTRY(qtitle), ENTRY(qlen), ENTRY(sacc), ENTRY(saccver), ENTRY(stitle), ENTRY(slen),
    { "sallseqid", write_sseqid }, { "sallacc", write_sacc }, { "salltitles", write_stitle },
    ENTRY(qseq), ENTRY(sseq), ENTRY(btop), ENTRY(cigar),
    ENTRY(score), ENTRY(bias), ENTRY(nident), ENTRY(positive), ENTRY(ppos), ENTRY(gaps),
    ENTRY(qframe), ENTRY(sframe), ENTRY(frames), ENTRY(sstrand),
    ENTRY(qcovs), ENTRY(qcovhsp), ENTRY(qcoverage), ENTRY(scovs), ENTRY(scovhsp), ENTRY(scoverage),
    ENTRY(dataset), { 0 },
};
/* clang-format on */

static bool is_named(const char *name, const char *word, size_t size)
{
    return strlen(name) == size && strncasecmp(name, word, size) == 0;
}

static bool refuse_column(const char *word, size_t size, struct error *err)
{
    struct bytes names = { 0 };

    for (const struct column *column = columns; column->name; column++)
        bytes_printf(&names, " %s", column->name);
    error_fill(err, ERROR_INVALID, "", "there is no column \"%.*s\"; columns has std%s", (int)MIN(size, 40), word,
               bytes_text(&names));
    bytes_free(&names);
    return false;
}

static bool add_columns(const char *word, size_t size, struct output *output, struct error *err)
{
    const bool is_standard = is_named("std", word, size);
    size_t first = 0;

    while (!is_standard && columns[first].name && !is_named(columns[first].name, word, size))
        first++;
    if (!columns[first].name)
        return refuse_column(word, size, err);
    for (size_t number = first; number < (is_standard ? STANDARD_COLUMNS : first + 1); number++) {
        if (output->column_count == OUTPUT_MOST_COLUMNS)
            return error_set(err, ERROR_INVALID, "columns names more than %d", OUTPUT_MOST_COLUMNS);
        output->columns[output->column_count++] = (uint8_t)number;
    }
    return true;
}

bool columns_parse(const char *names, struct output *output, struct error *err)
{
    static const char separators[] = ", \t";

    for (size_t size; *(names += strspn(names, separators)); names += size) {
        size = strcspn(names, separators);
        if (!add_columns(names, size, output, err))
            return false;
    }
    return output->column_count || error_set(err, ERROR_INVALID, "columns is empty; std stands for BLAST's twelve");
}
