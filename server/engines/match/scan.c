/* A scan goes through its range in rounds. A round launches every pass over the same stretch of text, then reads one
 * tally. The next stretch is sized by how long this one took and how many hits it kept.
 *
 * A round is void, and is done again, when its hits overflow or a pass spends more comparisons than it is allowed.
 * The allowance keeps launches short. For exact needles it is also linear in the stretch, and a filter that passes
 * it gives way to the automaton, which is what makes the worst case linear. */
#include "engines/match/scan.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "engines/match/packed_bases.h"
#include "seqio/reader.h"

#define ROUND_SECONDS 0.015
#define CYCLES_A_SECOND 3e9 /* Of a CPU core. */
#define CORES_A_GPU_UNIT 10 /* What one of a GPU's compute units is worth. */
#define GROUPS_A_GPU_UNIT 16
#define ROUND_WORK_A_CORE 1.6e7 /* Comparisons that a round may take, whatever its size. */

#define CYCLES_A_COMPARISON 3
#define BUILD_WORK_A_LETTER 32 /* What building the automaton costs in comparisons, for each letter of the needles. */

#define LEAST_HIT_CAPACITY (1u << 18)
#define FIRST_STRETCH_WITH_POSITIONS (1u << 20)

struct match_scan {
    struct matcher *matcher;
    uint64_t first, next, end;
    uint64_t stretch;   /* Letters for the next round; 0 before the first. */
    bool has_given_way; /* The automaton does the work of the exact passes. */
    struct findings findings;
    uint8_t *wanted; /* For each needle, whether its positions are still needed. */
    uint32_t wanted_count;
};

struct round {
    struct worker *worker;
    struct pass *passes[MATCH_MOST_PASSES];
    unsigned pass_count;
    struct launch launch;
    struct buffer *text, *record_starts, *needles, *letters, *cares, *wanted, *tally, *hits;
    uint32_t allowances[MATCH_MOST_PASSES];
};

static uint32_t hit_capacity(uint64_t needle_count)
{
    return MAX(needle_count, LEAST_HIT_CAPACITY); /* The hits at one position must fit. */
}

uint64_t match_scan_bytes(uint64_t needle_count, bool keeps_positions)
{
    return needle_count * (2 * sizeof(uint32_t) + 2) +
           (keeps_positions ? hit_capacity(needle_count) * (sizeof(struct hit) + 2 * sizeof(struct match_row)) : 0);
}

struct match_scan *match_scan_create(struct matcher *matcher, uint64_t first, uint64_t count, struct row_bounds bounds,
                                     const struct bytes *full, struct error *err)
{
    const uint32_t needle_count = matcher->problem.needles.count;
    struct match_scan *scan = allocate(1, sizeof *scan, err);

    if (!scan)
        return NULL;
    *scan = (struct match_scan){ .matcher = matcher, .first = first, .next = first, .end = first + count };
    if (!findings_start(&scan->findings, needle_count, bounds, err) ||
        !(scan->wanted = allocate(needle_count, 1, err))) {
        match_scan_destroy(scan);
        return NULL;
    }
    for (uint32_t needle = 0; bounds.per_needle && needle < needle_count; needle++)
        scan->wanted_count += scan->wanted[needle] =
            needle / 8 >= full->size || !(full->data[needle / 8] >> needle % 8 & 1);
    return scan;
}

void match_scan_destroy(struct match_scan *scan)
{
    if (!scan)
        return;
    findings_clear(&scan->findings);
    free(scan->wanted);
    free(scan);
}

double match_scan_progress(const struct match_scan *scan)
{
    return (double)(scan->next - scan->first) / (double)MAX(scan->end - scan->first, 1);
}

struct findings *match_scan_findings(struct match_scan *scan)
{
    return &scan->findings;
}

