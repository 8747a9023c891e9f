/* Substitution matrices: the built-in ones, and a user's own. */
#pragma once

#include "base/error.h"
#include "base/text_view.h"
#include "seq/letters.h"

struct matrix {
    const char *name;
    enum sequence_type alphabet;
    char letters[LETTER_CODES];                      /* In the order of the columns, as a string of capitals. */
    uint32_t codes;                                  /* Bit letter_code() of each of them. */
    int32_t thousandths[LETTER_CODES][LETTER_CODES]; /* By letter_code(), [query][target]. */
    int32_t unit;                                    /* The greatest common divisor of all of them and 1000. */
};

/* Reads NCBI layout: a line of letters, then for each a row that starts with its letter. # starts a comment. Rows are
 * the query's letters. The matrix is for DNA if it has A, C, G and T or U, and beyond IUPAC codes only I, X and *. */
MUST_USE bool matrix_parse(struct text_view text, struct matrix *matrix, struct error *err);

/* The built-in matrices in turn, then NULL. */
const struct matrix *matrix_at(size_t index);
/* By its name here, in EMBOSS or in Biopython, in any case. NULL if there is none. */
const struct matrix *matrix_find(const char *name);

int32_t greatest_common_divisor(int32_t a, int32_t b);
