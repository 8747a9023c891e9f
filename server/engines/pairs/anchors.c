/* The host side of kernels/pairs/anchors.cl: the scoring as its proof needs it, and one launch. */
#include "device/resident.h"
#include "engines/pairs/run.h"

#define LONGEST_TEXT ((uint32_t)1 << 23)
#define MOST_INDEX_BITS 24
#define SHORTEST_SEED 3
#define MOST_SCORE (1 << 24) /* Of one letter, so that a seed's sum fits 32 bits. */
#define GPU_GROUP_SIZE 128
#define MOST_GPU_SCRATCH_BYTES ((uint64_t)512 << 20)

/* The index of a long text misses the caches, so that a letter costs several times as much. */
static uint64_t search_cost(const struct pair *pair)
{
    const uint32_t text = MAX(pair->query_length, pair->target_length);

    return ((uint64_t)pair->query_length + pair->target_length) * (text >= 1 << 18 ? 4 : 1);
}

/* Parts are global whatever the pair's mode, and the caller has ruled out low scores for that mode only. */
static bool fits_as_global(const struct scoring *scoring, const struct pair *pair)
{
    return scoring_gap_cost(scoring, pair->query_length) + scoring_gap_cost(scoring, pair->target_length) +
               2 * (int64_t)scoring->gap_open - MIN(scoring->worst, 0) <=
           SCORING_MOST;
}

static bool allows_anchors(const struct scoring *scoring)
{
    return scoring->gap_open > 0 && scoring->gap_open >= scoring->gap_extend && scoring->best > 0 &&
           scoring->best <= MOST_SCORE;
}

bool pair_run_is_worth_anchors(const struct pair_run *run)
{
    const struct pair_sizes *sizes = &run->plan.sizes;

    return run->cells >= sizes->anchor_run_cells &&
           run->longest >= MAX(sizes->shortest_anchored, sizes->anchor_cells) && !pair_run_has_profiles(run) &&
           allows_anchors(run->scoring);
}

bool pair_is_worth_anchors(const struct pair_run *run, const struct pair *pair)
{
    const struct pair_sizes *sizes = &run->plan.sizes;
    const uint32_t text = MAX(pair->query_length, pair->target_length);

    return text >= sizes->shortest_anchored && text <= LONGEST_TEXT &&
           (uint64_t)pair->query_length * pair->target_length >= search_cost(pair) * sizes->anchor_cells &&
           fits_as_global(run->scoring, pair);
}

static int64_t score_of(const struct scoring *scoring, bool is_transposed, uint8_t pattern, uint8_t text)
{
    return is_transposed ? scoring->substitution[text][pattern] : scoring->substitution[pattern][text];
}

/* The proof needs a plain letter to gain by a match, and to score no more against any other. */
static bool is_best_against_itself(const struct scoring *scoring, uint8_t code)
{
    const int32_t own = scoring->substitution[code][code];

    for (uint8_t other = 1; other < LETTER_CODES; other++)
        if (scoring->substitution[code][other] > own || scoring->substitution[other][code] > own)
            return false;
    return own > 0;
}

/* Each symbol's letter. */
struct symbols {
    uint8_t codes[SCORING_ROW];
    unsigned plain_count, count;
};

static struct symbols number_letters(const struct scoring *scoring, struct anchor_scoring *table)
{
    const bool is_dna = scoring->alphabet == SEQUENCE_DNA;
    struct symbols symbols = { 0 };
    uint8_t by_code[SCORING_ROW] = { 0 };
    uint32_t numbered = 0;

    for (const char *letter = is_dna ? "ACGT" : "ARNDCQEGHILKMFPSTWYV"; *letter; letter++)
        if (is_best_against_itself(scoring, letter_code(*letter))) {
            numbered |= LETTER_BIT(*letter);
            by_code[letter_code(*letter)] = symbols.count;
            symbols.codes[symbols.count++] = letter_code(*letter);
        }
    symbols.plain_count = symbols.count;
    for (uint8_t code = 0; code < SCORING_ROW; code++)
        if (is_dna && code == letter_code('U')) {
            by_code[code] = by_code[letter_code('T')];
        } else if (!(numbered & CODE_BIT(code))) {
            by_code[code] = symbols.count | SYMBOL_NOT_PLAIN;
            symbols.codes[symbols.count++] = code;
        }
    for (size_t letter = 0; letter < sizeof table->symbols[0]; letter++) {
        table->symbols[0][letter] = by_code[letter_code(letter)];
        table->symbols[1][letter] = by_code[letter_complement(letter_code(letter)) & 31];
    }
    table->symbol_bits = is_dna ? 2 : 5;
    table->probe_length = is_dna ? 13 : 7;
    table->probe_mask = is_dna ? 0x1e : 0x1f; /* T and U differ in the lowest bit. */
    return symbols;
}

