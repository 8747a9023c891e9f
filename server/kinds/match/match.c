/* Counts and first positions of patterns. A unit is one letter of the text, and a match belongs to the unit where it
 * starts; a shard reads on past its end as far as its matches reach.
 *
 * Counting takes one phase. With positions, the text is taken in phases of growing length, and each is told which
 * needles have all their positions already, so that a frequent pattern stops costing more than its count. */
#include <inttypes.h>
#include <stdlib.h>

#include "kinds/match/task.h"

#define FIRST_PHASE_LETTERS ((uint64_t)4 << 20)
#define PHASE_GROWTH 8
#define NEEDLES_A_SLICE 1e5

static uint64_t phase_start(const struct match_task *match, uint32_t phase)
{
    const uint64_t letters = match->matcher->problem.text->letter_count;
    uint64_t start = 0;

    for (; phase && start < letters; phase--)
        start = !match->bounds.per_needle ? letters : start ? start * PHASE_GROWTH : FIRST_PHASE_LETTERS;
    return MIN(start, letters);
}

static bool refuse_rows(const struct match_task *match, struct error *err)
{
    return error_at(err, ERROR_LIMIT, "/max_positions",
                    "the result would list more than %" PRIu64
                    " matches, the most that %s allows; lower max_positions, or leave it out for counts only",
                    match->most_listed, match->listing_limit);
}

static bool finish(const struct match_task *match, struct match_state *state, struct error *err)
{
    const struct findings *findings = &state->findings;
    uint64_t rows = 0;

    if (!match->bounds.per_needle)
        return true;
    for (size_t i = 0; i < match->patterns.count; i++)
        rows += MIN(pattern_count(match, state, i), match->bounds.per_needle);
    if (rows > match->most_listed)
        return refuse_rows(match, err);
    if (!findings_sort(&state->findings, err) ||
        !(state->first_rows = allocate(findings->needle_count + 1, sizeof *state->first_rows, err)))
        return false;
    for (uint32_t i = 0; i < findings->needle_count; i++)
        state->first_rows[i + 1] = state->first_rows[i] + MIN(findings->counts[i], match->bounds.per_needle);
    return state->first_rows[findings->needle_count] == BYTES_COUNT(&findings->rows, struct match_row) ||
           error_set(err, ERROR_INTERNAL, "the positions found do not add up to the counts");
}

static void write_full_needles(const struct findings *findings, struct bytes *bits)
{
    for (uint32_t first = 0; first < findings->needle_count; first += 8) {
        uint8_t byte = 0;

        for (uint32_t i = 0; i < 8 && first + i < findings->needle_count; i++)
            byte |= findings_are_full(findings, first + i) << i;
        bytes_append_byte(bits, byte);
    }
}

static bool match_plan(const struct task *task, void *opaque, struct phase *next, struct error *err)
{
    const struct match_task *match = (const struct match_task *)task;
    const struct match_plan *plan = &match->matcher->plans.of[MACHINE_CPU];
    struct match_state *state = opaque;

    next->step = state->phases_planned++;
    if (next->step == 0 && !findings_start(&state->findings, match->matcher->problem.needles.count, match->bounds, err))
        return false;
    next->units = phase_start(match, next->step + 1) - phase_start(match, next->step);
    next->rate_class = 2 * plan->passes[0].method + (plan->cost > 2);
    if (!next->units)
        return finish(match, state, err);
    if (next->step)
        write_full_needles(&state->findings, &next->input);
    return true;
}

static double match_cost(const struct task *task, const struct phase *phase, uint64_t units)
{
    (void)phase;
    return (double)units * ((const struct match_task *)task)->matcher->plans.of[MACHINE_CPU].cost;
}

/* A shard starts and ends with a walk over all needles, which should stay a small part of it. */
static double match_stretch(const struct task *task, const struct phase *phase, uint64_t first,
                            const struct device *device)
{
    (void)phase, (void)first, (void)device;
    return ((const struct match_task *)task)->matcher->problem.needles.count / NEEDLES_A_SLICE;
}

