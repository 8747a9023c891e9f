#include "tests/oracle/alignment.h"

#include <stdlib.h>

#define IMPOSSIBLE (INT64_MIN / 4)

/* The best scores of paths into a cell: of all, and of those whose last step is a deletion or an insertion. */
struct cell {
    int64_t best, deletion, insertion;
};

static void *allocate_or_abort(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        abort();
    return memory;
}

static uint8_t query_letter(const struct pair *pair, uint64_t index)
{
    return pair->is_reverse ? letter_complement(pair->query[pair->query_length - 1 - index]) : pair->query[index];
}

static int64_t substitution(const struct scoring *scoring, const struct pair *pair, uint64_t row, uint64_t column)
{
    if (pair->scores)
        return pair->scores[row * SCORING_ROW + letter_code(pair->target[column])];
    return scoring->substitution[letter_code(query_letter(pair, row))][letter_code(pair->target[column])];
}

static enum operation_kind kind_of_pair(const struct scoring *scoring, const struct pair *pair, uint64_t row,
                                        uint64_t column)
{
    return letters_are_same(scoring->alphabet, query_letter(pair, row), pair->target[column]) ? OPERATION_SAME
                                                                                              : OPERATION_DIFFERENT;
}

static bool may_start(const struct pair *pair, uint64_t row, uint64_t column)
{
    return pair->mode == MODE_LOCAL || (row == 0 && column == 0) || (column == 0 && pair->mode & FREE_QUERY_START) ||
           (row == 0 && pair->mode & FREE_TARGET_START);
}

static bool may_end(const struct pair *pair, uint64_t row, uint64_t column)
{
    const bool query_is_spent = row == pair->query_length, target_is_spent = column == pair->target_length;

    return pair->mode == MODE_LOCAL || (query_is_spent && target_is_spent) ||
           (target_is_spent && pair->mode & FREE_QUERY_END) || (query_is_spent && pair->mode & FREE_TARGET_END);
}

/* Fills rows 0 to `rows` of `column`; `before` is the column to its left. */
static void fill_column(const struct scoring *scoring, const struct pair *pair, uint64_t column, uint64_t rows,
                        const struct cell *before, struct cell *cells)
{
    for (uint64_t row = 0; row <= rows; row++) {
        struct cell cell = { may_start(pair, row, column) ? 0 : IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE };

        if (column)
            cell.deletion = MAX(before[row].best - scoring->gap_open, before[row].deletion - scoring->gap_extend);
        if (row)
            cell.insertion =
                MAX(cells[row - 1].best - scoring->gap_open, cells[row - 1].insertion - scoring->gap_extend);
        if (row && column) {
            const int64_t paired = before[row - 1].best + substitution(scoring, pair, row - 1, column - 1);

            cell.best = MAX(cell.best, paired);
        }
        cell.best = MAX(cell.best, MAX(cell.deletion, cell.insertion));
        cells[row] = cell;
    }
}

struct alignment oracle_find_end(const struct scoring *scoring, const struct pair *pair)
{
    const uint64_t height = (uint64_t)pair->query_length + 1;
    struct cell *cells = allocate_or_abort(2 * height, sizeof *cells);
    struct alignment end = { .is_reverse = pair->is_reverse };
    int64_t best = IMPOSSIBLE;

    for (uint64_t column = 0; column <= pair->target_length; column++) {
        struct cell *current = cells + column % 2 * height;

        fill_column(scoring, pair, column, pair->query_length, cells + (column + 1) % 2 * height, current);
        for (uint64_t row = 0; row < height; row++)
            if (current[row].best > best && may_end(pair, row, column)) {
                best = current[row].best;
                end.query_end = (uint32_t)row;
                end.target_end = (uint32_t)column;
            }
    }
    free(cells);
    end.score = (int32_t)best;
    return end;
}

/* Writes the kind of each step from the alignment's end backwards, sets its beginnings and returns the step count. */
static size_t trace_back(const struct scoring *scoring, const struct pair *pair, const struct cell *cells,
                         struct alignment *alignment, uint8_t *steps)
{
    const uint64_t height = (uint64_t)alignment->query_end + 1;
    const int64_t saved_by_extending = scoring->gap_open - scoring->gap_extend;
    uint32_t row = alignment->query_end, column = alignment->target_end;
    int64_t needed = alignment->score; /* What the steps still to be found must add to those already taken. */
    enum operation_kind last = OPERATION_SAME;
    size_t count = 0;

