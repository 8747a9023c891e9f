/* PIR, also called NBRF: a header such as ">P1;name", a line of title, and letters that end in *. */
#include <ctype.h>

#include "seqio/file_format.h"

/* Marks of how well a stretch is known, and Modeller's break between chains. */
#define PUNCTUATION "()=,./"

enum pir_part { BEFORE_RECORDS, AT_TITLE, IN_LETTERS };

struct pir_state {
    enum pir_part part;
    bool is_line_skipped, is_citation_next;
    bool has_star; /* The last thing read is a *, which ends the letters unless more of them follow. */
    struct bytes id;
};

bool pir_is_header(struct text_view line)
{
    static const char *const starts[] = {
        ">P1;", ">F1;", ">D1;", ">DL;", ">DC;", ">RL;", ">RC;", ">N1;", ">N3;", ">XX;"
    };

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts_with(line, starts[i]))
            return true;
    return false;
}

static bool pir_finish(void *opaque, struct set_builder *builder, struct error *err)
{
    const struct pir_state *state = opaque;

    if (state->part == BEFORE_RECORDS)
        return true;
    if (!state->has_star)
        return set_builder_refuse(builder, builder->record_line, err,
                                  "the PIR record is cut off (truncated): its letters do not end in *");
    return set_builder_end(builder, err);
}

static bool take_header(struct pir_state *state, struct set_builder *builder, const struct line *line,
                        struct text_view text, struct error *err)
{
    if (!pir_finish(state, builder, err))
        return false;
    if (!pir_is_header(text))
        return set_builder_refuse(builder, line->number, err,
                                  "a header that is not PIR's follows; one input holds one format");
    text = span_after(text, strlen(">P1;"));

    const struct text_view id = span_take_word(&text);
    state->part = AT_TITLE;
    state->has_star = false;
    state->id.size = 0;
    bytes_append(&state->id, id.data, id.size);
    return bytes_check(&state->id, err) && set_builder_begin(builder, line->number, id, text_view_of(""), err);
}

static bool take_letters(struct pir_state *state, struct set_builder *builder, const struct line *line,
                         struct error *err)
{
    const struct text_view text = span_trim(line->text);

    if (!text.size)
        return true;
    if (state->has_star && !set_builder_add_letters(builder, &(struct line){ .text = text_view_of("*") }, err))
        return false;
    state->has_star = text.data[text.size - 1] == '*';
    for (size_t start = (size_t)(text.data - line->text.data), end = start + text.size - state->has_star;
         start < end;) {
        struct line run = { { line->text.data + start, 0 }, line->number, line->offset + start, false };

        while (start + run.text.size < end &&
               !memchr(PUNCTUATION, run.text.data[run.text.size], sizeof PUNCTUATION - 1))
            run.text.size++;
        if (!set_builder_add_letters(builder, &run, err))
            return false;
        start += run.text.size + 1;
    }
    return true;
}

static bool pir_take(void *opaque, struct set_builder *builder, const struct line *line, struct error *err)
{
    struct pir_state *state = opaque;
    const struct text_view text = span_trim(line->text);

    if (!line->offset) {
        const bool is_annotation = text.size >= 2 && isupper(text.data[0]) && text.data[1] == ';';

        state->is_line_skipped =
            is_annotation || state->is_citation_next || state->part == AT_TITLE || span_starts_with(text, ">");
        state->is_citation_next = state->part != AT_TITLE && span_starts_with(text, "R;");
        if (state->part == AT_TITLE) {
            state->part = IN_LETTERS;
            return set_builder_rename(builder, (struct text_view){ state->id.data, state->id.size }, text, err);
        }
        if (span_starts_with(text, ">"))
            return take_header(state, builder, line, text, err);
    }
    return state->is_line_skipped || take_letters(state, builder, line, err);
}

static void pir_clear(void *opaque)
{
    struct pir_state *state = opaque;

    bytes_free(&state->id);
}

const struct file_format pir_format = { "PIR", sizeof(struct pir_state), pir_take, pir_finish, pir_clear, NULL };