static void discard_scan(void *scan)
{
    match_scan_destroy(scan);
}

static enum step match_run(const struct task *task, struct shard *shard, struct error *err)
{
    const struct match_task *match = (const struct match_task *)task;

    if (!shard->resume) {
        shard->discard = discard_scan;
        shard->resume = match_scan_create(match->matcher, phase_start(match, shard->phase->step) + shard->range.first,
                                          shard->range.count, match->bounds, &shard->phase->input, err);
        if (!shard->resume)
            return STEP_FAILED;
    }
    const enum step step = match_scan_step(shard->resume, shard->worker, shard->deadline, err);
    shard->progress = match_scan_progress(shard->resume);
    if (step == STEP_FAILED && err->code == ERROR_LIMIT)
        refuse_rows(match, err);
    if (step == STEP_DONE && !findings_pack(match_scan_findings(shard->resume), &shard->partial, err))
        return STEP_FAILED;
    return step;
}

static bool match_merge(const struct task *task, void *opaque, const struct phase *phase, struct range range,
                        struct bytes *partial, struct error *err)
{
    struct match_state *state = opaque;

    (void)phase, (void)range;
    return findings_add_packed(&state->findings, partial, err) ||
           (err->code == ERROR_LIMIT && refuse_rows((const struct match_task *)task, err));
}

static void match_clear_state(void *opaque)
{
    struct match_state *state = opaque;

    findings_clear(&state->findings);
    free(state->first_rows);
}

static bool match_warm_up(struct worker *worker, unsigned index)
{
    const enum match_method method = MATCH_AUTO + 1 + index;
    struct error err;

    return method < MATCH_METHOD_COUNT && match_scan_warm_up(worker, method, &err);
}

static const struct field_spec match_fields[] = {
    { "patterns", FIELD_BYTES, "PATTERNS", "One pattern a line, or FASTA" },
    { "target", FIELD_SEQUENCES, "TARGET", "The sequences to look in" },
    { "text", FIELD_BYTES, "TARGET", "TARGET is raw bytes, not sequences" },
    { "alphabet", FIELD_STRING, "NAME", "auto (default), dna or protein" },
    { "strand", FIELD_STRING, "WHICH", "forward or both" },
    { "ignore_case", FIELD_BOOLEAN, NULL, "With --text: ASCII letters match in either case" },
    { "max_mismatches", FIELD_NUMBER, "N", "Letters that may differ (0)" },
    { "algorithm", FIELD_STRING, "NAME", "auto (default), quick-search or set-horspool" },
    { "max_positions", FIELD_NUMBER, "N", "Positions for each pattern (0: counts only)" },
    { 0 },
};

const struct job_kind match_kind = {
    .name = "match",
    .summary = "Count and locate patterns",
    .work_name = "bytes",
    .fields = match_fields,
    .self_test = { "{\"target\":\"ttGAATTCgaauucAGGTCC\",\"patterns\":[\"GAATTC\",\"GGACC\",\"RAWT\"]}",
                   "[{\"pattern\":\"GAATTC\",\"count\":4,\"matches\":[],\"truncated\":true},"
                   "{\"pattern\":\"GGACC\",\"count\":1,\"matches\":[],\"truncated\":true},"
                   "{\"pattern\":\"RAWT\",\"count\":8,\"matches\":[],\"truncated\":true}]" },
    .parse = match_parse,
    .destroy = match_destroy,
    .state_size = sizeof(struct match_state),
    .clear_state = match_clear_state,
    .plan = match_plan,
    .cost = match_cost,
    .stretch = match_stretch,
    .run = match_run,
    .merge = match_merge,
    .render = match_render,
    .format_reasons[FORMAT_BED] = "needs max_positions above 0",
    .write_stats = match_write_stats,
    .warm_up = match_warm_up,
};
