/* The CPU's filters. Each rules out most positions without a branch, and verifies the rest. */
#include "cpu_vectors.h"
#include "match/scan.h"

#define FILTER_PIECE (128u << 10)
#define CACHED_BLOCK (8u << 10) /* Stays in the first-level cache while every needle passes over it. */
#define STEP_VECTORS 4
#define PREFETCH_DISTANCE 4096

/* The processor's own prefetching stops at each page's end. */
#if VECTOR_BYTES > 16
#define PREFETCH_AHEAD(address) __builtin_prefetch((address) + PREFETCH_DISTANCE)
#else
#define PREFETCH_AHEAD(address) prefetch((address) + PREFETCH_DISTANCE, 1)
#endif

INLINE uint lowest_bit(ulong bits)
{
    return popcount(~bits & (bits - 1));
}

/* The first `count` bits, or all. */
INLINE ulong first_bits(uint count)
{
    return count < 64 ? (1UL << count) - 1 : ~0UL;
}

/* For STEP_VECTORS vectors of starts, a bit where at most `most` probes fail. In DNA a table by the low nibble tells
 * which letters fit an IUPAC code. */
INLINE void run_probes(global const uchar *text, global const struct probe *probes, uint probe_count,
                       global const uchar *tables, bool is_dna, char most, ulong *passed)
{
    char_vector failures[STEP_VECTORS];

#pragma unroll
    for (int i = 0; i < STEP_VECTORS; i++)
        failures[i] = (char)(-1 - most);
    for (uint number = 0; number < probe_count; number++) {
        const struct probe probe = probes[number];

#pragma unroll
        for (int i = 0; i < STEP_VECTORS; i++) {
            const char_vector bytes = VECTOR_LOAD_BYTES(text + probe.offset + i * BYTE_LANES);

            if (is_dna)
                failures[i] +=
                    vector_look_up(VECTOR_LOAD_BYTES(tables + (probe.letter & 31) * PROBE_TABLE_BYTES), bytes);
            else
                failures[i] -= ((bytes ^ (char)probe.letter) & (char)probe.care) != (char)0;
        }
    }
#pragma unroll
    for (int i = 0; i < STEP_VECTORS; i++)
        passed[i] = vector_sign_bits(failures[i]);
}

INLINE void probe_block(struct scan *scan, struct probed_needle member, global const struct probe *probes,
                        global const uchar *tables, bool is_dna, uint from, uint to)
{
    const uint length = scan->needles[member.needle].length;
    const char most = min(scan->launch.max_mismatches, 100u);
    const bool only_counts = member.is_complete && !is_wanted(scan, member.needle);

    if (length > scan->launch.limit)
        return;
    to = min(to, scan->launch.limit - length + 1);
    for (uint step = from; step < to; step += STEP_VECTORS * BYTE_LANES) {
        ulong passed[STEP_VECTORS];

#pragma unroll
        for (int line = 0; line < STEP_VECTORS * BYTE_LANES; line += 64)
            PREFETCH_AHEAD(scan->text + step + line);
        run_probes(scan->text + step, probes + member.first_probe, member.probe_count, tables, is_dna, most, passed);
        if (!(passed[0] | passed[1] | passed[2] | passed[3]))
            continue;
        if (only_counts && to - step >= STEP_VECTORS * BYTE_LANES &&
            (length == 1 || lies_in_one_record(scan, step, STEP_VECTORS * BYTE_LANES - 1 + length))) {
            count_matches(scan, member.needle,
                          popcount(passed[0]) + popcount(passed[1]) + popcount(passed[2]) + popcount(passed[3]));
            continue;
        }
        for (uint i = 0, first = step; i < STEP_VECTORS && first < to; i++, first += BYTE_LANES)
            for (ulong bits = passed[i] & first_bits(to - first); bits; bits &= bits - 1)
                verify(scan, member.needle, first + lowest_bit(bits), NO_SEED);
        if (scan->is_stopped)
            return;
    }
}

kernel void rare_bytes(SCAN_PARAMETERS, global const struct probed_needle *members, global const struct probe *probes,
                       global const uchar *tables, global const uchar *unused)
{
    SCAN_BEGIN;
    for (uint from, to; next_piece(scan, launch.begin, launch.end, FILTER_PIECE, &from, &to);)
        for (uint block = from; block < to; block += CACHED_BLOCK)
            for (uint i = 0; i < launch.shape.member_count && !scan->is_stopped; i++)
                if (launch.shape.is_dna)
                    probe_block(scan, members[i], probes, tables, true, block, min(block + CACHED_BLOCK, to));
                else
                    probe_block(scan, members[i], probes, tables, false, block, min(block + CACHED_BLOCK, to));
    scan_end(scan);
}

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

