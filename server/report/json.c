/* The `results` of a kind that aligns. Rows come by the million, so they are put straight into the text. */
#include <endian.h>
#include <math.h>
#include <stdlib.h>

#include "base/put_text.h"
#include "base/text_out.h"
#include "report/writer.h"

/* More than the names and numbers of any one stretch of a row. */
#define STRETCH_BYTES 512
/* Longer ids take the general path. */
#define QUICK_ID_BYTES 128

#define put_member(at, name, value) put_unsigned(put_literal(at, ",\"" name "\":"), value)

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Copies an id that needs no escapes, as nearly all do. NULL for any other. */
static inline char *put_plain_id(char *at, const struct named_sequence *sequence)
{
    const char *id = sequence->id, *const end = id + MIN(sequence->names_end - id, QUICK_ID_BYTES);

    for (uint64_t word; end - id >= (ptrdiff_t)sizeof word; id += sizeof word, at += sizeof word) {
        memcpy(&word, id, sizeof word);
        memcpy(at, &word, sizeof word);
        word = le64toh(word);
        /* The lowest of these bits is in the first byte that is not plain; borrows may set others. */
        const uint64_t stops = (word | (word - EACH_BYTE(' ')) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
                                ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1))) &
                               EACH_BYTE(0x80);

        if (stops)
            return id[__builtin_ctzll(stops) / 8] ? NULL : at + __builtin_ctzll(stops) / 8;
    }
    for (; id < end && (int8_t)*id >= ' ' && *id != '"' && *id != '\\'; id++)
        *at++ = *id;
    return id < end && !*id ? at : NULL;
}

/* Returns room for a stretch after the ids, or NULL. */
static char *write_ids(const struct row *row, bool is_first, struct bytes *out)
{
    char *at = text_reserve(out, 2 * QUICK_ID_BYTES + 2 * STRETCH_BYTES);

    if (!at)
        return NULL;
    *at = ',';
    if ((at = put_plain_id(put_literal(at + !is_first, "{\"query\":\""), &row->query)) &&
        (at = put_plain_id(put_literal(at, "\",\"target\":\""), &row->target)))
        return put_literal(at, "\"");
    bytes_append_text(out, is_first ? "{\"query\":" : ",{\"query\":");
    json_write_string(out, row->query.id);
    bytes_append_text(out, ",\"target\":");
    json_write_string(out, row->target.id);
    return text_reserve(out, STRETCH_BYTES);
}

static inline char *put_position(char *at, uint64_t position)
{
    return position ? put_unsigned(at, position) : put_literal(at, "null");
}

static void write_ranges(const struct row *row, struct bytes *out)
{
    const struct positions query = row_query_positions(row), target = row_target_positions(row);
    char *at = text_reserve(out, STRETCH_BYTES);

    if (!at)
        return;
    at = row_is_reverse(row) ? put_literal(at, ",\"strand\":\"-\"") : put_literal(at, ",\"strand\":\"+\"");
    at = put_position(put_literal(at, ",\"query_start\":"), query.start);
    at = put_position(put_literal(at, ",\"query_end\":"), query.end);
    at = put_position(put_literal(at, ",\"target_start\":"), target.start);
    at = put_position(put_literal(at, ",\"target_end\":"),
                      target.end > row->target.length ? (target.end - 1) % row->target.length + 1 : target.end);
    text_commit(out, put_literal(at, ",\"cigar\":\""));
}

static inline char *put_frame(char *at, int frame)
{
    if (frame < 0)
        *at++ = '-';
    return put_position(at, (uint64_t)abs(frame));
}

static void write_counts(struct row *row, struct bytes *out)
{
    const struct alignment_counts counts = row->counts;
    char *at = text_reserve(out, STRETCH_BYTES);

    if (!at)
        return;
    at = put_member(put_literal(at, "\""), "length", counts.length);
    at = put_member(at, "identities", counts.identities);
    at = put_member(at, "mismatches", counts.mismatches);
    at = put_member(at, "gaps", counts.gaps);
    at = put_member(at, "gap_opens", counts.gap_opens);
    at = put_member(at, "query_length", row->query.length);
    at = put_member(at, "target_length", row->target.length);
    if (row->report->layout != LAYOUT_SINGLE_GAP) {
        at = put_member(at, "positives", row_positives(row));
        at = put_frame(put_literal(at, ",\"query_frame\":"), row->hit->query_frame);
        at = put_frame(put_literal(at, ",\"target_frame\":"), row->hit->target_frame);
    }
    text_commit(out, at);
}

