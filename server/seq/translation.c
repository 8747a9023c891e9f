#include "seq/translation.h"

#include <pthread.h>

#define BASE_SETS 16

/* NCBI's tables, with codons in the order TTT, TTC, TTA, TTG, TCT and so on. Where a codon is a stop only at the end of
 * a gene (tables 27, 28 and 31), it has its amino acid. */
static const char *const genetic_codes[LAST_GENETIC_CODE + 1] = {
    [1] = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [2] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIMMTTTTNNKKSS**VVVVAAAADDEEGGGG",
    [3] = "FFLLSSSSYY**CCWWTTTTPPPPHHQQRRRRIIMMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [4] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [5] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIMMTTTTNNKKSSSSVVVVAAAADDEEGGGG",
    [6] = "FFLLSSSSYYQQCC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [9] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIIMTTTTNNNKSSSSVVVVAAAADDEEGGGG",
    [10] = "FFLLSSSSYY**CCCWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [11] = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [12] = "FFLLSSSSYY**CC*WLLLSPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [13] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIMMTTTTNNKKSSGGVVVVAAAADDEEGGGG",
    [14] = "FFLLSSSSYYY*CCWWLLLLPPPPHHQQRRRRIIIMTTTTNNNKSSSSVVVVAAAADDEEGGGG",
    [15] = "FFLLSSSSYY*QCC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [16] = "FFLLSSSSYY*LCC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [21] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIMMTTTTNNNKSSSSVVVVAAAADDEEGGGG",
    [22] = "FFLLSS*SYY*LCC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [23] = "FF*LSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [24] = "FFLLSSSSYY**CCWWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSSKVVVVAAAADDEEGGGG",
    [25] = "FFLLSSSSYY**CCGWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [26] = "FFLLSSSSYY**CC*WLLLAPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [27] = "FFLLSSSSYYQQCCWWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [28] = "FFLLSSSSYYQQCCWWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [29] = "FFLLSSSSYYYYCC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [30] = "FFLLSSSSYYEECC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [31] = "FFLLSSSSYYEECCWWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [32] = "FFLLSSSSYY*WCC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG",
    [33] = "FFLLSSSSYYY*CCWWLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSSKVVVVAAAADDEEGGGG",
};

/* By letter_code(), a bit each for T, C, A and G. Inosine is read as any base, and a mask as none. */
#define BASES(letter) [(letter)&31]
static const uint8_t base_sets[32] = {
    BASES('T') = 1,  BASES('U') = 1,  BASES('C') = 2,  BASES('A') = 4,  BASES('G') = 8,  BASES('Y') = 3,
    BASES('W') = 5,  BASES('M') = 6,  BASES('K') = 9,  BASES('S') = 10, BASES('R') = 12, BASES('H') = 7,
    BASES('B') = 11, BASES('D') = 13, BASES('V') = 14, BASES('N') = 15, BASES('I') = 15,
};

/* For each genetic code, by the three base sets of a codon. */
static uint8_t codon_tables[LAST_GENETIC_CODE + 1][BASE_SETS][BASE_SETS][BASE_SETS];
static bool has_codon_table[LAST_GENETIC_CODE + 1];
static pthread_mutex_t codon_tables_lock = PTHREAD_MUTEX_INITIALIZER;

bool genetic_code_exists(int64_t number)
{
    return number >= 1 && number <= LAST_GENETIC_CODE && genetic_codes[number];
}

static uint8_t agreed_amino_acid(const char *code, unsigned first, unsigned second, unsigned third)
{
    char agreed = 0;

    for (unsigned codon = 0; codon < 64; codon++) {
        if (!(first >> (codon >> 4) & second >> (codon >> 2 & 3) & third >> (codon & 3) & 1))
            continue;
        if (agreed && agreed != code[codon])
            return 'X';
        agreed = code[codon];
    }
    return agreed ? (uint8_t)agreed : 'X';
}

static const uint8_t *codon_table(unsigned genetic_code)
{
    uint8_t *table = (uint8_t *)codon_tables[genetic_code];

    pthread_mutex_lock(&codon_tables_lock);
    for (unsigned sets = 0; !has_codon_table[genetic_code] && sets < sizeof *codon_tables; sets++)
        table[sets] = agreed_amino_acid(genetic_codes[genetic_code], sets >> 8, sets >> 4 & 15, sets & 15);
    has_codon_table[genetic_code] = true;
    pthread_mutex_unlock(&codon_tables_lock);
    return table;
}

void translate_frame(unsigned genetic_code, const uint8_t *letters, uint64_t length, int frame, uint64_t begin,
                     uint64_t end, uint8_t *amino_acids)
{
    const uint8_t *table = codon_table(genetic_code);
    uint64_t at = (frame_offset(frame) + 3 * begin) % length;

    for (uint64_t codon = begin; codon < end; codon++) {
        unsigned sets = 0;

        for (unsigned i = 0; i < 3; i++, at = at + 1 == length ? 0 : at + 1) {
            const unsigned set = base_sets[letter_code(letters[frame < 0 ? length - 1 - at : at])];

            /* Swapping the halves of a set exchanges T with A and C with G. */
            sets = sets << 4 | (frame < 0 ? (set << 2 | set >> 2) & 15 : set);
        }
        *amino_acids++ = table[sets];
    }
}

struct base_range frame_bases(uint64_t length, int frame, uint64_t begin, uint64_t end)
{
    const uint64_t bases = 3 * (end - begin);
    const uint64_t first = frame > 0 ? (frame_offset(frame) + 3 * begin) % length
                                     : (length - (frame_offset(frame) + 3 * end) % length) % length;

    return (struct base_range){ first, first + bases };
}
