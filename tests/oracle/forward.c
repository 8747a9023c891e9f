#include "tests/oracle/forward.h"

#include <math.h>
#include <stdlib.h>

/* The odds of the paths that end at a cell in each way. */
struct cell {
    long double paired, inserted, deleted;
};

struct chances {
    double deletion, insertion, longer_deletion;
};

static struct chances chances_of(const int8_t *row)
{
    return (struct chances){ profile_opening_chance(row[PROFILE_DELETION]),
                             profile_opening_chance(row[PROFILE_INSERTION]),
                             profile_staying_chance(row[PROFILE_LONGER_DELETION]) };
}

double oracle_forward(const struct profile_model *model, const int8_t *scores, uint32_t rows, const uint8_t *target,
                      uint32_t columns)
{
    struct cell(*cells)[columns + 1] = calloc((size_t)rows + 1, sizeof *cells);
    struct chances last = { 0 };
    long double sum = 0;

    if (!cells)
        abort();
    for (uint32_t i = 1; i <= rows; i++, scores += SCORING_ROW) {
        const struct chances own = chances_of(scores);

        for (uint32_t j = 1; j <= columns; j++) {
            const struct cell diagonal = cells[i - 1][j - 1], above = cells[i - 1][j], left = cells[i][j - 1];

            cells[i][j].paired =
                exp(model->lambda * scores[letter_code(target[j - 1])]) *
                (1 + diagonal.paired * (1 - last.deletion - last.insertion) +
                 diagonal.inserted * (1 - PROFILE_LONGER_INSERTION) + diagonal.deleted * (1 - last.longer_deletion));
            cells[i][j].inserted = left.paired * own.insertion + left.inserted * PROFILE_LONGER_INSERTION;
            cells[i][j].deleted = above.paired * last.deletion + above.deleted * last.longer_deletion;
            sum += cells[i][j].paired;
        }
        last = own;
    }
    free(cells);
    return (double)logl(sum);
}
