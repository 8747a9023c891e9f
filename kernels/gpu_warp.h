/* Cooperation among 32 work-items, and the instructions of dynamic programming.
 *
 * With PTX a warp is the hardware's, and a work-group may hold several. In the portable form a work-group must be
 * exactly one warp, every work-item must reach each exchange, and values travel through local memory: a kernel
 * declares WARP_EXCHANGE(name) and passes `name` to the functions here. */
#ifndef GPU_WARP_H
#define GPU_WARP_H

#include "vendor.h"

#define WARP 32

#if HAS_PTX

#define WARP_EXCHANGE(name) local uint *const name = 0

/* `value` of the work-item at `lane` of this warp. */
INLINE uint warp_from_lane(local uint *exchange, uint value, uint lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0,%0,%1,31,-1;" : "+r"(value) : "r"(lane));
    return value;
}

/* `value` of the work-item before this one in its run of `width` lanes; the first of a run gets its own. */
INLINE uint warp_from_previous(local uint *exchange, uint value, uint width)
{
    __asm__ volatile("shfl.sync.up.b32 %0,%0,1,%1,-1;" : "+r"(value) : "r"((WARP - width) << 8));
    return value;
}

/* Makes this warp's earlier writes to memory visible to all of its work-items. */
INLINE void warp_fence(void)
{
    __asm__ volatile("bar.warp.sync -1;" ::: "memory");
}

#else

#define WARP_EXCHANGE(name) local uint name[WARP]

INLINE uint warp_from_lane(local uint *exchange, uint value, uint lane)
{
    exchange[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = exchange[lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

INLINE uint warp_from_previous(local uint *exchange, uint value, uint width)
{
    const uint lane = get_local_id(0);

    return warp_from_lane(exchange, value, lane % width ? lane - 1 : lane);
}

INLINE void warp_fence(void)
{
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#endif

/* Two signed 16-bit values in a word. Sums wrap. For 32-bit values the compiler finds DPX in plain max() and `+`. */
#if HAS_DPX

#define PTX_OF_THREE(name, text)                                                                                       \
    INLINE uint name(uint a, uint b, uint c)                                                                           \
    {                                                                                                                  \
        uint result;                                                                                                   \
        __asm__(text : "=r"(result) : "r"(a), "r"(b), "r"(c));                                                         \
        return result;                                                                                                 \
    }

/* Each pair of PTX instructions becomes one DPX instruction. */
PTX_OF_THREE(halves_max3, "{.reg .b32 t; max.s16x2 t,%1,%2; max.s16x2 %0,t,%3;}")
PTX_OF_THREE(halves_max3_or_zero, "{.reg .b32 t; max.s16x2.relu t,%1,%2; max.s16x2.relu %0,t,%3;}")
PTX_OF_THREE(halves_add_max, "{.reg .b32 t; add.s16x2 t,%1,%2; max.s16x2 %0,t,%3;}")
PTX_OF_THREE(halves_add_max_or_zero, "{.reg .b32 t; add.s16x2 t,%1,%2; max.s16x2.relu %0,t,%3;}")

INLINE uint halves_add(uint a, uint b)
{
    uint sum;

    __asm__("add.s16x2 %0,%1,%2;" : "=r"(sum) : "r"(a), "r"(b));
    return sum;
}

INLINE uint halves_max(uint a, uint b)
{
    uint larger;

    __asm__("max.s16x2 %0,%1,%2;" : "=r"(larger) : "r"(a), "r"(b));
    return larger;
}

#else

INLINE uint halves_max(uint a, uint b)
{
    return as_uint(max(as_short2(a), as_short2(b)));
}

INLINE uint halves_add(uint a, uint b)
{
    return as_uint(as_ushort2(a) + as_ushort2(b));
}

INLINE uint halves_max3(uint a, uint b, uint c)
{
    return as_uint(max(max(as_short2(a), as_short2(b)), as_short2(c)));
}

INLINE uint halves_max3_or_zero(uint a, uint b, uint c)
{
    return as_uint(max(as_short2(halves_max3(a, b, c)), (short2)0));
}

/* max(a + b, c) */
INLINE uint halves_add_max(uint a, uint b, uint c)
{
    return as_uint(max(as_short2(halves_add(a, b)), as_short2(c)));
}

INLINE uint halves_add_max_or_zero(uint a, uint b, uint c)
{
    return as_uint(max(as_short2(halves_add_max(a, b, c)), (short2)0));
}

#endif

/* PTX's dp2a: `sum` and the products of the two unsigned halves of `factors` with a pair of signed bytes. */
INLINE uint add_byte_products(uint sum, uint factors, uint bytes, const int pair)
{
#if HAS_DPX
    if (pair)
        __asm__("dp2a.hi.u32.s32 %0,%1,%2,%0;" : "+r"(sum) : "r"(factors), "r"(bytes));
    else
        __asm__("dp2a.lo.u32.s32 %0,%1,%2,%0;" : "+r"(sum) : "r"(factors), "r"(bytes));
    return sum;
#else
    return sum + (factors & 0xffff) * (char)(bytes >> 16 * pair) + (factors >> 16) * (char)(bytes >> (16 * pair + 8));
#endif
}

/* PTX's prmt: each of the low four nibbles of `selector` picks one of the eight bytes of `low` and `high`, or with
 * 8 added that byte's sign, spread over a byte. */
INLINE uint pick_bytes(uint low, uint high, uint selector)
{
    uint picked = 0;
#if HAS_PTX
    __asm__("prmt.b32 %0,%1,%2,%3;" : "=r"(picked) : "r"(low), "r"(high), "r"(selector));
#else
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const uint nibble = selector >> 4 * i, byte = (nibble & 4 ? high : low) >> 8 * (nibble & 3) & 255;

        picked |= (nibble & 8 ? (byte >> 7) * 255 : byte) << 8 * i;
    }
#endif
    return picked;
}

#endif
