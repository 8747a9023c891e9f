#include "report/row.h"

void row_load(struct row *row, const struct hit_group *group, size_t index)
{
    const struct sequence_set *queries = row->report->queries, *targets = row->report->targets;
    const struct alignment *alignment = &group->hits[index].alignment;

    row->hit = &group->hits[index];
    row->operations = alignment->operation_count ? group->operations + alignment->first_operation : NULL;
    row->query = (struct row_sequence){ sequence_id(queries, group->query), sequence_length(queries, group->query) };
    row->target = (struct row_sequence){ sequence_id(targets, alignment->target_index),
                                         sequence_length(targets, alignment->target_index) };
    row->is_primary = index == group->primary;
    if (row->report->detail != DETAIL_SCORE)
        row->counts = cigar_count(row->operations, alignment->operation_count);
    row->has_letters = false;
}

void row_clear(struct row *row)
{
    bytes_free(&row->scratch);
}

struct positions row_query_positions(const struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;
    const uint64_t length = row->query.length;

    if (alignment->query_begin == alignment->query_end)
        return (struct positions){ 0 };
    if (alignment->is_reverse)
        return (struct positions){ length - alignment->query_end + 1, length - alignment->query_begin };
    return (struct positions){ (uint64_t)alignment->query_begin + 1, alignment->query_end };
}

struct positions row_target_positions(const struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;

    if (alignment->target_begin == alignment->target_end)
        return (struct positions){ 0 };
    return (struct positions){ (uint64_t)alignment->target_begin + 1, alignment->target_end };
}

static bool is_rna(const struct sequence_set *set)
{
    return !(set->histogram['T'] + set->histogram['t']) && set->histogram['U'] + set->histogram['u'];
}

static void reverse_complement(const uint8_t *letters, size_t count, bool as_rna, uint8_t *out)
{
    for (size_t i = 0; i < count; i++) {
        const uint8_t letter = letter_complement(letters[count - 1 - i]);

        out[i] = letter + (as_rna && letter_code(letter) == letter_code('T') ? 'U' - 'T' : 0);
    }
}

const struct row_letters *row_letters(struct row *row)
{
    const struct report *report = row->report;
    const struct alignment *alignment = &row->hit->alignment;
    const uint8_t *query = sequence_letters(report->queries, alignment->query_index);

    if (row->has_letters)
        return &row->letters;
    row->letters.query = query + alignment->query_begin;
    row->letters.target = sequence_letters(report->targets, alignment->target_index) + alignment->target_begin;
    row->scratch.size = 0;
    if (alignment->is_reverse) {
        const size_t count = alignment->query_end - alignment->query_begin;
        uint8_t *room = bytes_extend(&row->scratch, count);

        if (!room)
            return NULL;
        reverse_complement(query + row->query.length - alignment->query_end, count, is_rna(report->queries), room);
        row->letters.query = room;
    }
    row->has_letters = true;
    return &row->letters;
}

static uint8_t middle_mark(const struct scoring *scoring, enum operation_kind kind, uint8_t query, uint8_t target)
{
    if (kind != OPERATION_DIFFERENT)
        return kind == OPERATION_SAME ? '|' : ' ';
    return scoring->substitution[letter_code(query)][letter_code(target)] > 0 ? ':' : '.';
}

void row_write_line(struct row *row, enum alignment_line line, struct bytes *out)
{
    const struct row_letters *letters = row_letters(row);
    uint8_t *at = letters ? bytes_extend(out, row->counts.length) : NULL;

    out->failed |= !at;
    if (!at)
        return;
    struct row_letters next = *letters;
    for (uint32_t i = 0; i < row->hit->alignment.operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(row->operations[i]);

        for (uint32_t left = OPERATION_LENGTH(row->operations[i]); left; left--) {
            const uint8_t query = kind == OPERATION_DELETION ? '-' : *next.query++;
            const uint8_t target = kind == OPERATION_INSERTION ? '-' : *next.target++;

            if (line == LINE_MIDDLE)
                *at++ = middle_mark(row->report->scoring, kind, query, target);
            else
                *at++ = line == LINE_QUERY ? query : target;
        }
    }
}

struct single_gap row_single_gap(const struct row *row)
{
    struct single_gap gap = { .length = row->counts.gaps };

    for (uint32_t i = 0; i < row->hit->alignment.operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(row->operations[i]);

        if (kind >= OPERATION_INSERTION) {
            gap.is_in_text = kind == OPERATION_INSERTION;
            break;
        }
        gap.position += OPERATION_LENGTH(row->operations[i]);
    }
    return gap;
}
