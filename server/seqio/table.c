/* The text is passed over four times: for the separator, the title and header, the columns' content, and the rows. */
#include "seqio/table.h"

#include <ctype.h>
#include <inttypes.h>

#include "seqio/table_cells.h"

/* A column with no longer cells, beside one with only longer ones, holds names such as ALB or ACTB. */
#define LONGEST_SYMBOL 6
/* Shorter cells of bases are more likely NA, or a code for something. */
#define SHORTEST_PAM 3
#define MOST_LINES_IN_ROW 20
#define NO_COLUMN SIZE_MAX

struct column {
    enum heading heading;
    uint64_t filled, sequences, numbers, plain_dna, words;
    size_t shortest, longest;
};

/* A place among the rows. */
struct cursor {
    struct text_view rest, line;
    uint64_t number, further_lines;
};

struct table {
    const struct table_options *options;
    uint8_t separator;
    bool is_plain_list; /* Nothing in it could split a line, which spares a million patterns two passes. */
    struct cursor body;
    size_t width;
    struct column columns[TABLE_MOST_COLUMNS];
    size_t name_column, sequence_columns[TABLE_MOST_SEQUENCES];
};

/* Whether the line ends inside a cell that is in quotes. */
static bool ends_in_quotes(struct text_view line, bool starts_in_quotes)
{
    bool is_in_quotes = starts_in_quotes;

    for (const uint8_t *at = line.data, *end = at + line.size; (at = memchr(at, '"', (size_t)(end - at))); at++)
        is_in_quotes = !is_in_quotes && (at == line.data || strchr("\t;,\"", at[-1]));
    return is_in_quotes;
}

/* A cell in quotes, such as a note, may hold line breaks. A quotation mark that is not closed soon is a character. */
static void take_line(struct cursor *cursor)
{
    cursor->line = span_take_line(&cursor->rest);
    cursor->number += 1 + cursor->further_lines;
    cursor->further_lines = 0;
    if (!ends_in_quotes(cursor->line, false))
        return;

    struct text_view rest = cursor->rest;
    for (unsigned further = 1; rest.size && further < MOST_LINES_IN_ROW; further++) {
        const struct text_view last = span_take_line(&rest);

        if (!ends_in_quotes(last, true)) {
            cursor->line.size = (size_t)(last.data - cursor->line.data) + last.size;
            cursor->rest = rest;
            cursor->further_lines = further;
            return;
        }
    }
}

static bool next_line(struct cursor *cursor)
{
    while (cursor->rest.size) {
        take_line(cursor);
        if (span_skip_space(cursor->line).size && !span_starts_with(span_skip_space(cursor->line), "#"))
            return true;
    }
    return false;
}

static bool next_row(const struct table *table, struct cursor *cursor, struct cells *cells)
{
    while (next_line(cursor)) {
        if (table->is_plain_list) {
            cells->count = 1;
            cells->has_too_many = false;
            cells->of[0] = span_trim(cursor->line);
            return true;
        }
        cells_split(cursor->line, table->separator, table->options->type, cells);
        if ((cells->count || cells->has_too_many) && span_count_of(cursor->line, ",; \t") < cursor->line.size)
            return true;
    }
    return false;
}

/* The one that most lines have, if half of them do. */
static uint8_t find_separator(struct cursor cursor, enum sequence_type type)
{
    static const uint8_t separators[] = { '\t', ';', ',' };
    uint64_t lines = 0, indented = 0, split[COUNT_OF(separators)] = { 0 };
    size_t best = 0;
    struct cells cells;

    for (; next_line(&cursor); lines++) {
        const struct text_view line = span_trim(cursor.line);

        indented += !memchr(line.data, '\t', line.size) && memchr(cursor.line.data, '\t', cursor.line.size);
        for (size_t i = 0; i < COUNT_OF(separators); i++) {
            if (!memchr(line.data, separators[i], line.size))
                continue;
            cells_split(line, separators[i], type, &cells);
            split[i] += cells.count > 1 || line.data[line.size - 1] == separators[i];
        }
    }
    /* A tab at a line's end marks an empty cell only among lines with columns. */
    split[0] += split[0] ? indented : 0;
    for (size_t i = 1; i < COUNT_OF(separators); i++)
        best = split[i] > split[best] ? i : best;
    return split[best] && 2 * split[best] >= lines ? separators[best] : SPLIT_AT_SPACES;
}

static size_t count_sequences(const struct table *table, const struct cells *cells)
{
    size_t count = 0;

    for (size_t i = 0; i < cells->count; i++)
        count += cell_resembles_sequence(cells->of[i], table->options->type);
    return count;
}

