/* The sum of two arrays of 64-bit integers: the smallest complete job kind. docs/adding-a-job-kind.md walks through it.
 *
 * There is one phase, and a unit is one position in the arrays. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/kind.h"

#define GROUP_SIZE 64

struct vector_task {
    struct task task;
    int64_t *a, *b;
    size_t count;
};

struct vector_state {
    int64_t *sums; /* NULL until the phase is planned. */
};

/* Accepts 5.0 for 5 where no digit can have been lost, since some languages write every number so. */
static bool read_item(const json_t *array, const char *name, size_t index, int64_t *value, struct error *err)
{
    const json_t *item = json_array_get(array, index);
    const double real = json_real_value(item);
    char pointer[sizeof err->pointer];

    if (json_is_integer(item) || (json_is_real(item) && real == floor(real) && fabs(real) < 0x1p53)) {
        *value = json_is_integer(item) ? json_integer_value(item) : (int64_t)real;
        return true;
    }
    snprintf(pointer, sizeof pointer, "/%s/%zu", name, index);
    return error_at(err, ERROR_INVALID, pointer, "%s[%zu] must be an integer that fits in 64 bits", name, index);
}

static bool read_array(const struct request *request, const char *name, int64_t **values, size_t *count,
                       struct error *err)
{
    const json_t *array = field_get(request->fields, name);
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "/%s", name);
    if (!json_is_array(array))
        return error_at(err, ERROR_INVALID, pointer, "%s must be an array of integers", name);
    *count = json_array_size(array);
    *values = allocate(*count, sizeof **values, err);
    if (!*values)
        return false;
    for (size_t i = 0; i < *count; i++)
        if (!read_item(array, name, i, &(*values)[i], err))
            return false;
    return true;
}

static bool check_lengths(size_t a_count, size_t b_count, struct error *err)
{
    return a_count == b_count ||
           error_at(err, ERROR_INVALID, "/b", "a has %zu numbers and b has %zu; their lengths must be equal", a_count,
                    b_count);
}

/* Refusing here spares the kernel any check, and names the same position however the job would be cut. */
static bool check_sums_fit(const struct vector_task *vectors, struct error *err)
{
    char pointer[sizeof err->pointer];

    for (size_t i = 0; i < vectors->count; i++) {
        const int64_t a = vectors->a[i], b = vectors->b[i];

        if (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) {
            snprintf(pointer, sizeof pointer, "/b/%zu", i);
            return error_at(err, ERROR_INVALID, pointer,
                            "a[%zu] + b[%zu] overflows; a sum must lie from %" PRId64 " to %" PRId64, i, i, INT64_MIN,
                            INT64_MAX);
        }
    }
    return true;
}

static void vector_destroy(struct task *task)
{
    struct vector_task *vectors = (struct vector_task *)task;

    free(vectors->a);
    free(vectors->b);
    warnings_free(&task->warnings);
    free(vectors);
}

static struct task *vector_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    struct vector_task *vectors = allocate(1, sizeof *vectors, err);
    size_t b_count;

    if (!vectors)
        return NULL;
    if (!read_array(request, "a", &vectors->a, &vectors->count, err) ||
        !read_array(request, "b", &vectors->b, &b_count, err) || !check_lengths(vectors->count, b_count, err) ||
        !check_limit(limits, max_result_rows, vectors->count, "/a", "the number of sums", err) ||
        !check_sums_fit(vectors, err)) {
        vector_destroy(&vectors->task);
        return NULL;
    }
    vectors->task.formats = FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_TSV);
    vectors->task.work = vectors->task.cost = (double)vectors->count;
    vectors->task.memory = 4 * vectors->count * sizeof(int64_t); /* a, b, the sums and the shards' copies of them. */
    return &vectors->task;
}

static bool vector_plan(const struct task *task, void *opaque, struct phase *next, struct error *err)
{
    const struct vector_task *vectors = (const struct vector_task *)task;
    struct vector_state *state = opaque;

    if (state->sums)
        return true; /* No units: the job is done. */
    next->units = vectors->count;
    state->sums = allocate(vectors->count, sizeof *state->sums, err);
    return state->sums != NULL;
}

static double vector_cost(const struct task *task, const struct phase *phase, uint64_t units)
{
    (void)task, (void)phase;
    return (double)units;
}

static enum step vector_run(const struct task *task, struct shard *shard, struct error *err)
{
    static const struct kernel_name kernel = { .file = "vector_add.cl", .function = "vector_add" };
    const struct vector_task *vectors = (const struct vector_task *)task;
    const struct range range = shard->range;
    const size_t size = range.count * sizeof(int64_t);
    struct worker *worker = shard->worker;
    struct buffer *a, *b, *sums;

    if (!(a = scratch_upload(worker, vectors->a + range.first, size, err)) ||
        !(b = scratch_upload(worker, vectors->b + range.first, size, err)) || !(sums = scratch_take(worker, size, err)))
        return STEP_FAILED;

    const struct argument arguments[] = { ARG_BUFFER(a), ARG_BUFFER(b), ARG_BUFFER(sums),
                                          ARG_VALUE(uint64_t, range.count) };
    const size_t group_size = device_group_size(worker_device(worker), GROUP_SIZE);
    if (!worker_launch(worker, &kernel, divide_up(range.count, group_size), group_size, arguments, COUNT_OF(arguments),
                       err))
        return STEP_FAILED;

    const void *fetched = buffer_fetch(worker, sums, size, err);
    if (!fetched)
        return STEP_FAILED;
    bytes_append(&shard->partial, fetched, size);
    return STEP_DONE;
}

static bool vector_merge(const struct task *task, void *opaque, const struct phase *phase, struct range range,
                         struct bytes *partial, struct error *err)
{
    struct vector_state *state = opaque;

    (void)task, (void)phase, (void)err;
    memcpy(state->sums + range.first, partial->data, partial->size);
    return true;
}

static void vector_render(const struct task *task, const void *opaque, enum result_format format,
                          struct render_cursor *cursor, struct bytes *out)
{
    const struct vector_task *vectors = (const struct vector_task *)task;
    const struct vector_state *state = opaque;
    const bool is_json = format == FORMAT_JSON;
    const size_t full = out->size + RENDER_CHUNK_BYTES;

    if (is_json && cursor->item == 0)
        bytes_append_byte(out, '[');
    for (; cursor->item < vectors->count && out->size < full; cursor->item++) {
        bytes_append_integer(out, state->sums[cursor->item]);
        if (!is_json || cursor->item + 1 < vectors->count)
            bytes_append_byte(out, is_json ? ',' : '\n');
    }
    cursor->is_done = cursor->item == vectors->count;
    if (is_json && cursor->is_done)
        bytes_append_byte(out, ']');
}

static void vector_clear_state(void *opaque)
{
    struct vector_state *state = opaque;

    free(state->sums);
}

static const struct field_spec vector_fields[] = {
    { "a", FIELD_JSON, "A", "A JSON array of integers" },
    { "b", FIELD_JSON, "B", "Another, as long" },
    { 0 },
};

const struct job_kind vector_add_kind = {
    .name = "vector-add",
    .summary = "Add two JSON arrays of integers",
    .work_name = "cells",
    .fields = vector_fields,
    .self_test = { "{\"a\":[1,-2,4294967295],\"b\":[10,-20,1]}", "[11,-22,4294967296]" },
    .parse = vector_parse,
    .destroy = vector_destroy,
    .state_size = sizeof(struct vector_state),
    .clear_state = vector_clear_state,
    .plan = vector_plan,
    .cost = vector_cost,
    .run = vector_run,
    .merge = vector_merge,
    .render = vector_render,
};
