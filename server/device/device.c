/* Finding, describing and opening devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "device/compiler.h"
#include "device/program.h"

#define MOST_PLATFORMS 16
#define MOST_DEVICES 64
#define COMPUTE_CAPABILITY_MAJOR_NV 0x4000 /* Of cl_nv_device_attribute_query. */

#define INSTALL_ADVICE                                                                                                 \
    "install POCL to run on the CPU (Debian and Ubuntu: apt-get install pocl-opencl-icd), or the OpenCL driver of "    \
    "your GPU"

void device_prepare_environment(unsigned allowed_threads, const char *fallback_folder)
{
    char text[16];

    /* POCL counts the machine's cores, whatever the affinity mask and the cgroup allow. */
    snprintf(text, sizeof text, "%u", allowed_threads);
    setenv("POCL_MAX_PTHREAD_COUNT", text, 0);
    setenv("POCL_CPU_MAX_CU_COUNT", text, 0); /* Its name since POCL 4. */
    /* Its handler would hide the host's own divisions by zero. */
    setenv("POCL_SIGFPE_HANDLER", "0", 0);
    /* POCL 7.1 repeats a load after a barrier in place of keeping its value, which gives wrong scores. */
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
    compiler_choose_cache(fallback_folder);
}

static void log_empty_platform(cl_platform_id platform, cl_int status)
{
    char name[1024] = "";
    struct error reason;

    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    const bool has_answered = opencl_check(status, "clGetDeviceIDs", &reason);
    log_warning("the OpenCL platform \"%s\" has no device (%s); if it should, check that its kernel module is "
                "loaded and that this user may open its files in /dev",
                name, has_answered ? "it lists none" : reason.message);
}

static size_t find_devices(cl_device_id ids[MOST_DEVICES])
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0, count = 0;

    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint i = 0; i < MIN(platform_count, MOST_PLATFORMS) && count < MOST_DEVICES; i++) {
        cl_uint found = 0;
        const cl_int status =
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST_DEVICES - count, ids + count, &found);

        if (status == CL_SUCCESS && found)
            count += MIN(found, MOST_DEVICES - count);
        else
            log_empty_platform(platforms[i], status);
    }
    return count;
}

static bool describe(struct open_device *open, struct error *err)
{
    struct device *device = &open->device;
    char name[1024], driver[1024], platform_name[1024];
    cl_platform_id platform;
    cl_device_type type;
    cl_device_fp_config double_support;
    const struct {
        cl_device_info what;
        size_t size;
        void *value;
    } queries[] = {
        { CL_DEVICE_NAME, sizeof name, name },
        { CL_DRIVER_VERSION, sizeof driver, driver },
        { CL_DEVICE_PLATFORM, sizeof platform, &platform },
        { CL_DEVICE_TYPE, sizeof type, &type },
        { CL_DEVICE_DOUBLE_FP_CONFIG, sizeof double_support, &double_support },
        { CL_DEVICE_MAX_COMPUTE_UNITS, sizeof device->compute_units, &device->compute_units },
        { CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof device->max_group_size, &device->max_group_size },
        { CL_DEVICE_GLOBAL_MEM_SIZE, sizeof device->memory_bytes, &device->memory_bytes },
        { CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof device->max_buffer_bytes, &device->max_buffer_bytes },
        { CL_DEVICE_LOCAL_MEM_SIZE, sizeof device->local_memory_bytes, &device->local_memory_bytes },
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (!opencl_check(clGetDeviceInfo(open->id, queries[i].what, queries[i].size, queries[i].value, NULL),
                          "clGetDeviceInfo", err))
            return false;
    if (!opencl_check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL),
                      "clGetPlatformInfo", err))
        return false;

    snprintf(device->name, sizeof device->name, "%.127s", name);
    snprintf(device->driver, sizeof device->driver, "%.63s", driver);
    snprintf(device->platform, sizeof device->platform, "%.127s", platform_name);
    while (device->max_group_size & (device->max_group_size - 1))
        device->max_group_size &= device->max_group_size - 1;
    device->is_cpu = type & CL_DEVICE_TYPE_CPU;
    device->has_double = double_support != 0;
    open->is_pocl = strcmp(platform_name, "Portable Computing Language") == 0;
    open->checks_bounds = strcmp(platform_name, "Oclgrind") == 0;
    return true;
}

bool device_probe(struct open_device *open, struct error *err)
{
    if (!open->needs_probe)
        return true;
    const struct program *probe = program_get(open, "probe.cl", "", err);
    char name[64] = "";

    if (!probe ||
        !opencl_check(clGetProgramInfo(program_handle(probe), CL_PROGRAM_KERNEL_NAMES, sizeof name, name, NULL),
                      "clGetProgramInfo", err))
        return false;
    pthread_mutex_lock(&open->lock);
    if (open->needs_probe)
        open->device.vector_bytes = (unsigned)strtoul(name + strlen("vector_bytes_"), NULL, 10);
    open->needs_probe = false;
    pthread_mutex_unlock(&open->lock);
    return true;
}

/* Measured: eight streams take up to a quarter less time than one on Zen 3 and Ice Lake, and a seventh more on Zen 5,
 * which is the first of AMD's processors with VP2INTERSECT. */
static unsigned best_read_streams(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_is("amd") && __builtin_cpu_supports("avx512vp2intersect"))
        return 1;
#endif
    return 8;
}

