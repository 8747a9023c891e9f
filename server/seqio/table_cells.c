#include "seqio/table_cells.h"

#include <ctype.h>

#include "seq/composition.h"
#include "seqio/table.h"

#define FEWEST_LETTERS_AMONG_WORDS 4

bool pattern_has_motif_marks(struct text_view pattern)
{
    return span_count_of(pattern, "-[]{}()<>") != 0;
}

static size_t prime_size(struct text_view text)
{
    return span_starts_with(text, "'")                                            ? 1
           : span_starts_with(text, "\u2032") || span_starts_with(text, "\u2019") ? 3
                                                                                  : 0;
}

struct text_view cell_without_ends(struct text_view cell)
{
    if (!span_starts_with(cell, "5") || !prime_size(span_after(cell, 1)))
        return cell;
    cell = span_after(cell, 1 + prime_size(span_after(cell, 1)));
    for (size_t size = 1; size <= 3 && size < cell.size; size += 2) {
        if (cell.data[cell.size - size - 1] == '3' && prime_size(span_after(cell, cell.size - size)) == size) {
            cell.size -= size + 1;
            break;
        }
    }
    cell = span_trim(cell);
    cell = span_after(cell, span_starts_with(cell, "-"));
    cell.size -= cell.size && cell.data[cell.size - 1] == '-';
    return span_trim(cell);
}

static bool resembles_dna(struct text_view cell)
{
    size_t size = 0, bases = 0, codes = 0;

    for (size_t i = 0; i < cell.size; i++) {
        const uint8_t byte = cell.data[i];

        size += byte > ' ' && byte < 0x80;
        codes += isalpha(byte) && letter_is_dna(byte);
        bases += isalpha(byte) && LETTER_BIT(byte) & PLAIN_DNA_CODES;
    }
    if (codes == size)
        return size && (bases == size || !span_is_capitalized(cell));
    return (4 * bases >= 3 * size && !isdigit(cell.data[cell.size - 1])) || (bases >= 10 && 2 * bases >= size);
}

/* N-{P}-[ST]-x(2,4), but not a name such as IL-6 or N-glycosylation. */
static bool resembles_motif(struct text_view cell)
{
    const bool has_dashes = span_contains(cell, "-");
    size_t letters = 0, run = 0;
    bool is_enclosed = false;

    for (size_t i = 0; i < cell.size; i++) {
        const uint8_t byte = cell.data[i];

        if (strchr("([{}])", byte))
            is_enclosed = strchr("([{", byte) != NULL;
        else if (!is_enclosed && !isalpha(byte) && !strchr("-<>.", byte))
            return false;
        run = !is_enclosed && isalpha(byte) ? run + 1 : 0;
        letters += isalpha(byte) != 0;
        if (run > 1 && (has_dashes || (islower(byte) && byte != 'x')))
            return false;
    }
    return letters != 0;
}

static bool resembles_protein(struct text_view cell)
{
    struct text_view rest = cell;
    const size_t first_word = span_take_word(&rest).size;
    size_t letters = 0, others = 0;

    for (size_t i = 0; i < cell.size; i++) {
        letters += isalpha(cell.data[i]) || cell.data[i] == '*';
        others += !isalpha(cell.data[i]) && cell.data[i] != '*' && cell.data[i] != ' ';
    }
    return letters && (!others || (others == 1 && letters >= 12)) && !span_is_capitalized(cell) &&
           (!rest.size || first_word == 10 || (first_word == 3 && cell.size % 4 == 3));
}

bool cell_resembles_sequence(struct text_view cell, enum sequence_type type)
{
    cell = cell_without_ends(cell);
    if (pattern_has_motif_marks(cell) && resembles_motif(cell))
        return true;
    return type == SEQUENCE_DNA ? resembles_dna(cell) : resembles_protein(cell);
}

static enum heading word_heading(struct text_view word)
{
    static const char *const words[] = {
        [HEADING_SUBJECT] = "primer oligo oligonucleotide probe guide sgrna grna crrna barcode site adapter",
        [HEADING_SEQUENCE] = "sequence seq pattern motif peptide epitope spacer protospacer dna rna",
        [HEADING_FORWARD] = "forward fwd fw left sense",
        [HEADING_REVERSE] = "reverse rev rv right antisense",
        [HEADING_NAME] = "name id identifier label gene protein enzyme pair assay sample",
    };
    const struct text_view singular = { word.data, word.size - (tolower(word.data[word.size - 1]) == 's') };

    for (enum heading heading = HEADING_SUBJECT; heading <= HEADING_NAME; heading++)
        for (struct text_view rest = text_view_of(words[heading]); rest.size;)
            if (span_equals_any_case(singular, span_take_word(&rest)))
                return heading;
    return HEADING_NONE;
}

