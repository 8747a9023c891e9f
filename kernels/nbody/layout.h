/* What the host and the N-body kernels both know. This file is C and OpenCL C at once. */
#ifndef NBODY_LAYOUT_H
#define NBODY_LAYOUT_H

#ifdef VENDOR_H
#define uint32_t uint
#define uint64_t ulong
#else
#include <stdint.h>
#endif

#define GPU_WARP 32
#define GPU_GROUP_WARPS 8
#define GPU_ITEM_BYTES 16 /* Of each coordinate, in one work-item. */

/* A pass computes every force once, from the positions of the step of its number. */
struct passes {
    uint64_t first, steps;
    uint64_t sample_every, first_sample; /* `samples` starts at the sample of this number. */
    uint32_t count, since_check;         /* Passes in this launch, and since `fault` was last zeroed. */
    uint32_t body_count, first_body, end_body;
    uint32_t is_leapfrog;
};

#endif
