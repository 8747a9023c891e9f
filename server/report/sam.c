/* SAM 1.6, with the targets as references. */
#include <math.h>

#include "report/sam_names.h"
#include "report/warning_lines.h"
#include "report/writer.h"

enum sam_flag { SAM_UNMAPPED = 4, SAM_REVERSE = 16, SAM_SECONDARY = 256, SAM_SUPPLEMENTARY = 2048 };

static void write_reference(const char *name, uint64_t length, struct bytes *out)
{
    bytes_append_text(out, "@SQ\tSN:");
    bytes_append_text(out, name);
    bytes_append_text(out, "\tLN:");
    bytes_append_integer(out, (int64_t)length);
    bytes_append_byte(out, '\n');
}

static bool write_header(struct writing *writing, struct bytes *out)
{
    if (!writing->place)
        bytes_append_text(out, "@HD\tVN:1.6\tSO:unsorted\tGO:query\n");
    if (!report_list_references(writing->report, &writing->place, write_reference, out))
        return false;
    bytes_append_text(out, "@PG\tID:alignd\tPN:alignd\tVN:" ALIGND_VERSION "\n");
    warnings_write_lines(writing->warnings, "@CO\tWarning: ", "\n", out);
    return true;
}

/* SAM has no *, and samtools would turn U into N. */
static uint8_t sam_letter(enum sequence_type alphabet, uint8_t letter)
{
    const uint8_t capital = (uint8_t)letter_of_code(letter_code(letter));

    return capital == '*' ? 'X' : capital == 'U' && alphabet == SEQUENCE_DNA ? 'T' : capital;
}

static void write_letters_and_qualities(const struct report *report, uint32_t index, bool is_reverse, struct bytes *out)
{
    const struct sequence_set *queries = report->queries;
    const uint64_t start = queries->starts[index], length = sequence_length(queries, index);
    uint8_t *letters = bytes_extend(out, length + 1 + (queries->qualities ? length : 1));

    if (!letters)
        return;
    uint8_t *qualities = letters + length + 1;
    letters[length] = '\t';
    qualities[0] = '*';
    for (uint64_t i = 0; i < length; i++) {
        const uint64_t at = start + (is_reverse ? length - 1 - i : i);
        const uint8_t letter = queries->letters[at];

        letters[i] = sam_letter(report->scoring->alphabet, is_reverse ? letter_complement(letter) : letter);
        if (queries->qualities)
            qualities[i] = queries->qualities[at];
    }
}

static void write_column(int64_t value, struct bytes *out)
{
    bytes_append_byte(out, '\t');
    bytes_append_integer(out, value);
    bytes_append_byte(out, '\t');
}

static void write_unmapped(const struct report *report, uint32_t query_index, struct bytes *out)
{
    sam_write_query_name(report->queries, query_index, out);
    write_column(SAM_UNMAPPED, out);
    bytes_append_text(out, "*\t0\t0\t*\t*\t0\t0\t");
    write_letters_and_qualities(report, query_index, false, out);
    bytes_append_byte(out, '\n');
}

static void write_clip(uint64_t length, struct bytes *out)
{
    if (length) {
        bytes_append_integer(out, (int64_t)length);
        bytes_append_byte(out, 'S');
    }
}

/* To samtools, N differs even from N. */
static uint64_t edit_distance(struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;
    const struct row_letters *letters = row_letters(row);
    const bool is_dna = row->report->scoring->alphabet == SEQUENCE_DNA;
    uint64_t distance = 0;

    if (!letters)
        return 0;
    const uint8_t *target = letters->target;
    for (uint32_t i = 0; i < alignment->operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(row->operations[i]);
        const uint32_t length = OPERATION_LENGTH(row->operations[i]);

        if (kind != OPERATION_SAME)
            distance += length;
        for (uint32_t j = 0; is_dna && kind == OPERATION_SAME && j < length; j++)
            distance += (target[j] | 32) == 'n';
        target += kind == OPERATION_INSERTION ? 0 : length;
    }
    return distance;
}

static void write_tags(struct row *row, struct bytes *out)
{
    const struct scoring *scoring = row->report->scoring;

    bytes_append_text(out, "\tNM:i:");
    bytes_append_integer(out, (int64_t)edit_distance(row));
    bytes_append_text(out, "\tAS:i:");
    bytes_append_integer(out, llround((double)row->hit->alignment.score / scoring->scale));
    if (scoring->scale > 1) {
        bytes_append_text(out, "\tzs:f:");
        bytes_append_thousandths(out, scoring_thousandths(scoring, row->hit->alignment.score));
    }
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct alignment *alignment = &row->hit->alignment;

    if (alignment->query_begin == alignment->query_end || alignment->target_begin == alignment->target_end) {
        if (row->is_primary && !row->is_later_part)
            write_unmapped(row->report, alignment->query_index, out);
        return;
    }
    sam_write_query_name(writing->report->queries, alignment->query_index, out);
    write_column((alignment->is_reverse ? SAM_REVERSE : 0) | (!row->is_primary     ? SAM_SECONDARY
                                                              : row->is_later_part ? SAM_SUPPLEMENTARY
                                                                                   : 0),
                 out);
    report_write_reference_name(writing->report, alignment->target_index, out);
    write_column((int64_t)alignment->target_begin + 1, out);
    bytes_append_text(out, "255\t");
    write_clip(alignment->query_begin, out);
    cigar_write(row->operations, alignment->operation_count, out);
    write_clip(row->query.length - alignment->query_end, out);
    bytes_append_text(out, "\t*\t0\t0\t");
    write_letters_and_qualities(row->report, alignment->query_index, alignment->is_reverse, out);
    write_tags(row, out);
    bytes_append_byte(out, '\n');
}

static void end_query(struct writing *writing, struct bytes *out)
{
    if (!writing->query_rows)
        write_unmapped(writing->report, writing->reader.group.query, out);
}

const struct writer sam_writer = { .refuse = writer_needs_letters,
                                   .splits_at_origin = true,
                                   .lists_references = true,
                                   .begin = write_header,
                                   .write_row = write_row,
                                   .end_query = end_query };
