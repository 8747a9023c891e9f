/* Vectors as wide as the CPU's registers: AVX-512, AVX2, or 16 bytes of standard OpenCL C.
 *
 * POCL turns add_sat() into compares and blends and shuffle() into a scalar call, so the x86 forms use Clang's
 * builtins, which are one instruction each. Operators, comparisons and `?:` work on all of these types. */
#ifndef CPU_VECTORS_H
#define CPU_VECTORS_H

#include "vendor.h"

#define BYTE_LANES VECTOR_BYTES
#define SHORT_LANES (VECTOR_BYTES / 2)
#define INT_LANES (VECTOR_BYTES / 4)

#if VECTOR_BYTES > 16

typedef char char_vector __attribute__((ext_vector_type(BYTE_LANES)));
typedef uchar uchar_vector __attribute__((ext_vector_type(BYTE_LANES)));
typedef short short_vector __attribute__((ext_vector_type(SHORT_LANES)));
typedef int int_vector __attribute__((ext_vector_type(INT_LANES)));
typedef float float_vector __attribute__((ext_vector_type(INT_LANES)));
typedef char unaligned_vector __attribute__((ext_vector_type(BYTE_LANES), aligned(1)));
typedef char builtin_bytes __attribute__((vector_size(VECTOR_BYTES)));

#define VECTOR_MAX __builtin_elementwise_max
#define VECTOR_MIN __builtin_elementwise_min
#define VECTOR_ADD_SATURATED __builtin_elementwise_add_sat
#define VECTOR_SUBTRACT_SATURATED __builtin_elementwise_sub_sat
/* The same bits as another vector type; `type` is one of the names above. */
#define VECTOR_AS(type, vector) __builtin_astype(vector, type)
/* VECTOR_BYTES bytes from any address in global memory. */
#define VECTOR_LOAD_BYTES(address) (*(global const unaligned_vector *)(address))

/* In each 16 bytes on its own: table[index & 15], or 0 where the index is negative. */
INLINE char_vector vector_look_up(char_vector table, char_vector index)
{
#if VECTOR_BYTES == 64
    return VECTOR_AS(char_vector,
                     __builtin_ia32_pshufb512(VECTOR_AS(builtin_bytes, table), VECTOR_AS(builtin_bytes, index)));
#else
    return VECTOR_AS(char_vector,
                     __builtin_ia32_pshufb256(VECTOR_AS(builtin_bytes, table), VECTOR_AS(builtin_bytes, index)));
#endif
}

typedef char unaligned_sixteen __attribute__((ext_vector_type(16), aligned(1)));
#define PREFETCH __builtin_prefetch
#define LOAD_SIXTEEN(address) (*(global const unaligned_sixteen *)(address))

#define SIXTEEN_LANES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

/* 16 bytes from any address in global memory, as a table for vector_look_up(). */
INLINE char_vector vector_load_table(global const char *address)
{
    const char16 table = LOAD_SIXTEEN(address);

#if VECTOR_BYTES == 64
    return __builtin_shufflevector(table, table, SIXTEEN_LANES, SIXTEEN_LANES, SIXTEEN_LANES, SIXTEEN_LANES);
#else
    return __builtin_shufflevector(table, table, SIXTEEN_LANES, SIXTEEN_LANES);
#endif
}

#define PAIRS_2(i) i, BYTE_LANES + i, i + 1, BYTE_LANES + i + 1
#define PAIRS_8(i) PAIRS_2(i), PAIRS_2(i + 2), PAIRS_2(i + 4), PAIRS_2(i + 6)
#if VECTOR_BYTES == 64
#define INTERLEAVED(i) PAIRS_8(i), PAIRS_8(i + 16), PAIRS_8(i + 32), PAIRS_8(i + 48)
#else
#define INTERLEAVED(i) PAIRS_8(i), PAIRS_8(i + 16)
#endif