/* What a seed costs at the least if it is broken by a gap or left out. A gap in the pattern lies in one seed. One in
 * the text takes whole seeds, and letters of two more, which share its opening. */
static int64_t least_loss_by_gap(const struct scoring *scoring, int64_t best)
{
    const int64_t half_opening = (scoring->gap_open - scoring->gap_extend) / 2;

    return MIN(MIN(scoring->gap_open, best + scoring->gap_extend + half_opening), SHORTEST_SEED * best);
}

static void fill_pattern_scoring(struct pattern_scoring *table, const struct scoring *scoring,
                                 const struct symbols *symbols, bool is_transposed)
{
    for (unsigned symbol = 0; symbol < symbols->count; symbol++) {
        int *row = table->substitution[symbol];

        for (unsigned other = 0; other < symbols->count; other++) {
            row[other] = (int)score_of(scoring, is_transposed, symbols->codes[symbol], symbols->codes[other]);
            table->best[symbol] = MAX(table->best[symbol], row[other]);
        }
        if (symbol >= symbols->plain_count)
            continue;
        int64_t loss = least_loss_by_gap(scoring, row[symbol]);

        for (unsigned other = 0; other < symbols->count; other++) {
            if (other != symbol && scoring->letter_codes & CODE_BIT(symbols->codes[other]))
                loss = MIN(loss, (int64_t)row[symbol] - row[other]);
            table->seed_loss[other >= symbols->plain_count][symbol] = (int)loss;
        }
        table->most_seed_loss = MAX(table->most_seed_loss, table->seed_loss[0][symbol]);
    }
}

static struct buffer *send_scoring(const struct pair_run *run, struct worker *worker, struct error *err)
{
    const struct scoring *scoring = run->scoring;
    struct anchor_scoring table = { .gap_open = scoring->gap_open, .gap_extend = scoring->gap_extend };
    const struct symbols symbols = number_letters(scoring, &table);

    memcpy(table.codes, run->plan.scoring.codes, sizeof table.codes);
    fill_pattern_scoring(&table.as_pattern[0], scoring, &symbols, false);
    fill_pattern_scoring(&table.as_pattern[1], scoring, &symbols, true);
    return scratch_upload(worker, &table, sizeof table, err);
}

/* The shortest seeds of which the text holds a quarter at most by chance. A residue is worth about 4 bits. */
static struct anchor_job seed_sizes_for(bool is_dna, uint32_t text_length)
{
    const uint32_t bits = MIN(64 - __builtin_clzll(4 * (uint64_t)text_length), MOST_INDEX_BITS);
    const uint32_t seed_length = MAX(divide_up(bits, is_dna ? 2 : 4), SHORTEST_SEED);

    return (struct anchor_job){ .seed_length = seed_length,
                                .index_bits = is_dna ? 2 * seed_length : MIN(MAX(bits + 1, 6), MOST_INDEX_BITS) };
}

static uint64_t scratch_for(const struct anchor_job *job, uint32_t query_length, uint32_t target_length)
{
    return anchor_scratch_of(MIN(query_length, target_length), MAX(query_length, target_length), job->seed_length,
                             job->index_bits)
        .size;
}

uint64_t pair_anchors_memory(uint64_t query_length, uint64_t target_length)
{
    const uint32_t query = MIN(query_length, LONGEST_TEXT), target = MIN(target_length, LONGEST_TEXT);
    const struct anchor_job job = seed_sizes_for(true, MAX(query, target));

    return scratch_for(&job, query, target);
}

struct anchor_call {
    struct buffer *scoring, *queries, *targets, *jobs, *scratch, *output;
    uint32_t count;
    uint64_t scratch_bytes, most_anchors;
};

/* A long sequence may cross from one piece of a set to the next, so only a set of one piece is read in place. */
static struct letter_source source_in(const struct sequence_set *set)
{
    return (struct letter_source){ set && set->letter_count <= RESIDENT_PIECE_LETTERS ? set : NULL, 0 };
}

