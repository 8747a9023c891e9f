#include "tests/support/kind_checks.h"

#include <math.h>
#include <stdio.h>

json_t *json_of(const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    char *text;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    EXPECT(length >= 0, "out of memory");
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';

    json_t *value = json_loads(text, 0, &problem);
    EXPECT(value, "%s in %.200s", problem.text, text);
    free(text);
    return value;
}

void expect_rendered(struct rig *rig, const struct job_kind *kind, const char *fields, enum result_format format,
                     const char *expected)
{
    json_t *request = json_of("%s", fields);
    struct bytes text = { 0 };
    struct error err;

    EXPECT(rig_render(rig, kind, request, UNCUT, format, &text, &err), "%s: %s", rig->name, err.message);
    EXPECT(strcmp(bytes_text(&text), expected) == 0, "%s: %s gives\n%s", rig->name, fields, bytes_text(&text));
    bytes_free(&text);
    json_decref(request);
}

void expect_refusals(struct rig *rig, const struct job_kind *kind, const struct refusal *refusals, size_t count)
{
    for (const struct refusal *refusal = refusals; refusal < refusals + count; refusal++) {
        json_t *request = json_of("%s", refusal->fields);
        struct bytes text = { 0 };
        struct error err;

        EXPECT(!rig_render(rig, kind, request, UNCUT, FORMAT_JSON, &text, &err), "%s: %s gives %s", rig->name,
               refusal->fields, bytes_text(&text));
        EXPECT(err.code == refusal->code && strcmp(err.pointer, refusal->pointer) == 0 &&
                   strstr(err.message, refusal->words),
               "%s: %s gives %s at \"%s\": %s", rig->name, refusal->fields, error_code_name(err.code), err.pointer,
               err.message);
        json_decref(request);
    }
}

struct task *expect_task(const struct job_kind *kind, const json_t *fields)
{
    struct error err;
    struct task *task = task_parse(kind, &(struct request){ .fields = (json_t *)fields }, &LIMITS_DEFAULT, &err);

    EXPECT_OK(task, err);
    return task;
}

static uint64_t count_pauses(struct rig *rig, const struct task *task, struct shard *shard)
{
    uint64_t pauses = 0;
    double progress = 0;
    struct error err;
    enum step step;

    for (; (step = shard_run_slice(task, shard, rig->worker, 0, &err)) == STEP_PAUSED; pauses++) {
        EXPECT(shard->progress > progress && shard->progress < 1, "%s: progress goes from %g to %g", rig->name,
               progress, shard->progress);
        progress = shard->progress;
    }
    EXPECT_OK(step == STEP_DONE, err);
    return pauses;
}

uint64_t expect_steady_progress(struct rig *rig, const struct task *task, uint64_t shard_units)
{
    struct error err;
    void *state = task_state_create(task, &err);
    struct phase phase;
    uint64_t pauses = 0;
    double cost = 0;

    EXPECT_OK(state, err);
    do {
        phase = (struct phase){ 0 };
        EXPECT_OK(task->kind->plan(task, state, &phase, &err), err);
        for (struct range range = { 0 }; range.first < phase.units; range.first += range.count) {
            range.count = MIN(shard_units, phase.units - range.first);
            struct shard shard = { .phase = &phase, .range = range };

            pauses += count_pauses(rig, task, &shard);
            EXPECT_OK(task->kind->merge(task, state, &phase, range, &shard.partial, &err), err);
            cost += task_range_cost(task, &phase, range);
            shard_clear(&shard);
        }
        bytes_free(&phase.input);
    } while (phase.units);
    EXPECT(fabs(cost - task->cost) <= 1e-9 * task->cost, "the shards cost %g and the task %g", cost, task->cost);
    task_state_destroy(task, state);
    return pauses;
}
