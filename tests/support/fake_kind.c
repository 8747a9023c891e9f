#include "tests/support/fake_kind.h"

#include <inttypes.h>

#include "tests/support/waiting.h"

struct fake_world fake_world;

struct fake {
    struct task task;
    struct fake_spec spec;
    struct fake_spec members[64]; /* Of a joint task. */
};

struct fake_state {
    unsigned phases_planned;
    uint8_t *is_merged;
    uint64_t merged_units, sum;
};

static const struct fake_spec *spec_of(const struct task *task)
{
    return &((const struct fake *)task)->spec;
}

static uint64_t range_sum(uint64_t seed, struct range range)
{
    uint64_t sum = 0;

    for (uint64_t unit = range.first; unit < range.first + range.count; unit++)
        sum += (unit + 1) * (unit + seed + 1) % 1000003;
    return sum;
}

uint64_t fake_answer(const struct fake_spec *spec)
{
    uint64_t sum = 0;

    for (unsigned phase = 0; phase < MAX(spec->phases, 1); phase++)
        sum += range_sum(sum, (struct range){ 0, spec->units });
    return sum;
}

struct task *fake_task(const struct fake_spec *spec)
{
    struct fake *fake = calloc(1, sizeof *fake);

    EXPECT(fake, "out of memory");
    fake->spec = *spec;
    fake->spec.phases = MAX(spec->phases, 1);
    fake->task = (struct task){ .kind = &fake_kind, .formats = FORMAT_BIT(FORMAT_JSON), .memory = spec->memory };
    fake->task.work = fake->task.cost = FAKE_UNIT_COST * (double)spec->units * fake->spec.phases;
    fake_world.live_tasks++;
    return &fake->task;
}

static struct task *fake_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    (void)request, (void)limits, (void)err;
    return fake_task(&(struct fake_spec){ .units = 3 });
}

static void fake_destroy(struct task *task)
{
    fake_world.live_tasks--;
    warnings_free(&task->warnings);
    free(task);
}

static void fake_clear_state(void *state)
{
    free(((struct fake_state *)state)->is_merged);
}

static bool fake_plan(const struct task *task, void *opaque, struct phase *next, struct error *err)
{
    const struct fake_spec *spec = spec_of(task);
    struct fake_state *state = opaque;

    if (state->merged_units != state->phases_planned * spec->units)
        return error_set(err, ERROR_INTERNAL, "planned before every unit was merged");
    if (state->phases_planned == spec->phases)
        return !spec->fails_to_plan || error_set(err, ERROR_LIMIT, "the plan failed");
    state->phases_planned++;
    next->units = spec->units;
    bytes_append(&next->input, &state->sum, sizeof state->sum);
    free(state->is_merged);
    state->is_merged = allocate(spec->units, 1, err);
    return state->is_merged;
}

static double fake_cost(const struct task *task, const struct phase *phase, uint64_t units)
{
    (void)task, (void)phase;
    return FAKE_UNIT_COST * (double)units;
}

static double fake_stretch(const struct task *task, const struct phase *phase, uint64_t first,
                           const struct device *device)
{
    (void)phase, (void)first, (void)device;
    return spec_of(task)->stretch;
}

static bool fake_runs_on(const struct task *task, const struct device *device, struct error *err)
{
    return !(spec_of(task)->unfit_devices >> device->index & 1) || error_set(err, ERROR_INVALID, "unfit device");
}

struct pause {
    unsigned device, count;
};

static void discard_pause(void *pause)
{
    fake_world.paused_shards--;
    free(pause);
}

static bool take_one(_Atomic int *count)
{
    int left = *count;

    while (left > 0 && !atomic_compare_exchange_weak(count, &left, left - 1))
        continue;
    return left > 0;
}

static void spend_time(const struct fake_spec *spec, unsigned device, uint64_t units)
{
    const double speed = fake_world.units_per_second[device];

    if (spec->probe) {
        spec->probe->slices_running++;
        spec->probe->slices_begun++;
        while (spec->probe->is_held)
            sleep_seconds(0.001);
    }
    if (speed > 0)
        (fake_world.spend ? fake_world.spend : sleep_seconds)((double)units / speed / (spec->pauses + 1));
    if (spec->probe)
        spec->probe->slices_running--;
}

static bool should_pause(const struct fake_spec *spec, struct shard *shard, unsigned device)
{
    if (spec->pauses && !shard->resume) {
        const int paused = ++fake_world.paused_shards;

        fake_world.most_paused_shards = MAX(fake_world.most_paused_shards, paused);
        shard->resume = calloc(1, sizeof(struct pause));
        shard->discard = discard_pause;
        EXPECT(shard->resume, "out of memory");
        ((struct pause *)shard->resume)->device = device;
    }
    struct pause *pause = shard->resume;
    if (!pause || pause->count == spec->pauses)
        return false;
    shard->progress = (double)++pause->count / (spec->pauses + 1);
    return true;
}

static bool check_slice(const struct fake_spec *spec, const struct shard *shard, unsigned device, struct error *err)
{
    const struct range range = shard->range;

    if (shard->resume && ((const struct pause *)shard->resume)->device != device)
        return error_set(err, ERROR_INTERNAL, "a paused shard moved to another device");
    if (take_one(&fake_world.failures_to_come[device]))
        return error_set(err, ERROR_DEVICE, "the device broke");
    if (spec->poisoned_unit > range.first && spec->poisoned_unit <= range.first + range.count)
        return error_set(err, spec->poison, "poisoned");
    return true;
}

