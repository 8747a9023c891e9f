/* Works out from the scoring which kernels are exact for it, and how large their tiles may be. */
#include "engines/pairs/run.h"

#define MOST_IN_16_BITS 32000
#define LONGEST_IN_LANES 512
/* With a higher one, many chance scores pass 255. */
#define MOST_MATCH_IN_BYTES 5
#define SAMPLE_STRIDE 17
#define LEAST_NARROW_TILE 128
/* What a scan down a CPU tile may subtract; 32 bits leave a little more than this beyond SCORING_MOST. */
#define MOST_SCAN_COST 100000000

static struct pair_sizes sizes_for(const struct device *device, enum pair_detail detail)
{
    if (device->family == FAMILY_CPU)
        return (struct pair_sizes){ .tile_rows = detail == PAIR_CIGAR ? 1024 : 2048,
                                    .narrow_columns = 1024,
                                    .wide_columns = 4096,
                                    .fewest_for_lanes = device->vector_bytes / 2,
                                    .launch_cells = (uint64_t)device->compute_units * device->vector_bytes << 21,
                                    .letter_bytes = MOST_LETTER_BYTES,
                                    .checkpoint_bytes = CPU_CHECKPOINT_BYTES,
                                    .anchor_cells = 100,
                                    .anchor_run_cells = 4000000,
                                    .sample_stride = SAMPLE_STRIDE,
                                    .unprobed_cells = 3000,
                                    .shortest_anchored = LONGEST_IN_LANES + 1,
                                    .anchor_letters = (uint64_t)device->compute_units << 20 };
    return (struct pair_sizes){
        .tile_rows = WARP_LANES * GPU_ROWS,
        .narrow_columns = 256,
        .wide_columns = 4096,
        .fewest_for_lanes = 256,
        .launch_cells = (uint64_t)device->compute_units << (device->is_cpu ? 22 : 26),
        .letter_bytes = MOST_LETTER_BYTES,
        .checkpoint_bytes = device->is_cpu ? CPU_CHECKPOINT_BYTES : MIN(device->max_buffer_bytes / 8, 512 << 20),
        .anchor_cells = detail == PAIR_CIGAR ? 3000 : 12000,
        .sample_stride = SAMPLE_STRIDE,
        .anchor_letters = device->is_cpu ? 1 << 20 : MOST_LETTER_BYTES,
    };
}

#define OVERRIDE(member) (sizes->member = wanted->member ? wanted->member : sizes->member)

static void override_sizes(struct pair_sizes *sizes, const struct pair_sizes *wanted)
{
    OVERRIDE(tile_rows);
    OVERRIDE(narrow_columns);
    OVERRIDE(wide_columns);
    OVERRIDE(fewest_for_lanes);
    OVERRIDE(launch_cells);
    OVERRIDE(letter_bytes);
    OVERRIDE(checkpoint_bytes);
    OVERRIDE(anchor_cells);
    OVERRIDE(anchor_run_cells);
    OVERRIDE(sample_stride);
    OVERRIDE(unprobed_cells);
    OVERRIDE(shortest_anchored);
    OVERRIDE(anchor_letters);
}

/* Whatever the mode, H rises by at most best + gap_extend a letter along a row or column, and falls by at most
 * gap_extend, give or take an opening. So a small enough tile stays within 16 bits of its corner, scan included. */
static void fit_cpu_tiles(struct pair_plan *plan, const struct scoring *scoring)
{
    struct pair_sizes *sizes = &plan->sizes;
    const int64_t room = MOST_IN_16_BITS - 4 * (int64_t)scoring->gap_open + 2 * (int64_t)MIN(scoring->worst, 0);
    const int64_t letters = room / MAX(MAX(scoring->best, 0) + 2 * (int64_t)scoring->gap_extend, 1) - WARP_LANES;

    plan->is_narrow = letters >= 2 * LEAST_NARROW_TILE;
    if (plan->is_narrow) {
        sizes->tile_rows = MIN(sizes->tile_rows, letters / 2);
        sizes->wide_columns = MIN(sizes->wide_columns, letters - sizes->tile_rows);
        sizes->narrow_columns = MIN(sizes->narrow_columns, sizes->wide_columns);
    } else {
        sizes->tile_rows = MIN(sizes->tile_rows, (uint32_t)MAX(MOST_SCAN_COST / MAX(scoring->gap_extend, 1), 1));
    }
}

/* Whether `code`, put in `letter_class`, scores against every letter that has a class as the classes say. */
static bool fits_class(const struct pair_scoring *table, uint8_t code, uint8_t letter_class)
{
    for (uint8_t other = 1; other < LETTER_CODES; other++) {
        const uint8_t other_class = other == code ? letter_class : table->letter_class[other];
        const int expected =
            other_class == letter_class && letter_class != CLASS_NEVER_SAME ? table->match : table->mismatch;

        if (other_class != CLASS_NONE &&
            (table->substitution[code][other] != expected || table->substitution[other][code] != expected))
            return false;
    }
    return true;
}

