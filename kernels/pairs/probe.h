/* A quick look, on a CPU, for a few words of a pair's shorter sequence in the longer one. It spares unrelated pairs the
 * search for anchors, and bears on no result. */
#ifndef PAIRS_PROBE_H
#define PAIRS_PROBE_H

#include "pairs/seeds.h"

#define PROBES 5
#define MOST_PROBE_LENGTH 16
#define VECTOR_LETTERS 6 /* Of a word, that are compared at every place. */

INLINE bool has_word_at(global const uchar *text, const char *word, uint length, char mask)
{
    for (uint i = VECTOR_LETTERS; i < length; i++)
        if ((text[i] ^ word[i]) & mask)
            return false;
    return true;
}

/* Leaves out the last places, which fill no vector. */
INLINE bool text_has_word(global const uchar *text, uint text_length, const char *word, uint length, char mask)
{
    for (global const uchar *at = text; at + VECTOR_BYTES + length <= text + text_length; at += VECTOR_BYTES) {
        char_vector differences = (char_vector)(0);

#pragma unroll
        for (int i = 0; i < VECTOR_LETTERS; i++)
            differences |= VECTOR_LOAD_BYTES(at + i) ^ word[i];
        for (ulong places = vector_sign_bits((differences & mask) == (char)0); places; places &= places - 1)
            if (has_word_at(at + 63 - clz(places & -places), word, length, mask))
                return true;
    }
    return false;
}

INLINE bool probes_find_word(global const struct anchor_scoring *scoring, global const uchar *queries,
                             global const uchar *targets, struct pair_job job)
{
    const bool is_transposed = job.target_length < job.query_length;
    global const uchar *pattern = is_transposed ? targets + job.target : queries + job.query;
    global const uchar *text = is_transposed ? queries + job.query : targets + job.target;
    const uint length = scoring->probe_length, pattern_length = min(job.query_length, job.target_length);

    for (uint probe = 1; probe <= PROBES && length <= pattern_length; probe++) {
        global const uchar *letters = pattern + (pattern_length - length) / (PROBES + 1) * probe;
        char word[MOST_PROBE_LENGTH];

        for (uint i = 0; i < length; i++)
            word[i] = scoring->codes[job.is_reverse][letters[job.is_reverse ? length - 1 - i : i]];
        if (text_has_word(text, max(job.query_length, job.target_length), word, length, scoring->probe_mask))
            return true;
    }
    return false;
}

#endif
