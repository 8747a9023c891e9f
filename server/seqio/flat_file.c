/* GenBank and EMBL (UniProt's text too): entries of keyword lines, then the letters, then //. */
#include <ctype.h>
#include <inttypes.h>

#include "seqio/file_format.h"

enum entry_part { BETWEEN_ENTRIES, IN_KEYWORDS, IN_DESCRIPTION, IN_LETTERS };

struct flat_state {
    enum entry_part part;
    size_t indent;          /* Of the entry's first line; a line that is further in goes on from the one above. */
    uint64_t stated_length; /* 0 if the first line gives none. */
    struct bytes id, description;
};

struct dialect {
    const char *first, *description, *version, *contig, *letters; /* Keywords. */
};

static const struct dialect genbank = { "LOCUS", "DEFINITION", "VERSION", "CONTIG", "ORIGIN" },
                            embl = { "ID", "DE", "SV", "CO", "SQ" };

static bool is_word(struct text_view word, const char *text)
{
    return span_equals_any_case(word, text_view_of(text));
}

static bool is_keyword(struct text_view word, const char *keyword)
{
    return word.size == strlen(keyword) && span_starts_with(word, keyword);
}

static struct text_view without_last(struct text_view word, uint8_t mark)
{
    word.size -= word.size && word.data[word.size - 1] == mark;
    return word;
}

/* 0 unless the word is a number. */
static uint64_t number_in(struct text_view word)
{
    uint64_t number = 0;

    for (size_t i = 0; i < word.size; i++) {
        if (!isdigit(word.data[i]) || i > 15)
            return 0;
        number = number * 10 + (word.data[i] - '0');
    }
    return number;
}

static struct text_view span_of_bytes(const struct bytes *bytes)
{
    return bytes->size ? (struct text_view){ bytes->data, bytes->size } : text_view_of("");
}

static bool rename_entry(struct flat_state *state, struct set_builder *builder, struct error *err)
{
    return bytes_check(&state->id, err) && bytes_check(&state->description, err) &&
           set_builder_rename(builder, span_of_bytes(&state->id), without_last(span_of_bytes(&state->description), '.'),
                              err);
}

/* `rest` reads as in "NC_001416 48502 bp DNA" or "X56734; SV 1; linear; mRNA; STD; PLN; 1859 BP." */
static bool begin_entry(struct flat_state *state, struct set_builder *builder, uint64_t line_number,
                        struct text_view rest, struct error *err)
{
    struct text_view previous = without_last(span_take_word(&rest), ';');
    bool is_circular = false;

    state->part = IN_KEYWORDS;
    state->stated_length = state->id.size = state->description.size = 0;
    bytes_append(&state->id, previous.data, previous.size);
    for (struct text_view word; rest.size; previous = word) {
        word = without_last(without_last(span_take_word(&rest), ';'), '.');
        if (is_keyword(previous, "SV") && number_in(word))
            bytes_printf(&state->id, ".%" PRIu64, number_in(word));
        if (is_word(word, "bp") || is_word(word, "aa"))
            state->stated_length = number_in(previous);
        is_circular |= is_word(word, "circular");
    }
    if (!set_builder_begin(builder, line_number, span_of_bytes(&state->id), text_view_of(""), err))
        return false;
    builder->is_circular = is_circular;
    return true;
}

/* People leave out the closing // when they paste an entry, which does no harm if every letter is there. */
static bool end_entry(struct flat_state *state, struct set_builder *builder, bool is_closed, struct error *err)
{
    const uint64_t length = builder->record_length;

    if (state->part == BETWEEN_ENTRIES)
        return true;
    if (!is_closed && (!length || length != state->stated_length))
        return set_builder_refuse(
            builder, builder->record_line, err,
            "the entry is cut off (truncated): it stops after %" PRIu64 " letters, without its closing //", length);
    if (length && state->stated_length && length != state->stated_length)
        warnings_add(&builder->summary.warnings,
                     "the entry on line %" PRIu64 " states a length of %" PRIu64 " but has %" PRIu64 " letters",
                     builder->record_line, state->stated_length, length);
    state->part = BETWEEN_ENTRIES;
    return rename_entry(state, builder, err) && set_builder_end(builder, err);
}

