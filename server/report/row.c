#include "report/row.h"

void row_load(struct row *row, const struct hit_group *group, size_t index)
{
    const struct report *report = row->report;
    const struct alignment *alignment = &group->hits[index].alignment;

    row->hit = &group->hits[index];
    row->operations = alignment->operation_count ? group->operations + alignment->first_operation : NULL;
    row->query = named_sequence_of(report->queries, alignment->query_index);
    row->target = report->targets ? named_sequence_of(report->targets, alignment->target_index)
                                  : report_target(report, alignment->target_index);
    row->is_later_part = false;
    row->is_primary = index == group->primary;
    if (report->detail != DETAIL_SCORE)
        row->counts = cigar_count(row->operations, alignment->operation_count);
    row->has_letters = false;
}

void row_clear(struct row *row)
{
    bytes_free(&row->query_scratch);
    bytes_free(&row->target_scratch);
    bytes_free(&row->base_scratch);
}

static struct positions positions_of(uint64_t length, int frame, uint64_t begin, uint64_t end)
{
    if (begin == end)
        return (struct positions){ 0 };
    const struct base_range range = frame ? frame_bases(length, frame, begin, end) : (struct base_range){ begin, end };
    return (struct positions){ range.begin + 1, range.end };
}

struct positions row_query_positions(const struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;
    const uint64_t length = row->query.length;

    if (alignment->is_reverse)
        return positions_of(length, 0, length - alignment->query_end, length - alignment->query_begin);
    return positions_of(length, row->hit->query_frame, alignment->query_begin, alignment->query_end);
}

struct positions row_target_positions(const struct row *row)
{
    const struct alignment *alignment = &row->hit->alignment;

    return positions_of(row->target.length, row->hit->target_frame, alignment->target_begin, alignment->target_end);
}

void letters_reverse_complement(const uint8_t *letters, size_t count, bool as_rna, uint8_t *out)
{
    for (size_t i = 0; i < count; i++) {
        const uint8_t letter = letter_complement(letters[count - 1 - i]);

        out[i] = letter + (as_rna && letter_code(letter) == letter_code('T') ? 'U' - 'T' : 0);
    }
}

static uint8_t *make_room(struct row *row, struct bytes *scratch, size_t size)
{
    scratch->size = 0;
    uint8_t *room = bytes_extend(scratch, size);

    row->has_failed |= !room;
    return room;
}

const uint8_t *row_target_letters(struct row *row)
{
    const struct positions range = row_target_positions(row);
    const uint32_t index = row->hit->alignment.target_index;
    const uint64_t length = row->target.length;

    if (!range.start)
        return (const uint8_t *)"";
    if (range.end <= length)
        return report_target_letters(row->report, index, range.start - 1);

    uint8_t *letters = make_room(row, &row->base_scratch, range.end - range.start + 1);
    for (uint64_t at = range.start - 1, count; letters && at < range.end; at += count) {
        count = MIN(range.end - at, length - at % length);
        memcpy(letters + at - (range.start - 1), report_target_letters(row->report, index, at % length), count);
    }
    return letters;
}

static const uint8_t *aligned_query(struct row *row)
{
    const struct report *report = row->report;
    const struct alignment *alignment = &row->hit->alignment;
    const uint8_t *query = sequence_letters(report->queries, alignment->query_index);
    const size_t count = alignment->query_end - alignment->query_begin;

    if (!alignment->is_reverse && !row->hit->query_frame)
        return query + alignment->query_begin;
    uint8_t *room = make_room(row, &row->query_scratch, count);
    if (room && alignment->is_reverse)
        letters_reverse_complement(query + row->query.length - alignment->query_end, count, set_is_rna(report->queries),
                                   room);
    else if (room)
        translate_frame(report->translation.genetic_code, query, row->query.length, row->hit->query_frame,
                        alignment->query_begin, alignment->query_end, room);
    return room;
}

