/* The pair kernels' names, launch shapes and scratch memory. */
#include "base/clock.h"
#include "engines/pairs/run.h"

#define TEXT_OF_NOW(value) #value
#define TEXT_OF(value) TEXT_OF_NOW(value)

#define MOST_GPU_SCRATCH_BYTES ((uint64_t)512 << 20)
/* Fetching this much that may be unused costs less than a second round trip. */
#define SMALL_FETCH_BYTES ((uint64_t)256 << 10)

/* Left alone, NVIDIA's compiler takes so many registers that a quarter fewer warps fit. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `more` is a string literal that is joined on. */
#define GPU_OPTIONS(device, rows, more)                                                                                \
    ((device)->has_ptx ? "-cl-nv-maxrregcount=128 -DROWS=" TEXT_OF(rows) more : "-DROWS=" TEXT_OF(rows) more)
/* NOLINTEND(bugprone-macro-parentheses) */
#define TILE_OPTIONS(device, route, more)                                                                              \
    ((route) == ROUTE_LOW_TILES ? GPU_OPTIONS(device, GPU_LOW_ROWS, more) : GPU_OPTIONS(device, GPU_ROWS, more))

/* What picks a kernel's build, beside its route. */
struct build {
    bool is_narrow, has_profiles, has_one_gap;
};

static struct kernel_name name_of(const struct device *device, struct build build, enum route route,
                                  enum pair_task task)
{
    static const char *const functions[] = { "score_pairs", "trace_pairs", "sweep_grids", "trace_grids" };
    const char *options = build.is_narrow ? "-DSCORE_BITS=16" : "-DSCORE_BITS=32";

    if (route == ROUTE_QUEUE)
        return (struct kernel_name){ "pairs/cpu_queue.cl", "score_queue",
                                     build.has_one_gap ? "-DONE_GAP=1" : "-DONE_GAP=0" };
    if (route_is_lanes(route))
        return (struct kernel_name){ "pairs/cpu_lanes.cl", task == TASK_TRACE_PAIRS ? "trace_lanes" : "score_lanes",
                                     NULL };
    if (route >= ROUTE_HALVES_8)
        return (struct kernel_name){ "pairs/gpu_halves.cl", "score_halves", GPU_OPTIONS(device, GPU_HALVES_ROWS, "") };
    if (device->family == FAMILY_GPU)
        options = build.has_profiles ? TILE_OPTIONS(device, route, " -DPROFILES=1") : TILE_OPTIONS(device, route, "");
    return (struct kernel_name){ "pairs/tiles.cl", functions[task], options };
}

static uint32_t group_size_on(const struct device *device)
{
    return device->family == FAMILY_CPU ? 1 : device->has_ptx ? 4 * WARP_LANES : WARP_LANES;
}

static bool keeps_bits(const struct pair_call *call)
{
    return call->task == TASK_TRACE_PAIRS || call->task == TASK_TRACE_GRIDS;
}

/* As the kernels lay it out. */
static uint64_t scratch_of_warp(const struct pair_call *call, const struct device *device)
{
    const uint64_t operations = call->launch.most_operations * sizeof(uint32_t);
    const uint64_t columns = keeps_bits(call) ? call->columns : 0;

    if (device->family == FAMILY_GPU)
        return columns ? operations + (columns + WARP_LANES) * WARP_LANES * sizeof(uint64_t) : 0;
    if (call->route == ROUTE_QUEUE)
        return 3 * round_up(call->rows, QUEUE_ROW_STEP) * device->vector_bytes;
    if (route_is_lanes(call->route))
        return operations +
               2 * (call->rows * (3 + divide_up(columns, 4)) + 3 * call->columns + 10) * device->vector_bytes;
    const uint64_t rows = round_up(call->rows, device->vector_bytes / 2);

    return round_up(operations + 2 * device->vector_bytes + rows * ((4 + LETTER_CODES) * sizeof(int32_t) + columns),
                    128);
}

/* The work-items that `count` jobs get, in whole groups. */
static uint64_t work_items_for(const struct pair_call *call, const struct device *device, uint32_t count)
{
    uint64_t warps = MIN(count, 64 * device->compute_units);

    if (route_is_lanes(call->route) || call->route == ROUTE_QUEUE)
        count = divide_up(count, device->vector_bytes);
    if (device->family == FAMILY_CPU)
        return MIN(count, device->compute_units);
    if (call->route >= ROUTE_HALVES_8)
        return round_up(divide_up(count, 2) * call->launch.width, group_size_on(device));
    if (keeps_bits(call)) {
        const uint64_t bytes = MIN(MOST_GPU_SCRATCH_BYTES, device->max_buffer_bytes / 2);

        warps = MIN(warps, MIN(16 * device->compute_units, bytes / MAX(call->launch.scratch_bytes, 1) + 1));
    }
    return round_up(warps * WARP_LANES, group_size_on(device));
}

