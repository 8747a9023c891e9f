#include "tests/fuzz/tasks.h"

#include <math.h>

#include "report/report.h"
#include "tests/fuzz/fuzzing.h"

struct limits fuzzing_limits(void)
{
    struct limits limits = LIMITS_DEFAULT;

    limits.max_multipart_bytes = limits.max_json_bytes = 1 << 18;
    limits.max_result_rows = 100000;
    limits.max_job_memory = 1 << 28;
    return limits;
}

static void require_json(struct bytes *text)
{
    json_t *value = json_loadb(bytes_text(text), text->size, JSON_DECODE_ANY, NULL);

    REQUIRE(value);
    json_decref(value);
    bytes_free(text);
}

static void plan_first_phase(const struct task *task)
{
    struct phase phase = { 0 };
    struct error err;
    void *state = task_state_create(task, &err);

    REQUIRE(state && task->kind->plan(task, state, &phase, &err));

    const double half = task->kind->cost(task, &phase, phase.units / 2),
                 all = task->kind->cost(task, &phase, phase.units);
    REQUIRE(half >= 0 && half <= all && isfinite(all));
    bytes_free(&phase.input);
    task_state_destroy(task, state);
}

void try_request(const struct job_kind *kind, const struct request *request)
{
    const struct limits limits = fuzzing_limits();
    struct error err = { 0 };
    struct task *task = task_parse(kind, request, &limits, &err);
    struct bytes text = { 0 };

    if (!task) {
        require_clear_refusal(&err);
        return;
    }
    REQUIRE(task->formats & FORMAT_BIT(FORMAT_JSON) && isfinite(task->work) && isfinite(task->cost));
    warnings_write_json(&task->warnings, &text);
    require_json(&text);
    if (kind->report) {
        struct report report = { 0 };

        kind->report(task, NULL, &report);
        scoring_write_json(report.scoring, &text);
        require_json(&text);
    }
    if (task->memory <= limits.max_job_memory)
        plan_first_phase(task);
    task_destroy(task);
}
