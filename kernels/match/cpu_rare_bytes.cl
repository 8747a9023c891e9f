/* Compares a needle's rarest letters at every position, a vector at a time, and verifies where they fit. */
#include "match/cpu_filter.h"

#define STEP_VECTORS 4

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
