/* The OpenCL devices of this machine, found through the ICD loader. Thread-safe once opened. */
#pragma once

#include "base/error.h"

/* Which kernels a device runs: vectors inside one work-item, or many work-items that cooperate. */
enum kernel_family { FAMILY_AUTO, FAMILY_CPU, FAMILY_GPU };

struct device {
    unsigned index; /* Among all devices of the machine, as --list-devices shows it. */
    char name[128], platform[128], driver[64];
    bool is_cpu;
    enum kernel_family family; /* Never FAMILY_AUTO. */
    unsigned compute_units;
    size_t max_group_size; /* Kernels' MAX_GROUP_SIZE: the most work-items in a group, down to a power of two. */
    uint64_t memory_bytes, max_buffer_bytes, local_memory_bytes;
    bool has_double;
    unsigned vector_bytes;    /* Kernels' VECTOR_BYTES: 64 (AVX-512), 32 (AVX2) or 16 (standard OpenCL C). */
    unsigned read_streams;    /* At how many places in turn a core should read for the most bytes a second: 1 or 8. */
    bool has_ptx;             /* Kernels' HAS_PTX: an NVIDIA GPU that takes inline PTX and warp shuffles. */
    bool has_dpx;             /* Kernels' HAS_DPX: compute capability 9.0. */
    bool shares_memory;       /* Kernels read the host's memory in place, so nothing is copied. */
    uint64_t resident_budget; /* Bytes of dataset copies that it keeps. */
    uint64_t pinned_budget;   /* Likewise, in the host's pinned memory. */
};

/* The work-items of a group that would like `wanted`, a power of two, on this device. In kernels, FITTED_GROUP(). */
static inline size_t device_group_size(const struct device *device, size_t wanted)
{
    return MIN(wanted, device->max_group_size);
}

struct device_options {
    const char *selection;     /* "all" (also NULL), "cpu", "gpu", or indexes with commas between. */
    enum kernel_family family; /* FAMILY_AUTO goes by the device's type. */
    bool portable_kernels;     /* Standard OpenCL C only: no vendor's instructions. */
    uint64_t resident_budget;  /* 0 for half of the device's memory. */
    uint64_t pinned_budget;    /* For all devices together. */
};

struct device_list {
    struct device **devices;
    size_t count;
};

/* Sets what POCL reads from the environment and the user has not set: its thread count, its signal handling, a faulty
 * optimisation, and its cache folder as compiler_choose_cache() does. Call it before any thread or OpenCL call. */
void device_prepare_environment(unsigned allowed_threads, const char *fallback_folder);

/* Gives the host's memory that a CPU keeps for reuse, and what the heap has free, back to the system. A GPU keeps its
 * buffers, which take far longer to make again. */
void device_return_memory(struct device *device);

/* Opens the selected devices. If there is none, the error says what to install. */
MUST_USE bool device_list_open(struct device_list *list, const struct device_options *options, struct error *err);
/* Every worker and buffer of these devices must be gone. */
void device_list_close(struct device_list *list);