    while (needed != 0 || !may_start(pair, row, column)) {
        const struct cell *cell = cells + column * height + row;
        const int64_t deletion_saves = last == OPERATION_DELETION ? saved_by_extending : 0;
        const int64_t insertion_saves = last == OPERATION_INSERTION ? saved_by_extending : 0;

        if (row && column && (cell - height - 1)->best + substitution(scoring, pair, row - 1, column - 1) == needed) {
            needed -= substitution(scoring, pair, --row, --column);
            last = kind_of_pair(scoring, pair, row, column);
        } else if (cell->deletion + deletion_saves == needed) {
            needed += scoring->gap_open - deletion_saves;
            column--;
            last = OPERATION_DELETION;
        } else if (cell->insertion + insertion_saves == needed) {
            needed += scoring->gap_open - insertion_saves;
            row--;
            last = OPERATION_INSERTION;
        } else {
            abort();
        }
        steps[count++] = (uint8_t)last;
    }
    alignment->query_begin = row;
    alignment->target_begin = column;
    return count;
}

struct alignment *oracle_align(const struct scoring *scoring, const struct pair *pair, struct alignment_list *list)
{
    struct alignment alignment = oracle_find_end(scoring, pair);
    const uint64_t height = (uint64_t)alignment.query_end + 1, width = (uint64_t)alignment.target_end + 1;
    struct cell *cells = allocate_or_abort(height * width, sizeof *cells);
    uint8_t *steps = allocate_or_abort(height + width, 1);
    uint32_t *operations = allocate_or_abort(height + width, sizeof *operations);

    for (uint64_t column = 0; column < width; column++)
        fill_column(scoring, pair, column, height - 1, cells + (column ? column - 1 : 0) * height,
                    cells + column * height);
    for (size_t step = trace_back(scoring, pair, cells, &alignment, steps); step--;)
        if (alignment.operation_count && OPERATION_KIND(operations[alignment.operation_count - 1]) == steps[step])
            operations[alignment.operation_count - 1] += OPERATION(0, 1);
        else
            operations[alignment.operation_count++] = OPERATION(steps[step], 1);
    alignment_list_add(list, &alignment, operations);
    if (list->alignments.failed || list->operations.failed)
        abort();
    free(operations);
    free(steps);
    free(cells);
    return alignment_list_at(list, alignment_list_count(list) - 1);
}

char *oracle_cigar(const struct alignment_list *list, const struct alignment *alignment)
{
    const uint32_t *operations = alignment_operations(list, alignment);
    struct bytes text = { 0 };

    for (uint32_t i = 0; i < alignment->operation_count; i++)
        bytes_printf(&text, "%u%c", OPERATION_LENGTH(operations[i]), OPERATION_LETTERS[OPERATION_KIND(operations[i])]);
    char *cigar = strdup(bytes_text(&text));
    bytes_free(&text);
    return cigar;
}

const char *oracle_check_cigar(const struct scoring *scoring, const struct pair *pair,
                               const struct alignment *alignment, const char *cigar)
{
    uint64_t row = alignment->query_begin, column = alignment->target_begin;
    int64_t score = 0;

    if (alignment->query_end > pair->query_length || alignment->target_end > pair->target_length)
        return "a range goes past its sequence";
    for (char *after, last = 0; *cigar; last = *after, cigar = after + 1) {
        const uint64_t length = strtoull(cigar, &after, 10);
        const uint64_t rows = *after == 'D' ? 0 : length, columns = *after == 'I' ? 0 : length;

        if (!length || !*after || !strchr(OPERATION_LETTERS, *after) || *after == last)
            return "the CIGAR is malformed";
        if (row + rows > alignment->query_end || column + columns > alignment->target_end)
            return "the CIGAR goes past a range";
        if (!rows || !columns)
            score -= scoring->gap_open + (int64_t)(length - 1) * scoring->gap_extend;
        for (uint64_t i = 0; i < MIN(rows, columns); i++) {
            if (OPERATION_LETTERS[kind_of_pair(scoring, pair, row + i, column + i)] != *after)
                return "an = or an X is wrong";
            score += substitution(scoring, pair, row + i, column + i);
        }
        row += rows;
        column += columns;
    }
    if (row != alignment->query_end || column != alignment->target_end)
        return "the CIGAR falls short of a range";
    if (!may_start(pair, alignment->query_begin, alignment->target_begin) || !may_end(pair, row, column))
        return "the mode does not allow these ranges";
    return score == alignment->score ? NULL : "the CIGAR does not earn the score";
}
