/* Letter codes, as in server/seq/letters.h. */
#ifndef LETTERS_H
#define LETTERS_H

#include "vendor.h"

#define LETTER_PAD 0
#define LETTER_STOP 27
#define LETTER_CODES 28
#define SCORING_ROW 32

INLINE uint letter_code(uint letter)
{
    return letter == '*' ? LETTER_STOP : letter & 31;
}

#endif
