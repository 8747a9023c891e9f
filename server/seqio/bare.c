/* Text without a header, which counts as one sequence only if it is laid out as one.
 *
 * Names, accessions, lists and prose are letters too, so it is the layout that tells: a sequence comes in lines of one
 * width, perhaps in blocks of one size, perhaps with its positions at the lines' ends. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "seq/composition.h"
#include "seqio/file_format.h"

/* From this width on, lines or blocks are surely wrapping, and not primers or peptides. */
#define WRAPPED_WIDTH 40
#define SHORTEST_PRIMER 15
#define SHORTEST_PEPTIDE 8
#define BLOCK_LETTERS 10
#define SHOWN_BYTES 40

/* A run without white space. Its columns are its letters and gaps. */
struct word {
    uint64_t columns, number, digits;
    bool has_digits_first, has_digits_last, has_digits_inside;
    bool is_after_tab, starts_with_capital;
    uint64_t capitals, small_letters;
    uint32_t codes;
};

struct line_shape {
    uint64_t columns, letters, blocks;
    uint64_t first_block, last_block, longest_block;
    uint64_t leading_number, trailing_number;
    bool has_leading_number, has_trailing_number;
    bool is_uneven, has_names, has_tab, has_capitalized_word, has_small_letters;
    uint32_t codes;
};

struct bare_state {
    bool is_in_record, is_line_skipped, has_comments, has_blocks_or_numbers;
    bool is_item; /* One of an array, which its sender has said to be one sequence. */
    struct word word;
    struct line_shape line, previous;
    uint64_t lines, first_width; /* Of those with letters. */
    char shown[SHOWN_BYTES + 1]; /* The start of the latest line. */
};

static void add_number(struct line_shape *line, uint64_t number)
{
    if (line->blocks) {
        line->has_names |= line->has_trailing_number;
        line->has_trailing_number = true;
        line->trailing_number = number;
    } else {
        line->has_leading_number = true;
        line->leading_number = number;
    }
}

static void add_block(struct line_shape *line, const struct word *word)
{
    /* A position may touch a block of letters, but an accession has few letters. */
    line->has_names |= line->has_trailing_number || word->has_digits_inside ||
                       (word->digits && word->columns < BLOCK_LETTERS) || (word->has_digits_first && line->blocks);
    line->has_tab |= word->is_after_tab && line->blocks;
    line->is_uneven |= line->blocks && (line->last_block != line->first_block || word->columns > line->first_block);
    line->has_capitalized_word |= word->starts_with_capital && word->capitals == 1 && word->small_letters >= 2;
    line->has_small_letters |= word->small_letters != 0;
    if (word->has_digits_first && !word->has_digits_last)
        add_number(line, word->number);
    if (!line->blocks++)
        line->first_block = word->columns;
    if (word->has_digits_last && !word->has_digits_first)
        add_number(line, word->number);
    line->last_block = word->columns;
    line->longest_block = MAX(line->longest_block, word->columns);
    line->columns += word->columns;
    line->letters += word->capitals + word->small_letters;
    line->codes |= word->codes;
}

static void end_word(struct bare_state *state, bool is_tab)
{
    const struct word *word = &state->word;

    if (word->columns)
        add_block(&state->line, word);
    else if (word->digits)
        add_number(&state->line, word->number);
    else
        is_tab |= word->is_after_tab;
    state->word = (struct word){ .is_after_tab = is_tab };
}

static void measure(struct bare_state *state, struct text_view text)
{
    struct word *word = &state->word;

    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        const bool is_capital = byte >= 'A' && byte <= 'Z', is_small = byte >= 'a' && byte <= 'z';

        if (byte <= ' ' || byte >= 0x80) {
            end_word(state, byte == '\t');
        } else if (byte >= '0' && byte <= '9') {
            word->number = word->number * 10 + (uint64_t)(byte - '0');
            word->digits++;
            *(word->columns ? &word->has_digits_last : &word->has_digits_first) = true;
        } else {
            word->has_digits_inside |= word->has_digits_last;
            word->starts_with_capital |= is_capital && !word->columns;
            word->columns++;
            word->capitals += is_capital;
            word->small_letters += is_small;
            word->codes |= is_capital || is_small ? LETTER_BIT(byte) : 0;
        }
    }
}

