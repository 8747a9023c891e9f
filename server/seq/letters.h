/* Sequence letters: A to Z in either case, and `*`. */
#pragma once

#include "base/common.h"

enum sequence_type { SEQUENCE_DNA, SEQUENCE_PROTEIN, SEQUENCE_TEXT };

/* Codes index substitution tables: 1 to 26 for A to Z, then `*`. No letter has code 0, so kernels pad with it.
 * kernels/letters.h computes the same codes. */
#define LETTER_PAD 0
#define LETTER_STOP 27
#define LETTER_CODES 28

static inline uint8_t letter_code(uint8_t letter)
{
    return letter == '*' ? LETTER_STOP : letter & 31;
}

/* Sets of letters are masks of these bits. */
#define CODE_BIT(code) (UINT32_C(1) << (code))
#define LETTER_BIT(letter) CODE_BIT(letter_code(letter))
#define ALL_LETTER_CODES (CODE_BIT(LETTER_CODES) - 2)

/* In capitals. */
static inline char letter_of_code(uint8_t code)
{
    return code == LETTER_STOP ? '*' : (char)('@' + code);
}

/* The IUPAC code that a letter of DNA stands for. U is T. X (a masked base) and I (inosine, which pairs with any base)
 * are N. */
static inline uint8_t dna_code(uint8_t code)
{
    return code == ('U' & 31) ? 'T' & 31 : code == ('I' & 31) || code == ('X' & 31) ? 'N' & 31 : code;
}

/* The complement of a letter of DNA, in the same case. U gives A, and A gives T; I and X stay as they are. */
static inline uint8_t letter_complement(uint8_t letter)
{
    return (uint8_t)("@TVGHEFCDIJMLKNOPQYSAABWXRZ[\\]^_"[letter & 31] | (letter & 32));
}

/* Whether an aligned pair is `=`: case is ignored, and in DNA U is T. */
static inline bool letters_are_same(enum sequence_type type, uint8_t first, uint8_t second)
{
    const uint8_t a = letter_code(first), b = letter_code(second), t = 'T' & 31, u = 'U' & 31;

    return a == b || (type == SEQUENCE_DNA && MIN(a, b) == t && MAX(a, b) == u);
}
