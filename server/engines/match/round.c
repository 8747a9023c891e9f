#include "engines/match/round.h"

#include <math.h>

#define CYCLES_A_SECOND 3e9 /* Of a CPU core. */
#define CORES_A_GPU_UNIT 10 /* What one of a GPU's compute units is worth. */
#define GROUPS_A_GPU_UNIT 16
#define ROUND_WORK_A_CORE 1.6e7 /* Comparisons that a round may take, whatever its size. */
#define MOST_MOTIF_WORK 4e9     /* Each match costs at least two, so this keeps counts within 32 bits. */

#define CYCLES_A_COMPARISON 3
#define BUILD_WORK_A_LETTER 32 /* What building the automaton costs in comparisons, for each letter of the needles. */

#define LEAST_HIT_CAPACITY (1u << 18)

struct round_buffers {
    struct buffer *needles, *letters, *masks, *wanted, *tally, *hits;
};

static uint64_t most_hits_at_a_start(const struct needle_set *needles)
{
    return needles->count + needles->optional_letters;
}

uint32_t round_hit_capacity(const struct needle_set *needles)
{
    return MAX(most_hits_at_a_start(needles), LEAST_HIT_CAPACITY);
}

static double cores_of(const struct round *round)
{
    const struct device *device = worker_device(round->worker);

    return device->compute_units * (device->is_cpu ? 1 : CORES_A_GPU_UNIT);
}

bool round_choose_passes(struct round *round, struct error *err)
{
    struct matcher *matcher = round->matcher;

    for (struct pass *pass = matcher->passes[machine_of(worker_device(round->worker))]; pass->choice->member_count;
         pass++)
        if (!(round->uses_automaton && pass->choice->sort == SORT_EXACT))
            round->passes[round->pass_count++] = pass;
    if (round->uses_automaton)
        round->passes[round->pass_count++] = &matcher->fallback;
    for (unsigned i = 0; i < round->pass_count; i++) {
        if (!matcher_build(matcher, round->passes[i], err))
            return false;
        round->needs_packed_bases |= round->passes[i]->choice->is_packed;
    }
    return true;
}

double round_expected_letters(const struct round *round)
{
    double cost = 0;

    for (unsigned i = 0; i < round->pass_count; i++)
        cost += round->passes[i]->choice->cost;
    return ROUND_SECONDS * CYCLES_A_SECOND * cores_of(round) / cost + 1;
}

