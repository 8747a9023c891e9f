#include "kinds/kind.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/fields.h"
#include "report/result.h"

#define MOST_FIELDS 40

const struct job_kind *kind_find(const char *name)
{
    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++)
        if (strcmp((*kind)->name, name) == 0)
            return *kind;
    return NULL;
}

static struct output_offer offer_of(const struct task *task)
{
    struct output_offer offer = { .formats = task->formats };
    struct report report = { 0 };

    if (task->kind->report) {
        task->kind->report(task, NULL, &report);
        return report_offer(&report);
    }
    memcpy(offer.reasons, task->kind->format_reasons, sizeof offer.reasons);
    return offer;
}

struct task *task_parse(const struct job_kind *kind, const struct request *request, const struct limits *limits,
                        struct error *err)
{
    const char *names[MOST_FIELDS + 1] = { 0 };

    for (size_t i = 0; i < MOST_FIELDS && kind->fields[i].name; i++)
        names[i] = kind->fields[i].name;
    if (!fields_check_known(request->fields, "", names, err))
        return NULL;
    if (request_target_datasets(request) && !kind->takes_target_datasets) {
        error_fill(err, ERROR_INVALID, "/target", "%s takes one dataset as its target; only search takes several",
                   kind->name);
        return NULL;
    }
    struct task *task = kind->parse(request, limits, err);
    if (task) {
        task->kind = kind;
        task->formats = offer_of(task).formats;
    }
    return task;
}

struct task *task_parse_for_output(const struct job_kind *kind, struct request *request, const struct limits *limits,
                                   const struct output_request *asked, struct output *output, struct error *err)
{
    if (kind->imply_fields)
        kind->imply_fields(request->fields, format_find(asked->format));
    struct task *task = task_parse(kind, request, limits, err);
    if (!task)
        return NULL;
    const struct output_offer offer = offer_of(task);
    if (output_choose(asked, &offer, output, err))
        return task;
    task_destroy(task);
    return NULL;
}

void task_destroy(struct task *task)
{
    if (task)
        task->kind->destroy(task);
}

void *task_state_create(const struct task *task, struct error *err)
{
    return allocate(1, task->kind->state_size, err);
}

void task_state_destroy(const struct task *task, void *state)
{
    if (state)
        task->kind->clear_state(state);
    free(state);
}

enum step shard_run_slice(const struct task *task, struct shard *shard, struct worker *worker, double seconds,
                          struct error *err)
{
    shard->worker = worker;
    shard->deadline = clock_seconds() + seconds;
    enum step step = task->kind->run(task, shard, err);
    if (step != STEP_FAILED && !(worker_finish(worker, err) && bytes_check(&shard->partial, err)))
        step = STEP_FAILED;
    worker_rewind(worker, 0);
    return step;
}

void shard_clear(struct shard *shard)
{
    if (shard->resume)
        shard->discard(shard->resume);
    shard->resume = NULL;
    shard->memory = 0;
    shard->progress = 0;
    bytes_free(&shard->partial);
}

static bool run_phase_alone(const struct task *task, void *state, const struct phase *phase, struct worker *worker,
                            uint64_t shard_units, double slice_seconds, struct error *err)
{
    bool ok = true;

    for (uint64_t first = 0, count; ok && first < phase->units; first += count) {
        count = MIN(shard_units, phase->units - first);
        struct shard shard = { .phase = phase, .range = { first, count } };
        enum step step;

        do
            step = shard_run_slice(task, &shard, worker, slice_seconds, err);
        while (step == STEP_PAUSED);
        ok = step == STEP_DONE && task->kind->merge(task, state, phase, shard.range, &shard.partial, err);
        shard_clear(&shard);
    }
    return ok;
}

void *task_run_alone(const struct task *task, struct worker *worker, uint64_t shard_units, double slice_seconds,
                     struct error *err)
{
    void *state = task_state_create(task, err);

    while (state) {
        struct phase phase = { 0 };
        const bool ok = task->kind->plan(task, state, &phase, err) && bytes_check(&phase.input, err) &&
                        run_phase_alone(task, state, &phase, worker, shard_units, slice_seconds, err);

        bytes_free(&phase.input);
        if (!ok)
            break;
        if (!phase.units)
            return state;
    }
    task_state_destroy(task, state);
    return NULL;
}

static void render_by_kind(const struct result *result, enum result_format format, struct render_cursor *cursor,
                           struct bytes *out)
{
    const struct task *task = result->task;

    task->kind->render(task, result->state, format, cursor, out);
}

static void describe_body(const struct task *task, const void *state, enum result_format format, struct result *result)
{
    const struct job_kind *kind = task->kind;

    *result = (struct result){ .kind = kind->name, .task = task, .state = state };
    if (kind->report)
        kind->report(task, state, &result->report);
    else
        result->render = render_by_kind;
    warnings_add_all(&result->warnings, NULL, &task->warnings);
    if (kind->warn)
        kind->warn(task, state, format, &result->warnings);
}

void task_result(const struct task *task, const void *state, enum result_format format, double seconds, json_t *devices,
                 struct result *result)
{
    const struct job_kind *kind = task->kind;
    const double computed = kind->computed_cells ? kind->computed_cells(task, state) : NAN;
    json_t *stats =
        json_pack("{s:f, s:I, s:f, s:o}", "seconds", seconds, kind->work_name, (json_int_t)llrint(task->work), "gcups",
                  seconds > 0 ? (isnan(computed) ? task->work : computed) / seconds / 1e9 : 0, "devices", devices);
    char *members = json_dumps(stats, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(6));

    describe_body(task, state, format, result);
    if (kind->report)
        scoring_write_json(result->report.scoring, &result->scoring);
    else
        bytes_append_text(&result->scoring, "null");
    bytes_printf(&result->stats, "{%s", members ? members : "");
    if (!isnan(computed))
        bytes_printf(&result->stats, ",\"cells_computed\":%.0f", computed);
    if (kind->write_stats)
        kind->write_stats(task, state, &result->stats);
    bytes_append_byte(&result->stats, '}');
    result->stats.failed |= !members;
    free(members);
    json_decref(stats);
}

void task_render_whole(const struct task *task, const void *state, enum result_format format, struct bytes *out)
{
    struct result result;

    describe_body(task, state, format, &result);
    result_write_body(&result, &(struct output){ .format = format }, out);
    result_clear(&result);
}