/* Returns whether at least A, C, G and T score as plain matches and mismatches. */
static bool assign_classes(struct pair_scoring *table)
{
    table->match = table->substitution[letter_code('A')][letter_code('A')];
    table->mismatch = table->substitution[letter_code('A')][letter_code('C')];
    memset(table->letter_class, CLASS_NONE, sizeof table->letter_class);
    for (const char *letter = "ACGTUNBDEFHIJKLMOPQRSVWXYZ*"; *letter; letter++) {
        const uint8_t code = letter_code(*letter);

        if (fits_class(table, code, table->identity[code]))
            table->letter_class[code] = table->identity[code];
        else if (strchr("ACGT", *letter))
            return false;
        else if (fits_class(table, code, CLASS_NEVER_SAME))
            table->letter_class[code] = CLASS_NEVER_SAME;
    }
    return true;
}

/* Lanes pad with mismatches and hold a whole matrix in 16 bits, two of which help to find a local end. Their traceback
 * needs a cell's scores to lie within 4096 of each other. */
static uint32_t longest_in_lanes(struct pair_scoring *table, enum pair_detail detail)
{
    const int64_t scale = detail == PAIR_SCORE ? 1 : 4;

    if (!assign_classes(table) || table->mismatch > 0 || table->match < 0)
        return 0;
    const int64_t spread = scale * (3 * ((int64_t)table->match - table->mismatch) + 6 * (int64_t)table->gap_open);
    const int64_t letters =
        (MOST_IN_16_BITS - spread) / MAX(MAX(scale * table->match, 2 * (int64_t)table->gap_extend), 1) - 4;

    return detail == PAIR_CIGAR && spread > 4000 ? 0 : (uint32_t)MAX(MIN(letters, LONGEST_IN_LANES), 0);
}

/* Within a band, no path may be left but one of mismatches and a gap at either end. */
static uint32_t longest_in_band(const struct pair_scoring *table, uint32_t longest_packed)
{
    const int64_t room = MOST_IN_16_BITS - 8 * (int64_t)table->gap_open;
    const int64_t letters = room / MAX(2 * (int64_t)table->gap_extend - table->mismatch, 1) - 8;

    return (uint32_t)MAX(MIN(letters, longest_packed), 0);
}

static void pack_base_scores(struct pair_scoring *table, const struct scoring *scoring)
{
    if (scoring->alphabet != SEQUENCE_DNA || scoring->best > INT8_MAX || scoring->worst < INT8_MIN)
        return;
    for (const char *base = "ACGTU"; *base; base++)
        table->base_codes |= 1u << letter_code(*base);
    for (uint8_t code = 0; code < SCORING_ROW; code++)
        for (int base = 0; base < 4; base++)
            table->base_scores[code] |= (uint32_t)(uint8_t)scoring->substitution[letter_code("ACTG"[base])][code]
                                        << 8 * base;
}

static void pack_byte_scores(struct pair_scoring *table, const struct scoring *scoring)
{
    table->has_byte_scores = scoring->best <= INT8_MAX && scoring->worst >= INT8_MIN;
    for (uint8_t target = 0; target < LETTER_CODES; target++)
        for (uint8_t query = 0; query < LETTER_CODES; query++)
            table->byte_scores[target][query] = (signed char)scoring->substitution[query][target];
}

/* Enters a score unless its place has another. `known` has a bit for each place that is taken. */
static bool set_class_score(signed char *scores, unsigned *known, unsigned place, int32_t score)
{
    if (*known >> place & 1)
        return scores[place] == score;
    *known |= 1u << place;
    scores[place] = (signed char)score;
    return true;
}

bool pairs_score_in_bytes(const struct scoring *scoring)
{
    return scoring->alphabet == SEQUENCE_DNA && scoring->best <= MOST_MATCH_IN_BYTES && scoring->worst >= INT8_MIN &&
           scoring->gap_open <= INT8_MAX;
}

