/* Compares a needle's rarest letters at every position, a vector at a time, and verifies where they fit. */
#include "match/cpu_filter.h"

#define STEP_VECTORS 4
#define STEP_BYTES (STEP_VECTORS * BYTE_LANES)
/* A block from each stream. Together they stay in the first-level cache while every needle passes over them. */
#define CACHED_BYTES (16u << 10)

/* A chunk of the text, cut into launch.stream_count streams that are read in turn. */
struct streams {
    uint stream_bytes, block_bytes, prefetch_distance;
};

enum probe_form {
    PROBES_EXACT,   /* Differences are ORed together. */
    PROBES_COUNTED, /* Failures are counted, from so far below zero that the allowed ones leave the count negative. */
    PROBES_DNA,     /* The same, but a table by the low nibble tells which letters fit an IUPAC code. */
};

INLINE char_vector add_probe(char_vector failures, char_vector bytes, struct probe probe, global const uchar *tables,
                             enum probe_form form)
{
    if (form == PROBES_DNA)
        return failures + vector_look_up(VECTOR_LOAD_BYTES(tables + (probe.letter & 31) * PROBE_TABLE_BYTES), bytes);
    const char_vector differences = (bytes ^ (char)probe.letter) & (char)probe.mask;
    return form == PROBES_EXACT ? failures | differences : failures - (differences != (char)0);
}

/* Whether any start in the next STEP_VECTORS vectors passes. If so, `passed` has a bit for each that does. */
INLINE bool run_probes(global const uchar *text, global const struct probe *probes, uint probe_count,
                       global const uchar *tables, enum probe_form form, char most, ulong *passed)
{
    char_vector failures[STEP_VECTORS];

#pragma unroll
    for (int i = 0; i < STEP_VECTORS; i++)
        failures[i] = (char)(form == PROBES_EXACT ? 0 : -1 - most);
#pragma nounroll
    for (global const struct probe *probe = probes; probe < probes + probe_count; probe++)
#pragma unroll
        for (int i = 0; i < STEP_VECTORS; i++)
            failures[i] =
                add_probe(failures[i], VECTOR_LOAD_BYTES(text + probe->offset + i * BYTE_LANES), *probe, tables, form);
#pragma unroll
    for (int i = 0; i < STEP_VECTORS; i++)
        failures[i] = form == PROBES_EXACT ? failures[i] == (char)0 : failures[i];
    if (!vector_sign_bits(failures[0] | failures[1] | failures[2] | failures[3]))
        return false;
#pragma unroll
    for (int i = 0; i < STEP_VECTORS; i++)
        passed[i] = vector_sign_bits(failures[i]);
    return true;
}

/* Counts or verifies the starts from `step` that passed the probes, up to `to`. */
INLINE void take_passed(struct scan *scan, struct probed_needle member, uint length, bool only_counts,
                        const ulong *passed, uint step, uint to)
{
    if (only_counts && to - step >= STEP_BYTES &&
        (length == 1 || lies_in_one_record(scan, step, STEP_BYTES - 1 + length))) {
        count_matches(scan, member.needle,
                      popcount(passed[0]) + popcount(passed[1]) + popcount(passed[2]) + popcount(passed[3]));
        return;
    }
    for (uint i = 0, first = step; i < STEP_VECTORS && first < to; i++, first += BYTE_LANES)
        for (ulong bits = passed[i] & first_bits(to - first); bits; bits &= bits - 1)
            verify(scan, member.needle, first + lowest_bit(bits), NO_SEED);
}

/* Takes a block from each stream. The first starts at `from`, and the last stream ends at `to`. */
INLINE void probe_blocks(struct scan *scan, struct probed_needle member, global const struct probe *probes,
                         global const uchar *tables, enum probe_form form, uint from, struct streams streams, uint to)
{
    const uint length = scan->needles[member.needle].length;
    const char most = min(scan->launch.max_differences, 100u);
    const bool only_counts = member.is_complete && !is_wanted(scan, member.needle);

    if (length > scan->launch.limit)
        return;
    to = min(to, scan->launch.limit - length + 1);
    for (uint first = from; first < from + streams.block_bytes; first += STEP_BYTES)
        for (uint step = first; step < to; step += streams.stream_bytes) {
            ulong passed[STEP_VECTORS];

#pragma unroll
            for (int line = 0; line < STEP_BYTES; line += 64)
                PREFETCH(scan->text + step + line + streams.prefetch_distance);
            if (!run_probes(scan->text + step, probes + member.first_probe, member.probe_count, tables, form, most,
                            passed))
                continue;
            take_passed(scan, member, length, only_counts, passed, step, to);
            if (scan->is_stopped)
                return;
        }
}

kernel void rare_bytes(SCAN_PARAMETERS, global const struct probed_needle *members, global const struct probe *probes,
                       global const uchar *tables, global const uchar *unused)
{
    SCAN_BEGIN;
    struct streams streams = { .block_bytes = CACHED_BYTES / launch.stream_count,
                               .prefetch_distance = PREFETCH_DISTANCE / launch.stream_count };

    for (uint from, to; next_chunk(scan, launch.begin, launch.end, filter_chunk(scan), &from, &to);) {
        /* An odd number of blocks, so that the streams do not all compete for the same sets of the cache. */
        streams.stream_bytes = ((to - from + CACHED_BYTES - 1) / CACHED_BYTES | 1) * streams.block_bytes;
        for (uint block = from; block < from + streams.stream_bytes; block += streams.block_bytes)
            for (uint i = 0; i < launch.shape.member_count && !scan->is_stopped; i++)
                if (launch.shape.is_dna)
                    probe_blocks(scan, members[i], probes, tables, PROBES_DNA, block, streams, to);
                else if (launch.max_differences)
                    probe_blocks(scan, members[i], probes, tables, PROBES_COUNTED, block, streams, to);
                else
                    probe_blocks(scan, members[i], probes, tables, PROBES_EXACT, block, streams, to);
    }
    scan_end(scan);
}