static bool choose_kernels(struct open_device *open, const struct device_options *options, struct error *err)
{
    struct device *device = &open->device;
    cl_uint capability = 0;

    device->family = options->family != FAMILY_AUTO ? options->family : device->is_cpu ? FAMILY_CPU : FAMILY_GPU;
    device->resident_budget = options->resident_budget ? options->resident_budget : device->memory_bytes / 2;
    /* The GPU family copies on a CPU too, so that a machine without a GPU runs the same path as one with. */
    device->shares_memory = open->is_pocl && device->is_cpu && device->family == FAMILY_CPU;
    device->read_streams = best_read_streams();
    device->vector_bytes = 16;
    if (options->portable_kernels)
        return true;
    if (strcmp(device->platform, "NVIDIA CUDA") == 0 &&
        !opencl_check(clGetDeviceInfo(open->id, COMPUTE_CAPABILITY_MAJOR_NV, sizeof capability, &capability, NULL),
                      "clGetDeviceInfo", err))
        return false;
    device->has_ptx = capability >= 5;
    device->has_dpx = capability >= 9;
    open->needs_probe = device->shares_memory;
    /* With a full disk the server must still start, so that its data can be deleted. The first worker tries again. */
    return device_probe(open, err) || err->code == ERROR_DISK_FULL;
}

static bool connect_device(struct open_device *open, struct error *err)
{
    cl_int status;

    open->context = clCreateContext(NULL, 1, &open->id, NULL, NULL, &status);
    if (!opencl_check(status, "clCreateContext", err))
        return false;
    open->mapping_queue = clCreateCommandQueue(open->context, open->id, 0, &status);
    return opencl_check(status, "clCreateCommandQueue", err);
}

static void close_device(struct open_device *open)
{
    residents_drop_device(open);
    buffers_drop_spares(open, 0);
    programs_destroy(open);
    if (open->mapping_queue)
        clReleaseCommandQueue(open->mapping_queue);
    if (open->context)
        clReleaseContext(open->context);
    pthread_mutex_destroy(&open->lock);
    free(open);
}

struct selection {
    bool wants_cpus, wants_gpus;
    uint64_t indexes; /* A bit for each. */
};

static bool parse_selection(const char *text, size_t device_count, struct selection *selection, struct error *err)
{
    const bool wants_all = strcmp(text, "all") == 0;

    *selection = (struct selection){ wants_all || strcmp(text, "cpu") == 0, wants_all || strcmp(text, "gpu") == 0, 0 };
    if (selection->wants_cpus || selection->wants_gpus)
        return true;
    for (const char *item = text;;) {
        char *end;
        const unsigned long index = strtoul(item, &end, 10);

        if (end == item || (*end && *end != ',') || index >= device_count)
            return error_set(
                err, ERROR_INVALID,
                "--devices is \"%s\"; it must be all, cpu, gpu, or indexes from 0 to %zu with commas between", text,
                device_count - 1);
        selection->indexes |= (uint64_t)1 << index;
        if (!*end)
            return true;
        item = end + 1;
    }
}

/* Adds the device to the list if it is selected. */
static bool open_device(struct device_list *list, cl_device_id id, unsigned index, const struct selection *selection,
                        const struct device_options *options, struct error *err)
{
    struct open_device *open = allocate(1, sizeof *open, err);

    if (!open)
        return false;
    open->id = id;
    open->device.index = index;
    pthread_mutex_init(&open->lock, NULL);

    bool ok = describe(open, err);
    if (ok &&
        (selection->indexes >> index & 1 || (open->device.is_cpu ? selection->wants_cpus : selection->wants_gpus))) {
        ok = connect_device(open, err) && choose_kernels(open, options, err);
        if (ok) {
            list->devices[list->count++] = &open->device;
            return true;
        }
    }
    if (!ok)
        error_set(err, err->code, "device %u (%s) cannot be opened: %s", index, open->device.name, err->message);
    close_device(open);
    return ok;
}

/* Each device that copies gets a part of the pinned memory, and a CPU leaves a core for the threads that feed GPUs. */
static void share_host(const struct device_list *list, const struct device_options *options)
{
    unsigned copying = 0, gpus = 0;

    for (size_t i = 0; i < list->count; i++) {
        copying += !list->devices[i]->shares_memory;
        gpus += !list->devices[i]->is_cpu;
    }
    for (size_t i = 0; i < list->count; i++) {
        struct device *device = list->devices[i];

        if (!device->shares_memory)
            device->pinned_budget = options->pinned_budget / MAX(copying, 1);
        if (device->is_cpu)
            device->compute_units -= MIN(gpus, device->compute_units / 2);
    }
}

bool device_list_open(struct device_list *list, const struct device_options *options, struct error *err)
{
    const char *wanted = options->selection ? options->selection : "all";
    cl_device_id ids[MOST_DEVICES];
    const size_t count = find_devices(ids);
    struct selection selection;

    *list = (struct device_list){ 0 };
    if (count == 0)
        return error_set(err, ERROR_UNAVAILABLE, "no OpenCL device was found; " INSTALL_ADVICE);
    if (!parse_selection(wanted, count, &selection, err) ||
        !(list->devices = allocate(count, sizeof *list->devices, err)))
        return false;

    error_set(err, ERROR_UNAVAILABLE, "no OpenCL device is a %s; " INSTALL_ADVICE, wanted);
    for (unsigned index = 0; index < count; index++)
        if (!open_device(list, ids[index], index, &selection, options, err))
            log_warning("%s", err->message);
    share_host(list, options);
    if (list->count > 0)
        return true;
    device_list_close(list);
    return false;
}

void device_list_close(struct device_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        close_device((struct open_device *)list->devices[i]);
    free(list->devices);
    *list = (struct device_list){ 0 };
}