INLINE void check_nibble_buckets(struct scan *scan, global const uchar *tables, global const uint *buckets,
                                 global const struct entry *entries, uint position)
{
    uint bits = 255;

#pragma unroll
    for (int i = 0; i < NIBBLE_WINDOW; i++) {
        const uint byte = scan->text[position + i];

        bits &= tables[2 * i * PROBE_TABLE_BYTES + byte % 16] & tables[(2 * i + 1) * PROBE_TABLE_BYTES + byte / 16];
    }
    for (; bits; bits &= bits - 1)
        check_entries(scan, entries, buckets[lowest_bit(bits)], buckets[lowest_bit(bits) + 1], position,
                      key_at(scan, position, false), false);
}

/* Groups of 64 positions in which a filter passed something. Noting them takes no branch. */
struct passed_list {
    ulong bits[CACHED_BLOCK / BYTE_LANES + 1];
    uint firsts[CACHED_BLOCK / BYTE_LANES + 1];
};

INLINE uint note_passed(struct passed_list *list, uint count, uint first, ulong bits)
{
    list->bits[count] = bits;
    list->firsts[count] = first;
    return count + (bits != 0);
}

kernel void nibble_tables(SCAN_PARAMETERS, global const uchar *tables, global const uint *buckets,
                          global const struct entry *entries, global const uchar *unused)
{
    struct passed_list list;

    SCAN_BEGIN;
    for (uint from, to; next_piece(scan, launch.begin, filter_end(scan), FILTER_PIECE, &from, &to);)
        for (uint block = from; block < to && !scan->is_stopped; block += CACHED_BLOCK) {
            const uint end = min(block + CACHED_BLOCK, to);
            char_vector vectors[2 * NIBBLE_WINDOW];
            uint count = 0;

#pragma unroll
            for (int i = 0; i < 2 * NIBBLE_WINDOW; i++)
                vectors[i] = VECTOR_LOAD_BYTES(tables + i * PROBE_TABLE_BYTES);
            for (uint first = block; first < end; first += BYTE_LANES) {
                PREFETCH_AHEAD(text + first);
                count = note_passed(&list, count, first,
                                    vector_sign_bits(nibble_buckets(text + first, vectors) != (char)0));
            }
            for (uint i = 0; i < count; i++)
                for (ulong bits = list.bits[i] & first_bits(end - list.firsts[i]); bits; bits &= bits - 1)
                    check_nibble_buckets(scan, tables, buckets, entries, list.firsts[i] + lowest_bit(bits));
        }
    scan_end(scan);
}

#define GRAM_BATCH 1024

INLINE ulong gram_hash_at(global const uchar *text, struct pass_shape shape, bool is_wide)
{
    return GRAM_HASH(GRAM_KEY(load_word(text), is_wide ? load_word(text + 8) : 0, shape.low_mask, shape.high_mask));
}

/* Lists those of every `stride`th position from `from` whose q-gram the filter knows. */
INLINE uint filter_grams(const struct scan *scan, global const uchar *filter, bool is_wide, uint from, uint to,
                         uint *candidates)
{
    const struct pass_shape shape = scan->launch.shape;
    size_t count = 0, position = from;

    while (position + 7 * shape.stride < to) {
        PREFETCH_AHEAD(scan->text + position);
#pragma unroll
        for (int i = 0; i < 8; i++, position += shape.stride) {
            candidates[count] = position;
            count += filter[gram_hash_at(scan->text + position, shape, is_wide) >> shape.filter_shift];
        }
    }
    for (; position < to; position += shape.stride) {
        candidates[count] = position;
        count += filter[gram_hash_at(scan->text + position, shape, is_wide) >> shape.filter_shift];
    }
    return count;
}

INLINE void scan_grams(struct scan *scan, global const uchar *filter, global const uint *buckets,
                       global const struct entry *entries, bool is_wide)
{
    const struct pass_shape shape = scan->launch.shape;
    const uint batch = GRAM_BATCH * shape.stride, piece = (FILTER_PIECE / batch + 1) * batch;
    uint candidates[GRAM_BATCH + 1];

    for (uint from, to; next_piece(scan, scan->launch.begin, filter_end(scan), piece, &from, &to);)
        for (; from < to && !scan->is_stopped; from += batch) {
            const uint count = filter_grams(scan, filter, is_wide, from, min(from + batch, to), candidates);

            for (uint i = 0; i < count && !scan->is_stopped; i++) {
                const uint bucket = gram_hash_at(scan->text + candidates[i], shape, is_wide) >> shape.bucket_shift;

                check_entries(scan, entries, buckets[bucket], buckets[bucket + 1], candidates[i],
                              key_at(scan, candidates[i], is_wide), is_wide);
            }
        }
}

kernel void q_grams(SCAN_PARAMETERS, global const uchar *filter, global const uint *buckets,
                    global const struct entry *entries, global const uchar *unused)
{
    SCAN_BEGIN;
    if (launch.shape.high_mask)
        scan_grams(scan, filter, buckets, entries, true);
    else
        scan_grams(scan, filter, buckets, entries, false);
    scan_end(scan);
}
