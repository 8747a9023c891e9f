/* A copy of stored DNA with four bases to a byte, for filters that would otherwise wait on memory. Thread-safe.
 *
 * It keeps only BASE_BITS of each letter, so it can suggest a match but never prove one. */
#pragma once

#include <string.h>

#include "device/resident.h"

/* All such copies together stay within this; a dataset that does not fit is read as it is. */
#define PACKED_BASES_BUDGET ((uint64_t)384 << 20)

/* Whether `set` may be packed. The answer holds for as long as the set lives. */
bool packed_bases_reserve(const struct sequence_set *set);

static inline uint8_t pack_four_bases(const uint8_t *letters)
{
    uint32_t word;

    memcpy(&word, letters, sizeof word);
    /* The product gathers two bits from each byte in its top byte. */
    return (word >> 1 & 0x03030303u) * 0x01041040u >> 24;
}

/* Reads up to three letters past `count`. */
void pack_bases(const uint8_t *restrict letters, size_t count, uint8_t *restrict packed);

/* What resident_letters() gives, packed with the first base in the low bits. The first call for a piece packs it. */
struct buffer *packed_bases_of(struct worker *worker, const struct sequence_set *set, uint64_t piece,
                               struct error *err);
