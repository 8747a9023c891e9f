/* Needles share eight buckets. Shuffles look up which buckets each nibble of the next few bytes allows.
 * The bytes are the text's own, or its packed bases. */
#include "match/cpu_filter.h"

#define NIBBLE_BLOCK 4096
#define NIBBLE_VECTORS (NIBBLE_BLOCK / BYTE_LANES)

/* For each position, a bit for each bucket with a window that its next bytes could be. */
INLINE char_vector nibble_buckets(global const uchar *text, const char_vector *tables)
{
    char_vector buckets = (char)-1;

#pragma unroll
    for (int i = 0; i < NIBBLE_WINDOW; i++) {
        const char_vector bytes = VECTOR_LOAD_BYTES(text + i);
        const char_vector high = VECTOR_AS(char_vector, VECTOR_AS(short_vector, bytes) >> (short)4);

        buckets &= vector_look_up(tables[2 * i], bytes & (char)15) & vector_look_up(tables[2 * i + 1], high & (char)15);
    }
    return buckets;
}

/* Fills `passed` for the positions from `from` to `to`, and lists those with a bucket, counted from `from`. */
INLINE uint filter_nibbles(global const uchar *text, global const uchar *tables, uint from, uint to,
                           char_vector *passed, uint *candidates)
{
    const uint vector_count = (to - from + BYTE_LANES - 1) / BYTE_LANES;
    char_vector vectors[2 * NIBBLE_WINDOW];
    ulong busy[NIBBLE_VECTORS / 64] = { 0 };
    uint count = 0;

#pragma unroll
    for (int i = 0; i < 2 * NIBBLE_WINDOW; i++)
        vectors[i] = VECTOR_LOAD_BYTES(tables + i * PROBE_TABLE_BYTES);
    for (uint i = 0; i < vector_count; i++) {
        PREFETCH_AHEAD(text + from + i * BYTE_LANES);
        passed[i] = nibble_buckets(text + from + i * BYTE_LANES, vectors);
        busy[i / 64] |= (ulong)(vector_sign_bits(passed[i] != (char)0) != 0) << i % 64;
    }
    for (uint word = 0; word < NIBBLE_VECTORS / 64; word++)
        for (ulong bits = busy[word]; bits; bits &= bits - 1) {
            const uint i = 64 * word + lowest_bit(bits), first = i * BYTE_LANES;

            count = list_bits(candidates, count, vector_sign_bits(passed[i] != (char)0) & first_bits(to - from - first),
                              first, 1);
        }
    return count;
}

kernel void nibble_tables(SCAN_PARAMETERS, global const uchar *tables, global const uint *buckets,
                          global const struct entry *entries, global const uchar *packed)
{
    global const uchar *bytes = launch.shape.is_packed ? packed : text;
    const uint letters_a_byte = launch.shape.is_packed ? 4 : 1;
    char_vector passed[NIBBLE_VECTORS];
    uint candidates[NIBBLE_BLOCK + LIST_SLACK], suspect_count = 0;
    struct suspects suspects;

    SCAN_BEGIN;
    const uint end = (filter_end(scan) + letters_a_byte - 1) / letters_a_byte;
    for (uint from, to; next_chunk(scan, launch.begin / letters_a_byte, end, filter_chunk(scan), &from, &to);)
        for (; from < to && !scan->is_stopped; from += NIBBLE_BLOCK) {
            const uint count = filter_nibbles(bytes, tables, from, min(from + NIBBLE_BLOCK, to), passed, candidates);

            for (uint i = 0; i < count; i++)
                for (uint bits = ((const uchar *)passed)[candidates[i]]; bits; bits &= bits - 1)
                    suspect_count =
                        add_suspects(scan, entries, &suspects, suspect_count, buckets[lowest_bit(bits)],
                                     buckets[lowest_bit(bits) + 1], (from + candidates[i]) * letters_a_byte);
        }
    check_suspects(scan, entries, &suspects, suspect_count);
    scan_end(scan);
}
