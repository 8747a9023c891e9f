#include "score/simulated.h"

#include "score/background.h"
#include "score/matrix.h"

/* tests/unit/test_statistics.c simulates each again, and prints the row if it differs. */
static const struct simulated entries[] = {
    { "BLOSUM50", 12, 2, { 0.145, 0.009457, { 3.153, -93.09 }, { 104.8, -3094 }, { 104.8, -3094 } } },
    { "BLOSUM80", 12, 2, { 0.1488, 0.01832, { 1.466, -38.27 }, { 24.8, -647.2 }, { 24.8, -647.2 } } },
    { "BLOSUM80", 14, 2, { 0.1835, 0.05056, { 0.8249, -15.44 }, { 7.26, -135.9 }, { 7.26, -135.9 } } },
    { "BLOSUM80", 16, 1, { 0.1723, 0.03028, { 1.28, -34.65 }, { 17.17, -464.8 }, { 17.17, -464.8 } } },
    { "BLOSUM80", 16, 2, { 0.1999, 0.07774, { 0.6463, -11.08 }, { 3.943, -67.56 }, { 3.943, -67.56 } } },
    { "PAM30", 12, 1, { 0.3215, 0.2042, { 0.3104, -2.826 }, { 0.5273, -4.8 }, { 0.5273, -4.8 } } },
    { "PAM250", 12, 2, { 0.1109, 0.002389, { 5.334, -139.3 }, { 400.2, -10450 }, { 400.2, -10450 } } },
    { "EDNAFULL", 16, 4, { 0.1523, 0.04431, { 1.194, -28.42 }, { 0, 0 }, { 0, 0 } } },
};

const struct simulated *simulated_at(size_t index)
{
    return index < COUNT_OF(entries) ? &entries[index] : NULL;
}

bool simulated_find(const struct scoring *scoring, struct statistics *statistics)
{
    for (const struct simulated *entry = entries; scoring->scale == 1 && entry < entries + COUNT_OF(entries); entry++) {
        const struct matrix *matrix = matrix_find(entry->matrix);

        if (entry->gap_open == scoring->gap_open && entry->gap_extend == scoring->gap_extend &&
            matrix->alphabet == scoring->alphabet &&
            background_scores_as(scoring, &(struct scoring_terms){ .matrix = matrix })) {
            *statistics = entry->statistics;
            return true;
        }
    }
    return false;
}