enum heading cell_heading(struct text_view cell)
{
    enum heading heading = HEADING_NONE;

    for (size_t start = 0, end; start < cell.size; start = MAX(end, start + 1)) {
        /* A word also ends where a capital follows a small letter, as in ForwardPrimer. */
        for (end = start; end < cell.size && isalpha(cell.data[end]); end++)
            if (end > start && isupper(cell.data[end]) && islower(cell.data[end - 1]))
                break;
        if (end > start) {
            const enum heading own = word_heading((struct text_view){ cell.data + start, end - start });

            heading = MAX(heading, own);
        }
    }
    return heading;
}

static void add_cell(struct cells *cells, size_t column, struct text_view cell)
{
    if (column >= TABLE_MOST_COLUMNS) {
        cells->has_too_many |= cell.size != 0;
        return;
    }
    cells->of[column] = cell;
    if (cell.size)
        cells->count = column + 1;
}

/* The size of the quotation that `text` starts with, both marks included, or 0. */
static size_t quotation_size(struct text_view text)
{
    for (size_t i = 1; span_starts_with(text, "\"") && i < text.size; i++)
        if (text.data[i] == '"' && (++i == text.size || text.data[i] != '"'))
            return i;
    return 0;
}

static struct text_view unquoted(struct text_view cell)
{
    cell = span_trim(cell);
    return cell.size && quotation_size(cell) == cell.size
               ? span_trim((struct text_view){ cell.data + 1, cell.size - 2 })
               : cell;
}

/* The comma of a motif's x(2,4). */
static bool is_in_range(struct text_view line, size_t comma)
{
    size_t before = comma, after = comma + 1;

    while (before && isdigit(line.data[before - 1]))
        before--;
    while (after < line.size && isdigit(line.data[after]))
        after++;
    return before && line.data[before - 1] == '(' && after < line.size && line.data[after] == ')';
}

static void split_at(struct text_view line, uint8_t separator, struct cells *cells)
{
    for (size_t column = 0; line.size; column++) {
        size_t end = 0;

        while (end < line.size && line.data[end] == ' ')
            end++;
        end += quotation_size(span_after(line, end));
        while (end < line.size && (line.data[end] != separator || (separator == ',' && is_in_range(line, end))))
            end++;
        add_cell(cells, column, unquoted((struct text_view){ line.data, end }));
        line = span_after(line, MIN(end + 1, line.size));
    }
}

static struct text_view span_through(struct text_view first, struct text_view last)
{
    return (struct text_view){ first.data, (size_t)(last.data - first.data) + last.size };
}

/* Takes a word, or all the groups of a sequence that is written in threes or tens. */
static struct text_view take_groups(struct text_view *rest, enum sequence_type type)
{
    const size_t quoted = quotation_size(*rest);

    if (quoted) {
        const struct text_view cell = unquoted((struct text_view){ rest->data, quoted });

        *rest = span_skip_space(span_after(*rest, quoted));
        return cell;
    }

    const struct text_view first = span_take_word(rest);
    struct text_view last = first, after = *rest;
    size_t groups = 1;

    if ((first.size != 3 && first.size != 10) || !cell_resembles_sequence(first, type))
        return first;
    for (; after.size && last.size == first.size; groups++) {
        struct text_view following = after;
        const struct text_view next = span_take_word(&following);

        if (next.size > first.size || next.data[-1] == '\t' || !cell_resembles_sequence(next, type))
            break;
        last = next;
        after = following;
    }
    /* Any short name after a peptide could pass for its second group. */
    if (type == SEQUENCE_PROTEIN && groups == 2)
        return first;
    *rest = after;
    return span_through(first, last);
}

static void split_at_spaces(struct text_view line, enum sequence_type type, struct cells *cells)
{
    bool is_in_name = false;
    size_t column = 0;

    for (line = span_trim(line); line.size && !cells->has_too_many;) {
        const struct text_view word = take_groups(&line, type);
        const bool is_name =
            type == SEQUENCE_DNA && (word.size < FEWEST_LETTERS_AMONG_WORDS || !cell_resembles_sequence(word, type));

        if (is_name && is_in_name && !(cell_heading(word) && cell_heading(cells->of[column - 1])))
            cells->of[column - 1] = span_through(cells->of[column - 1], word);
        else
            add_cell(cells, column++, word);
        is_in_name = is_name && column <= TABLE_MOST_COLUMNS;
    }
}

void cells_split(struct text_view line, uint8_t separator, enum sequence_type type, struct cells *cells)
{
    cells->count = 0;
    cells->has_too_many = false;
    if (separator == SPLIT_AT_SPACES)
        split_at_spaces(line, type, cells);
    else
        split_at(line, separator, cells);
}