/* In each 16 bytes on its own: the first, or the last, 8 bytes of `a` and of `b` in turn. */
#define vector_interleave_low(a, b) __builtin_shufflevector(a, b, INTERLEAVED(0))
#define vector_interleave_high(a, b) __builtin_shufflevector(a, b, INTERLEAVED(8))

/* Bit i is set where byte i is negative, as a true comparison is. */
INLINE ulong vector_sign_bits(char_vector bytes)
{
#if VECTOR_BYTES == 64
    return __builtin_ia32_cvtb2mask512(VECTOR_AS(builtin_bytes, bytes));
#else
    return (uint)__builtin_ia32_pmovmskb256(VECTOR_AS(builtin_bytes, bytes));
#endif
}

/* What follows has no portable form. */
typedef uint uint_vector __attribute__((ext_vector_type(INT_LANES)));
typedef int builtin_ints __attribute__((vector_size(VECTOR_BYTES)));

/* Bit i is set where lane i has its top bit set. */
INLINE uint vector_lane_signs(uint_vector lanes)
{
#if VECTOR_BYTES == 64
    return __builtin_ia32_cvtd2mask512(VECTOR_AS(builtin_ints, lanes));
#else
    return __builtin_ia32_movmskps256(VECTOR_AS(float_vector, lanes));
#endif
}

/* lanes[index], across the whole vector. */
INLINE uint_vector vector_permute_lanes(uint_vector lanes, uint_vector index)
{
#if VECTOR_BYTES == 64
    return VECTOR_AS(uint_vector,
                     __builtin_ia32_permvarsi512(VECTOR_AS(builtin_ints, lanes), VECTOR_AS(builtin_ints, index)));
#else
    return VECTOR_AS(uint_vector,
                     __builtin_ia32_permvarsi256(VECTOR_AS(builtin_ints, lanes), VECTOR_AS(builtin_ints, index)));
#endif
}

#else

typedef char16 char_vector;
typedef uchar16 uchar_vector;
typedef short8 short_vector;
typedef int4 int_vector;
typedef float4 float_vector;

#define VECTOR_MAX max
#define VECTOR_MIN min
#define VECTOR_ADD_SATURATED add_sat
#define VECTOR_SUBTRACT_SATURATED sub_sat
#define as_char_vector as_char16
#define as_uchar_vector as_uchar16
#define as_short_vector as_short8
#define as_int_vector as_int4
#define as_float_vector as_float4
#define VECTOR_AS(type, vector) JOIN(as_, type)(vector)
#define VECTOR_LOAD_BYTES(address) vload16(0, (global const char *)(address))

INLINE char_vector vector_look_up(char_vector table, char_vector index)
{
    return shuffle(table, as_uchar16(index)) & (index >= (char)0);
}

#define PREFETCH(address) prefetch(address, 1)
#define LOAD_SIXTEEN VECTOR_LOAD_BYTES
#define vector_load_table VECTOR_LOAD_BYTES
#define vector_interleave_low(a, b) ((char16)((a).lo, (b).lo).s08192a3b4c5d6e7f)
#define vector_interleave_high(a, b) ((char16)((a).hi, (b).hi).s08192a3b4c5d6e7f)

INLINE ulong vector_sign_bits(char_vector bytes)
{
    const ulong2 gathered = (as_ulong2(bytes) & 0x8080808080808080UL) * 0x0002040810204081UL >> 56;

    return gathered.x | gathered.y << 8;
}

#endif

/* In each 16 bytes on its own: byte j of vector i changes places with byte i of vector j, in sixteen vectors. */
INLINE void vector_transpose_sixteens(char_vector *vectors)
{
#pragma unroll
    for (int round = 0; round < 4; round++) {
        char_vector next[16];
#pragma unroll
        for (int i = 0; i < 8; i++) {
            next[2 * i] = vector_interleave_low(vectors[i], vectors[i + 8]);
            next[2 * i + 1] = vector_interleave_high(vectors[i], vectors[i + 8]);
        }
#pragma unroll
        for (int i = 0; i < 16; i++)
            vectors[i] = next[i];
    }
}

#endif
