/* The host side of kernels/gapmis/place.cl: cuts pairs into strips, and takes the best of each pair's strips.
 *
 * Only the letters that a launch's strips reach are sent, so a long target with a long gap costs no extra memory. */
#include "engines/gapmis/launch.h"

#define STRIP_CELLS (1 << 17) /* A strip has about this many, but WARP diagonals at least. */
#define MOST_STRIPS (1 << 16)
#define MOST_LETTERS (8 << 20)
#define CPU_STEPS_PER_UNIT (4 << 20)
#define GPU_STEPS_PER_UNIT (8 << 20)
#define LOAD_SLACK 64 /* Lanes without a diagonal read on past the letters. */

/* The run of one pair's diagonals that a launch covers. */
struct diagonal_range {
    int64_t first_diagonal;
    uint32_t diagonal_count;
};

/* Range i belongs to pair i. All but the last reach their pair's end. */
struct batch {
    struct bytes ranges;
    size_t strip_count, letter_count;
};

static int64_t lowest_diagonal(const struct gapmis_rules *rules, const struct gapmis_pair *pair)
{
    return -(int64_t)MIN(rules->max_gap, pair->query_length);
}

static int64_t diagonals_end(const struct gapmis_rules *rules, const struct gapmis_pair *pair)
{
    return (int64_t)MIN(rules->max_gap, pair->target_length - pair->query_length) + 1;
}

static uint32_t strip_diagonals(const struct gapmis_pair *pair)
{
    return WARP * MAX(STRIP_CELLS / WARP / pair->query_length, 1);
}

/* The text's letters come in two runs. The head is what the alignment without a gap reads. The window is what the
 * range's gaps in the pattern read, less any part of that which is in the head, which it then continues. */
static uint64_t window_start(const struct gapmis_pair *pair, const struct diagonal_range *range)
{
    return (uint64_t)MAX(range->first_diagonal, (int64_t)pair->query_length);
}

static size_t window_length(const struct gapmis_pair *pair, const struct diagonal_range *range)
{
    const int64_t last_diagonal = range->first_diagonal + range->diagonal_count - 1;

    return last_diagonal > 0 ? (uint64_t)last_diagonal + pair->query_length - window_start(pair, range) : 0;
}

static void plan_batch(const struct device *device, const struct gapmis_rules *rules, const struct gapmis_pair *pairs,
                       size_t count, uint64_t diagonals_done, struct batch *batch)
{
    const bool is_gpu = device->family == FAMILY_GPU;
    const uint64_t lanes = is_gpu ? WARP : device->vector_bytes / sizeof(int32_t);
    const uint64_t most_cells = lanes * gapmis_launch_steps(device, is_gpu ? GPU_STEPS_PER_UNIT : CPU_STEPS_PER_UNIT);
    uint64_t cells = 0;

    for (const struct gapmis_pair *pair = pairs; pair < pairs + count; pair++, diagonals_done = 0) {
        const int64_t first = lowest_diagonal(rules, pair) + (int64_t)diagonals_done;
        const uint64_t left = (uint64_t)(diagonals_end(rules, pair) - first), width = strip_diagonals(pair);
        const uint64_t room = MIN((most_cells - cells) / pair->query_length, MOST_LETTERS);
        const uint64_t taken = MIN(left, MAX(room / width, device->compute_units) * width);
        const struct diagonal_range range = { first, (uint32_t)taken };

        bytes_append(&batch->ranges, &range, sizeof range);
        batch->strip_count += divide_up(taken, width);
        batch->letter_count += 2 * (size_t)pair->query_length + window_length(pair, &range);
        cells += (taken + lanes) * pair->query_length;
        if (taken < left || cells >= most_cells || batch->strip_count >= MOST_STRIPS ||
            batch->letter_count >= MOST_LETTERS)
            return;
    }
}

static void fill_batch(const struct batch *batch, const struct gapmis_pair *pair, struct gapmis_strip *strips,
                       uint8_t *letters)
{
    const struct diagonal_range *ranges = BYTES_ITEMS(&batch->ranges, struct diagonal_range);
    size_t filled = 0;

    for (size_t i = 0; i < BYTES_COUNT(&batch->ranges, struct diagonal_range); i++, pair++) {
        const struct diagonal_range *range = &ranges[i];
        const size_t length = pair->query_length, text = filled + length, window = text + length;
        const uint32_t width = strip_diagonals(pair);

        memcpy(letters + filled, pair->query, length);
        memcpy(letters + text, pair->target, length);
        memcpy(letters + window, pair->target + window_start(pair, range), window_length(pair, range));
        for (uint32_t done = 0; done < range->diagonal_count; done += width)
            *strips++ = (struct gapmis_strip){ .first_diagonal = range->first_diagonal + done,
                                               .window = (int64_t)window - (int64_t)window_start(pair, range),
                                               .pattern = (uint32_t)filled,
                                               .text = (uint32_t)text,
                                               .length = (int32_t)length,
                                               .diagonal_count = (int32_t)MIN(width, range->diagonal_count - done) };
        filled = window + window_length(pair, range);
    }
    memset(letters + filled, LETTER_PAD, LOAD_SLACK);
}

