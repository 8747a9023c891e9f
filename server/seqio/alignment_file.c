/* Clustal and Stockholm: blocks of lines, each a name and a stretch of its row. Gaps are dropped, but under
 * READ_ALIGNED.
 *
 * Every block has the same names in the same order. No row is whole before the last block, so one alignment at a time
 * is held in memory. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "seqio/file_format.h"

#define MOST_BYTES_HELD ((size_t)256 << 20)

/* Offsets into `names`, where each string ends in a NUL. */
struct row {
    uint32_t name, line;
    uint64_t columns;
};

struct note {
    const char *name; /* Set once `names` has stopped moving. */
    uint32_t name_offset, text;
};

struct alignment_state {
    bool is_stockholm, is_open, keeps_gaps;
    uint64_t last_line;
    struct bytes names, rows, notes;
    struct bytes letters;
    struct bytes starts; /* uint32_t: where each line of each block starts in `letters`. */
    bool has_first_block, is_line_skipped, is_annotation, are_letters_over;
    size_t next_row; /* In this block. */
};

static const char *format_name(const struct alignment_state *state)
{
    return state->is_stockholm ? stockholm_format.name : clustal_format.name;
}

#define refuse_line(state, number, err, format, ...)                                                                   \
    error_set(err, ERROR_INVALID, "line %" PRIu64 " of the %s alignment: " format, (uint64_t)(number),                 \
              format_name(state), __VA_ARGS__)

static size_t row_count(const struct alignment_state *state)
{
    return BYTES_COUNT(&state->rows, struct row);
}

static struct row *row_at(const struct alignment_state *state, size_t index)
{
    return BYTES_ITEMS(&state->rows, struct row) + index;
}

static const char *string_at(const struct alignment_state *state, uint32_t offset)
{
    return (const char *)state->names.data + offset;
}

static uint32_t keep_string(struct alignment_state *state, struct text_view text)
{
    const uint32_t offset = (uint32_t)state->names.size;

    bytes_append(&state->names, text.data, text.size);
    bytes_append_byte(&state->names, 0);
    return offset;
}

static bool check_memory(const struct alignment_state *state, struct error *err)
{
    const struct bytes *const all[] = { &state->names, &state->rows, &state->notes, &state->letters, &state->starts };
    size_t size = 0;

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (!bytes_check(all[i], err))
            return false;
        size += all[i]->size;
    }
    return size <= MOST_BYTES_HELD ||
           error_set(err, ERROR_TOO_LARGE, "one %s alignment may take at most %zu MiB; convert it to FASTA",
                     format_name(state), MOST_BYTES_HELD >> 20);
}

static bool end_block(struct alignment_state *state, uint64_t line_number, struct error *err)
{
    if (!state->next_row)
        return true;
    if (state->next_row < row_count(state))
        return refuse_line(state, line_number, err, "the block ends without a line for \"%.60s\"; is the file cut off?",
                           string_at(state, row_at(state, state->next_row)->name));
    state->has_first_block = true;
    state->next_row = 0;
    return true;
}

static bool is_named(const struct alignment_state *state, size_t row, struct text_view name)
{
    const char *own = string_at(state, row_at(state, row)->name);

    return strnlen(own, name.size + 1) == name.size && span_starts_with(name, own);
}

static bool begin_stretch(struct alignment_state *state, uint64_t line_number, struct text_view name, struct error *err)
{
    const uint32_t start = (uint32_t)state->letters.size;

    /* Blocks may lack the empty line between them. Clustal cuts names short, so there the first may come again. */
    if (state->next_row && state->next_row == row_count(state) &&
        (state->has_first_block || (state->is_stockholm && is_named(state, 0, name))) &&
        !end_block(state, line_number, err))
        return false;
    if (!state->has_first_block) {
        const struct row row = { keep_string(state, name), (uint32_t)line_number, 0 };

        bytes_append(&state->rows, &row, sizeof row);
    } else if (!is_named(state, state->next_row, name)) {
        return refuse_line(state, line_number, err, "it is for \"%.*s\", where the first block has \"%.60s\"",
                           (int)MIN(name.size, 60), name.data, string_at(state, row_at(state, state->next_row)->name));
    }
    state->next_row++;
    state->are_letters_over = false;
    bytes_append(&state->starts, &start, sizeof start);
    return check_memory(state, err);
}

