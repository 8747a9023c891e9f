/* BLAST's -outfmt 0: for each query a list of its targets, and then their alignments. Readers go by its phrases. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text_out.h"
#include "report/blast.h"
#include "report/warning_lines.h"
#include "report/writer.h"

#define BLOCK_COLUMNS 60
#define TITLE_COLUMNS 68

static void write_title(const struct named_sequence *sequence, struct bytes *out)
{
    line_write_text(out, sequence->id);
    bytes_append_text(out, *description_of(sequence) ? " " : "");
    line_write_text(out, description_of(sequence));
}

static void write_database(const struct report *report, const char *indent, struct bytes *out)
{
    bytes_printf(out, "%sDatabase:", indent);
    for (size_t i = 0; i < report->dataset_count; i++) {
        bytes_append_byte(out, ' ');
        line_write_text(out, report->datasets[i].name);
    }
    bytes_append_text(out, report->dataset_count ? "\n" : " target\n");
}

static bool write_header(struct writing *writing, struct bytes *out)
{
    const struct target_summary targets = report_target_summary(writing->report);

    for (const char *letter = blast_program(writing->report); *letter; letter++)
        bytes_append_byte(out, (uint8_t)toupper(*letter));
    bytes_append_text(out, " " BLAST_VERSION "\n\n\nReference: " BLAST_REFERENCE "\n\n");
    warnings_write_lines(writing->warnings, "Warning: ", "\n", out);
    bytes_append_text(out, "\n\n");
    write_database(writing->report, "", out);
    bytes_printf(out, "           %" PRIu64 " sequences; %" PRIu64 " total letters\n\n\n\n", targets.count,
                 targets.letters);
    return true;
}

/* A long description is cut between characters, but an id never. */
static void write_summary_line(const struct report *report, const struct hit *best, struct bytes *out)
{
    const struct named_sequence target = report_target(report, best->alignment.target_index);
    const size_t start = out->size;

    line_write_text(out, target.id);
    const size_t id_end = out->size;
    out->size = start;
    write_title(&target, out);
    if (out->size - start > TITLE_COLUMNS && out->size > id_end) {
        out->size = MAX(start + TITLE_COLUMNS - strlen("..."), id_end + 1);
        while (out->size > id_end + 1 && (out->data[out->size] & 0xc0) == 0x80)
            out->size--;
        bytes_append_text(out, "...");
    }
    bytes_printf(out, "%*s  %-7.1f ", (int)(TITLE_COLUMNS - MIN(out->size - start, TITLE_COLUMNS)), "",
                 MAX(best->bits, 0));
    /* Here BioPerl reads no number that has both a point and an exponent. */
    bytes_printf(out, best->evalue < 0.001 ? "%.1g\n" : best->evalue < 10 ? "%.2g\n" : "%.0f\n", best->evalue);
}

static void write_summary(const struct writing *writing, struct bytes *out)
{
    const struct hit *hits = writing->reader.group.hits, *previous = NULL;
    const struct target_limits *limits = &writing->output->limits;
    uint64_t listed = 0;

    for (size_t i = 0; i < BYTES_COUNT(&writing->order, uint32_t); i++) {
        const struct hit *hit = &hits[BYTES_ITEMS(&writing->order, uint32_t)[i]];

        if (previous && hit->alignment.target_index == previous->alignment.target_index)
            continue;
        if (limits->are_set && listed == limits->descriptions)
            break;
        if (!listed++)
            bytes_printf(out, "%*sScore     E\n%-69s(Bits)  Value\n\n", TITLE_COLUMNS + 2, "",
                         "Sequences producing significant alignments:");
        write_summary_line(writing->report, hit, out);
        previous = hit;
    }
    bytes_append_text(out, "\n\n");
}

/* The writing's `place` counts the query's targets. */
static void begin_query(struct writing *writing, struct bytes *out)
{
    const struct named_sequence query = named_sequence_of(writing->report->queries, writing->reader.group.query);

    writing->place = 0;
    bytes_append_text(out, "Query= ");
    write_title(&query, out);
    bytes_printf(out, "\n\nLength=%" PRIu64 "\n", query.length);
    write_summary(writing, out);
}

static void write_share(const char *name, uint64_t count, const struct row *row, struct bytes *out)
{
    const uint64_t length = row->counts.length;
    const long percent = lround(100.0 * (double)count / (double)length);

    bytes_printf(out, "%s = %" PRIu64 "/%" PRIu64 " (%ld%%)", name, count, length,
                 count < length ? MIN(percent, 99) : 100);
}

