#include "engines/match/trace.h"

#include "engines/match/positions.h"
#include "seq/alignment.h"

/* The letters between the fixed ends, and the diagonals that the site's edits can reach. */
struct band {
    const struct needle_set *needles;
    uint32_t needle, first;
    const uint8_t *letters;
    int64_t rows, columns, edits;
    uint32_t *costs;
};

static uint32_t *cell_at(const struct band *band, int64_t row, int64_t column)
{
    return band->costs + row * (2 * band->edits + 1) + column - row + band->edits;
}

static uint32_t cost_at(const struct band *band, int64_t row, int64_t column)
{
    const bool is_inside = row >= 0 && column >= 0 && column >= row - band->edits && column <= row + band->edits;

    return is_inside ? *cell_at(band, row, column) : UNREACHED_COST;
}

static bool cell_fits(const struct band *band, int64_t row, int64_t column)
{
    return row && column && needle_fits(band->needles, band->needle, band->first + row - 1, band->letters[column - 1]);
}

static uint32_t diagonal_cost(const struct band *band, int64_t row, int64_t column)
{
    return cost_at(band, row - 1, column - 1) + (cell_fits(band, row, column) ? 0 : MISMATCH_COST);
}

static void fill_band(const struct band *band)
{
    for (int64_t row = 0; row <= band->rows; row++)
        for (int64_t column = MAX(row - band->edits, 0); column <= MIN(row + band->edits, band->columns); column++) {
            const uint32_t above = cost_at(band, row - 1, column), left = cost_at(band, row, column - 1);
            const uint32_t diagonal = row || column ? diagonal_cost(band, row, column) : 0;

            *cell_at(band, row, column) = MIN(diagonal, MIN(above, left) + GAP_COST);
        }
}

static void add_operation(struct bytes *operations, enum operation_kind kind, uint32_t length)
{
    uint32_t *last = operations->size ? (uint32_t *)(operations->data + operations->size) - 1 : NULL;

    if (last && OPERATION_KIND(*last) == kind)
        *last += OPERATION(0, length);
    else if (length)
        bytes_append(operations, &(uint32_t){ OPERATION(kind, length) }, sizeof *last);
}

/* Adds the operations from the last to the first. */
static void walk_back(const struct band *band, struct bytes *operations)
{
    for (int64_t row = band->rows, column = band->columns; row || column;) {
        const uint32_t cost = cost_at(band, row, column);
        enum operation_kind kind = OPERATION_DELETION;

        if (cost == diagonal_cost(band, row, column))
            kind = cell_fits(band, row, column) ? OPERATION_SAME : OPERATION_DIFFERENT;
        else if (!column || cost == cost_at(band, row - 1, column) + GAP_COST)
            kind = OPERATION_INSERTION;
        add_operation(operations, kind, 1);
        row -= kind != OPERATION_DELETION;
        column -= kind != OPERATION_INSERTION;
    }
}

static void reverse_operations(struct bytes *operations)
{
    uint32_t *items = BYTES_ITEMS(operations, uint32_t);

    for (size_t low = 0, high = BYTES_COUNT(operations, uint32_t); low + 1 < high; low++, high--) {
        const uint32_t first = items[low];

        items[low] = items[high - 1];
        items[high - 1] = first;
    }
}

bool site_trace_run(struct site_trace *trace, const struct match_problem *problem, const struct match_row *site)
{
    const struct needle *needle = needle_at(&problem->needles, site->needle);
    const uint32_t fixed = problem->rules.fixed_start + problem->rules.fixed_end;
    const uint32_t first = needle->flags & NEEDLE_SWAPS_ENDS ? problem->rules.fixed_end : problem->rules.fixed_start;
    const uint64_t record = record_holding(problem->text, site->start);
    struct band band = { .needles = &problem->needles,
                         .needle = site->needle,
                         .first = first,
                         .rows = needle->length - fixed,
                         .columns = (int64_t)(needle->length - fixed) + site->length_change,
                         .edits = site->differences };

    trace->operations.size = trace->letters.size = trace->costs.size = 0;
    if (!site->differences) {
        add_operation(&trace->operations, OPERATION_SAME, (int64_t)needle->length + site->length_change);
        return !trace->operations.failed;
    }
    append_around(&trace->letters, problem->text, record, site->start - problem->text->starts[record],
                  band.columns + fixed);
    band.costs = bytes_extend(&trace->costs, (band.rows + 1) * (2 * band.edits + 1) * sizeof *band.costs);
    if (!band.costs || trace->letters.failed)
        return false;
    band.letters = trace->letters.data + first;
    fill_band(&band);
    add_operation(&trace->operations, OPERATION_SAME, fixed - first);
    walk_back(&band, &trace->operations);
    add_operation(&trace->operations, OPERATION_SAME, first);
    reverse_operations(&trace->operations);
    return !trace->operations.failed;
}

void site_trace_free(struct site_trace *trace)
{
    bytes_free(&trace->operations);
    bytes_free(&trace->letters);
    bytes_free(&trace->costs);
}