/* Clustal may have spaces among the letters, and their count after them. */
static bool add_stretch(struct alignment_state *state, const struct line *line, struct text_view text,
                        struct error *err)
{
    struct row *row = row_at(state, state->next_row - 1);

    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        const size_t space = span_leading_space(span_after(text, i));
        const bool is_letter = isalpha(byte) || byte == '*';

        if (space) {
            i += space - 1;
        } else if (isdigit(byte) && !state->is_stockholm) {
            state->are_letters_over = true;
        } else if (state->are_letters_over || !(is_letter || (byte && strchr("-.~_", byte)))) {
            return refuse_line(state, line->number, err, "column %" PRIu64 " (\"%.*s\") is %s",
                               line->offset + (uint64_t)(text.data - line->text.data) + i + 1,
                               (int)MIN(text.size - i, 10), text.data + i,
                               state->are_letters_over ? "after a number, which ends the letters"
                                                       : "neither a letter nor a gap");
        } else {
            row->columns++;
            bytes_append(&state->letters, is_letter ? &byte : (const uint8_t *)"-", is_letter || state->keeps_gaps);
        }
    }
    return check_memory(state, err);
}

static bool take_row(struct alignment_state *state, const struct line *line, struct error *err)
{
    struct text_view rest = line->text;
    const struct text_view name = span_take_word(&rest);

    if (memchr(name.data, 0, name.size) || !rest.size)
        return refuse_line(state, line->number, err, "\"%.*s\" is not a name followed by letters",
                           (int)MIN(name.size, 60), name.data);
    state->is_line_skipped = false;
    return begin_stretch(state, line->number, name, err) && add_stretch(state, line, rest, err);
}

static int compare_notes(const void *first, const void *second)
{
    const struct note *a = first, *b = second;
    const int order = strcmp(a->name, b->name);

    return order ? order : COMPARE(a->text, b->text);
}

static void sort_notes(struct alignment_state *state)
{
    struct note *notes = BYTES_ITEMS(&state->notes, struct note);
    const size_t count = BYTES_COUNT(&state->notes, struct note);

    for (size_t i = 0; i < count; i++)
        notes[i].name = string_at(state, notes[i].name_offset);
    if (count)
        qsort(notes, count, sizeof *notes, compare_notes);
}

