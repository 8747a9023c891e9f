/* What the host and the Forward kernel both know. This file is C and OpenCL C at once. */
#ifndef FORWARD_LAYOUT_H
#define FORWARD_LAYOUT_H

#ifdef VENDOR_H
#define uint32_t uint
#else
#include <stdint.h>
#endif

#define FORWARD_LANES 8
#define FORWARD_GPU_ITEMS 32
/* What a row hands to the next, for each column: three floats. */
#define FORWARD_COLUMN_BYTES 12

/* The weight with which an alignment starts. It leaves a float room for 140 nats, and keeps clear of the subnormal
 * numbers, which some devices take for 0. */
#define FORWARD_START 0x1p-80f

struct forward_model {
    float odds[256];                  /* By a score's byte. */
    float opening[256], staying[256]; /* By the bytes of a row's gap chances. */
    float longer_insertion;
    uint32_t deletion_at, insertion_at, longer_deletion_at; /* Those bytes' places in the row. */
};

struct forward_box {
    uint32_t scores, codes; /* Offsets in the input. The target's letter codes are padded to whole vectors. */
    uint32_t rows, columns;
    uint32_t first_vector; /* Of its columns, among those of all boxes. */
};

#endif
