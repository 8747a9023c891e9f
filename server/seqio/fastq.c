/* FASTQ, wrapped or not. A line of qualities may start with @ or +, so only their count tells where a record ends. */
#include <inttypes.h>

#include "seqio/file_format.h"

/* Bounds the memory that one record can take. */
#define MOST_GAPS ((size_t)1 << 20)

enum fastq_part { BEFORE_HEADER, IN_LETTERS, IN_QUALITIES };

struct fastq_state {
    enum fastq_part part;
    bool is_line_skipped; /* The rest of a header or a separator. */
    bool has_id;
    uint64_t qualities;
    uint64_t last_quality_line;
    uint64_t first_width, last_width; /* Of the lines of qualities. */
    /* The qualities before a line that was taken for more of them though it starts with @, and where they ended. If
     * the record then turns out wrong, that line was the next header. 0 for none. */
    uint64_t doubted_qualities, doubted_line;
    struct bytes gaps; /* uint64_t: the positions of the gap marks, which are dropped together with their qualities. */
    size_t next_gap;
};

static uint64_t qualities_wanted(const struct fastq_state *state, const struct set_builder *builder)
{
    return builder->record_length + BYTES_COUNT(&state->gaps, uint64_t);
}

static bool refuse_count(const struct fastq_state *state, const struct set_builder *builder, uint64_t qualities,
                         struct error *err)
{
    return set_builder_refuse(
        builder, state->doubted_line ? state->doubted_line : state->last_quality_line, err,
        "there are %" PRIu64 " letters but %" PRIu64 " quality values; FASTQ needs one for each letter",
        qualities_wanted(state, builder), state->doubted_line ? state->doubted_qualities : qualities);
}

static bool take_header(struct fastq_state *state, struct set_builder *builder, const struct line *line,
                        struct error *err)
{
    const struct text_view text = span_skip_space(line->text);

    if (!text.size)
        return true;
    if (text.data[0] != '@' && state->doubted_line)
        return refuse_count(state, builder, state->qualities, err);
    if (text.data[0] != '@')
        return set_builder_refuse(builder, line->number, err,
                                  "the record is followed by \"%.*s\" where the @ of the next FASTQ header belongs",
                                  (int)MIN(text.size, 20), (const char *)text.data);
    state->gaps.size = 0;
    *state = (struct fastq_state){ .part = IN_LETTERS,
                                   .is_line_skipped = true,
                                   .has_id = span_skip_space(span_after(text, 1)).size != 0,
                                   .gaps = state->gaps };
    return begin_record_at_header(builder, line, span_after(text, 1), err);
}

static bool note_gaps(struct fastq_state *state, const struct set_builder *builder, const struct line *line,
                      uint64_t position, struct error *err)
{
    for (size_t i = 0; i < line->text.size; i++) {
        const uint8_t byte = line->text.data[i];
        const bool is_gap = byte == '-' || byte == '.' || byte == '~';

        if (is_gap)
            bytes_append(&state->gaps, &position, sizeof position);
        position += is_gap || byte == '*' || (byte >= 'A' && byte <= 'z');
    }
    return bytes_check(&state->gaps, err) &&
           (BYTES_COUNT(&state->gaps, uint64_t) <= MOST_GAPS ||
            set_builder_refuse(builder, line->number, err, "a FASTQ record may hold at most %zu gap marks", MOST_GAPS));
}

static bool end_if_whole(struct fastq_state *state, struct set_builder *builder, struct error *err)
{
    if (state->qualities < qualities_wanted(state, builder))
        return true;
    state->part = BEFORE_HEADER;
    return set_builder_end(builder, err);
}

static bool check_second_id(const struct fastq_state *state, const struct set_builder *builder, const struct line *line,
                            struct text_view rest, struct error *err)
{
    const struct text_view id = span_take_word(&rest);

    return !id.size || !line->is_last_fragment ||
           (state->has_id && id.size == builder->id_size && memcmp(id.data, builder->name.data, id.size) == 0) ||
           set_builder_refuse(builder, line->number, err,
                              "the + line names another record (\"%.*s\"), so the qualities may not be this one's",
                              (int)MIN(id.size, 60), id.data);
}

static bool take_letters(struct fastq_state *state, struct set_builder *builder, const struct line *line,
                         struct error *err)
{
    const struct text_view text = line->offset ? text_view_of("") : span_skip_space(line->text);
    const uint64_t length = builder->record_length, position = qualities_wanted(state, builder);

