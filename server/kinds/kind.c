#include "kinds/kind.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/fields.h"

#define MOST_FIELDS 40

const struct job_kind *kind_find(const char *name)
{
    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++)
        if (strcmp((*kind)->name, name) == 0)
            return *kind;
    return NULL;
}

struct task *task_parse(const struct job_kind *kind, const struct request *request, const struct limits *limits,
                        struct error *err)
{
    const char *names[MOST_FIELDS + 1] = { 0 };

    for (size_t i = 0; i < MOST_FIELDS && kind->fields[i].name; i++)
        names[i] = kind->fields[i].name;
    if (!fields_check_known(request->fields, "", names, err))
        return NULL;
    struct task *task = kind->parse(request, limits, err);
    if (task)
        task->kind = kind;
    return task;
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

void task_render_whole(const struct task *task, const void *state, enum result_format format, struct bytes *out)
{
    struct render_cursor cursor = { 0 };
    struct bytes chunk = { 0 };

    while (!cursor.is_done && !chunk.failed) {
        chunk.size = 0;
        task->kind->render(task, state, format, &cursor, &chunk);
        bytes_append(out, chunk.data, chunk.size);
    }
    out->failed |= chunk.failed;
    bytes_free(&chunk);
}
