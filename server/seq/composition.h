/* What a set's histogram says about its letters. */
#pragma once

#include "seq/letters.h"

/* Bit letter_code() is set for each IUPAC nucleotide code: A B C D G H K M N R S T U V W Y. */
#define IUPAC_CODES 0x02fc699eu
/* Those, and I and X. */
#define DNA_CODES (IUPAC_CODES | CODE_BIT('I' & 31) | CODE_BIT('X' & 31))
#define DNA_LETTER_DESCRIPTION "IUPAC nucleotide code (ACGTU RYSWKM BDHV N, or I or X)"

static inline bool letter_is_dna(uint8_t letter)
{
    return DNA_CODES >> letter_code(letter) & 1;
}

/* Adds the counts of `size` bytes to `histogram`. */
void composition_count(uint64_t histogram[256], const uint8_t *letters, size_t size);

/* Bit letter_code() is set for each letter that occurs. */
uint32_t composition_codes(const uint64_t histogram[256]);

/* What letters are, taken on their own. docs/sequences.md gives the thresholds. */
enum alphabet_verdict {
    VERDICT_DNA,
    VERDICT_PROTEIN,
    VERDICT_FLAWED_DNA, /* DNA but for a few letters that DNA cannot have. */
    VERDICT_FEW_BASES,  /* Nearly all bases, but too few to rule out a peptide. */
    VERDICT_REPEAT,     /* A long run of one or two bases, such as poly-A or the peptide poly-GA. */
    VERDICT_OPEN,       /* Letters that both alphabets have, as in a degenerate primer or a short peptide. */
};

struct alphabet_evidence {
    enum alphabet_verdict verdict;
    int64_t dna_bits; /* How much likelier the letters are in a degenerate primer than in a protein. */
};

struct alphabet_evidence composition_evidence(const uint64_t histogram[256]);

/* The likelier type, where nothing else speaks. */
enum sequence_type evidence_type(struct alphabet_evidence evidence);
/* Whether that is no better than a guess. */
bool evidence_is_ambiguous(struct alphabet_evidence evidence);

/* A C G N T U. */
#define PLAIN_DNA_CODES 0x0030408au

/* Whether one record, with the letters of the mask `codes`, is DNA even among proteins. */
static inline bool record_is_surely_dna(uint32_t codes, uint64_t length)
{
    return length >= 20 && !(codes & ~PLAIN_DNA_CODES) && __builtin_popcount(codes) >= 4;
}