static bool is_word(struct text_view cell)
{
    return span_count_of(cell, "OUabcdefghijklmnopqrstuvwxyz") != 0;
}

/* Any word is a peptide, and PEPTIDE is a favourite, so in capitals it is a heading only beside another. */
static bool is_header(const struct table *table, const struct cells *cells)
{
    const bool is_dna = table->options->type == SEQUENCE_DNA;
    size_t headings = 0, sure_headings = 0, sequences = 0, words = 0;
    bool is_numbered = false; /* As in primer1, which may well be a name. */

    for (size_t i = 0; i < cells->count; i++) {
        const struct text_view cell = cells->of[i];

        if (cell_heading(cell)) {
            headings++;
            sure_headings += is_dna || is_word(cell);
            is_numbered |= isdigit(cell.data[cell.size - 1]) != 0;
        } else if (cell_resembles_sequence(cell, table->options->type)) {
            sequences++;
            words += cell.size <= 2 || (!is_dna && is_word(cell) && !pattern_has_motif_marks(cell));
        }
    }
    return (sure_headings || headings > 1) && sequences == (is_numbered ? 0 : words);
}

/* A short heading, such as HLA, UMI or Tm, is spelled like a sequence. Its row is a header all the same if it has the
 * word "name" or "id", or a heading that stands over a sequence. */
static bool is_header_with_symbols(const struct table *table, const struct cells *cells, struct cursor after)
{
    const enum sequence_type type = table->options->type;
    struct cells next;
    bool is_sure = false;

    if (cells->count < 2 || !next_row(table, &after, &next))
        return false;
    for (size_t i = 0; i < cells->count; i++) {
        const struct text_view cell = cells->of[i];

        if (!cell_heading(cell)) {
            if (cell.size > LONGEST_SYMBOL && cell_resembles_sequence(cell, type))
                return false;
        } else if (!isdigit(cell.data[cell.size - 1])) {
            is_sure |= span_equals_any_case(cell, text_view_of("name")) ||
                       span_equals_any_case(cell, text_view_of("id")) ||
                       (next.count == cells->count && next.of[i].size > LONGEST_SYMBOL &&
                        cell_heading(cell) != HEADING_NAME && !cell_heading(next.of[i]) &&
                        cell_resembles_sequence(next.of[i], type) && (type == SEQUENCE_DNA || !is_word(next.of[i])));
        }
    }
    return is_sure;
}

/* Prose is split like cells, and some of its words are fit to be sequences: "march" is DNA, and any word a peptide. */
static bool is_sentence(const struct table *table, const struct cells *cells, struct cursor after)
{
    struct text_view words = after.line;
    struct cells next;

    span_take_word(&words);
    span_take_word(&words);
    if (table->separator != SPLIT_AT_SPACES || !words.size || !span_count_of(after.line, "eo") ||
        !next_row(table, &after, &next))
        return false;
    if (table->options->type == SEQUENCE_PROTEIN)
        return next.count < cells->count || is_header(table, &next);
    for (size_t i = 0; i < cells->count; i++) {
        const struct text_view cell = cells->of[i];

        if (cell_resembles_sequence(cell, SEQUENCE_DNA) &&
            (cell.size > LONGEST_SYMBOL || !span_count_of(cell, "bdhimsvw")))
            return false;
    }
    return true;
}

/* A row that fills a header's columns is no title, though its sequence be mistyped. A row of units names nothing. */
static bool fills_columns(const struct table *table, const struct cells *header, const struct cells *cells)
{
    size_t headed = 0;

    if (table->separator == SPLIT_AT_SPACES || cells->count < 2)
        return false;
    for (size_t i = 0; i < header->count; i++) {
        if (!cell_heading(header->of[i]))
            continue;
        if (i >= cells->count || !cells->of[i].size)
            return false;
        headed++;
    }
    return headed > 1;
}

