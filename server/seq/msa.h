/* A multiple alignment without insertions: each row has a letter or a gap for each column that it spans. */
#pragma once

#include "base/bytes.h"
#include "seq/letters.h"

#define MSA_GAP LETTER_PAD

struct msa_row {
    uint32_t begin, end; /* Columns. */
    uint64_t first_code;
};

/* Set the first two members, and the rest to zero. */
struct msa {
    uint32_t columns;
    bool has_seed;      /* The first row is the sequence that found the others. */
    struct bytes rows;  /* struct msa_row */
    struct bytes codes; /* letter_code() or MSA_GAP, row after row. */
};

static inline size_t msa_row_count(const struct msa *msa)
{
    return BYTES_COUNT(&msa->rows, struct msa_row);
}

static inline const struct msa_row *msa_row_at(const struct msa *msa, size_t index)
{
    return BYTES_ITEMS(&msa->rows, struct msa_row) + index;
}

static inline uint8_t msa_code(const struct msa *msa, const struct msa_row *row, uint32_t column)
{
    return msa->codes.data[row->first_code + column - row->begin];
}

/* The same row without the gaps at its ends. */
struct msa_row msa_trim_row(const struct msa *msa, const struct msa_row *row);

/* Adds a row of gaps, and returns its codes for the caller to fill; NULL without memory. */
uint8_t *msa_add_row(struct msa *msa, uint32_t begin, uint32_t end);
/* Adds a row without gaps, of a letter for each column. */
void msa_add_sequence(struct msa *msa, const uint8_t *letters);
/* Adds all rows of `other`, which has as many columns. */
void msa_add_rows(struct msa *msa, const struct msa *other);
MUST_USE bool msa_check(const struct msa *msa, struct error *err);
void msa_free(struct msa *msa);

static inline uint64_t msa_memory(const struct msa *msa)
{
    return msa->rows.capacity + msa->codes.capacity;
}

/* A weight for each row, for the caller to free, so that many rows that are alike count little more than one: the
 * position-based weights of Henikoff and Henikoff (1994). Only letters whose CODE_BIT() is in `counted` count. */
double *msa_weights(const struct msa *msa, uint32_t counted, struct error *err);