static bool enqueue(struct worker *worker, const struct kernel_name *name, size_t groups, const struct pair_call *call,
                    struct error *err)
{
    const struct argument arguments[] = { ARG_BUFFER(call->scoring),     ARG_BUFFER(call->queries),
                                          ARG_BUFFER(call->targets),     ARG_BUFFER(call->jobs),
                                          ARG_BUFFER(call->strip_grids), ARG_BUFFER(call->borders),
                                          ARG_BUFFER(call->scratch),     ARG_BUFFER(call->output),
                                          ARG_STRUCT(call->launch) };

    return worker_launch(worker, name, groups, group_size_on(worker_device(worker)), arguments, COUNT_OF(arguments),
                         err);
}

bool pair_call_launch(const struct pair_run *run, struct worker *worker, struct pair_call *call, struct error *err)
{
    const struct device *device = worker_device(worker);
    const struct build build = { run->plan.is_narrow, run->plan.scoring.has_profiles,
                                 scoring_allows_one_gap(run->scoring) };
    const struct kernel_name name = name_of(device, build, call->route, call->task);

    call->launch.most_operations = round_up(call->launch.most_operations, 32);
    call->launch.scratch_bytes = scratch_of_warp(call, device);
    call->launch.width = call->route >= ROUTE_HALVES_8 ? 8u << (call->route - ROUTE_HALVES_8) : 0;
    if (!call->scratch) {
        const uint64_t warps = work_items_for(call, device, call->most_count) / (run->plan.is_gpu ? WARP_LANES : 1);

        if (!(call->scratch = scratch_take(worker, warps * call->launch.scratch_bytes, err)))
            return false;
    }
    const size_t groups = work_items_for(call, device, call->launch.count) / group_size_on(device);

    if (!run->kernel_seconds)
        return enqueue(worker, &name, groups, call, err);
    if (!worker_finish(worker, err))
        return false;
    *run->kernel_seconds -= clock_seconds();
    const bool ok = enqueue(worker, &name, groups, call, err) && worker_finish(worker, err);
    *run->kernel_seconds += clock_seconds();
    return ok;
}

const struct pair_outcome *pair_call_fetch(struct worker *worker, const struct pair_call *call,
                                           uint64_t most_operations, struct error *err)
{
    const uint32_t outcomes = call->launch.outcome_count;

    if (most_operations * sizeof(uint32_t) > SMALL_FETCH_BYTES) {
        const struct pair_output *counters = buffer_fetch(worker, call->output, sizeof *counters, err);

        if (!counters)
            return NULL;
        most_operations = counters->operation_count;
    }
    const struct pair_output *output =
        buffer_fetch(worker, call->output, pair_output_size(outcomes, most_operations), err);

    return output ? (const struct pair_outcome *)(output + 1) : NULL;
}

/* POCL makes a kernel's machine code at its first launch, so each gets one without any work. */
static bool warm_up_kernel(struct worker *worker, unsigned index, struct error *err)
{
    const bool is_gpu = worker_device(worker)->family == FAMILY_GPU, is_second_build = index / 4 == 1;
    enum route route = is_gpu && !is_second_build ? ROUTE_LOW_TILES : ROUTE_TILES;

    if (index >= 8)
        route = is_gpu ? ROUTE_HALVES_8 : index == 10 ? ROUTE_QUEUE : ROUTE_LANES;
    const struct kernel_name name =
        name_of(worker_device(worker), (struct build){ !is_second_build, .has_one_gap = true }, route, index % 4);
    struct pair_call call = { .scoring = scratch_zeroed(worker, sizeof(struct pair_scoring), err),
                              .output = scratch_zeroed(worker, pair_output_size(0, 0), err) };

    return route == ROUTE_HALVES_8 ? worker_build(worker, &name, err)
                                   : call.scoring && call.output && enqueue(worker, &name, 1, &call, err);
}

bool pairs_warm_up(struct worker *worker, unsigned index)
{
    const unsigned aligning_kernels = worker_device(worker)->family == FAMILY_GPU ? 9 : 11;
    const size_t mark = worker_mark(worker);
    struct error err;

    if (index > aligning_kernels)
        return false;
    /* A failure here comes back, with its message, to the first job that needs the kernel. */
    const bool ok = index < aligning_kernels ? warm_up_kernel(worker, index, &err) : pair_anchors_warm_up(worker, &err);

    worker_rewind(worker, mark);
    return ok;
}