/* Gives a class to each letter whose scores agree with those before it. False unless A, C, G and T get one. */
static bool assign_base_classes(struct pair_scoring *table, const struct scoring *scoring)
{
    static const char letters[] = "ACGTUNRYSWKMBDHV";
    unsigned known = 0;

    if (!pairs_score_in_bytes(scoring))
        return false;
    memset(table->query_classes, BASE_CLASS_NONE, sizeof table->query_classes);
    memset(table->target_classes, BASE_CLASS_NONE, sizeof table->target_classes);
    table->query_classes[LETTER_PAD] = BASE_CLASS_QUERY_PAD;
    table->target_classes[LETTER_PAD] = BASE_CLASS_TARGET_PAD;
    for (const char *letter = letters; *letter; letter++) {
        const uint8_t code = letter_code(*letter), digit = code >> 1 & 3;
        const bool is_base = strchr("ACGTU", *letter);
        unsigned now_known = known;
        bool fits = true;

        table->query_classes[code] = is_base ? digit : BASE_CLASS_QUERY_N;
        table->target_classes[code] = is_base ? digit : BASE_CLASS_TARGET_N;
        for (const char *earlier = letters; fits && earlier <= letter; earlier++) {
            const uint8_t other = letter_code(*earlier);

            fits = table->query_classes[other] == BASE_CLASS_NONE ||
                   (set_class_score(table->class_scores, &now_known,
                                    table->query_classes[code] ^ table->target_classes[other],
                                    scoring->substitution[code][other]) &&
                    set_class_score(table->class_scores, &now_known,
                                    table->query_classes[other] ^ table->target_classes[code],
                                    scoring->substitution[other][code]));
        }
        if (fits)
            known = now_known;
        else if (is_base)
            return false;
        else
            table->query_classes[code] = table->target_classes[code] = BASE_CLASS_NONE;
    }
    return true;
}

/* Halves hold local scores in 16 bits. */
static uint32_t longest_in_halves(const struct pair_scoring *table, const struct pair_run *run)
{
    if (run->detail != PAIR_SCORE || !table->base_codes || table->gap_open > MOST_IN_16_BITS / 2)
        return 0;
    return MIN(MOST_IN_16_BITS / MAX(run->scoring->best, 1), WARP_LANES * GPU_HALVES_ROWS);
}

static bool is_symmetric(const struct scoring *scoring)
{
    for (uint8_t query = 1; query < LETTER_CODES; query++)
        for (uint8_t target = 1; target < query; target++)
            if (scoring->substitution[query][target] != scoring->substitution[target][query])
                return false;
    return true;
}

static void copy_scoring(struct pair_scoring *table, const struct scoring *scoring)
{
    memcpy(table->substitution, scoring->substitution, sizeof table->substitution);
    table->gap_open = scoring->gap_open;
    table->gap_extend = scoring->gap_extend;
    for (uint8_t code = 0; code < SCORING_ROW; code++)
        table->identity[code] = letters_are_same(scoring->alphabet, code, 'T') ? letter_code('T') : code;
    for (size_t letter = 0; letter < sizeof table->codes[0]; letter++) {
        table->codes[0][letter] = letter_code(letter);
        table->codes[1][letter] = letter_complement(letter_code(letter)) & 31;
    }
}

void pair_plan_make(struct pair_plan *plan, const struct pair_run *run, const struct device *device)
{
    plan->is_gpu = device->family == FAMILY_GPU;
    plan->sizes = sizes_for(device, run->detail);
    override_sizes(&plan->sizes, &run->wanted_sizes);
    copy_scoring(&plan->scoring, run->scoring);
    plan->scoring.has_profiles = pair_run_has_profiles(run);
    if (plan->is_gpu) {
        pack_base_scores(&plan->scoring, run->scoring);
    } else {
        pack_byte_scores(&plan->scoring, run->scoring);
        fit_cpu_tiles(plan, run->scoring);
    }
    if (run->count >= plan->sizes.fewest_for_lanes && !plan->scoring.has_profiles)
        plan->longest_packed =
            plan->is_gpu ? longest_in_halves(&plan->scoring, run) : longest_in_lanes(&plan->scoring, run->detail);
    if (!plan->is_gpu && plan->longest_packed)
        plan->longest_banded = longest_in_band(&plan->scoring, plan->longest_packed);
    /* The parts of similar pairs would overflow. */
    plan->has_queue = !plan->is_gpu && run->count >= plan->sizes.fewest_for_lanes && run->detail == PAIR_SCORE &&
                      !run->bands && !plan->scoring.has_profiles && assign_base_classes(&plan->scoring, run->scoring);
    plan->may_transpose =
        plan->is_narrow && run->detail == PAIR_SCORE && !plan->scoring.has_profiles && is_symmetric(run->scoring);

    /* A grid finds the end without bits, and then needs them for few of its tiles. */
    plan->whole_columns = plan->sizes.wide_columns;
    if (run->detail == PAIR_CIGAR)
        plan->whole_columns = MIN(plan->whole_columns, 4 * plan->sizes.narrow_columns);
}

enum route pair_plan_tile_route(const struct pair_plan *plan, uint32_t query_length)
{
    const uint32_t low_rows = plan->sizes.tile_rows * GPU_LOW_ROWS / GPU_ROWS;

    return plan->is_gpu && query_length <= low_rows ? ROUTE_LOW_TILES : ROUTE_TILES;
}
