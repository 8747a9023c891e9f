/* A pcr result as JSON, as tab-separated values, as BED or as FASTA.
 *
 * The cursor's item is the pair, and its part how many of that pair's amplicons have been written. */
#include <ctype.h>

#include "base/text_out.h"
#include "kinds/match/locus.h"
#include "kinds/pcr/task.h"

#define TSV_HEADER                                                                                                     \
    "primers\tcount\ttruncated\ttarget\tstart\tend\tstrand\tsize\tforward_mismatches\treverse_mismatches\tprimed_by\t" \
    "sequence\n"

static const char *const primed_by_names[] = { "both", "forward", "reverse" };

/* An amplicon, seen from its forward primer. */
struct amplicon_row {
    const struct sequence_set *text;
    struct text_view primers;
    const struct pair_result *pair;
    struct locus locus;
    uint32_t forward_mismatches, reverse_mismatches;
    const char *primed_by;
};

static bool is_truncated(const struct pair_result *pair)
{
    return pair->listed < pair->count || pair->lacks_sites;
}

static void write_letters(const struct amplicon_row *row, struct bytes *out)
{
    const size_t first = out->size;

    append_around(out, row->text, row->locus.target_index, row->locus.start, row->locus.length);
    for (size_t low = first, high = out->size; row->locus.is_reverse && low < high; low++, high--) {
        const uint8_t letter = out->data[low];

        out->data[low] = letter_complement(out->data[high - 1]);
        out->data[high - 1] = letter_complement(letter);
    }
}

static void write_json(const struct amplicon_row *row, struct bytes *out)
{
    locus_write_json(&row->locus, out);
    write_number(out, ",\"size\":", row->locus.length);
    write_number(out, ",\"forward_mismatches\":", row->forward_mismatches);
    write_number(out, ",\"reverse_mismatches\":", row->reverse_mismatches);
    bytes_printf(out, ",\"primed_by\":\"%s\",\"sequence\":\"", row->primed_by);
    write_letters(row, out);
    bytes_append_text(out, "\"}");
}

static void write_tsv_pair(struct text_view primers, const struct pair_result *pair, struct bytes *out)
{
    tsv_write_cell(out, primers.data, primers.size);
    write_number(out, "\t", pair->count);
    bytes_append_text(out, is_truncated(pair) ? "\ttrue\t" : "\tfalse\t");
}

static void write_tsv(const struct amplicon_row *row, struct bytes *out)
{
    write_tsv_pair(row->primers, row->pair, out);
    locus_write_tsv(&row->locus, out);
    write_number(out, "\t", row->locus.length);
    write_number(out, "\t", row->forward_mismatches);
    write_number(out, "\t", row->reverse_mismatches);
    bytes_printf(out, "\t%s\t", row->primed_by);
    write_letters(row, out);
    bytes_append_byte(out, '\n');
}

static void write_bed(const struct amplicon_row *row, struct bytes *out)
{
    locus_write_bed(&row->locus, row->primers, row->forward_mismatches + row->reverse_mismatches, out);
}

/* Spaces and control characters would end the word, or the line. */
static void write_word(struct text_view word, struct bytes *out)
{
    for (size_t i = 0; i < word.size; i++)
        bytes_append_byte(out, word.data[i] == ' ' || iscntrl(word.data[i]) ? '_' : word.data[i]);
}

static void write_fasta(const struct amplicon_row *row, struct bytes *out)
{
    bytes_append_byte(out, '>');
    write_word(text_view_of(row->locus.target), out);
    write_number(out, ":", row->locus.start + 1);
    write_number(out, "-", locus_end(&row->locus));
    bytes_append_text(out, row->locus.is_reverse ? ":- primers=" : " primers=");
    write_word(row->primers, out);
    write_number(out, " size=", row->locus.length);
    write_number(out, " forward_mismatches=", row->forward_mismatches);
    write_number(out, " reverse_mismatches=", row->reverse_mismatches);
    bytes_printf(out, " primed_by=%s\n", row->primed_by);
    write_letters(row, out);
    bytes_append_byte(out, '\n');
}

static void begin_pair(struct text_view primers, const struct pair_result *pair, enum result_format format,
                       bool is_first, struct bytes *out)
{
    if (format == FORMAT_JSON) {
        bytes_append_text(out, is_first ? "[{\"primers\":" : ",{\"primers\":");
        json_write_bytes(out, primers.data, primers.size);
        write_number(out, ",\"count\":", pair->count);
        bytes_printf(out, ",\"truncated\":%s,\"amplicons\":[", is_truncated(pair) ? "true" : "false");
    }
    if (format == FORMAT_TSV && is_first)
        bytes_append_text(out, TSV_HEADER);
    if (format == FORMAT_TSV && !pair->listed) {
        write_tsv_pair(primers, pair, out);
        bytes_append_text(out, "NA\tNA\tNA\tNA\tNA\tNA\tNA\tNA\tNA\n");
    }
}

/* Writes at least one amplicon, if any is left, and moves the cursor to the next pair after the last. */
static void write_pair(const struct pcr_task *pcr, const struct pcr_state *state, enum result_format format,
                       struct render_cursor *cursor, size_t full, struct bytes *out)
{
    static void (*const writers[FORMAT_COUNT])(const struct amplicon_row *row, struct bytes *out) = {
        [FORMAT_JSON] = write_json, [FORMAT_TSV] = write_tsv, [FORMAT_BED] = write_bed, [FORMAT_FASTA] = write_fasta
    };
    const struct pair_result *pair = &state->pairs[cursor->item];
    struct amplicon_row row = { .text = pcr->sites.matcher->problem.text,
                                .primers = pcr_pair_name(pcr, cursor->item),
                                .pair = pair };

    if (cursor->part == 0)
        begin_pair(row.primers, pair, format, cursor->item == 0, out);
    while (cursor->part < pair->listed) {
        const struct amplicon *amplicon = state->amplicons + pair->first + cursor->part;

        row.locus = locus_at(row.text, amplicon->start, amplicon->size, amplicon->is_reverse);
        row.forward_mismatches = amplicon->mismatches[amplicon->is_reverse];
        row.reverse_mismatches = amplicon->mismatches[!amplicon->is_reverse];
        row.primed_by = primed_by_names[amplicon->primed_by];
        if (format == FORMAT_JSON && cursor->part)
            bytes_append_byte(out, ',');
        writers[format](&row, out);
        if (++cursor->part < pair->listed && out->size >= full)
            return;
    }
    if (format == FORMAT_JSON)
        bytes_append_text(out, "]}");
    cursor->item++;
    cursor->part = 0;
}

void pcr_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                struct bytes *out)
{
    const struct pcr_task *pcr = (const struct pcr_task *)task;
    const size_t full = out->size + RENDER_CHUNK_BYTES;

    while (cursor->item < pcr_pair_count(pcr) && out->size < full)
        write_pair(pcr, state, format, cursor, full, out);
    cursor->is_done = cursor->item == pcr_pair_count(pcr);
    if (cursor->is_done && format == FORMAT_JSON)
        bytes_append_byte(out, ']');
}