static bool send_batch(struct worker *worker, const struct batch *batch, const struct gapmis_pair *pairs,
                       struct buffer **strips, struct buffer **letters, struct error *err)
{
    const size_t strips_size = batch->strip_count * sizeof(struct gapmis_strip);
    const size_t letters_size = batch->letter_count + LOAD_SLACK;
    void *staged_strips, *staged_letters;

    if (!(*strips = scratch_take(worker, strips_size, err)) || !(*letters = scratch_take(worker, letters_size, err)) ||
        !(staged_strips = buffer_stage(worker, *strips, err)) ||
        !(staged_letters = buffer_stage(worker, *letters, err)))
        return false;
    fill_batch(batch, pairs, staged_strips, staged_letters);
    return buffer_send(worker, *strips, strips_size, err) &&
           gapmis_send_letters(worker, *letters, staged_letters, letters_size, err);
}

static struct buffer *send_tables(struct worker *worker, const struct scoring *scoring, struct error *err)
{
    int32_t tables[2][SCORING_ROW][SCORING_ROW];

    for (size_t query = 0; query < SCORING_ROW; query++)
        for (size_t target = 0; target < SCORING_ROW; target++)
            tables[0][query][target] = tables[1][target][query] = scoring->substitution[query][target];
    return scratch_upload(worker, tables, sizeof tables, err);
}

/* The best placement in each strip. */
static const struct gapmis_placement *run_batch(struct worker *worker, const struct scoring *scoring,
                                                const struct batch *batch, const struct gapmis_pair *pairs,
                                                struct error *err)
{
    const struct device *device = worker_device(worker);
    const size_t size = batch->strip_count * sizeof(struct gapmis_placement);
    const bool is_gpu = device->family == FAMILY_GPU;
    const struct kernel_name kernel = { "gapmis/place.cl", "gapmis_place",
                                        is_gpu ? "-DGPU_FAMILY=1" : "-DGPU_FAMILY=0" };
    struct buffer *strips, *letters, *tables, *placements, *counter = NULL;

    if (!send_batch(worker, batch, pairs, &strips, &letters, err) || !(tables = send_tables(worker, scoring, err)) ||
        !(placements = scratch_take(worker, size, err)) ||
        (!is_gpu && !(counter = scratch_zeroed(worker, sizeof(uint32_t), err))))
        return NULL;

    const struct argument arguments[] = { ARG_BUFFER(strips),
                                          ARG_VALUE(uint32_t, batch->strip_count),
                                          ARG_BUFFER(letters),
                                          ARG_BUFFER(tables),
                                          ARG_VALUE(int32_t, scoring->gap_open),
                                          ARG_VALUE(int32_t, scoring->gap_extend),
                                          ARG_BUFFER(placements),
                                          ARG_BUFFER(counter) };
    if (!worker_launch(worker, &kernel, is_gpu ? batch->strip_count : MIN(device->compute_units, batch->strip_count),
                       is_gpu ? WARP : 1, arguments, COUNT_OF(arguments), err))
        return NULL;
    return buffer_fetch(worker, placements, size, err);
}

/* Strips come in order of the text they use, so the first of equal scores stands. Returns the pairs finished. */
static size_t take_best(const struct gapmis_rules *rules, const struct batch *batch, const struct gapmis_pair *pairs,
                        const struct gapmis_placement *found, struct gapmis_unfinished *unfinished,
                        struct gapmis_placement *placements)
{
    const size_t count = BYTES_COUNT(&batch->ranges, struct diagonal_range);

    for (size_t i = 0; i < count; i++) {
        const struct diagonal_range *range = BYTES_ITEMS(&batch->ranges, struct diagonal_range) + i;
        const int64_t lowest = lowest_diagonal(rules, &pairs[i]), total = diagonals_end(rules, &pairs[i]) - lowest;
        const int64_t done = range->first_diagonal + range->diagonal_count - lowest;
        struct gapmis_placement best = unfinished->diagonals_done ? unfinished->best : *found;

        for (uint32_t covered = 0; covered < range->diagonal_count; covered += strip_diagonals(&pairs[i]), found++)
            if (found->score > best.score)
                best = *found;
        if (done < total) {
            *unfinished = (struct gapmis_unfinished){ (uint64_t)done, (double)done / (double)total, best };
            return i;
        }
        *unfinished = (struct gapmis_unfinished){ 0 };
        placements[i] = best;
    }
    return count;
}

bool gapmis_place(struct worker *worker, const struct gapmis_rules *rules, const struct gapmis_pair *pairs,
                  size_t count, struct gapmis_unfinished *unfinished, struct gapmis_placement *placements,
                  size_t *finished, struct error *err)
{
    const struct gapmis_placement *found = NULL;
    struct batch batch = { 0 };

    *finished = 0;
    if (count == 0)
        return true;
    plan_batch(worker_device(worker), rules, pairs, count, unfinished->diagonals_done, &batch);
    if (bytes_check(&batch.ranges, err) && (found = run_batch(worker, rules->scoring, &batch, pairs, err)))
        *finished = take_best(rules, &batch, pairs, found, unfinished, placements);
    bytes_free(&batch.ranges);
    return found != NULL;
}