    if (span_starts_with(text, "+")) {
        state->part = IN_QUALITIES;
        state->is_line_skipped = true;
        state->last_quality_line = line->number;
        return (text.size == 1 || check_second_id(state, builder, line, span_after(text, 1), err)) &&
               end_if_whole(state, builder, err);
    }
    if (span_starts_with(text, "@"))
        return set_builder_refuse(builder, line->number, err,
                                  "a new FASTQ header comes before this record's + line and qualities");
    return set_builder_add_letters(builder, line, err) &&
           (builder->record_length - length == line->text.size || note_gaps(state, builder, line, position, err));
}

static bool keep_qualities(struct fastq_state *state, struct set_builder *builder, struct text_view text,
                           struct error *err)
{
    while (text.size) {
        const bool has_gap = state->next_gap < BYTES_COUNT(&state->gaps, uint64_t);
        const uint64_t until_gap =
            has_gap ? BYTES_ITEMS(&state->gaps, uint64_t)[state->next_gap] - state->qualities : UINT64_MAX;
        const struct text_view kept = { text.data, MIN(text.size, until_gap) };
        const bool reaches_gap = kept.size < text.size;

        if (!set_builder_add_bytes(builder, SECTION_QUALITIES, kept, err))
            return false;
        state->next_gap += reaches_gap;
        state->qualities += kept.size + reaches_gap;
        text = span_after(text, kept.size + reaches_gap);
    }
    return true;
}

static bool is_quality(uint8_t byte)
{
    return byte >= '!' && byte <= '~';
}

static bool are_qualities(struct text_view text)
{
    const uint64_t ones = UINT64_MAX / 255;
    uint64_t outside = 0, word;
    size_t at = 0;

    /* A byte's top bit comes out set if it is below ! or above ~. */
    for (; at + sizeof word <= text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        outside |= (word - '!' * ones) | (word + ones) | word;
    }
    while (at < text.size && is_quality(text.data[at]))
        at++;
    return at == text.size && !(outside & 0x80 * ones);
}

static bool take_qualities(struct fastq_state *state, struct set_builder *builder, const struct line *line,
                           struct error *err)
{
    const struct text_view text = span_trim(line->text);
    const bool is_valid = are_qualities(text), fits = state->qualities + text.size <= qualities_wanted(state, builder);
    const bool may_be_header = !line->offset && span_starts_with(text, "@");
    const bool is_evenly_wrapped = state->last_width == state->first_width && text.size <= state->first_width;

    if (may_be_header && state->qualities && !state->doubted_line) {
        state->doubted_qualities = state->qualities;
        state->doubted_line = state->last_quality_line;
    }
    if ((may_be_header && !is_valid) || (state->doubted_line && text.size && !is_evenly_wrapped))
        return refuse_count(state, builder, state->qualities, err);
    if (text.size) {
        state->last_quality_line = line->number;
        state->last_width = line->offset + text.size;
        if (state->qualities == line->offset)
            state->first_width = state->last_width;
    }
    if (!is_valid) {
        size_t at = 0;

        while (is_quality(text.data[at]))
            at++;
        return set_builder_refuse(builder, line->number, err,
                                  "quality value %" PRIu64 " is byte 0x%02X; FASTQ qualities run from ! to ~",
                                  state->qualities + at + 1, text.data[at]);
    }
    if (!fits)
        return refuse_count(state, builder, state->qualities + text.size, err);
    return keep_qualities(state, builder, text, err) && (!line->is_last_fragment || end_if_whole(state, builder, err));
}

static bool fastq_take(void *opaque, struct set_builder *builder, const struct line *line, struct error *err)
{
    struct fastq_state *state = opaque;

    state->is_line_skipped &= line->offset != 0;
    if (state->is_line_skipped)
        return true;
    if (state->part == BEFORE_HEADER)
        return take_header(state, builder, line, err);
    return state->part == IN_LETTERS ? take_letters(state, builder, line, err)
                                     : take_qualities(state, builder, line, err);
}

static bool fastq_finish(void *opaque, struct set_builder *builder, struct error *err)
{
    const struct fastq_state *state = opaque;

    return state->part == BEFORE_HEADER ||
           set_builder_refuse(builder, builder->record_line, err,
                              "the FASTQ input is cut off (truncated): it ends after %" PRIu64 " letters and %" PRIu64
                              " quality values of this record",
                              qualities_wanted(state, builder), state->qualities);
}

static void fastq_clear(void *opaque)
{
    struct fastq_state *state = opaque;

    bytes_free(&state->gaps);
}

const struct file_format fastq_format = { "FASTQ", sizeof(struct fastq_state), fastq_take, fastq_finish, fastq_clear,
                                          NULL };