static bool send_jobs(const struct pair_run *run, struct worker *worker, const size_t *indexes,
                      struct anchor_call *call, struct error *err)
{
    const size_t size = call->count * sizeof(struct anchor_job);
    struct anchor_job *jobs =
        (call->jobs = scratch_take(worker, size, err)) ? buffer_stage(worker, call->jobs, err) : NULL;
    const struct letter_source queries = source_in(run->query_set), targets = source_in(run->target_set);
    struct letter_pack pack = { 0 };

    if (!jobs)
        return false;
    for (uint32_t i = 0; i < call->count; i++) {
        const struct pair *pair = &run->pairs[indexes[i]];

        jobs[i] = seed_sizes_for(run->scoring->alphabet == SEQUENCE_DNA, MAX(pair->query_length, pair->target_length));
        jobs[i].pair = pair_job_of(pair);
        jobs[i].pair.query = letter_source_place(&queries, &pack, pair->query, pair->query_length);
        jobs[i].pair.target = letter_source_place(&targets, &pack, pair->target, pair->target_length);
        jobs[i].is_probed = pair_cells(pair) < (double)search_cost(pair) * run->plan.sizes.unprobed_cells;
        call->scratch_bytes = MAX(call->scratch_bytes, scratch_for(&jobs[i], pair->query_length, pair->target_length));
        call->most_anchors += MIN(pair->query_length, pair->target_length) / ANCHOR_SPACING + 3;
    }
    struct buffer *copies = scratch_take(worker, pack.size, err);
    const bool ok = letter_pack_send(&pack, worker, copies, err) && buffer_send(worker, call->jobs, size, err) &&
                    (call->queries = letter_source_buffer(worker, &queries, copies, err)) &&
                    (call->targets = letter_source_buffer(worker, &targets, copies, err));

    bytes_free(&pack.spans);
    return ok;
}

static size_t output_size(const struct anchor_call *call, uint64_t anchors)
{
    return sizeof(struct pair_output) + call->count * sizeof(struct anchor_range) + anchors * sizeof(struct anchor);
}

static size_t groups_for(const struct anchor_call *call, const struct device *device)
{
    const uint64_t bytes = MIN(MOST_GPU_SCRATCH_BYTES, device->max_buffer_bytes / 2);
    const uint64_t most =
        device->is_cpu ? device->compute_units : MIN(16 * device->compute_units, bytes / MAX(call->scratch_bytes, 1));

    return MAX(MIN(call->count, most), 1);
}

static bool launch(struct worker *worker, struct anchor_call *call, struct error *err)
{
    const struct device *device = worker_device(worker);
    const bool is_gpu = device->family == FAMILY_GPU;
    const struct kernel_name name = { "pairs/anchors.cl", "find_anchors",
                                      is_gpu ? "-DGPU_FAMILY=1" : "-DGPU_FAMILY=0" };
    const size_t groups = groups_for(call, device);

    if (!(call->scratch = scratch_take(worker, groups * call->scratch_bytes, err)) ||
        !(call->output = scratch_take(worker, output_size(call, call->most_anchors), err)) ||
        !buffer_zero(worker, call->output, sizeof(struct pair_output), err))
        return false;

    const struct argument arguments[] = { ARG_BUFFER(call->scoring),
                                          ARG_BUFFER(call->queries),
                                          ARG_BUFFER(call->targets),
                                          ARG_BUFFER(call->jobs),
                                          ARG_VALUE(uint32_t, call->count),
                                          ARG_BUFFER(call->scratch),
                                          ARG_VALUE(uint64_t, call->scratch_bytes),
                                          ARG_BUFFER(call->output) };
    return worker_launch(worker, &name, groups, is_gpu ? device_group_size(device, GPU_GROUP_SIZE) : 1, arguments,
                         COUNT_OF(arguments), err);
}

const struct anchor_range *pair_run_find_anchors(const struct pair_run *run, struct worker *worker,
                                                 const size_t *indexes, uint32_t count, struct error *err)
{
    struct anchor_call call = { .scoring = send_scoring(run, worker, err), .count = count };
    const struct pair_output *output;

    if (!call.scoring || !send_jobs(run, worker, indexes, &call, err) || !launch(worker, &call, err) ||
        !(output = buffer_fetch(worker, call.output, sizeof *output, err)) ||
        !(output = buffer_fetch(worker, call.output, output_size(&call, output->operation_count), err)))
        return NULL;
    return (const struct anchor_range *)(output + 1);
}

bool pair_anchors_warm_up(struct worker *worker, struct error *err)
{
    struct anchor_call call = { 0 };

    return launch(worker, &call, err);
}
