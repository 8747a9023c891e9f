/* The "srspair" text of EMBOSS needle and water. Its readers go by columns, so the widths here are part of the format.
 */
#include <inttypes.h>
#include <stdio.h>

#include "report/warning_lines.h"
#include "report/writer.h"

#define BLOCK_COLUMNS 50
#define MARGIN 21
#define SHORT_NAME 13

#define FILE_RULE "########################################\n"
#define ALIGNMENT_RULE "#=======================================\n"
#define END_RULE "#---------------------------------------\n"

/* One sequence's way through the blocks. */
struct side {
    struct bytes name;
    const char *columns;
    int64_t last; /* The position of the latest letter shown. */
    int step;     /* -1 on the minus strand. */
};

static bool write_header(struct writing *writing, struct bytes *out)
{
    bytes_append_text(out, FILE_RULE "# Program: alignd\n# Align_format: srspair\n# Report_file: stdout\n");
    warnings_write_lines(writing->warnings, "# Warning: ", "\n", out);
    bytes_append_text(out, FILE_RULE "\n");
    return true;
}

static bool write_footer(struct writing *writing, struct bytes *out)
{
    (void)writing;
    bytes_append_text(out, END_RULE END_RULE);
    return true;
}

/* Readers split at white space and colons, and count bytes as columns. */
static void copy_name(const char *id, struct bytes *name)
{
    for (const char *at = id; *at; at++)
        bytes_append_byte(name, *at > ' ' && *at <= '~' && *at != ':' && (at > id || *at != '#') ? *at : '_');
}

static void write_value(const char *label, const struct scoring *scoring, int32_t score, struct bytes *out)
{
    const int64_t thousandths = scoring_thousandths(scoring, score);

    bytes_append_text(out, label);
    bytes_append_thousandths(out, thousandths);
    bytes_append_text(out, thousandths % 1000 ? "\n" : ".0\n");
}

static void write_share(const char *label, uint64_t count, uint64_t length, struct bytes *out)
{
    bytes_printf(out, "# %-11s %5" PRIu64 "/%" PRIu64 " (%4.1f%%)\n", label, count, length,
                 100.0 * (double)count / (double)length);
}

static void write_matrix_name(const struct scoring *scoring, struct bytes *out)
{
    bytes_append_text(out, "# Matrix: ");
    if (scoring->matrix_name)
        bytes_printf(out, "%s\n", scoring->matrix_name);
    else
        bytes_printf(out, "match %.10g, mismatch %.10g\n", (double)scoring->match / scoring->scale,
                     (double)scoring->mismatch / scoring->scale);
}

static void write_summary(const struct row *row, struct side sides[2], const char *middle, struct bytes *out)
{
    const struct scoring *scoring = row->report->scoring;
    const struct alignment_counts counts = row->counts;
    uint64_t similar = 0;

    for (uint64_t i = 0; i < counts.length; i++)
        similar += middle[i] == '|' || middle[i] == ':';
    bytes_printf(out, ALIGNMENT_RULE "#\n# Aligned_sequences: 2\n# 1: %s\n# 2: %s\n", bytes_text(&sides[0].name),
                 bytes_text(&sides[1].name));
    write_matrix_name(scoring, out);
    write_value("# Gap_penalty: ", scoring, scoring->gap_open, out);
    write_value("# Extend_penalty: ", scoring, scoring->gap_extend, out);
    bytes_printf(out, "#\n# Length: %" PRIu64 "\n", counts.length);
    write_share("Identity:", counts.identities, counts.length, out);
    write_share("Similarity:", similar, counts.length, out);
    write_share("Gaps:", counts.gaps, counts.length, out);
    write_value("# Score: ", scoring, row->hit->alignment.score, out);
    bytes_append_text(out, "#\n#\n" ALIGNMENT_RULE "\n");
}

/* A line of gaps alone shows the position of the latest letter at both ends. */
static void write_side(struct side *side, int width, struct bytes *out)
{
    int64_t letters = 0;
    char start[24];

    for (int i = 0; i < width; i++)
        letters += side->columns[i] != '-';
    const int start_width = snprintf(start, sizeof start, "%6" PRId64, side->last + (letters ? side->step : 0));
    const int name_width = MIN(SHORT_NAME, MARGIN - 2 - start_width);
    side->last += letters * side->step;
    bytes_printf(out, "%-*.*s %s %.*s %6" PRId64 "\n", name_width, name_width, bytes_text(&side->name), start, width,
                 side->columns, side->last);
    side->columns += width;
}

static void write_blocks(struct side sides[2], const char *middle, size_t length, struct bytes *out)
{
    for (size_t at = 0; at < length; at += BLOCK_COLUMNS) {
        const int width = (int)MIN(length - at, BLOCK_COLUMNS);

        write_side(&sides[0], width, out);
        bytes_printf(out, "%*s%.*s\n", MARGIN, "", width, middle + at);
        write_side(&sides[1], width, out);
        bytes_append_byte(out, '\n');
    }
    bytes_append_byte(out, '\n');
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct alignment *alignment = &row->hit->alignment;
    struct side sides[2] = { { .last = alignment->query_begin, .step = 1 },
                             { .last = alignment->target_begin, .step = 1 } };
    struct bytes picture = { 0 };

    (void)writing;
    if (alignment->is_reverse)
        sides[0] = (struct side){ .last = (int64_t)row_query_positions(row).end + 1, .step = -1 };
    copy_name(row->query.id, &sides[0].name);
    copy_name(row->target.id, &sides[1].name);
    for (enum alignment_line line = LINE_QUERY; line <= LINE_TARGET; line++)
        row_write_line(row, line, &picture);

    const size_t length = picture.size / 3;
    const char *lines = bytes_text(&picture);
    if (!picture.failed) {
        sides[0].columns = lines + LINE_QUERY * length;
        sides[1].columns = lines + LINE_TARGET * length;
        write_summary(row, sides, lines + LINE_MIDDLE * length, out);
        write_blocks(sides, lines + LINE_MIDDLE * length, length, out);
    }
    out->failed |= picture.failed || sides[0].name.failed || sides[1].name.failed;
    bytes_free(&picture);
    bytes_free(&sides[0].name);
    bytes_free(&sides[1].name);
}

const struct writer pair_writer = { .refuse = writer_needs_letters,
                                    .skips_empty = true,
                                    .splits_at_origin = true,
                                    .begin = write_header,
                                    .write_row = write_row,
                                    .end = write_footer };