static const uint8_t *aligned_target(struct row *row)
{
    const uint8_t *letters = row_target_letters(row);
    const size_t count = row->hit->alignment.target_end - row->hit->alignment.target_begin;

    if (!letters || !row->hit->target_frame)
        return letters;
    uint8_t *room = make_room(row, &row->target_scratch, count);
    if (room && count)
        translate_frame(row->report->translation.genetic_code, letters, 3 * count, row->hit->target_frame < 0 ? -1 : 1,
                        0, count, room);
    return room;
}

const struct row_letters *row_letters(struct row *row)
{
    if (!row->has_letters)
        row->letters = (struct row_letters){ aligned_query(row), aligned_target(row) };
    row->has_letters = true;
    if (!row->letters.query || !row->letters.target)
        row->has_failed = true;
    return row->has_failed ? NULL : &row->letters;
}

uint64_t row_positives(struct row *row)
{
    const struct scoring *scoring = row->report->scoring;
    const struct row_letters *letters = row->counts.mismatches && scoring->matrix_name ? row_letters(row) : NULL;
    uint64_t positives = row->counts.identities;

    if (!letters)
        return positives;
    struct row_letters next = *letters;
    for (uint32_t i = 0; i < row->hit->alignment.operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(row->operations[i]);
        const uint32_t length = OPERATION_LENGTH(row->operations[i]);

        for (uint32_t j = 0; kind == OPERATION_DIFFERENT && j < length; j++)
            positives += scoring->substitution[letter_code(next.query[j])][letter_code(next.target[j])] > 0;
        next.query += kind == OPERATION_DELETION ? 0 : length;
        next.target += kind == OPERATION_INSERTION ? 0 : length;
    }
    return positives;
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

static void split_at_origin(const struct row *row, struct hit_list *parts)
{
    struct hit part = *row->hit;
    struct alignment *at = &part.alignment;

    at->query_end = at->query_begin;
    at->target_end = at->target_begin;
    at->first_operation = at->operation_count = 0;
    for (uint32_t i = 0; i < row->hit->alignment.operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(row->operations[i]);

        for (uint32_t left = OPERATION_LENGTH(row->operations[i]), taken; left; left -= taken) {
            if (kind != OPERATION_INSERTION && at->target_end == row->target.length) {
                bytes_append(&parts->hits, &part, sizeof part);
                at->first_operation += at->operation_count;
                at->query_begin = at->query_end;
                at->target_begin = at->target_end = at->operation_count = 0;
            }
            taken = kind == OPERATION_INSERTION ? left : (uint32_t)MIN(left, row->target.length - at->target_end);
            bytes_append(&parts->operations, &(uint32_t){ OPERATION(kind, taken) }, sizeof(uint32_t));
            at->operation_count++;
            at->query_end += kind == OPERATION_DELETION ? 0 : taken;
            at->target_end += kind == OPERATION_INSERTION ? 0 : taken;
        }
    }
    bytes_append(&parts->hits, &part, sizeof part);
}

void row_visit_parts(struct row *row, void (*visit)(void *context, struct row *part), void *context)
{
    const bool is_primary = row->is_primary;
    struct hit_list parts = { 0 };

    if (row->hit->alignment.target_end <= row->target.length) {
        visit(context, row);
        return;
    }
    split_at_origin(row, &parts);
    row->has_failed |= parts.hits.failed || parts.operations.failed;
    const struct hit_group group = { .query = row->hit->alignment.query_index,
                                     .hits = BYTES_ITEMS(&parts.hits, struct hit),
                                     .operations = BYTES_ITEMS(&parts.operations, uint32_t) };
    for (size_t i = 0; group.hits && i < hit_list_count(&parts) && !row->has_failed; i++) {
        row_load(row, &group, i);
        row->is_primary = is_primary;
        row->is_later_part = i > 0;
        visit(context, row);
    }
    row->hit = NULL;
    hit_list_free(&parts);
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
