/* Device buffers, their pinned mirrors on the host, and the pool that lets shards reuse both. */
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "device/opencl.h"

#define SMALLEST_BUFFER 4096
#define HOST_ALIGNMENT 128
#define MOST_SPARE_BYTES_ON_CPU ((uint64_t)64 << 20)

/* Four sizes to each doubling: a spare buffer usually fits the next request, and at most a fifth is wasted. */
static size_t capacity_for(const struct open_device *device, size_t size)
{
    size_t step = SMALLEST_BUFFER;

    if (device->checks_bounds)
        return MAX(size, 1);
    while (step * 8 <= size)
        step *= 2;
    return MIN(round_up(MAX(size, 1), step), device->device.max_buffer_bytes);
}

static void drop_mirror(struct buffer *buffer)
{
    if (!buffer->pinned)
        return;
    if (buffer->host) {
        clEnqueueUnmapMemObject(buffer->device->mapping_queue, buffer->pinned, buffer->host, 0, NULL, NULL);
        clFinish(buffer->device->mapping_queue);
    }
    clReleaseMemObject(buffer->pinned);
    buffer->pinned = NULL;
    buffer->host = NULL;
    buffer->host_capacity = 0;
}

void buffer_destroy(struct buffer *buffer)
{
    drop_mirror(buffer);
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    free(buffer->host);
    free(buffer);
}

/* `host` is the memory behind the buffer on a device that shares it, or NULL. */
static struct buffer *buffer_open(struct open_device *device, cl_mem_flags flags, size_t capacity, void *host,
                                  struct error *err)
{
    struct buffer *buffer = allocate(1, sizeof *buffer, err);
    cl_int status;

    if (!buffer)
        return NULL;
    *buffer = (struct buffer){ .device = device, .capacity = capacity };
    buffer->memory = clCreateBuffer(device->context, flags | (host ? CL_MEM_USE_HOST_PTR : 0), capacity, host, &status);
    if (opencl_check(status, "clCreateBuffer", err))
        return buffer;
    free(buffer);
    return NULL;
}

static bool check_size(const struct device *device, size_t size, struct error *err)
{
    return size <= device->max_buffer_bytes ||
           error_set(err, ERROR_NO_MEMORY, "a buffer of %zu bytes is larger than the %" PRIu64 " that %s allows", size,
                     device->max_buffer_bytes, device->name);
}

struct buffer *buffer_wrap(struct open_device *device, const void *data, size_t size, struct error *err)
{
    if (!check_size(&device->device, size, err))
        return NULL;
    return buffer_open(device, CL_MEM_READ_ONLY, MAX(size, 1), (void *)data, err);
}

static struct buffer *take_spare(struct open_device *device, size_t capacity)
{
    pthread_mutex_lock(&device->lock);
    struct buffer **link = &device->spare_buffers;
    while (*link && (*link)->capacity != capacity)
        link = &(*link)->next_spare;
    struct buffer *buffer = *link;
    if (buffer) {
        *link = buffer->next_spare;
        device->spare_bytes -= capacity;
    }
    pthread_mutex_unlock(&device->lock);
    return buffer;
}

struct buffer *buffer_create(struct worker *worker, size_t size, struct error *err)
{
    struct open_device *device = worker->device;
    void *host = NULL;

    if (!check_size(&device->device, size, err))
        return NULL;
    const size_t capacity = capacity_for(device, size);
    struct buffer *buffer = take_spare(device, capacity);
    if (buffer)
        return buffer;

    if (device->device.shares_memory && posix_memalign(&host, HOST_ALIGNMENT, capacity) != 0) {
        error_no_memory(err);
        return NULL;
    }
    buffer = buffer_open(device, CL_MEM_READ_WRITE, capacity, host, err);
    if (!buffer) {
        free(host);
        return NULL;
    }
    buffer->host = host;
    buffer->host_capacity = host ? capacity : 0;
    return buffer;
}

void buffers_drop_spares(struct open_device *device, uint64_t kept_bytes)
{
    struct buffer *dropped = NULL;

    pthread_mutex_lock(&device->lock);
    if (device->spare_bytes > kept_bytes) {
        struct buffer **link = &device->spare_buffers;

        for (device->spare_bytes = 0; device->spare_bytes + (*link)->capacity <= kept_bytes;
             link = &(*link)->next_spare)
            device->spare_bytes += (*link)->capacity;
        dropped = *link;
        *link = NULL;
    }
    pthread_mutex_unlock(&device->lock);
    for (struct buffer *next; dropped; dropped = next) {
        next = dropped->next_spare;
        buffer_destroy(dropped);
    }
}