/* Leaves `body` before the first row with a sequence, or at an earlier one that can be refused. */
static void skip_title_and_header(struct table *table, struct warnings *warnings)
{
    struct cursor cursor = table->body, body = cursor, title = { 0 };
    struct cells cells, header = { 0 };

    for (;; body = cursor) {
        if (!next_row(table, &cursor, &cells)) {
            if (header.count > 1 && !title.number)
                table->body = cursor;
            return;
        }
        if (is_header(table, &cells) || is_header_with_symbols(table, &cells, cursor))
            header = cells;
        else if ((count_sequences(table, &cells) && !is_sentence(table, &cells, cursor)) ||
                 fills_columns(table, &header, &cells))
            break;
        else if (!title.number)
            title = cursor;
    }
    table->body = body;
    /* Split at spaces, headings stand over their columns only if there are as many. */
    for (size_t i = 0; i < header.count && (table->separator != SPLIT_AT_SPACES || header.count == cells.count); i++)
        table->columns[i].heading = cell_heading(header.of[i]);
    if (title.number)
        warnings_add(warnings, "line %" PRIu64 " (\"%.*s\") has no sequence and was skipped as a title", title.number,
                     (int)MIN(title.line.size, 60), title.line.data);
}

/* Spaces cannot show an empty cell, so a row without a name has no columns to speak of. */
static bool has_only_sequences(const struct table *table, const struct cells *cells)
{
    return table->separator == SPLIT_AT_SPACES && cells->count == table->options->sequence_count;
}

static void survey_columns(struct table *table)
{
    struct cells cells;

    for (struct cursor cursor = table->body; next_row(table, &cursor, &cells);) {
        if (has_only_sequences(table, &cells))
            continue;
        table->width = MAX(table->width, cells.count);
        for (size_t i = 0; i < cells.count; i++) {
            const struct text_view cell = cells.of[i];
            struct column *column = &table->columns[i];

            if (!cell.size)
                continue;
            column->shortest = column->filled++ ? MIN(column->shortest, cell.size) : cell.size;
            column->longest = MAX(column->longest, cell.size);
            column->sequences += cell_resembles_sequence(cell, table->options->type);
            column->numbers += span_count_of(cell, "0123456789.,") == cell.size;
            column->plain_dna += span_count_of(cell, "ACGTUNacgtun") == cell.size;
            column->words += table->options->type == SEQUENCE_PROTEIN && is_word(cell);
        }
    }
}

/* Sets of columns are masks. */
#define COLUMN_BIT(index) (UINT64_C(1) << (index))

static size_t count_columns(uint64_t columns)
{
    return (size_t)__builtin_popcountll(columns);
}

/* Each test narrows the choice if it is still too wide, and only if enough columns pass. */
static uint64_t find_sequence_columns(const struct table *table)
{
    enum { IS_HEADED_SO, IS_NOT_HEADED_AS_NAMES, HAS_ONLY_SEQUENCES, IS_LONGER_THAN_SYMBOLS, TESTS };
    const size_t wanted = table->options->sequence_count;
    uint64_t chosen = 0, passing[TESTS] = { 0 };
    size_t shortest_sequence = 0;
    bool has_sequence_heading = false;

    for (size_t i = 0; i < TABLE_MOST_COLUMNS; i++)
        has_sequence_heading |= table->columns[i].heading == HEADING_SEQUENCE;
    for (size_t i = 0; i < table->width; i++) {
        const struct column *column = &table->columns[i];

        if (column->filled && 2 * column->sequences >= column->filled &&
            !(has_sequence_heading && column->heading == HEADING_NAME)) {
            chosen |= COLUMN_BIT(i);
            /* Beside "integrin", RGD is no gene's symbol. */
            if (column->words < column->filled)
                shortest_sequence = MAX(shortest_sequence, column->shortest);
        }
    }
    for (size_t i = 0; i < table->width; i++) {
        const struct column *column = &table->columns[i];
        const bool has_symbols = column->longest <= LONGEST_SYMBOL && column->longest < shortest_sequence &&
                                 (table->options->type == SEQUENCE_PROTEIN || column->plain_dna < column->filled);
        const bool passes[TESTS] = { column->heading >= HEADING_SEQUENCE && column->heading != HEADING_NAME,
                                     column->heading != HEADING_NAME, column->sequences == column->filled,
                                     !has_symbols };

        for (size_t test = 0; test < TESTS; test++)
            passing[test] |= passes[test] ? COLUMN_BIT(i) : 0;
    }
    for (size_t test = 0; test < TESTS; test++)
        if (count_columns(chosen & passing[test]) >= wanted)
            chosen &= passing[test];
    return chosen;
}

