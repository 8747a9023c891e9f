/* The filter for close q-grams. Only the look-ups are scalar: gather instructions are slower on many processors. */
#ifndef MATCH_CPU_CLOSE_GRAMS_H
#define MATCH_CPU_CLOSE_GRAMS_H

#include "match/cpu_filter.h"

#if VECTOR_BYTES > 16

#define CLOSE_RUN 256 /* Q-grams that go through the stages together. */

union lanes {
    uint_vector vector;
    uint each[INT_LANES];
};

/* Gives each lane the four letters at a `stride`th position. Single bytes can move only within 16, so whole lanes first
 * bring each 16 the letters that it needs. */
struct spread {
    uint_vector lanes;
    char_vector bytes;
};

INLINE struct spread spread_for(uint stride)
{
    union lanes lanes, bytes;

    for (uint i = 0; i < INT_LANES; i++) {
        lanes.each[i] = i / 4 * stride + i % 4;
        bytes.each[i] = 0x03020100 + i % 4 * stride * 0x01010101;
    }
    return (struct spread){ lanes.vector, VECTOR_AS(char_vector, bytes.vector) };
}

INLINE uint_vector load_spread(global const uchar *bytes, struct spread spread)
{
    const uint_vector near = vector_permute_lanes(VECTOR_AS(uint_vector, VECTOR_LOAD_BYTES(bytes)), spread.lanes);

    return VECTOR_AS(uint_vector, vector_look_up(VECTOR_AS(char_vector, near), spread.bytes));
}

/* Replaces each index by the filter's word. Volatile, so that the compiler makes no gather of it. */
INLINE void look_up_lanes(volatile uint *lanes, global const uint *filter)
{
#pragma unroll
    for (uint lane = 0; lane < INT_LANES; lane++)
        lanes[lane] = filter[lanes[lane]];
}

/* Sets a bit of `passed` for each of `count` q-grams that the filter knows. Reads a vector and a lane past the last. */
INLINE void filter_close_grams(global const uchar *bytes, uint count, global const uint *filter,
                               struct pass_shape shape, ulong *passed)
{
    const struct spread spread = spread_for(shape.stride);
    const uint low_mask = shape.low_mask, high_mask = shape.low_mask >> 32;
    union lanes words[CLOSE_RUN / INT_LANES];
    uint_vector hashes[CLOSE_RUN / INT_LANES];

    for (uint first = 0; first < count; first += CLOSE_RUN) {
        const uint vectors = (min(count - first, (uint)CLOSE_RUN) + INT_LANES - 1) / INT_LANES;

#pragma nounroll
        for (uint i = 0; i < vectors; i++, bytes += INT_LANES * shape.stride) {
            PREFETCH_AHEAD(bytes);
            hashes[i] = CLOSE_HASH(load_spread(bytes, spread) & low_mask, load_spread(bytes + 4, spread) & high_mask);
            words[i].vector = hashes[i] >> shape.close_shift;
        }
#pragma nounroll
        for (uint i = 0; i < vectors; i++)
            look_up_lanes(words[i].each, filter);
        for (uint i = vectors; i % (64 / INT_LANES); i++)
            hashes[i] = words[i].vector = 0;
#pragma nounroll
        for (uint i = 0; i < vectors; i += 64 / INT_LANES) {
            ulong bits = 0;

#pragma unroll
            for (uint j = 0; j < 64 / INT_LANES; j++) {
                const uint_vector hash = hashes[i + j], word = words[i + j].vector;

                bits |= (ulong)vector_lane_signs(word << CLOSE_FIRST_BIT(hash) &
                                                 word << CLOSE_SECOND_BIT(hash, shape.close_shift))
                        << j * INT_LANES;
            }
            passed[(first + i * INT_LANES) / 64] = bits;
        }
    }
    if (count % 64)
        passed[count / 64] &= first_bits(count % 64);
}

#endif
#endif