/* The first of a name's descriptions goes to the first row of that name, so that none is copied many times over. */
static struct text_view take_description(struct alignment_state *state, const char *name)
{
    struct note *notes = BYTES_ITEMS(&state->notes, struct note);
    const size_t count = BYTES_COUNT(&state->notes, struct note);
    size_t low = 0;

    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (strcmp(notes[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count || strcmp(notes[low].name, name) != 0)
        return text_view_of("");

    const struct text_view description = text_view_of(string_at(state, notes[low].text));
    notes[low].text += (uint32_t)description.size;
    return description;
}

static bool add_record(struct alignment_state *state, struct set_builder *builder, size_t index, struct error *err)
{
    const struct row *row = row_at(state, index);
    const char *name = string_at(state, row->name);
    const uint32_t *starts = BYTES_ITEMS(&state->starts, uint32_t);
    const size_t count = BYTES_COUNT(&state->starts, uint32_t);

    if (!set_builder_begin(builder, row->line, text_view_of(name), take_description(state, name), err))
        return false;
    if (row->columns != row_at(state, 0)->columns)
        return set_builder_refuse(builder, row->line, err,
                                  "its row of the %s alignment has %" PRIu64 " columns, and the first has %" PRIu64
                                  "; is the file cut off?",
                                  format_name(state), row->columns, row_at(state, 0)->columns);
    for (size_t i = index; i < count; i += row_count(state)) {
        const size_t end = i + 1 < count ? starts[i + 1] : state->letters.size;

        if (end > starts[i] &&
            !set_builder_add_letters(
                builder, &(struct line){ .text = { state->letters.data + starts[i], end - starts[i] } }, err))
            return false;
    }
    return set_builder_end(builder, err);
}

static bool end_alignment(struct alignment_state *state, struct set_builder *builder, uint64_t line_number,
                          struct error *err)
{
    bool ok = end_block(state, line_number, err);

    sort_notes(state);
    for (size_t i = 0; ok && i < row_count(state); i++)
        ok = add_record(state, builder, i, err);
    state->names.size = state->rows.size = state->notes.size = state->letters.size = state->starts.size = 0;
    state->is_open = state->has_first_block = false;
    return ok;
}

/* Sees to what both formats share, and says in `*is_taken` whether that was all. */
static bool take_common(struct alignment_state *state, const struct line *line, bool *is_taken, struct error *err)
{
    state->last_line = line->number;
    *is_taken = line->offset || !span_skip_space(line->text).size;
    if (line->offset)
        return state->is_line_skipped
                   ? !span_skip_space(line->text).size || state->is_annotation ||
                         refuse_line(state, line->number, err, "%s", "it starts with too many spaces")
                   : add_stretch(state, line, line->text, err);
    state->is_line_skipped = true;
    state->is_annotation = !*is_taken;
    return !*is_taken || end_block(state, line->number, err);
}

static bool clustal_take(void *opaque, struct set_builder *builder, const struct line *line, struct error *err)
{
    struct alignment_state *state = opaque;
    const struct text_view text = span_trim(line->text);
    bool is_taken;

    state->keeps_gaps = builder->as == READ_ALIGNED;
    if (!take_common(state, line, &is_taken, err))
        return false;
    if (is_taken)
        return true;
    if (clustal_is_title(text))
        return end_alignment(state, builder, line->number, err);
    if (span_count_of(text, "*:. ") == text.size) /* The line that marks conserved columns. */
        return end_block(state, line->number, err);
    return take_row(state, line, err);
}

static bool clustal_finish(void *opaque, struct set_builder *builder, struct error *err)
{
    struct alignment_state *state = opaque;

    return end_alignment(state, builder, state->last_line, err);
}

/* As in "#=GS name DE text". */
static bool take_annotation(struct alignment_state *state, struct text_view text, struct error *err)
{
    const struct text_view kind = span_take_word(&text), name = span_take_word(&text), feature = span_take_word(&text);

    if (!span_equals_any_case(kind, text_view_of("#=GS")) || !span_equals_any_case(feature, text_view_of("DE")))
        return true;

    struct note note = { .name_offset = keep_string(state, name) };
    note.text = keep_string(state, text);
    bytes_append(&state->notes, &note, sizeof note);
    return check_memory(state, err);
}

static bool stockholm_finish(void *opaque, struct set_builder *builder, struct error *err)
{
    const struct alignment_state *state = opaque;

    (void)builder;
    return !state->is_open ||
           refuse_line(state, state->last_line, err, "%s", "it is cut off (truncated), without its closing //");
}

static bool stockholm_take(void *opaque, struct set_builder *builder, const struct line *line, struct error *err)
{
    struct alignment_state *state = opaque;
    const struct text_view text = span_trim(line->text);
    bool is_taken;

    state->is_stockholm = true;
    state->keeps_gaps = builder->as == READ_ALIGNED;
    if (!take_common(state, line, &is_taken, err))
        return false;
    if (is_taken)
        return true;
    if (span_starts_with(text, "# STOCKHOLM")) {
        const bool ok = !row_count(state) || stockholm_finish(state, builder, err);

        state->is_open = true;
        return ok;
    }
    if (span_starts_with(text, "#"))
        return !state->is_open || take_annotation(state, text, err);
    if (!state->is_open)
        return refuse_line(state, line->number, err, "%s", "only another \"# STOCKHOLM\" may follow //");
    return span_starts_with(text, "//") ? end_alignment(state, builder, line->number, err) : take_row(state, line, err);
}

static void alignment_clear(void *opaque)
{
    struct alignment_state *state = opaque;

    bytes_free(&state->names);
    bytes_free(&state->rows);
    bytes_free(&state->notes);
    bytes_free(&state->letters);
    bytes_free(&state->starts);
}

const struct file_format clustal_format = { "Clustal",       sizeof(struct alignment_state),
                                            clustal_take,    clustal_finish,
                                            alignment_clear, NULL };
const struct file_format stockholm_format = { "Stockholm",     sizeof(struct alignment_state),
                                              stockholm_take,  stockholm_finish,
                                              alignment_clear, NULL };