void device_return_memory(struct device *device)
{
    if (device->is_cpu)
        buffers_drop_spares((struct open_device *)device, 0);
    malloc_trim(0);
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer)
        return;
    struct open_device *device = buffer->device;
    const uint64_t most = device->device.is_cpu ? MOST_SPARE_BYTES_ON_CPU : device->device.memory_bytes / 8;

    if (buffer->capacity > most) {
        buffer_destroy(buffer);
        return;
    }
    pthread_mutex_lock(&device->lock);
    buffer->next_spare = device->spare_buffers;
    device->spare_buffers = buffer;
    device->spare_bytes += buffer->capacity;
    pthread_mutex_unlock(&device->lock);
    buffers_drop_spares(device, most);
}

static void *mirror_of(struct buffer *buffer, size_t size, struct error *err)
{
    const struct open_device *device = buffer->device;
    const size_t capacity = capacity_for(device, size);
    cl_int status;

    if (buffer->host && buffer->host_capacity >= size)
        return buffer->host;
    drop_mirror(buffer);
    buffer->pinned = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, capacity, NULL, &status);
    if (!opencl_check(status, "clCreateBuffer", err))
        return NULL;
    void *host = clEnqueueMapBuffer(device->mapping_queue, buffer->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                    capacity, 0, NULL, NULL, &status);
    if (!opencl_check(status, "clEnqueueMapBuffer", err))
        return NULL;
    buffer->host_capacity = capacity;
    return buffer->host = host;
}

struct buffer *buffer_pin(struct open_device *device, size_t size, struct error *err)
{
    struct buffer *buffer = check_size(&device->device, size, err) ? allocate(1, sizeof *buffer, err) : NULL;

    if (!buffer)
        return NULL;
    buffer->device = device;
    if (mirror_of(buffer, size, err))
        return buffer;
    buffer_destroy(buffer);
    return NULL;
}

void *buffer_stage(struct worker *worker, struct buffer *buffer, struct error *err)
{
    (void)worker;
    return mirror_of(buffer, buffer->capacity, err);
}

bool buffer_send_from(struct worker *worker, struct buffer *buffer, const void *source, size_t size, struct error *err)
{
    return size == 0 ||
           worker_queued(worker,
                         clEnqueueWriteBuffer(worker->queue, buffer->memory, CL_FALSE, 0, size, source, 0, NULL, NULL),
                         "clEnqueueWriteBuffer", err);
}

bool buffer_send(struct worker *worker, struct buffer *buffer, size_t size, struct error *err)
{
    return worker->device->device.shares_memory || buffer_send_from(worker, buffer, buffer->host, size, err);
}

const void *buffer_fetch(struct worker *worker, struct buffer *buffer, size_t size, struct error *err)
{
    void *host = mirror_of(buffer, size, err);

    if (host && size && !worker->device->device.shares_memory &&
        !worker_queued(worker,
                       clEnqueueReadBuffer(worker->queue, buffer->memory, CL_FALSE, 0, size, host, 0, NULL, NULL),
                       "clEnqueueReadBuffer", err))
        return NULL;
    return host && worker_finish(worker, err) ? host : NULL;
}

bool buffer_zero(struct worker *worker, struct buffer *buffer, size_t size, struct error *err)
{
    static const uint32_t zero = 0;

    if (worker->device->device.shares_memory)
        memset(buffer->host, 0, size);
    if (worker->device->device.shares_memory || size == 0)
        return true;
    return worker_queued(
        worker, clEnqueueFillBuffer(worker->queue, buffer->memory, &zero, size % 4 ? 1 : 4, 0, size, 0, NULL, NULL),
        "clEnqueueFillBuffer", err);
}

static void release_scratch(void *buffer)
{
    buffer_release(buffer);
}

struct buffer *scratch_take(struct worker *worker, size_t size, struct error *err)
{
    struct buffer *buffer = buffer_create(worker, size, err);

    return buffer && worker_hold(worker, release_scratch, buffer, err) ? buffer : NULL;
}

struct buffer *scratch_zeroed(struct worker *worker, size_t size, struct error *err)
{
    struct buffer *buffer = scratch_take(worker, size, err);

    return buffer && buffer_zero(worker, buffer, size, err) ? buffer : NULL;
}

struct buffer *scratch_upload(struct worker *worker, const void *data, size_t size, struct error *err)
{
    struct buffer *buffer = scratch_take(worker, size, err);
    void *staged = buffer ? buffer_stage(worker, buffer, err) : NULL;

    if (staged && size)
        memcpy(staged, data, size);
    return staged && buffer_send(worker, buffer, size, err) ? buffer : NULL;
}
