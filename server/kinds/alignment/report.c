#include "kinds/alignment/report_formats.h"

struct positions report_query_positions(const struct report_row *row)
{
    const struct alignment *alignment = row->alignment;
    const uint64_t length = sequence_length(row->queries, alignment->query_index);

    if (alignment->query_begin == alignment->query_end)
        return (struct positions){ 0 };
    if (alignment->is_reverse)
        return (struct positions){ length - alignment->query_end + 1, length - alignment->query_begin };
    return (struct positions){ (uint64_t)alignment->query_begin + 1, alignment->query_end };
}

struct positions report_target_positions(const struct report_row *row)
{
    const struct alignment *alignment = row->alignment;

    if (alignment->target_begin == alignment->target_end)
        return (struct positions){ 0 };
    return (struct positions){ (uint64_t)alignment->target_begin + 1, alignment->target_end };
}

bool report_significance(const struct report_row *row, double *bits, double *evalue)
{
    const struct alignment_inputs *inputs = row->report->inputs;
    const struct alignment *alignment = row->alignment;

    if (!inputs->statistics || row->report->mode != MODE_LOCAL)
        return false;

    const double score = (double)alignment->score / inputs->scoring.scale;
    *bits = statistics_bits(inputs->statistics, score);
    *evalue = statistics_evalue(inputs->statistics, score, sequence_length(row->queries, alignment->query_index),
                                row->report->is_search ? row->targets->letter_count
                                                       : sequence_length(row->targets, alignment->target_index));
    return true;
}

static bool is_rna(const struct sequence_set *set)
{
    return !(set->histogram['T'] + set->histogram['t']) && set->histogram['U'] + set->histogram['u'];
}

uint8_t report_query_letter(const struct report_row *row, uint64_t position)
{
    const uint32_t index = row->alignment->query_index;

    if (!row->alignment->is_reverse)
        return sequence_letters(row->queries, index)[position];

    const uint8_t letter = letter_complement(row->queries->letters[row->queries->starts[index + 1] - 1 - position]);
    return letter + (is_rna(row->queries) && letter_code(letter) == letter_code('T') ? 'U' - 'T' : 0);
}

static uint8_t middle_mark(const struct scoring *scoring, enum operation_kind kind, uint8_t query, uint8_t target)
{
    if (kind != OPERATION_DIFFERENT)
        return kind == OPERATION_SAME ? '|' : ' ';
    return scoring->substitution[letter_code(query)][letter_code(target)] > 0 ? ':' : '.';
}

void report_write_line(const struct report_row *row, enum alignment_line line, struct bytes *out)
{
    const struct alignment *alignment = row->alignment;
    const uint8_t *target_at = sequence_letters(row->targets, alignment->target_index) + alignment->target_begin;
    uint64_t query_at = alignment->query_begin;

    for (uint32_t i = 0; i < alignment->operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(row->operations[i]);
        const uint32_t length = OPERATION_LENGTH(row->operations[i]);
        uint8_t *room = bytes_extend(out, length);

        for (uint32_t column = 0; room && column < length; column++) {
            const uint8_t query = kind == OPERATION_DELETION ? '-' : report_query_letter(row, query_at++);
            const uint8_t target = kind == OPERATION_INSERTION ? '-' : *target_at++;

            if (line == LINE_MIDDLE)
                room[column] = middle_mark(&row->report->inputs->scoring, kind, query, target);
            else
                room[column] = line == LINE_QUERY ? query : target;
        }
    }
}

bool report_write_header(const struct report *report, enum result_format format, uint64_t *position, struct bytes *out)
{
    if (format == FORMAT_SAM)
        return report_write_sam_header(report, position, out);
    if (format == FORMAT_PAIR && !(*position)++)
        report_write_pair_header(out);
    return true;
}

void report_write_row(const struct report *report, enum result_format format, const struct alignment *alignment,
                      const uint32_t *operations, bool is_primary, struct bytes *out)
{
    const struct report_row row = { report, alignment, operations, report->inputs->queries, report->inputs->targets };

    if (format == FORMAT_JSON)
        report_write_json(&row, out);
    else if (format == FORMAT_SAM)
        report_write_sam(&row, is_primary, out);
    else if (format == FORMAT_TSV && alignment->operation_count)
        report_write_tabular(&row, out);
    else if (format == FORMAT_PAIR && alignment->operation_count)
        report_write_pair(&row, out);
}

void report_write_unaligned(const struct report *report, enum result_format format, uint32_t query_index,
                            struct bytes *out)
{
    if (format == FORMAT_SAM)
        report_write_sam_unmapped(report, query_index, out);
}

void report_write_footer(const struct report *report, enum result_format format, struct bytes *out)
{
    (void)report;
    if (format == FORMAT_PAIR)
        report_write_pair_footer(out);
}
