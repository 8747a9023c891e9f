/* Preloaded into a server: makes chosen OpenCL calls fail, and counts the objects that are created and released. */
#include "tests/faults/opencl_faults.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct opencl_faults *faults;

__attribute__((constructor)) static void map_faults(void)
{
    const char *path = getenv(FAULTS_FILE_VARIABLE);
    const int file = path ? open(path, O_RDWR) : -1;

    faults = mmap(NULL, sizeof *faults, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (faults == MAP_FAILED)
        abort();
    close(file);
    unsetenv("LD_PRELOAD"); /* POCL starts a linker. */
}

static bool is_due(enum fault fault)
{
    int left = faults->countdowns[fault];

    if (faults->stalled_call == (int)fault + 1)
        for (faults->stalls++;;)
            pause();
    while (left > 0 && !atomic_compare_exchange_weak(&faults->countdowns[fault], &left, left - 1))
        continue;
    return left == 1;
}

#define REAL(call) ((__typeof__(call) *)dlsym(RTLD_NEXT, #call))

/* Its place among the devices that have come, from 1. */
static int arrive(uint64_t device)
{
    for (int place = 0; place < MOST_GATHERED; place++) {
        uint64_t found = 0;

        if (atomic_compare_exchange_strong(&faults->gathered[place], &found, device) || found == device)
            return place + 1;
    }
    return MOST_GATHERED;
}

/* The wait has an end, since a job may have phases that are too small to share. */
static cl_command_queue await_other_devices(cl_command_queue queue)
{
    cl_context context;

    if (!faults->awaited_devices ||
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) != CL_SUCCESS)
        return queue;
    if (arrive((uint64_t)getpid() << 40 ^ (uintptr_t)context) == faults->awaited_devices)
        faults->awaited_devices = 0;
    for (int milliseconds = 0; faults->awaited_devices && milliseconds < 1000; milliseconds++)
        usleep(1000);
    return queue;
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define CHECKED(call, parameters, arguments)                                                                           \
    cl_int call parameters                                                                                             \
    {                                                                                                                  \
        return is_due(FAULT_##call) ? faults->status : REAL(call) arguments;                                           \
    }

#define MAKES(type, objects, call, parameters, arguments)                                                              \
    type call parameters                                                                                               \
    {                                                                                                                  \
        if (is_due(FAULT_##call)) {                                                                                    \
            *status = faults->status;                                                                                  \
            return NULL;                                                                                               \
        }                                                                                                              \
        type made = REAL(call) arguments;                                                                              \
        faults->created += (made && (objects));                                                                        \
        return made;                                                                                                   \
    }

#define RELEASES(type, call)                                                                                           \
    cl_int call(type object)                                                                                           \
    {                                                                                                                  \
        faults->released++;                                                                                            \
        return REAL(call)(object);                                                                                     \
    }

#define INFO size_t size, void *value, size_t *needed
#define EVENTS cl_uint count, const cl_event *events, cl_event *event

/* clang-format off */
CHECKED(clGetPlatformIDs, (cl_uint most, cl_platform_id *ids, cl_uint *count), (most, ids, count))
CHECKED(clGetDeviceIDs, (cl_platform_id id, cl_device_type type, cl_uint most, cl_device_id *ids, cl_uint *count),
        (id, type, most, ids, count))
CHECKED(clGetDeviceInfo, (cl_device_id id, cl_device_info what, INFO), (id, what, size, value, needed))
CHECKED(clGetPlatformInfo, (cl_platform_id id, cl_platform_info what, INFO), (id, what, size, value, needed))
CHECKED(clGetProgramInfo, (cl_program program, cl_program_info what, INFO), (program, what, size, value, needed))
CHECKED(clGetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info what, INFO),
        (kernel, id, what, size, value, needed))
CHECKED(clBuildProgram, (cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                         void (*notify)(cl_program, void *), void *data), (program, count, ids, options, notify, data))
CHECKED(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value), (kernel, index, size, value))
CHECKED(clEnqueueWriteBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                               const void *data, EVENTS), (queue, buffer, blocks, offset, size, data, count, events, event))
CHECKED(clEnqueueReadBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                              void *data, EVENTS), (queue, buffer, blocks, offset, size, data, count, events, event))
CHECKED(clEnqueueFillBuffer, (cl_command_queue queue, cl_mem buffer, const void *pattern, size_t period, size_t offset,
                              size_t size, EVENTS), (queue, buffer, pattern, period, offset, size, count, events, event))
CHECKED(clEnqueueNDRangeKernel, (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                                 const size_t *global, const size_t *local, EVENTS),
        (await_other_devices(queue), kernel, dimensions, offset, global, local, count, events, event))
CHECKED(clFinish, (cl_command_queue queue), (queue))

MAKES(cl_context, 1, clCreateContext, (const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
                                       void (*notify)(const char *, const void *, size_t, void *), void *data,
                                       cl_int *status), (properties, count, ids, notify, data, status))
MAKES(cl_command_queue, 1, clCreateCommandQueue, (cl_context context, cl_device_id id, cl_command_queue_properties flags,
                                                  cl_int *status), (context, id, flags, status))
MAKES(cl_program, 1, clCreateProgramWithSource, (cl_context context, cl_uint count, const char **texts,
                                                 const size_t *sizes, cl_int *status), (context, count, texts, sizes, status))
MAKES(cl_kernel, 1, clCreateKernel, (cl_program program, const char *name, cl_int *status), (program, name, status))
MAKES(cl_mem, 1, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status),
      (context, flags, size, host, status))
MAKES(void *, 0, clEnqueueMapBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                                      size_t offset, size_t size, EVENTS, cl_int *status),
      (queue, buffer, blocks, flags, offset, size, count, events, event, status))

RELEASES(cl_context, clReleaseContext)
RELEASES(cl_command_queue, clReleaseCommandQueue)
RELEASES(cl_program, clReleaseProgram)
RELEASES(cl_kernel, clReleaseKernel)
RELEASES(cl_mem, clReleaseMemObject)
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
/* clang-format on */
