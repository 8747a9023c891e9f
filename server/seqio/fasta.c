/* FASTA. Letters above the first header form an unnamed record. */
#include <ctype.h>
#include <inttypes.h>

#include "seqio/file_format.h"

/* Longer than the barcodes, guides and primers that headers often quote. */
#define LEAST_MISPLACED_LETTERS 40

struct fasta_state {
    bool has_warned_of_header;
    bool is_in_record;
    bool is_line_skipped; /* The rest of a header or a comment. */
};

static bool fasta_finish(void *opaque, struct set_builder *builder, struct error *err)
{
    const struct fasta_state *state = opaque;

    return !state->is_in_record || set_builder_end(builder, err);
}

static bool is_sequence_like(uint8_t byte)
{
    return isupper(byte) || (islower(byte) && strchr("acgtun", byte));
}

/* A lost line break leaves the first line of letters in the header. */
static void warn_of_letters_in_header(struct fasta_state *state, struct set_builder *builder, const struct line *line)
{
    const struct text_view header = span_trim(line->text);
    size_t count = 0;

    while (count < header.size && is_sequence_like(header.data[header.size - 1 - count]))
        count++;
    if (count < LEAST_MISPLACED_LETTERS)
        return;
    warnings_add(&builder->summary.warnings,
                 "the header on line %" PRIu64 " ends in %zu letters that look like sequence, and were not read as "
                 "such; a sequence starts on the line below its header",
                 line->number, count);
    state->has_warned_of_header = true;
}

static bool fasta_take(void *opaque, struct set_builder *builder, const struct line *line, struct error *err)
{
    struct fasta_state *state = opaque;

    if (!line->offset) {
        const struct text_view text = span_skip_space(line->text);
        const uint8_t first = text.size ? text.data[0] : 0;

        state->is_line_skipped = first == '>' || first == ';' || first == '#';
        if (first == '>') {
            const bool ok =
                fasta_finish(state, builder, err) && begin_record_at_header(builder, line, span_after(text, 1), err);

            if (!state->has_warned_of_header)
                warn_of_letters_in_header(state, builder, line);
            state->is_in_record = true;
            return ok;
        }
    }
    if (state->is_line_skipped)
        return true;
    if (!state->is_in_record) {
        if (!span_skip_space(line->text).size)
            return true;
        state->is_in_record = true;
        if (!set_builder_begin(builder, 0, text_view_of(""), text_view_of(""), err))
            return false;
    }

    const bool is_first_line = !builder->record_length;
    if (!set_builder_add_letters(builder, line, err))
        return false;
    /* Mail and word processors wrap a long header. */
    if (is_first_line && builder->record_length < line->text.size && line_is_words(line->text))
        warnings_add(&builder->summary.warnings,
                     "line %" PRIu64 " (\"%.*s\") looks like words, and was read as sequence letters; a header must "
                     "stay on one line",
                     line->number, (int)MIN(line->text.size, 60), (const char *)line->text.data);
    return true;
}

const struct file_format fasta_format = {
    .name = "FASTA", .state_size = sizeof(struct fasta_state), .take = fasta_take, .finish = fasta_finish
};
