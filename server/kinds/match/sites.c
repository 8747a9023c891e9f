/* A unit is one letter of the text, and a match belongs to the unit where it
 * starts; a shard reads on past its end as far as its matches reach.
 *
 * Counting takes one phase. With positions, the text is taken in phases of growing length, and each is told which
 * needles have all their positions already, so that a frequent pattern stops costing more than its count. */
#include "kinds/match/sites.h"

#include <stdlib.h>

#define FIRST_PHASE_LETTERS ((uint64_t)4 << 20)
#define PHASE_GROWTH 8
#define NEEDLES_A_SLICE 1e5
_Static_assert(2 * (MATCH_METHOD_COUNT - MATCH_QUICK_SEARCH) <= PHASE_RATE_CLASSES, "each method has two");

static uint64_t phase_start(const struct site_task *sites, uint32_t phase)
{
    const uint64_t letters = sites->matcher->problem.text->letter_count;
    uint64_t start = 0;

    for (; phase && start < letters; phase--)
        start = !sites->bounds.per_needle ? letters : start ? start * PHASE_GROWTH : FIRST_PHASE_LETTERS;
    return MIN(start, letters);
}

static bool finish(const struct site_task *sites, struct site_state *state, struct error *err)
{
    const struct findings *findings = &state->findings;

    if (!sites->bounds.per_needle)
        return true;
    if (!findings_sort(&state->findings, err) ||
        !(state->first_rows = allocate(findings->needle_count + 1, sizeof *state->first_rows, err)))
        return false;
    for (uint32_t i = 0; i < findings->needle_count; i++)
        state->first_rows[i + 1] = state->first_rows[i] + MIN(findings->counts[i], sites->bounds.per_needle);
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

bool sites_plan(const struct task *task, void *opaque, struct phase *next, struct error *err)
{
    const struct site_task *sites = (const struct site_task *)task;
    const struct match_plan *plan = &sites->matcher->plans.of[MACHINE_CPU];
    struct site_state *state = opaque;

    next->step = state->phases_planned++;
    if (next->step == 0 && !findings_start(&state->findings, sites->matcher->problem.needles.count, sites->bounds, err))
        return false;
    next->units = phase_start(sites, next->step + 1) - phase_start(sites, next->step);
    next->rate_class = 2 * (plan->passes[0].method - MATCH_QUICK_SEARCH) + (plan->cost > 2);
    if (!next->units)
        return finish(sites, state, err);
    if (next->step)
        write_full_needles(&state->findings, &next->input);
    return true;
}

double sites_cost(const struct task *task, const struct phase *phase, uint64_t units)
{
    (void)phase;
    return (double)units * ((const struct site_task *)task)->matcher->plans.of[MACHINE_CPU].cost;
}

/* A shard starts and ends with a walk over all needles, which should stay a small part of it. */
double sites_stretch(const struct task *task, const struct phase *phase, uint64_t first, const struct device *device)
{
    (void)phase, (void)first, (void)device;
    return ((const struct site_task *)task)->matcher->problem.needles.count / NEEDLES_A_SLICE;
}

static void discard_scan(void *scan)
{
    match_scan_destroy(scan);
}

enum step sites_run(const struct task *task, struct shard *shard, struct error *err)
{
    const struct site_task *sites = (const struct site_task *)task;

    if (!shard->resume) {
        shard->discard = discard_scan;
        shard->resume = match_scan_create(sites->matcher, phase_start(sites, shard->phase->step) + shard->range.first,
                                          shard->range.count, sites->bounds, &shard->phase->input, err);
        if (!shard->resume)
            return STEP_FAILED;
    }
    const enum step step = match_scan_step(shard->resume, shard->worker, shard->deadline, err);
    shard->memory = findings_row_bytes(match_scan_findings(shard->resume));
    shard->progress = match_scan_progress(shard->resume);
    if (step == STEP_FAILED && err->code == ERROR_LIMIT)
        sites->refuse_rows(sites, err);
    if (step == STEP_DONE && !findings_pack(match_scan_findings(shard->resume), &shard->partial, err))
        return STEP_FAILED;
    return step;
}

bool sites_merge(const struct task *task, void *opaque, const struct phase *phase, struct range range,
                 struct bytes *partial, struct error *err)
{
    const struct site_task *sites = (const struct site_task *)task;
    struct site_state *state = opaque;

    (void)phase, (void)range;
    return findings_add_packed(&state->findings, partial, err) ||
           (err->code == ERROR_LIMIT && sites->refuse_rows(sites, err));
}

void sites_clear_state(void *opaque)
{
    struct site_state *state = opaque;

    findings_clear(&state->findings);
    free(state->first_rows);
}

uint64_t sites_state_memory(const struct task *task, const void *state)
{
    (void)task;
    return findings_row_bytes(&((const struct site_state *)state)->findings);
}

void sites_destroy(struct task *task)
{
    struct site_task *sites = (struct site_task *)task;

    matcher_destroy(sites->matcher);
    pattern_list_clear(&sites->patterns);
    warnings_free(&task->warnings);
    free(sites);
}

void sites_write_stats(const struct task *task, const void *state, struct bytes *out)
{
    const uint32_t methods = ((const struct site_state *)state)->findings.methods;

    (void)task;
    bytes_append_text(out, methods ? ",\"algorithm\":\"" : ",\"algorithm\":\"none");
    for (enum match_method method = MATCH_AUTO; method < MATCH_METHOD_COUNT; method++)
        if (methods >> method & 1)
            bytes_printf(out, "%s%s", methods & ((1u << method) - 1) ? "+" : "", match_method_name(method));
    bytes_append_byte(out, '"');
}