static enum step fake_run(const struct task *task, struct shard *shard, struct error *err)
{
    const struct fake_spec *spec = spec_of(task);
    const unsigned device = worker_device(shard->worker)->index;
    uint64_t seed;

    if (spec->probe)
        spec->probe->is_hurried = worker_is_hurried(shard->worker);
    spend_time(spec, device, shard->range.count);
    if (!check_slice(spec, shard, device, err))
        return STEP_FAILED;
    if (should_pause(spec, shard, device))
        return STEP_PAUSED;
    memcpy(&seed, shard->phase->input.data, sizeof seed);
    const uint64_t sum = range_sum(seed, shard->range) + take_one(&fake_world.wrong_answers_to_come[device]);
    bytes_append(&shard->partial, &sum, sizeof sum);
    if (spec->probe)
        spec->probe->units_run[device] += shard->range.count;
    return STEP_DONE;
}

static bool fake_merge(const struct task *task, void *opaque, const struct phase *phase, struct range range,
                       struct bytes *partial, struct error *err)
{
    struct fake_state *state = opaque;

    if (spec_of(task)->fails_to_merge)
        return error_set(err, ERROR_NO_MEMORY, "the merge failed");
    if (!range.count || range.first + range.count > phase->units ||
        memchr(state->is_merged + range.first, 1, range.count))
        return error_set(err, ERROR_INTERNAL, "a range is empty, out of bounds or merged twice");
    memset(state->is_merged + range.first, 1, range.count);
    state->merged_units += range.count;
    state->sum += *BYTES_ITEMS(partial, uint64_t);
    return true;
}

static struct range fake_block(const struct task *task, const struct phase *phase, uint64_t unit)
{
    const uint64_t size = MAX(spec_of(task)->block_units, 1), first = unit / size * size;

    return (struct range){ first, MIN(size, phase->units - first) };
}

static bool fake_can_join(const struct task *first, const struct task *second)
{
    return spec_of(first)->team && spec_of(first)->team == spec_of(second)->team;
}

static struct task *fake_join(const struct task *const *tasks, size_t count, struct error *err)
{
    struct fake_spec spec = { .probe = spec_of(tasks[0])->probe,
                              .fails_to_merge = spec_of(tasks[0])->fails_when_joined };

    (void)err;
    for (size_t i = 0; i < count; i++)
        spec.units += spec_of(tasks[i])->units;
    struct fake *joint = (struct fake *)fake_task(&spec);
    assert_in_range(count, 2, COUNT_OF(joint->members));
    for (size_t i = 0; i < count; i++)
        joint->members[i] = *spec_of(tasks[i]);
    fake_world.joints++;
    return &joint->task;
}

static bool fake_split(const struct task *joint, const void *joint_state, size_t member, void *state, struct error *err)
{
    const struct fake_spec *spec = &((const struct fake *)joint)->members[member];

    assert_int_equal(((const struct fake_state *)joint_state)->sum, fake_answer(spec_of(joint)));
    ((struct fake_state *)state)->sum = fake_answer(spec);
    return !spec->fails_to_split || error_no_memory(err);
}

static void fake_render(const struct task *task, const void *state, enum result_format format,
                        struct render_cursor *cursor, struct bytes *out)
{
    (void)format;
    if (!cursor->part++)
        bytes_printf(out, "%" PRIu64, ((const struct fake_state *)state)->sum);
    for (; cursor->item < spec_of(task)->padding && out->size < RENDER_CHUNK_BYTES; cursor->item++)
        bytes_append_byte(out, ' ');
    cursor->is_done = cursor->item == spec_of(task)->padding;
}

static bool fake_warm_up(struct worker *worker, unsigned index)
{
    (void)worker;
    fake_world.warm_ups += index < 2;
    return index < 2;
}

const struct job_kind fake_kind = {
    .name = "fake",
    .work_name = "cells",
    .fields = (const struct field_spec[]){ { 0 } },
    .self_test = { .request = "{}", .results = "14" },
    .parse = fake_parse,
    .destroy = fake_destroy,
    .state_size = sizeof(struct fake_state),
    .clear_state = fake_clear_state,
    .plan = fake_plan,
    .cost = fake_cost,
    .stretch = fake_stretch,
    .runs_on = fake_runs_on,
    .run = fake_run,
    .merge = fake_merge,
    .block = fake_block,
    .can_join = fake_can_join,
    .join = fake_join,
    .split = fake_split,
    .render = fake_render,
    .warm_up = fake_warm_up,
};

static struct device_list opened[FAKE_DEVICES];

static void close_devices(void)
{
    for (size_t i = 0; i < FAKE_DEVICES; i++)
        device_list_close(&opened[i]);
}

const struct device_list *fake_devices(size_t count)
{
    static struct device *devices[FAKE_DEVICES];
    static struct device_list list = { .devices = devices };
    struct error err;

    if (!devices[0]) {
        device_prepare_environment(2, "build");
        for (unsigned i = 0; i < FAKE_DEVICES; i++) {
            EXPECT_OK(device_list_open(&opened[i], &(struct device_options){ "0", .portable_kernels = true }, &err),
                      err);
            devices[i] = opened[i].devices[0];
            devices[i]->index = i;
            devices[i]->is_cpu = true;
            devices[i]->compute_units = 2;
        }
        atexit(close_devices);
    }
    memset(&fake_world, 0, sizeof fake_world);
    list.count = count;
    return &list;
}
