#include "seq/composition.h"

/* Equal neighbours, which DNA is full of, would each wait for the other's increment in a single table. */
#define TABLES 8
#define FEW_LETTERS 2048

/* An open verdict is DNA from the first figure up, and protein below the second. */
#define DNA_BITS 20
#define PROTEIN_BITS 10
/* From here down, letters are protein whatever they are compared with. */
#define SURELY_PROTEIN_BITS (-20)
/* More of one letter are a repeat, as in the linker (GGGGS)n, and no further evidence. */
#define MOST_COUNTED 8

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

static uint64_t count_letters(const uint64_t histogram[256], const char *capitals)
{
    uint64_t count = 0;

    for (; *capitals; capitals++)
        count += count_either_case(histogram, *capitals);
    return count;
}

/* Each letter's log2 odds, rounded: in a primer with one ambiguity code in four, against in Swiss-Prot. */
static int64_t count_dna_bits(const uint64_t histogram[256])
{
    static const int bits['Z' + 1] = {
        ['A'] = 1,  ['C'] = 3,  ['G'] = 1,  ['T'] = 2,  ['U'] = 16, ['N'] = 1,  ['Y'] = 1,  ['W'] = 1,
        ['B'] = 12, ['M'] = -1, ['S'] = -2, ['K'] = -2, ['H'] = -2, ['I'] = -2, ['D'] = -3, ['V'] = -3
    };
    int64_t sum = 0;

    for (int letter = 'A'; letter <= 'Z'; letter++)
        sum += bits[letter] * (int64_t)MIN(count_either_case(histogram, letter), MOST_COUNTED);
    return sum;
}

static enum alphabet_verdict judge(const uint64_t histogram[256], int64_t dna_bits)
{
    const uint64_t bases = count_letters(histogram, "ACGTU"), unknown = count_letters(histogram, "NX");
    const uint64_t ambiguous = count_letters(histogram, "RYSWKMBDHVI");
    const uint64_t amino_acids = count_letters(histogram, "EFJLOPQZ") + histogram['*'];
    const int distinct_bases = !!count_letters(histogram, "A") + !!count_letters(histogram, "C") +
                               !!count_letters(histogram, "G") + !!count_letters(histogram, "TU");
    const bool is_plain = bases + count_letters(histogram, "N") >= 9 * (ambiguous + amino_acids);

    if (amino_acids)
        return is_plain && bases >= 20 && distinct_bases == 4 ? VERDICT_FLAWED_DNA : VERDICT_PROTEIN;
    if (bases >= 12 && (distinct_bases == 4 ? bases + unknown >= 2 * ambiguous : distinct_bases == 3 && is_plain))
        return VERDICT_DNA;
    /* Three residues in ten of a protein are E, F, L, P or Q, so it does not go on for long without one. */
    if (bases + ambiguous >= 100 && distinct_bases == 4)
        return VERDICT_DNA;
    if (is_plain)
        return bases >= 20 ? VERDICT_REPEAT : VERDICT_FEW_BASES;
    return dna_bits <= SURELY_PROTEIN_BITS ? VERDICT_PROTEIN : VERDICT_OPEN;
}

struct alphabet_evidence composition_evidence(const uint64_t histogram[256])
{
    const int64_t dna_bits = count_dna_bits(histogram);

    return (struct alphabet_evidence){ judge(histogram, dna_bits), dna_bits };
}

enum sequence_type evidence_type(struct alphabet_evidence evidence)
{
    const bool is_protein = evidence.verdict == VERDICT_PROTEIN || evidence.verdict == VERDICT_FLAWED_DNA ||
                            (evidence.verdict == VERDICT_OPEN && evidence.dna_bits < DNA_BITS);

    return is_protein ? SEQUENCE_PROTEIN : SEQUENCE_DNA;
}

bool evidence_is_ambiguous(struct alphabet_evidence evidence)
{
    return evidence.verdict == VERDICT_FLAWED_DNA ||
           (evidence.verdict == VERDICT_OPEN && evidence.dna_bits >= PROTEIN_BITS && evidence.dna_bits < DNA_BITS);
}