static void add_description(struct flat_state *state, struct text_view text)
{
    if (!text.size || state->description.size >= LINE_FRAGMENT_BYTES)
        return;
    if (state->description.size)
        bytes_append_byte(&state->description, ' ');
    bytes_append(&state->description, text.data, text.size);
}

static bool take_keyword(const struct dialect *dialect, struct flat_state *state, struct set_builder *builder,
                         struct text_view keyword, struct text_view rest, struct error *err)
{
    state->part = IN_KEYWORDS;
    if (is_keyword(keyword, dialect->description)) {
        state->part = IN_DESCRIPTION;
        add_description(state, rest);
    } else if (is_keyword(keyword, dialect->version) && without_last(rest, '.').size) {
        const struct text_view accession = span_take_word(&rest);

        state->id.size = 0;
        bytes_append(&state->id, accession.data, accession.size);
    } else if (is_keyword(keyword, dialect->contig)) {
        builder->is_contig = true;
    } else if (is_keyword(keyword, dialect->letters)) {
        state->part = IN_LETTERS;
        return rename_entry(state, builder, err);
    }
    return true;
}

static bool take_line(const struct dialect *dialect, struct flat_state *state, struct set_builder *builder,
                      const struct line *line, struct error *err)
{
    if (line->offset)
        return state->part != IN_LETTERS || set_builder_add_letters(builder, line, err);

    const struct text_view text = span_trim(line->text);
    const size_t indent = (size_t)(text.data - line->text.data);
    const bool is_continued = state->part != BETWEEN_ENTRIES && indent > state->indent;
    struct text_view rest = text;
    const struct text_view keyword = span_take_word(&rest);

    if (!text.size)
        return true;
    if (is_keyword(text, "//"))
        return end_entry(state, builder, true, err);
    if (!is_continued && is_keyword(keyword, dialect->first)) {
        state->indent = indent;
        return end_entry(state, builder, false, err) && begin_entry(state, builder, line->number, rest, err);
    }
    if (state->part == BETWEEN_ENTRIES) {
        if (text.data[0] == '>' || is_keyword(keyword, genbank.first) || is_keyword(keyword, embl.first))
            return set_builder_refuse(builder, line->number, err,
                                      "a record in another format follows; one input holds one format");
        warnings_add(&builder->summary.warnings, "line %" PRIu64 " is in no entry and was skipped", line->number);
        return true;
    }
    if (state->part == IN_LETTERS)
        return set_builder_add_letters(builder, line, err);
    if (!is_continued)
        return take_keyword(dialect, state, builder, keyword, rest, err);
    if (state->part == IN_DESCRIPTION)
        add_description(state, text);
    return true;
}

static bool genbank_take(void *state, struct set_builder *builder, const struct line *line, struct error *err)
{
    return take_line(&genbank, state, builder, line, err);
}

static bool embl_take(void *state, struct set_builder *builder, const struct line *line, struct error *err)
{
    return take_line(&embl, state, builder, line, err);
}

static bool flat_finish(void *state, struct set_builder *builder, struct error *err)
{
    return end_entry(state, builder, false, err);
}

static void flat_clear(void *opaque)
{
    struct flat_state *state = opaque;

    bytes_free(&state->id);
    bytes_free(&state->description);
}

const struct file_format genbank_format = { "GenBank", sizeof(struct flat_state), genbank_take, flat_finish, flat_clear,
                                            NULL };
const struct file_format embl_format = { "EMBL", sizeof(struct flat_state), embl_take, flat_finish, flat_clear, NULL };
