#include "kinds/match/locus.h"

#include "base/text_out.h"

#define TEXT_NAME "text" /* What stands for a target's id in a text. */

struct locus locus_at(const struct sequence_set *set, uint64_t position, uint64_t length, bool is_reverse)
{
    const uint64_t record = record_holding(set, position);

    return (struct locus){ .target = set->type == SEQUENCE_TEXT ? TEXT_NAME : sequence_id(set, record),
                           .target_index = record,
                           .target_length = sequence_length(set, record),
                           .start = position - set->starts[record],
                           .length = length,
                           .is_reverse = is_reverse };
}

void write_number(struct bytes *out, const char *before, uint64_t number)
{
    bytes_append_text(out, before);
    bytes_append_integer(out, (int64_t)number);
}

void locus_write_json(const struct locus *locus, struct bytes *out)
{
    bytes_append_text(out, "{\"target\":");
    json_write_string(out, locus->target);
    write_number(out, ",\"target_index\":", locus->target_index);
    write_number(out, ",\"target_length\":", locus->target_length);
    write_number(out, ",\"start\":", locus->start + 1);
    write_number(out, ",\"end\":", locus_end(locus));
    bytes_append_text(out, locus->is_reverse ? ",\"strand\":\"-\"" : ",\"strand\":\"+\"");
}

void locus_write_tsv(const struct locus *locus, struct bytes *out)
{
    tsv_write_cell(out, locus->target, strlen(locus->target));
    write_number(out, "\t", locus->start + 1);
    write_number(out, "\t", locus_end(locus));
    bytes_append_text(out, locus->is_reverse ? "\t-" : "\t+");
}

void locus_write_bed(const struct locus *locus, struct text_view name, uint64_t score, struct bytes *out)
{
    for (uint64_t start = locus->start, left = locus->length, run; left; left -= run, start = 0) {
        run = MIN(left, locus->target_length - start);
        tsv_write_cell(out, locus->target, strlen(locus->target));
        write_number(out, "\t", start);
        write_number(out, "\t", start + run);
        bytes_append_byte(out, '\t');
        tsv_write_cell(out, name.data, name.size);
        write_number(out, "\t", score);
        bytes_append_text(out, locus->is_reverse ? "\t-\n" : "\t+\n");
    }
}