static void write_picture(struct row *row, struct bytes *out)
{
    bytes_append_text(out, ",\"aligned_query\":\"");
    row_write_line(row, LINE_QUERY, out);
    bytes_append_text(out, "\",\"aligned_target\":\"");
    row_write_line(row, LINE_TARGET, out);
    bytes_append_text(out, "\",\"midline\":\"");
    row_write_line(row, LINE_MIDDLE, out);
    bytes_append_byte(out, '"');
}

static void write_hit(const struct row *row, struct bytes *out)
{
    bytes_append_text(out, ",\"description\":");
    json_write_string(out, description_of(&row->target));
    if (row->report->dataset_count > 1) {
        bytes_append_text(out, ",\"dataset\":");
        json_write_string(out, report_dataset_of(row->report, row->hit->alignment.target_index));
    }

    char *at = text_reserve(out, STRETCH_BYTES);
    if (!at)
        return;
    if (!isnan(row->hit->evalue)) {
        at = put_thousandths(put_literal(at, ",\"bits\":"), llround(row->hit->bits * 1000));
        at = put_scientific(put_literal(at, ",\"evalue\":"), row->hit->evalue, 3);
        at = put_thousandths(put_literal(at, ",\"bias\":"), llround(row->hit->bias * 1000));
    } else {
        at = put_literal(at, ",\"bits\":null,\"evalue\":null,\"bias\":null");
    }
    text_commit(out, put_member(at, "round", row->hit->later_rounds + 1));
}

static void write_single_gap(const struct row *row, struct bytes *out)
{
    const struct single_gap gap = row_single_gap(row);
    char *at = text_reserve(out, STRETCH_BYTES);

    if (!at)
        return;
    at = put_member(at, "gap_length", gap.length);
    if (gap.length) {
        at = gap.is_in_text ? put_literal(at, ",\"gap_in\":\"text\"") : put_literal(at, ",\"gap_in\":\"pattern\"");
        at = put_member(at, "gap_position", gap.position);
    } else {
        at = put_literal(at, ",\"gap_in\":null,\"gap_position\":null");
    }
    text_commit(out, at);
}

static inline char *put_score(char *at, const struct scoring *scoring, int32_t score)
{
    if (scoring->scale == 1 && score >= 0)
        return put_unsigned(at, (uint64_t)score);
    return put_thousandths(at, scoring_thousandths(scoring, score));
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct report *report = row->report;
    const struct alignment *alignment = &row->hit->alignment;
    char *at = write_ids(row, !(report->layout == LAYOUT_SEARCH ? writing->query_rows : writing->rows), out);

    if (!at)
        return;
    at = put_member(at, "query_index", alignment->query_index);
    at = put_member(at, "target_index", alignment->target_index);
    at = put_score(put_literal(at, ",\"score\":"), report->scoring, alignment->score);
    if (report->detail == DETAIL_SCORE && report->layout != LAYOUT_SEARCH) {
        text_commit(out, put_literal(at, "}"));
        return;
    }
    text_commit(out, at);
    if (report->detail != DETAIL_SCORE) {
        write_ranges(row, out);
        cigar_write(row->operations, alignment->operation_count, out);
        write_counts(row, out);
    }
    if (report->detail == DETAIL_FULL)
        write_picture(row, out);
    if (report->layout == LAYOUT_SEARCH)
        write_hit(row, out);
    if (report->layout == LAYOUT_SINGLE_GAP && report->detail != DETAIL_SCORE)
        write_single_gap(row, out);
    bytes_append_byte(out, '}');
}

static void begin_query(struct writing *writing, struct bytes *out)
{
    const uint32_t query = writing->reader.group.query;

    if (writing->report->layout != LAYOUT_SEARCH)
        return;
    bytes_append_text(out, query ? ",{\"query\":" : "{\"query\":");
    json_write_string(out, sequence_id(writing->report->queries, query));
    bytes_append_text(out, ",\"hits\":[");
}

static void end_query(struct writing *writing, struct bytes *out)
{
    const struct hit_group *group = &writing->reader.group;

    if (writing->report->layout != LAYOUT_SEARCH)
        return;
    bytes_append_text(out, group->is_truncated       ? "],\"truncated\":true"
                           : group->may_be_truncated ? "],\"truncated\":null"
                                                     : "],\"truncated\":false");
    if (group->rounds)
        bytes_printf(out, ",\"rounds\":%d,\"converged\":%s", group->rounds, group->has_converged ? "true" : "false");
    bytes_append_byte(out, '}');
}

static bool write_bracket(struct writing *writing, struct bytes *out)
{
    bytes_append_byte(out, writing->stage == WRITING_HEAD ? '[' : ']');
    return true;
}

const struct writer json_writer = { .mixes_queries = true,
                                    .begin = write_bracket,
                                    .begin_query = begin_query,
                                    .write_row = write_row,
                                    .end_query = end_query,
                                    .end = write_bracket };
