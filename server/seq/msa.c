#include "seq/msa.h"

#include <stdlib.h>

struct msa_row msa_trim_row(const struct msa *msa, const struct msa_row *row)
{
    struct msa_row inside = *row;

    for (; inside.begin < inside.end && msa_code(msa, row, inside.begin) == MSA_GAP; inside.begin++)
        inside.first_code++;
    while (inside.begin < inside.end && msa_code(msa, row, inside.end - 1) == MSA_GAP)
        inside.end--;
    return inside;
}

uint8_t *msa_add_row(struct msa *msa, uint32_t begin, uint32_t end)
{
    const struct msa_row row = { begin, end, msa->codes.size };
    uint8_t *codes = bytes_extend(&msa->codes, end - begin);

    if (!codes)
        return NULL;
    bytes_append(&msa->rows, &row, sizeof row);
    return memset(codes, MSA_GAP, end - begin);
}

void msa_add_sequence(struct msa *msa, const uint8_t *letters)
{
    uint8_t *codes = msa_add_row(msa, 0, msa->columns);

    for (uint32_t column = 0; codes && column < msa->columns; column++)
        codes[column] = letter_code(letters[column]);
}

void msa_add_rows(struct msa *msa, const struct msa *other)
{
    for (size_t i = 0; i < msa_row_count(other); i++) {
        struct msa_row row = *msa_row_at(other, i);

        row.first_code += msa->codes.size;
        bytes_append(&msa->rows, &row, sizeof row);
    }
    bytes_append(&msa->codes, other->codes.data, other->codes.size);
}

bool msa_check(const struct msa *msa, struct error *err)
{
    return bytes_check(&msa->rows, err) && bytes_check(&msa->codes, err);
}

void msa_free(struct msa *msa)
{
    bytes_free(&msa->rows);
    bytes_free(&msa->codes);
}

/* Columns are counted so many at a time, which keeps their counts in the cache and bounds their memory. */
#define BLOCK_COLUMNS 256

/* The rows that a seed finds are those most like it, so they speak for it too. */
#define SEED_WEIGHT 0.5

struct shares {
    double sum, columns;
};

/* A column is shared equally among its distinct letters, and a letter's part among the rows that have it. A column with
 * one row tells nothing of how alike the rows are. */
static void share_block(const struct msa *msa, uint32_t counted, uint32_t first, struct shares *shares)
{
    const uint32_t end = first + MIN(msa->columns - first, BLOCK_COLUMNS);
    float parts[BLOCK_COLUMNS][LETTER_CODES] = { { 0 } };

    for (size_t i = 0; i < msa_row_count(msa); i++) {
        const struct msa_row *row = msa_row_at(msa, i);

        for (uint32_t column = MAX(row->begin, first); column < MIN(row->end, end); column++)
            parts[column - first][msa_code(msa, row, column)] += (float)(counted >> msa_code(msa, row, column) & 1);
    }
    for (uint32_t column = 0; column < end - first; column++) {
        float distinct = 0, rows = 0;

        for (size_t code = 0; code < LETTER_CODES; code++) {
            distinct += (float)(parts[column][code] > 0);
            rows += parts[column][code];
        }
        for (size_t code = 0; code < LETTER_CODES; code++)
            parts[column][code] = rows > 1 && parts[column][code] > 0 ? 1 / (distinct * parts[column][code]) : 0;
    }
    for (size_t i = 0; i < msa_row_count(msa); i++) {
        const struct msa_row *row = msa_row_at(msa, i);

        for (uint32_t column = MAX(row->begin, first); column < MIN(row->end, end); column++) {
            const float part = parts[column - first][msa_code(msa, row, column)];

            shares[i].sum += part;
            shares[i].columns += part > 0;
        }
    }
}

double *msa_weights(const struct msa *msa, uint32_t counted, struct error *err)
{
    struct shares *shares = allocate(msa_row_count(msa), sizeof *shares, err);
    double *weights = shares ? allocate(msa_row_count(msa), sizeof *weights, err) : NULL;

    for (uint64_t first = 0; weights && first < msa->columns; first += BLOCK_COLUMNS)
        share_block(msa, counted, (uint32_t)first, shares);
    for (size_t i = 0; weights && i < msa_row_count(msa); i++)
        weights[i] = shares[i].columns > 0 ? shares[i].sum / shares[i].columns : 1;
    if (weights && msa->has_seed)
        weights[0] *= SEED_WEIGHT;
    free(shares);
    return weights;
}
