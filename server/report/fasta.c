/* The target's letters in each hit, on the strand that aligns, named by their region. */
#include <inttypes.h>

#include "base/text_out.h"
#include "report/writer.h"

#define LINE_LETTERS 80

/* White space would end the id early. */
static void write_id(const char *id, struct bytes *out)
{
    const size_t start = out->size;

    line_write_text(out, id);
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] == ' ' ? '_' : out->data[i];
}

static void write_title(const struct row *row, struct positions range, bool is_minus, struct bytes *out)
{
    bytes_append_byte(out, '>');
    write_id(row->target.id, out);
    bytes_printf(out, ":%" PRIu64 "-%" PRIu64 "%s ", range.start, (range.end - 1) % row->target.length + 1,
                 is_minus ? ":-" : "");
    line_write_text(out, description_of(&row->target));
    bytes_append_text(out, *description_of(&row->target) ? " [query=" : "[query=");
    line_write_text(out, row->query.id);
    bytes_append_text(out, "]\n");
}

static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct positions range = row_target_positions(row);
    const bool is_minus = row->hit->alignment.is_reverse || row->hit->target_frame < 0;
    const uint8_t *letters = row_target_letters(row);

    if (!range.start || !letters)
        return;
    write_title(row, range, is_minus, out);
    for (uint64_t done = 0, count = range.end - range.start + 1, width; done < count; done += width) {
        width = MIN(count - done, LINE_LETTERS);
        uint8_t *line = bytes_extend(out, width + 1);

        if (!line)
            return;
        if (is_minus)
            letters_reverse_complement(letters + count - done - width, width,
                                       report_target_summary(writing->report).is_rna, line);
        else
            memcpy(line, letters + done, width);
        line[width] = '\n';
    }
}

const struct writer fasta_writer = { .refuse = writer_needs_traces, .write_row = write_row };