static void write_scores(struct row *row, struct bytes *out)
{
    const struct hit *hit = row->hit;
    const bool is_dna = row->report->scoring->alphabet == SEQUENCE_DNA;

    bytes_printf(out, "\n Score = %.1f bits (%lld),  Expect = %.2g\n", hit->bits,
                 llround((double)hit->alignment.score / row->report->scoring->scale), hit->evalue);
    write_share(" Identities", row->counts.identities, row, out);
    if (!is_dna)
        write_share(", Positives", row_positives(row), row, out);
    write_share(", Gaps", row->counts.gaps, row, out);
    if (is_dna)
        bytes_printf(out, "\n Strand=Plus/%s", blast_target_frame(row) < 0 ? "Minus" : "Plus");
    else if (hit->query_frame && hit->target_frame)
        bytes_printf(out, "\n Frame = %+d/%+d", hit->query_frame, hit->target_frame);
    else if (hit->query_frame || hit->target_frame)
        bytes_printf(out, "\n Frame = %+d", hit->query_frame + hit->target_frame);
    bytes_append_text(out, "\n\n");
}

/* One sequence on its way through the blocks. */
struct side {
    const char *label;
    int64_t next; /* The position of its next letter's first base. */
    int direction, per_letter;
};

/* As in BLAST+, a line of gaps alone has no positions. */
static void write_side(struct side *side, const uint8_t *letters, int count, int width, struct bytes *out)
{
    const int64_t first = side->next;

    for (int i = 0; i < count; i++)
        side->next += letters[i] == '-' ? 0 : side->direction * side->per_letter;
    if (side->next == first)
        bytes_printf(out, "%s  %*s  %.*s  \n", side->label, width, "", count, (const char *)letters);
    else
        bytes_printf(out, "%s  %-*" PRId64 "  %.*s  %" PRId64 "\n", side->label, width, first, count,
                     (const char *)letters, side->next - side->direction);
}

static void write_blocks(struct row *row, struct bytes *out)
{
    const struct positions query_range = blast_query_range(row), target_range = blast_target_range(row);
    struct side query = { "Query", (int64_t)query_range.start, blast_query_frame(row) < 0 ? -1 : 1,
                          row->hit->query_frame ? 3 : 1 };
    struct side target = { "Sbjct", (int64_t)target_range.start, blast_target_frame(row) < 0 ? -1 : 1,
                           row->hit->target_frame ? 3 : 1 };
    const int width = snprintf(NULL, 0, "%" PRIu64,
                               MAX(MAX(query_range.start, query_range.end), MAX(target_range.start, target_range.end)));
    const size_t length = row->counts.length;
    struct bytes lines = { 0 };

    blast_write_line(row, LINE_QUERY, &lines);
    blast_write_line(row, LINE_MIDDLE, &lines);
    blast_write_line(row, LINE_TARGET, &lines);
    out->failed |= lines.failed || row->has_failed;
    for (size_t at = 0; !out->failed && at < length; at += BLOCK_COLUMNS) {
        const int count = (int)MIN(length - at, BLOCK_COLUMNS);

        write_side(&query, lines.data + at, count, width, out);
        bytes_printf(out, "       %*s  %.*s\n", width, "", count, (const char *)lines.data + length + at);
        write_side(&target, lines.data + 2 * length + at, count, width, out);
        bytes_append_byte(out, '\n');
    }
    bytes_free(&lines);
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct target_limits *limits = &writing->output->limits;

    writing->place += !writing->sibling_index;
    if (limits->are_set && writing->place > limits->alignments)
        return;
    if (!writing->sibling_index) {
        bytes_append_byte(out, '>');
        write_title(&row->target, out);
        bytes_printf(out, "\nLength=%" PRIu64 "\n", row->target.length);
    }
    write_scores(row, out);
    write_blocks(row, out);
}

static void end_query(struct writing *writing, struct bytes *out)
{
    if (!writing->query_rows)
        bytes_append_text(out, "***** No hits found *****\n\n");
    bytes_printf(out, "\n\nLambda      K        H\n%8.3g %8.3g        0\n\n\n", writing->report->lambda,
                 writing->report->k);
}

static bool write_footer(struct writing *writing, struct bytes *out)
{
    const struct scoring *scoring = writing->report->scoring;
    const struct target_summary targets = report_target_summary(writing->report);
    const double scale = scoring->scale;

    write_database(writing->report, "  ", out);
    bytes_printf(
        out, "  Number of letters in database: %" PRIu64 "\n  Number of sequences in database:  %" PRIu64 "\n\n\n\n",
        targets.letters, targets.count);
    if (scoring->matrix_name)
        bytes_printf(out, "Matrix: %s\n", scoring->matrix_name);
    else
        bytes_printf(out, "Matrix: blastn matrix %g %g\n", scoring->match / scale, scoring->mismatch / scale);
    bytes_printf(out, "Gap Penalties: Existence: %g, Extension: %g\n",
                 (scoring->gap_open - scoring->gap_extend) / scale, scoring->gap_extend / scale);
    return true;
}

const struct writer blast_text_writer = { .refuse = blast_refuse,
                                          .skips_empty = true,
                                          .groups_by_target = true,
                                          .wants_significance = true,
                                          .begin = write_header,
                                          .begin_query = begin_query,
                                          .write_row = write_row,
                                          .end_query = end_query,
                                          .end = write_footer };
