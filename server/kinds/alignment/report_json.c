#include <math.h>

#include "base/put_text.h"
#include "base/text_out.h"
#include "kinds/alignment/report_formats.h"

/* More than the names and numbers of any one stretch of a row. */
#define STRETCH_BYTES 512
/* Longer ids take the general path. */
#define QUICK_ID_BYTES 128

#define put_member(at, name, value) put_unsigned(put_literal(at, ",\"" name "\":"), value)

/* Copies an id that needs no escapes, as nearly all do. NULL for any other. */
static inline char *put_plain_id(char *at, const char *id)
{
    for (const char *const end = id + QUICK_ID_BYTES; id < end; id++) {
        const int8_t byte = (int8_t)*id;

        if (byte < ' ' || byte == '"' || byte == '\\')
            return byte ? NULL : at;
        *at++ = byte;
    }
    return NULL;
}

/* Returns room for a stretch after the ids, or NULL. */
static char *write_ids(const struct report_row *row, struct bytes *out)
{
    const char *query = sequence_id(row->queries, row->alignment->query_index);
    const char *target = sequence_id(row->targets, row->alignment->target_index);
    char *at = text_reserve(out, 2 * QUICK_ID_BYTES + 2 * STRETCH_BYTES);

    if (at && (at = put_plain_id(put_literal(at, "{\"query\":\""), query)) &&
        (at = put_plain_id(put_literal(at, "\",\"target\":\""), target)))
        return put_literal(at, "\"");
    bytes_append_text(out, "{\"query\":");
    json_write_string(out, query);
    bytes_append_text(out, ",\"target\":");
    json_write_string(out, target);
    return text_reserve(out, STRETCH_BYTES);
}

static char *put_position(char *at, uint64_t position)
{
    return position ? put_unsigned(at, position) : put_literal(at, "null");
}

static void write_ranges(const struct report_row *row, struct bytes *out)
{
    const struct positions query = report_query_positions(row), target = report_target_positions(row);
    char *at = text_reserve(out, STRETCH_BYTES);

    if (!at)
        return;
    at = row->alignment->is_reverse ? put_literal(at, ",\"strand\":\"-\"") : put_literal(at, ",\"strand\":\"+\"");
    at = put_position(put_literal(at, ",\"query_start\":"), query.start);
    at = put_position(put_literal(at, ",\"query_end\":"), query.end);
    at = put_position(put_literal(at, ",\"target_start\":"), target.start);
    at = put_position(put_literal(at, ",\"target_end\":"), target.end);
    text_commit(out, put_literal(at, ",\"cigar\":\""));
}

static void write_counts(const struct report_row *row, struct bytes *out)
{
    const struct alignment_counts counts = cigar_count(row->operations, row->alignment->operation_count);
    char *at = text_reserve(out, STRETCH_BYTES);

    if (!at)
        return;
    at = put_member(put_literal(at, "\""), "length", counts.length);
    at = put_member(at, "identities", counts.identities);
    at = put_member(at, "mismatches", counts.mismatches);
    at = put_member(at, "gaps", counts.gaps);
    at = put_member(at, "gap_opens", counts.gap_opens);
    at = put_member(at, "query_length", sequence_length(row->queries, row->alignment->query_index));
    at = put_member(at, "target_length", sequence_length(row->targets, row->alignment->target_index));
    text_commit(out, at);
}

static void write_picture(const struct report_row *row, struct bytes *out)
{
    bytes_append_text(out, ",\"aligned_query\":\"");
    report_write_line(row, LINE_QUERY, out);
    bytes_append_text(out, "\",\"aligned_target\":\"");
    report_write_line(row, LINE_TARGET, out);
    bytes_append_text(out, "\",\"midline\":\"");
    report_write_line(row, LINE_MIDDLE, out);
    bytes_append_byte(out, '"');
}

static void write_hit(const struct report_row *row, struct bytes *out)
{
    double bits, evalue;

    bytes_append_text(out, ",\"description\":");
    json_write_string(out, sequence_description(row->targets, row->alignment->target_index));

    char *at = text_reserve(out, STRETCH_BYTES);
    if (!at)
        return;
    if (report_significance(row, &bits, &evalue)) {
        at = put_thousandths(put_literal(at, ",\"bits\":"), llround(bits * 1000));
        at = put_scientific(put_literal(at, ",\"evalue\":"), evalue, 6);
    } else {
        at = put_literal(at, ",\"bits\":null,\"evalue\":null");
    }
    text_commit(out, at);
}

void report_write_json(const struct report_row *row, struct bytes *out)
{
    const struct report *report = row->report;
    const struct alignment *alignment = row->alignment;
    char *at = write_ids(row, out);

    if (!at)
        return;
    at = put_member(at, "query_index", alignment->query_index);
    at = put_member(at, "target_index", alignment->target_index);
    at = put_thousandths(put_literal(at, ",\"score\":"),
                         scoring_thousandths(&report->inputs->scoring, alignment->score));
    text_commit(out, at);
    if (report->detail != DETAIL_SCORE) {
        write_ranges(row, out);
        cigar_write(row->operations, alignment->operation_count, out);
        write_counts(row, out);
    }
    if (report->detail == DETAIL_FULL)
        write_picture(row, out);
    if (report->is_search)
        write_hit(row, out);
    bytes_append_byte(out, '}');
}