static size_t find_name_column(const struct table *table, uint64_t sequence_columns)
{
    size_t best = NO_COLUMN;
    int best_rank = 0;

    for (size_t i = 0; i < table->width; i++) {
        const struct column *column = &table->columns[i];
        const int rank = column->heading == HEADING_NAME || column->heading == HEADING_SUBJECT ? 3
                         : column->numbers < column->filled                                    ? 2
                                                                                               : i == 0;

        if (column->filled && !(sequence_columns & COLUMN_BIT(i)) && rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static bool refuse_columns(const struct table *table, uint64_t found, struct error *err)
{
    const bool wants_pairs = table->options->sequence_count == 2;
    struct cursor first = table->body;
    struct bytes what = { 0 };
    struct cells cells;

    next_row(table, &first, &cells);
    bytes_append_text(&what, !found ? "no column" : count_columns(found) == 1 ? "only column" : "columns");
    for (uint64_t rest = found; rest; rest &= rest - 1)
        bytes_printf(&what, "%s %d", rest == found ? "" : rest & (rest - 1) ? "," : " and", __builtin_ctzll(rest) + 1);
    error_fill(err, ERROR_INVALID, "", "%.100s could hold %s sequences (line %" PRIu64 " is \"%.*s\"); give %s",
               bytes_text(&what), table->options->type == SEQUENCE_DNA ? "DNA" : "protein", first.number,
               (int)MIN(first.line.size, 80), first.line.data,
               wants_pairs ? "a row for each pair, under the header: id, forward, reverse"
                           : "a row for each sequence, or head the column to use with \"sequence\"");
    bytes_free(&what);
    return false;
}

static bool choose_columns(struct table *table, struct error *err)
{
    const uint64_t found = find_sequence_columns(table);
    size_t *chosen = table->sequence_columns;

    if (count_columns(found) != table->options->sequence_count)
        return refuse_columns(table, found, err);
    const size_t left = (size_t)__builtin_ctzll(found), right = 63 - (size_t)__builtin_clzll(found);
    const bool is_swapped = table->columns[left].heading == HEADING_REVERSE;

    chosen[0] = is_swapped ? right : left;
    chosen[1] = is_swapped ? left : right;
    table->name_column = find_name_column(table, found);
    return true;
}

/* A PAM beside a spacer, or a probe beside its primers, might be taken for part of what was searched. */
static void warn_of_unused_columns(const struct table *table, struct warnings *warnings)
{
    for (size_t i = 0; table->options->type == SEQUENCE_DNA && i < table->width; i++) {
        const struct column *column = &table->columns[i];

        if (column->filled && column->plain_dna == column->filled && column->shortest >= SHORTEST_PAM &&
            i != table->name_column && i != table->sequence_columns[0] && i != table->sequence_columns[1])
            warnings_add(warnings, "column %zu holds DNA too, and was not used", i + 1);
    }
}

static bool fill_row(const struct table *table, const struct cells *cells, struct table_row *row, struct error *err)
{
    const bool has_columns = !has_only_sequences(table, cells);

    if (cells->has_too_many)
        return error_set(err, ERROR_INVALID, "line %" PRIu64 " has more than %d columns", row->line,
                         TABLE_MOST_COLUMNS);
    if (has_columns && table->separator == SPLIT_AT_SPACES && table->options->type == SEQUENCE_PROTEIN &&
        cells->count != table->width)
        return error_set(err, ERROR_INVALID,
                         "line %" PRIu64
                         " has %zu columns, and another has %zu; put tabs or commas between the columns",
                         row->line, cells->count, table->width);
    if (has_columns && table->name_column < cells->count)
        row->name = cells->of[table->name_column];
    for (size_t i = 0; i < table->options->sequence_count; i++) {
        const size_t column = has_columns ? table->sequence_columns[i] : i;

        if (column >= cells->count || !cells->of[column].size)
            return error_set(err, ERROR_INVALID, "line %" PRIu64 " has no sequence in column %zu", row->line,
                             column + 1);
        row->sequences[i] = cell_without_ends(cells->of[column]);
    }
    return true;
}

bool table_read(struct text_view text, const struct table_options *options, struct warnings *warnings,
                struct error *err)
{
    struct table table = { .options = options, .body.rest = text };
    struct cells cells;

    table.is_plain_list = options->sequence_count == 1 && !span_count_of(text, "\t;, \"\xc2\xe2\xe3");
    table.separator = table.is_plain_list ? SPLIT_AT_SPACES : find_separator(table.body, options->type);
    skip_title_and_header(&table, warnings);
    if (!table.is_plain_list)
        survey_columns(&table);
    if (table.width && !choose_columns(&table, err))
        return false;
    warn_of_unused_columns(&table, warnings);
    for (struct cursor cursor = table.body; next_row(&table, &cursor, &cells);) {
        struct table_row row = { .line = cursor.number, .name = text_view_of("") };

        if (!fill_row(&table, &cells, &row, err) || !options->take_row(options->context, &row, err))
            return false;
    }
    return true;
}