uint64_t record_holding(const struct sequence_set *set, uint64_t position)
{
    uint64_t low = 0, high = set->count;

    while (high - low > 1) {
        const uint64_t middle = low + (high - low) / 2;

        *(set->starts[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

static double cores_of(const struct device *device)
{
    return device->compute_units * (device->is_cpu ? 1 : CORES_A_GPU_UNIT);
}

/* Lists and builds the passes, and sizes the stretch by their costs if no round has measured them yet. */
static bool choose_passes(struct match_scan *scan, struct round *round, struct error *err)
{
    struct matcher *matcher = scan->matcher;
    const struct device *device = worker_device(round->worker);
    struct pass *pass = matcher->passes[machine_of(device)];
    double cost = 0;

    for (; pass->choice->member_count; pass++)
        if (!(scan->has_given_way && pass->choice->is_exact))
            round->passes[round->pass_count++] = pass;
    if (scan->has_given_way)
        round->passes[round->pass_count++] = &matcher->fallback;
    for (unsigned i = 0; i < round->pass_count; i++) {
        if (!matcher_build(matcher, round->passes[i], err))
            return false;
        cost += round->passes[i]->choice->cost;
    }
    if (!scan->stretch) {
        scan->stretch = fmin(ROUND_SECONDS * CYCLES_A_SECOND * cores_of(device) / cost + 1, RESIDENT_PIECE_LETTERS);
        if (scan->wanted_count)
            scan->stretch = MIN(scan->stretch, FIRST_STRETCH_WITH_POSITIONS);
    }
    return true;
}

static struct buffer *resident_table(const struct match_scan *scan, const struct round *round,
                                     const struct bytes *table, struct error *err)
{
    return resident_bytes(round->worker, scan->matcher->owner, table->data, table->size, err);
}

/* Finds the stretch in its piece of the text, and gets that piece with the starts of its records. */
static bool place_stretch(const struct match_scan *scan, struct round *round, struct error *err)
{
    const struct sequence_set *text = scan->matcher->problem.text;
    const uint64_t piece = scan->next / RESIDENT_PIECE_LETTERS, base = piece * RESIDENT_PIECE_LETTERS;
    const uint64_t piece_end = MIN(base + RESIDENT_PIECE_LETTERS, text->letter_count);
    const uint64_t end = MIN(MIN(scan->next + scan->stretch, scan->end), piece_end);
    const uint64_t first_record = record_holding(text, base);
    const uint64_t start_count = record_holding(text, piece_end - 1) + 2 - first_record;
    struct resident_owner *owner = resident_owner_of(text, err);
    struct launch *launch = &round->launch;

    launch->base = base;
    launch->begin = scan->next - base;
    launch->end = end - base;
    launch->limit = MIN(text->letter_count - base, RESIDENT_PIECE_LETTERS + RESIDENT_PIECE_OVERLAP);
    launch->first_record = record_holding(text, scan->next) - first_record;
    launch->end_record = record_holding(text, end - 1) + 1 - first_record;
    return owner && (round->text = resident_letters(round->worker, text, piece, err)) &&
           (round->record_starts = resident_bytes(round->worker, owner, text->starts + first_record,
                                                  start_count * sizeof *text->starts, err));
}

static size_t tally_bytes(const struct round *round)
{
    return sizeof(struct tally) + round->launch.needle_count * sizeof(uint32_t);
}

static size_t counter_bytes(const struct round *round)
{
    const struct device *device = worker_device(round->worker);
    const size_t each = MIN(round->launch.needle_count, CPU_COUNTERS) + COUNTER_GAP;

    return device->family == FAMILY_CPU ? device->compute_units * each * sizeof(uint32_t) : 0;
}

static bool take_buffers(const struct match_scan *scan, struct round *round, struct error *err)
{
    const struct match_problem *problem = &scan->matcher->problem;
    const struct needle_set *needles = &problem->needles;
    struct launch *launch = &round->launch;

    launch->needle_count = needles->count;
    launch->max_mismatches = problem->max_mismatches;
    if (!(round->needles = resident_table(scan, round, &needles->needles, err)) ||
        !(round->letters = resident_table(scan, round, &needles->letters, err)) ||
        !(round->cares = resident_table(scan, round, &needles->cares, err)) ||
        !(round->tally = scratch_take(round->worker, tally_bytes(round) + counter_bytes(round), err)) ||
        !buffer_zero(round->worker, round->tally, tally_bytes(round), err))
        return false;
    if (!scan->wanted_count)
        return true;
    launch->hit_capacity = MIN(hit_capacity(needles->count), (uint64_t)needles->count * (launch->end - launch->begin));
    return (round->wanted = scratch_upload(round->worker, scan->wanted, needles->count, err)) &&
           (round->hits = scratch_take(round->worker, launch->hit_capacity * sizeof(struct hit), err));
}

static bool can_give_way(const struct pass *pass)
{
    return pass->choice->is_exact && pass->choice->method >= MATCH_RARE_BYTES &&
           pass->choice->method != MATCH_AUTOMATON;
}

/* The comparisons that a filter may spend without being slower than the automaton would be. */
static double linear_work(const struct match_scan *scan, const struct round *round, const struct pass *pass)
{
    const double letters = round->launch.end - round->launch.begin + pass->built.shape.reach;

    return letters * scan->matcher->plans.fallback.cost / CYCLES_A_COMPARISON;
}

/* Filters may go over by as much as the automaton would cost to build, once in a job. */
static double remaining_credit(const struct matcher *matcher)
{
    return BUILD_WORK_A_LETTER * (double)matcher->plans.fallback.letters - (double)matcher->excess_work;
}

static uint32_t allowance_of(const struct match_scan *scan, const struct round *round, const struct pass *pass)
{
    const bool can_shrink = round->launch.end - round->launch.begin > 1;
    double work = can_shrink ? ROUND_WORK_A_CORE * cores_of(worker_device(round->worker)) : INFINITY;

    if (can_give_way(pass))
        work = fmin(work, linear_work(scan, round, pass) + fmax(remaining_credit(scan->matcher), 0));
    return fmin(ceil(work / WORK_BATCH), INT32_MAX);
}

static bool launch_pass(const struct match_scan *scan, struct round *round, unsigned index, struct error *err)
{
    const struct pass *pass = round->passes[index];
    const struct device *device = worker_device(round->worker);
    const bool is_gpu = device->family == FAMILY_GPU;
    const struct kernel_name kernel = { "match/match.cl", match_method_kernel(pass->choice->method),
                                        is_gpu ? "-DGPU_FAMILY=1" : "-DGPU_FAMILY=0" };
    struct buffer *tables[PASS_TABLES] = { 0 };
    struct launch *launch = &round->launch;

    for (unsigned i = 0; i < PASS_TABLES; i++)
        if (pass->built.tables[i].size && !(tables[i] = resident_table(scan, round, &pass->built.tables[i], err)))
            return false;
    if (pass->choice->is_packed &&
        !(tables[PACKED_TEXT_TABLE] =
              packed_bases_of(round->worker, scan->matcher->problem.text, launch->base / RESIDENT_PIECE_LETTERS, err)))
        return false;
    launch->shape = pass->built.shape;
    launch->pass = index;
    launch->stream_count = device->read_streams;
    launch->allowance = round->allowances[index] = allowance_of(scan, round, pass);

    const struct argument arguments[] = {
        ARG_BUFFER(round->text),    ARG_BUFFER(round->record_starts),
        ARG_BUFFER(round->needles), ARG_BUFFER(round->letters),
        ARG_BUFFER(round->cares),   ARG_BUFFER(round->wanted),
        ARG_BUFFER(round->tally),   ARG_BUFFER(round->hits),
        ARG_STRUCT(*launch),        ARG_BUFFER(tables[0]),
        ARG_BUFFER(tables[1]),      ARG_BUFFER(tables[2]),
        ARG_BUFFER(tables[3]),
    };
    const size_t most_groups = device->compute_units * (is_gpu && !device->is_cpu ? GROUPS_A_GPU_UNIT : 1);
    const size_t groups =
        MIN(most_groups, divide_up((uint64_t)(launch->end - launch->begin) * pass->choice->member_count, 2048));
    return worker_launch(round->worker, &kernel, groups, is_gpu ? device_group_size(device, MATCH_GPU_GROUP) : 1,
                         arguments, COUNT_OF(arguments), err);
}

/* Whether the round holds. If not, the scan is set to do it again in a way that gets further. */
static bool judge_round(struct match_scan *scan, const struct round *round, const struct tally *tally)
{
    bool holds = tally->hit_count <= round->launch.hit_capacity, gives_way = false;

    for (unsigned i = 0; i < round->pass_count; i++) {
        const double excess = (double)tally->work[i] * WORK_BATCH - linear_work(scan, round, round->passes[i]);
        const bool is_over = tally->work[i] > round->allowances[i];

        if (can_give_way(round->passes[i]) && excess > 0) {
            scan->matcher->excess_work += (uint64_t)excess + 1;
            gives_way |= is_over && remaining_credit(scan->matcher) <= 0;
        }
        holds &= !is_over;
    }
    scan->has_given_way |= gives_way;
    if (!holds)
        scan->stretch = gives_way ? 0 : divide_up(round->launch.end - round->launch.begin, 8);
    return holds;
}

static void add_count(struct match_scan *scan, uint32_t needle, uint64_t count)
{
    findings_count(&scan->findings, needle, count);
    if (scan->wanted[needle] && findings_are_full(&scan->findings, needle)) {
        scan->wanted[needle] = false;
        scan->wanted_count--;
    }
}

/* The automaton counted only the longest needle at each start; its prefixes match there too. */
static bool add_prefix_counts(struct match_scan *scan, const struct pass *pass, const uint32_t *counts,
                              struct error *err)
{
    const struct ending *endings = BYTES_ITEMS(&pass->built.tables[TRIE_ENDINGS], struct ending);
    uint32_t *inherited = allocate(pass->choice->member_count + 1, sizeof *inherited, err);

    if (!inherited)
        return false;
    for (uint32_t i = pass->choice->member_count; i > 0; i--) {
        inherited[endings[i].shorter] += inherited[i] + counts[endings[i].needle];
        if (inherited[i])
            add_count(scan, endings[i].needle, inherited[i]);
    }
    free(inherited);
    return true;
}

static bool add_hits(struct match_scan *scan, const struct round *round, uint32_t count, struct error *err)
{
    const struct hit *hits = buffer_fetch(round->worker, round->hits, count * sizeof *hits, err);
    struct match_row *rows = hits ? bytes_extend(&scan->findings.rows, count * sizeof *rows) : NULL;

    for (uint32_t i = 0; rows && i < count; i++)
        rows[i] = (struct match_row){ round->launch.base + hits[i].start, hits[i].needle, hits[i].mismatches };
    return hits != NULL;
}

static bool add_round(struct match_scan *scan, const struct round *round, const struct tally *tally, struct error *err)
{
    const uint32_t *counts = (const uint32_t *)(tally + 1);

    for (uint32_t needle = 0; needle < round->launch.needle_count; needle++)
        if (counts[needle])
            add_count(scan, needle, counts[needle]);
    for (unsigned i = 0; i < round->pass_count; i++) {
        const struct pass *pass = round->passes[i];

        scan->findings.methods |= 1u << pass->choice->method;
        if (pass->choice->method == MATCH_AUTOMATON && !add_prefix_counts(scan, pass, counts, err))
            return false;
    }
    return (!tally->hit_count || add_hits(scan, round, tally->hit_count, err)) && findings_settle(&scan->findings, err);
}

static void resize_stretch(struct match_scan *scan, const struct round *round, uint32_t hit_count, double seconds)
{
    const uint64_t done = round->launch.end - round->launch.begin;
    double factor = fmax(fmin(ROUND_SECONDS / seconds, 16), 0.5);

    if (scan->wanted_count)
        factor = fmin(factor, hit_capacity(round->launch.needle_count) / (2.0 * hit_count + 1));
    /* A stretch that a piece's end cut short says little, and a short one is mostly the launch's own delay. */
    if (done == scan->stretch && (factor > 1 || seconds > 2 * ROUND_SECONDS || hit_count))
        scan->stretch = fmin(ceil((double)done * factor), RESIDENT_PIECE_LETTERS);
}

static bool run_round(struct match_scan *scan, struct worker *worker, struct error *err)
{
    struct round round = { .worker = worker };

    if (!choose_passes(scan, &round, err) || !place_stretch(scan, &round, err) || !take_buffers(scan, &round, err))
        return false;
    const double started = clock_seconds();
    for (unsigned i = 0; i < round.pass_count; i++)
        if (!launch_pass(scan, &round, i, err))
            return false;
    const struct tally *tally = buffer_fetch(worker, round.tally, tally_bytes(&round), err);
    if (!tally)
        return false;
    const double seconds = clock_seconds() - started;
    if (!judge_round(scan, &round, tally))
        return true;
    if (!add_round(scan, &round, tally, err))
        return false;
    scan->next = round.launch.base + round.launch.end;
    resize_stretch(scan, &round, tally->hit_count, seconds);
    return true;
}

enum step match_scan_step(struct match_scan *scan, struct worker *worker, double deadline, struct error *err)
{
    const size_t mark = worker_mark(worker);

    while (scan->next < scan->end) {
        if (!run_round(scan, worker, err))
            return STEP_FAILED;
        worker_rewind(worker, mark);
        if (scan->next < scan->end && clock_seconds() >= deadline)
            return STEP_PAUSED;
    }
    return STEP_DONE;
}

bool match_scan_warm_up(struct worker *worker, enum match_method method, struct error *err)
{
    static const uint8_t word[] = "warm";
    struct sequence_set *text = sequence_set_read(word, sizeof word, &(struct read_options){ .as = READ_TEXT }, err);
    struct needle_set needles = { .alphabet = MATCH_BYTES };
    struct matcher *matcher = NULL;
    struct match_scan *scan = NULL;
    uint32_t number;
    const bool ok = text && needle_set_reserve(&needles, 1, sizeof word, err) &&
                    needle_set_add(&needles, word, sizeof word, false, &number, err) &&
                    (matcher = matcher_create(text, &needles, 0, method, err)) &&
                    (scan = match_scan_create(matcher, 0, sizeof word, (struct row_bounds){ 0 }, NULL, err)) &&
                    match_scan_step(scan, worker, INFINITY, err) == STEP_DONE;

    worker_rewind(worker, 0);
    match_scan_destroy(scan);
    matcher_destroy(matcher);
    needle_set_clear(&needles);
    sequence_set_release(text);
    return ok;
}
