/* A worker's queue, and the one path by which kernels are launched. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/compiler.h"
#include "device/program.h"

struct hold {
    void (*release)(void *object);
    void *object;
};

struct worker_kernel {
    struct worker_kernel *next;
    cl_kernel handle;
    size_t max_group_size;
    struct launch_gate *gate;
    const char *function, *options; /* They follow `file`. */
    char file[];
};

struct worker *worker_create(struct device *device, struct error *err)
{
    struct worker *worker = device_probe((struct open_device *)device, err) ? allocate(1, sizeof *worker, err) : NULL;
    cl_int status;

    if (!worker)
        return NULL;
    worker->device = (struct open_device *)device;
    worker->queue = clCreateCommandQueue(worker->device->context, worker->device->id, 0, &status);
    if (opencl_check(status, "clCreateCommandQueue", err))
        return worker;
    free(worker);
    return NULL;
}

static void kernel_destroy(struct worker_kernel *kernel)
{
    if (kernel->handle)
        clReleaseKernel(kernel->handle);
    free(kernel);
}

void worker_destroy(struct worker *worker)
{
    if (!worker)
        return;
    worker_rewind(worker, 0);
    for (struct worker_kernel *kernel = worker->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        kernel_destroy(kernel);
    }
    clReleaseCommandQueue(worker->queue);
    free(worker->holds);
    free(worker);
}

const struct device *worker_device(const struct worker *worker)
{
    return &worker->device->device;
}

void worker_set_hurried(struct worker *worker, bool is_hurried)
{
    worker->is_hurried = is_hurried;
}

bool worker_is_hurried(const struct worker *worker)
{
    return worker->is_hurried;
}

bool worker_queued(struct worker *worker, cl_int status, const char *call, struct error *err)
{
    worker->has_queued_work = true;
    return opencl_check(status, call, err);
}

bool worker_finish(struct worker *worker, struct error *err)
{
    if (worker->has_queued_work && !opencl_check(clFinish(worker->queue), "clFinish", err))
        return false;
    worker->has_queued_work = false;
    return true;
}

bool worker_hold(struct worker *worker, void (*release)(void *object), void *object, struct error *err)
{
    if (worker->hold_count == worker->hold_capacity) {
        const size_t capacity = 2 * worker->hold_capacity + 16;
        struct hold *holds = reallocarray(worker->holds, capacity, sizeof *holds);

        if (!holds) {
            release(object);
            return error_no_memory(err);
        }
        worker->holds = holds;
        worker->hold_capacity = capacity;
    }
    worker->holds[worker->hold_count++] = (struct hold){ release, object };
    return true;
}

size_t worker_mark(const struct worker *worker)
{
    return worker->hold_count;
}

void worker_rewind(struct worker *worker, size_t mark)
{
    /* A failure leaves `has_queued_work` set, so the next wait meets it again and reports it. */
    if (worker->has_queued_work && clFinish(worker->queue) == CL_SUCCESS)
        worker->has_queued_work = false;
    while (worker->hold_count > mark) {
        const struct hold *hold = &worker->holds[--worker->hold_count];

        hold->release(hold->object);
    }
}

/* Every conforming device has 32 KiB, which is enough for all portable kernels. */
static bool check_local_memory(const struct open_device *device, cl_kernel kernel, struct error *err)
{
    cl_ulong needed;

    return opencl_check(
               clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof needed, &needed, NULL),
               "clGetKernelWorkGroupInfo", err) &&
           (needed <= device->device.local_memory_bytes ||
            error_set(err, ERROR_DEVICE, "it needs %" PRIu64 " bytes of local memory, and the device has %" PRIu64,
                      (uint64_t)needed, device->device.local_memory_bytes));
}

static bool kernel_open(struct open_device *device, struct worker_kernel *kernel, struct error *err)
{
    struct program *program = program_get(device, kernel->file, kernel->options, err);
    cl_int status;

    if (!program || !(kernel->gate = program_gate(program, kernel->function, err)))
        return false;
    kernel->handle = clCreateKernel(program_handle(program), kernel->function, &status);
    return opencl_check(status, "clCreateKernel", err) && check_local_memory(device, kernel->handle, err) &&
           opencl_check(clGetKernelWorkGroupInfo(kernel->handle, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                                 sizeof kernel->max_group_size, &kernel->max_group_size, NULL),
                        "clGetKernelWorkGroupInfo", err);
}

