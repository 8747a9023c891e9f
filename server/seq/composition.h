/* What a set's histogram says about its letters. */
#pragma once

#include "seq/letters.h"

/* Bit letter_code() is set for each IUPAC nucleotide code: A B C D G H K M N R S T U V W Y. */
#define IUPAC_CODES 0x02fc699eu

static inline bool letter_is_iupac(uint8_t letter)
{
    return IUPAC_CODES >> letter_code(letter) & 1;
}

/* Adds the counts of `size` bytes to `histogram`. */
void composition_count(uint64_t histogram[256], const uint8_t *letters, size_t size);

/* Bit letter_code() is set for each letter that occurs. */
uint32_t composition_codes(const uint64_t histogram[256]);

static inline bool composition_is_iupac(const uint64_t histogram[256])
{
    return !(composition_codes(histogram) & ~IUPAC_CODES);
}

/* Every letter is an IUPAC code, and 90% are A, C, G, T, U or N. */
bool composition_looks_like_dna(const uint64_t histogram[256]);