static struct buffer *resident_table(const struct round *round, const struct bytes *table, struct error *err)
{
    return resident_bytes(round->worker, round->matcher->owner, table->data, table->size, err);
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

static void describe_problem(struct round *round)
{
    const struct match_problem *problem = &round->matcher->problem;
    struct launch *launch = &round->launch;
    const uint64_t possible_hits = most_hits_at_a_start(&problem->needles) * (launch->end - launch->begin);

    launch->needle_count = problem->needles.count;
    launch->max_differences = problem->rules.max_differences;
    launch->max_gaps = match_max_gaps(problem);
    launch->fixed_start = problem->rules.fixed_start;
    launch->fixed_end = problem->rules.fixed_end;
    launch->whole_words = problem->rules.whole_words;
    launch->hit_capacity = round->wanted ? MIN(round_hit_capacity(&problem->needles), possible_hits) : 0;
    launch->stream_count = worker_device(round->worker)->read_streams;
}

static bool take_buffers(const struct round *round, struct round_buffers *buffers, struct error *err)
{
    const struct needle_set *needles = &round->matcher->problem.needles;

    if (!(buffers->needles = resident_table(round, &needles->needles, err)) ||
        !(buffers->letters = resident_table(round, &needles->letters, err)) ||
        !(buffers->masks = resident_table(round, &needles->masks, err)) ||
        !(buffers->tally = scratch_take(round->worker, tally_bytes(round) + counter_bytes(round), err)) ||
        !buffer_zero(round->worker, buffers->tally, tally_bytes(round), err))
        return false;
    return !round->wanted ||
           ((buffers->wanted = scratch_upload(round->worker, round->wanted, needles->count, err)) &&
            (buffers->hits = scratch_take(round->worker, round->launch.hit_capacity * sizeof(struct match_hit), err)));
}

static bool can_fall_back(const struct pass *pass)
{
    return pass->choice->sort == SORT_EXACT && pass->choice->method >= MATCH_RARE_BYTES &&
           pass->choice->method != MATCH_AUTOMATON;
}

/* The comparisons that a filter may spend without being slower than the automaton would be. */
static double linear_work(const struct round *round, const struct pass *pass)
{
    const double letters = round->launch.end - round->launch.begin + pass->built.shape.reach;

    return letters * round->matcher->plans.fallback.cost / CYCLES_A_COMPARISON;
}

/* Filters may go over by as much as the automaton would cost to build, once in a job. */
static double remaining_credit(const struct matcher *matcher)
{
    return BUILD_WORK_A_LETTER * (double)matcher->plans.fallback.letters - (double)matcher->excess_work;
}

static uint32_t allowance_of(const struct round *round, const struct pass *pass)
{
    double work = ROUND_WORK_A_CORE * cores_of(round);

    if (round->matcher->problem.needles.optional_letters)
        work = fmin(work, MOST_MOTIF_WORK);
    if (round->launch.end - round->launch.begin == 1)
        work = INFINITY;
    if (can_fall_back(pass))
        work = fmin(work, linear_work(round, pass) + fmax(remaining_credit(round->matcher), 0));
    return fmin(ceil(work / WORK_BATCH), INT32_MAX);
}

static bool launch_pass(const struct round *round, const struct round_buffers *buffers, unsigned index,
                        uint32_t allowance, struct error *err)
{
    static const char *const builds[2][2] = { { "-DGPU_FAMILY=0 -DGENERAL=0", "-DGPU_FAMILY=0 -DGENERAL=1" },
                                              { "-DGPU_FAMILY=1 -DGENERAL=0", "-DGPU_FAMILY=1 -DGENERAL=1" } };
    const struct pass *pass = round->passes[index];
    const struct device *device = worker_device(round->worker);
    const bool is_gpu = device->family == FAMILY_GPU;
    const struct kernel_name kernel = { "match/match.cl", match_method_kernel(pass->choice->method),
                                        builds[is_gpu][pass->choice->sort == SORT_GENERAL] };
    struct buffer *tables[PASS_TABLES] = { 0 };
    struct launch launch = round->launch;

    for (unsigned i = 0; i < PASS_TABLES; i++)
        if (pass->built.tables[i].size && !(tables[i] = resident_table(round, &pass->built.tables[i], err)))
            return false;
    if (pass->choice->is_packed)
        tables[PACKED_TEXT_TABLE] = round->packed_bases;
    launch.shape = pass->built.shape;
    launch.pass = index;
    launch.allowance = allowance;

    const struct argument arguments[] = {
        ARG_BUFFER(round->text),      ARG_BUFFER(round->record_starts),
        ARG_BUFFER(buffers->needles), ARG_BUFFER(buffers->letters),
        ARG_BUFFER(buffers->masks),   ARG_BUFFER(buffers->wanted),
        ARG_BUFFER(buffers->tally),   ARG_BUFFER(buffers->hits),
        ARG_STRUCT(launch),           ARG_BUFFER(tables[0]),
        ARG_BUFFER(tables[1]),        ARG_BUFFER(tables[2]),
        ARG_BUFFER(tables[3]),
    };
    const size_t most_groups = device->compute_units * (is_gpu && !device->is_cpu ? GROUPS_A_GPU_UNIT : 1);
    const size_t groups =
        MIN(most_groups, divide_up((uint64_t)(launch.end - launch.begin) * pass->choice->member_count, 2048));
    return worker_launch(round->worker, &kernel, groups, is_gpu ? device_group_size(device, MATCH_GPU_GROUP) : 1,
                         arguments, COUNT_OF(arguments), err);
}

static enum round_outcome judge(const struct round *round, const struct tally *tally, const uint32_t *allowances)
{
    bool holds = tally->hit_count <= round->launch.hit_capacity, falls_back = false;

    for (unsigned i = 0; i < round->pass_count; i++) {
        const double excess = (double)tally->work[i] * WORK_BATCH - linear_work(round, round->passes[i]);
        const bool is_over = tally->work[i] > allowances[i];

        if (can_fall_back(round->passes[i]) && excess > 0) {
            round->matcher->excess_work += (uint64_t)excess + 1;
            falls_back |= is_over && remaining_credit(round->matcher) <= 0;
        }
        holds &= !is_over;
    }
    return falls_back ? ROUND_NEEDS_AUTOMATON : holds ? ROUND_HOLDS : ROUND_NEEDS_LESS_TEXT;
}

bool round_run(struct round *round, struct error *err)
{
    struct round_buffers buffers = { 0 };
    uint32_t allowances[MATCH_MOST_PASSES] = { 0 };

    describe_problem(round);
    if (!take_buffers(round, &buffers, err))
        return false;
    for (unsigned i = 0; i < round->pass_count; i++) {
        allowances[i] = allowance_of(round, round->passes[i]);
        if (!launch_pass(round, &buffers, i, allowances[i], err))
            return false;
    }
    const struct tally *tally = buffer_fetch(round->worker, buffers.tally, tally_bytes(round), err);
    if (!tally)
        return false;
    round->outcome = judge(round, tally, allowances);
    round->counts = (const uint32_t *)(tally + 1);
    round->hit_count = tally->hit_count;
    return round->outcome != ROUND_HOLDS || !round->hit_count ||
           (round->hits = buffer_fetch(round->worker, buffers.hits, round->hit_count * sizeof *round->hits, err));
}