static struct worker_kernel *kernel_get(struct worker *worker, const struct kernel_name *name, struct error *err)
{
    const char *options = name->options ? name->options : "";
    struct worker_kernel *kernel;

    for (kernel = worker->kernels; kernel; kernel = kernel->next)
        if (strcmp(kernel->function, name->function) == 0 && strcmp(kernel->options, options) == 0 &&
            strcmp(kernel->file, name->file) == 0)
            return kernel;

    kernel = allocate(1, sizeof *kernel + strlen(name->file) + strlen(name->function) + strlen(options) + 3, err);
    if (!kernel)
        return NULL;
    char *function_copy = stpcpy(kernel->file, name->file) + 1;
    char *options_copy = stpcpy(function_copy, name->function) + 1;
    stpcpy(options_copy, options);
    kernel->function = function_copy;
    kernel->options = options_copy;
    if (!kernel_open(worker->device, kernel, err)) {
        kernel_destroy(kernel);
        return NULL;
    }
    kernel->next = worker->kernels;
    worker->kernels = kernel;
    return kernel;
}

bool worker_build(struct worker *worker, const struct kernel_name *name, struct error *err)
{
    return kernel_get(worker, name, err) != NULL;
}

static bool set_arguments(cl_kernel kernel, const struct argument *arguments, size_t count, struct error *err)
{
    for (cl_uint i = 0; i < count; i++) {
        cl_mem memory = arguments[i].buffer ? arguments[i].buffer->memory : NULL;
        const cl_int status = arguments[i].value ? clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value)
                                                 : clSetKernelArg(kernel, i, sizeof memory, &memory);

        if (!opencl_check(status, "clSetKernelArg", err))
            return error_set(err, err->code, "%s for argument %u", err->message, i);
    }
    return true;
}

static bool enqueue(struct worker *worker, cl_kernel kernel, size_t global_size, size_t group_size, struct error *err)
{
    return worker_queued(
        worker, clEnqueueNDRangeKernel(worker->queue, kernel, 1, NULL, &global_size, &group_size, 0, NULL, NULL),
        "clEnqueueNDRangeKernel", err);
}

/* Waiting here also lets the host touch shared buffers without any further command. */
static bool run_on_pocl(struct worker *worker, const struct worker_kernel *kernel, size_t global_size,
                        size_t group_size, struct error *err)
{
    launch_gate_enter(kernel->gate, global_size);
    const bool ok = enqueue(worker, kernel->handle, global_size, group_size, err) && worker_finish(worker, err);
    if (!ok)
        worker_rewind(worker, worker_mark(worker));
    launch_gate_leave(kernel->gate);
    return ok;
}

static bool compile_and_run_on_pocl(struct worker *worker, const struct worker_kernel *kernel, size_t global_size,
                                    size_t group_size, struct error *err)
{
    if (!compiler_secure_room(err))
        return false;
    compiler_enter();
    const bool ok = run_on_pocl(worker, kernel, global_size, group_size, err);
    compiler_leave();
    if (ok)
        launch_gate_set_compiled(kernel->gate, global_size, group_size);
    return ok;
}

static bool launch(struct worker *worker, const struct worker_kernel *kernel, size_t groups, size_t group_size,
                   struct error *err)
{
    if (group_size == 0 || group_size > kernel->max_group_size || groups > UINT32_MAX / group_size)
        return error_set(err, ERROR_DEVICE, "%zu groups of %zu work-items do not fit; a group takes 1 to %zu", groups,
                         group_size, kernel->max_group_size);
    if (groups == 0)
        return true;
    if (!worker->device->is_pocl)
        return enqueue(worker, kernel->handle, groups * group_size, group_size, err);
    if (launch_gate_is_compiled(kernel->gate, groups * group_size, group_size))
        return run_on_pocl(worker, kernel, groups * group_size, group_size, err);
    return compile_and_run_on_pocl(worker, kernel, groups * group_size, group_size, err);
}

bool worker_launch(struct worker *worker, const struct kernel_name *name, size_t groups, size_t group_size,
                   const struct argument *arguments, size_t argument_count, struct error *err)
{
    const struct worker_kernel *kernel = kernel_get(worker, name, err);

    if (kernel && set_arguments(kernel->handle, arguments, argument_count, err) &&
        launch(worker, kernel, groups, group_size, err))
        return true;
    return error_set(err, err->code, "kernel %s on %s: %s", name->function, worker->device->device.name, err->message);
}
