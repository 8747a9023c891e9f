#include "seq/composition.h"

/* Equal neighbours, which DNA is full of, would each wait for the other's increment in a single table. */
#define TABLES 8
#define FEW_LETTERS 2048

void composition_count(uint64_t histogram[256], const uint8_t *letters, size_t size)
{
    size_t at = 0;

    while (size - at >= FEW_LETTERS) {
        uint32_t counts[TABLES][256 + 8] = { 0 }; /* The spare cells keep the tables off each other's cache sets. */

        for (const size_t end = at + MIN(size - at, (size_t)1 << 30) / TABLES * TABLES; at < end; at += TABLES) {
#pragma GCC unroll 8
            for (size_t table = 0; table < TABLES; table++)
                counts[table][letters[at + table]]++;
        }
        for (size_t table = 0; table < TABLES; table++)
            for (size_t byte = 0; byte < 256; byte++)
                histogram[byte] += counts[table][byte];
    }
    for (; at < size; at++)
        histogram[letters[at]]++;
}

static uint64_t count_either_case(const uint64_t histogram[256], uint8_t capital)
{
    return histogram[capital] + histogram[capital | 32];
}

uint32_t composition_codes(const uint64_t histogram[256])
{
    uint32_t codes = histogram['*'] ? 1u << LETTER_STOP : 0;

    for (int letter = 'A'; letter <= 'Z'; letter++)
        codes |= (uint32_t)(count_either_case(histogram, letter) != 0) << letter_code(letter);
    return codes;
}

bool composition_looks_like_dna(const uint64_t histogram[256])
{
    uint64_t plain = 0, ambiguous = 0;

    for (const char *letter = "ACGTUN"; *letter; letter++)
        plain += count_either_case(histogram, *letter);
    for (const char *letter = "RYSWKMBDHV"; *letter; letter++)
        ambiguous += count_either_case(histogram, *letter);
    return composition_is_iupac(histogram) && plain >= 9 * ambiguous;
}