/* Prose has O and U in every other word, and protein next to never. */
static bool has_prose_letters(const struct line_shape *line)
{
    return line->codes & ~DNA_CODES &&
           line->codes & (LETTER_BIT('O') | LETTER_BIT('U') | LETTER_BIT('B') | LETTER_BIT('J'));
}

bool line_is_words(struct text_view text)
{
    struct bare_state state = { 0 };
    const struct line_shape *line = &state.line;

    measure(&state, text);
    end_word(&state, false);
    return line->blocks > 1 && line->longest_block < 2 * BLOCK_LETTERS && line->codes & ~DNA_CODES &&
           (line->has_capitalized_word || (line->is_uneven && has_prose_letters(line)));
}

static bool is_three_letter_code(const char *text)
{
    static const char names[] = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL";
    char name[4] = "";
    size_t letters = 0;

    for (; *text; text++) {
        if (!isalpha((uint8_t)*text))
            continue;
        name[letters++ % 3] = (char)toupper((uint8_t)*text);
        if (letters % 3 == 0 && !strstr(names, name))
            return false;
    }
    return letters >= 9;
}

#define GIVE_FASTA ". Give FASTA, with a line such as \">name\" above each sequence"
#define A_NAME "has a name, an accession or a column of numbers, and accessions are not looked up"
#define A_TABLE "has columns, such as a name and a sequence, or two sequences"
#define WORDS "is words, not sequence letters; a title needs > before it, and prose goes in match's text"

/* Why the line is no part of a sequence, or NULL. */
static const char *judge_line(const struct bare_state *state)
{
    const struct line_shape *line = &state->line;
    const bool has_only_bases = !(line->codes & ~PLAIN_DNA_CODES), is_dna = !(line->codes & ~DNA_CODES);
    const uint64_t block = line->first_block;

    if (line->has_names)
        return line->has_tab ? A_TABLE : A_NAME;
    if (!state->lines && is_three_letter_code(state->shown))
        return "is in three-letter code; write one letter for each amino acid";
    if (line->blocks == 1)
        return !state->is_item && !state->lines && line->columns >= 5 && line->columns < SHORTEST_PRIMER &&
                       line->has_small_letters && (has_prose_letters(line) || (line->has_capitalized_word && !is_dna))
                   ? WORDS
                   : NULL;
    if (line->longest_block > BLOCK_LETTERS && (line->is_uneven || line->has_tab || block < WRAPPED_WIDTH))
        return has_prose_letters(line) && line->longest_block < 2 * BLOCK_LETTERS ? WORDS : A_TABLE;
    if (has_only_bases || (!line->is_uneven && block >= BLOCK_LETTERS && !line->has_tab && !line->has_capitalized_word))
        return NULL;
    if (line->has_tab)
        return A_TABLE;
    if (line->is_uneven || line->has_capitalized_word || has_prose_letters(line))
        return WORDS;
    return line->has_small_letters && !is_dna && block != 1 && block != 3 ? WORDS : NULL;
}

static bool is_step(uint64_t from, uint64_t to, const struct line_shape *line)
{
    const uint64_t step = from < to ? to - from : from - to;

    return step == line->columns || step == line->letters;
}

/* Why the line does not go on from the one above, or NULL. */
static const char *judge_wrapping(const struct bare_state *state)
{
    const struct line_shape *line = &state->line, *previous = &state->previous;

    if (line->has_leading_number && previous->has_leading_number)
        return is_step(previous->leading_number, line->leading_number, previous) ? NULL : "is numbered as in a list";
    if (line->has_trailing_number && previous->has_trailing_number)
        return is_step(previous->trailing_number, line->trailing_number, line) ? NULL : A_NAME;
    /* Text that was copied from the middle of a numbered line lacks that line's number. */
    if (state->is_item || (state->lines == 1 && line->has_leading_number))
        return NULL;
    if (line->columns > state->first_width || previous->columns != state->first_width)
        return state->has_comments ? "follows comments and a name, as in an IntelliGenetics or MASE file"
               : state->lines == 1 && line->columns >= 2 * state->first_width
                   ? "is far longer than the line above, which may be a title that lacks its >"
                   : "is not wrapped like the lines above, so this may be a list of several sequences";
    return NULL;
}

static bool end_line(struct bare_state *state, struct set_builder *builder, uint64_t number, struct error *err)
{
    end_word(state, false);
    if (state->line.blocks) {
        const char *fault = judge_line(state);

        if (!fault && state->lines)
            fault = judge_wrapping(state);
        if (fault && state->is_item)
            return set_builder_refuse(builder, 0, err, "it is no sequence: \"%s\" %s", state->shown, fault);
        if (fault)
            return error_set(err, ERROR_INVALID,
                             "the input is not one bare sequence: line %" PRIu64 " (\"%s\") %s" GIVE_FASTA, number,
                             state->shown, fault);
        state->has_blocks_or_numbers |=
            state->line.blocks > 1 || state->line.has_leading_number || state->line.has_trailing_number;
        if (!state->lines++)
            state->first_width = state->line.columns;
        state->previous = state->line;
    }
    state->line = (struct line_shape){ 0 };
    return true;
}

static void show_line(struct bare_state *state, struct text_view line)
{
    const struct text_view text = span_trim(line);

    snprintf(state->shown, sizeof state->shown, "%.*s", (int)MIN(text.size, SHOWN_BYTES), text.data);
}

static bool bare_take(void *opaque, struct set_builder *builder, const struct line *line, struct error *err)
{
    struct bare_state *state = opaque;
    const struct text_view text = span_skip_space(line->text);

    if (!line->offset) {
        state->is_line_skipped = span_starts_with(text, ";") || span_starts_with(text, "#");
        state->has_comments |= span_starts_with(text, ";");
    }
    if (state->is_line_skipped || (!text.size && !state->is_in_record))
        return true;
    if (!state->is_in_record && !set_builder_begin(builder, 0, text_view_of(""), text_view_of(""), err))
        return false;
    state->is_in_record = true;

    const uint64_t length = builder->record_length;
    if (!set_builder_add_letters(builder, line, err))
        return span_count_of(line->text, "_|,;:=")
                   ? error_set(err, err->code,
                               "%s. Text without a FASTA header must be one sequence, not names, "
                               "accessions or a table; prose goes in match's text",
                               err->message)
                   : false;
    if (!line->offset)
        show_line(state, line->text);
    if (line->text.size >= WRAPPED_WIDTH && builder->record_length - length == line->text.size) {
        /* Of a long run of letters only the length matters. */
        state->word.has_digits_inside |= state->word.has_digits_last;
        state->word.columns += line->text.size;
        state->word.capitals += line->text.size;
    } else {
        measure(state, line->text);
    }
    return !line->is_last_fragment || end_line(state, builder, line->number, err);
}

static bool bare_finish(void *opaque, struct set_builder *builder, struct error *err)
{
    const struct bare_state *state = opaque;

    if (state->lines > 1 && state->first_width < WRAPPED_WIDTH && !state->has_blocks_or_numbers) {
        if (state->previous.columns >= MAX(SHORTEST_PEPTIDE, MIN(SHORTEST_PRIMER, state->first_width - 2)))
            return error_set(err, ERROR_INVALID,
                             "the input is not one bare sequence: its %" PRIu64
                             " lines are each as long as a primer or "
                             "a peptide, so this may be a list of several sequences" GIVE_FASTA,
                             state->lines);
        warnings_add(&builder->summary.warnings,
                     "the short lines were joined into one sequence; for several, give FASTA or an array");
    }
    return !state->is_in_record || set_builder_end(builder, err);
}

const struct file_format bare_format = { "bare", sizeof(struct bare_state), bare_take, bare_finish, NULL, NULL };

bool bare_sequence_add(struct set_builder *builder, struct text_view text, struct error *err)
{
    struct bare_state state = { .is_item = true };

    if (!set_builder_add_letters(builder, &(struct line){ .text = text }, err))
        return false;
    if (builder->record_length == text.size)
        return true;
    while (text.size) {
        const struct text_view line = span_take_line(&text);

        show_line(&state, line);
        measure(&state, line);
        if (!end_line(&state, builder, 0, err))
            return false;
    }
    return true;
}
