/* A profile: a row of scores for each column of a family's alignment, in the units of a substitution matrix. */
#pragma once

#include "score/statistics.h"
#include "seq/msa.h"

/* What profiles are made of. Plain data. */
struct profile_model {
    /* The request's scoring in finer units: each of its values times `fineness`. Its `best` and `worst` bound every
     * score of a profile. */
    struct scoring scoring;
    int32_t fineness;
    double lambda, entropy; /* The matrix's, without gaps, and in the finer units. */
};

/* `scoring` has E-values. False if its scores do not fit 8 bits. */
MUST_USE bool profile_model_init(struct profile_model *model, const struct scoring *scoring);

/* Fills SCORING_ROW scores for each column. A column without a standard letter scores as the query's letter does, and
 * one row alone gives the rows of the matrix. `own_scores`, unless NULL, gets for each row what it scores more than it
 * would against a profile of the other rows. */
MUST_USE bool profile_build(const struct profile_model *model, const struct msa *msa, const uint8_t *query,
                            int8_t *scores, int32_t *own_scores, struct error *err);

/* The matrix's own rows for the query's letters. */
void profile_of_sequence(const struct profile_model *model, const uint8_t *query, uint32_t length, int8_t *scores);

/* The profile of the other strand of DNA. */
void profile_reverse_complement(const int8_t *scores, uint32_t length, int8_t *out);

/* The matrix's statistics, `plain`, in the finer units, with the spans of the profile's chance alignments. Lambda and K
 * are still to be fitted. */
struct statistics profile_expected_statistics(const struct profile_model *model, const struct statistics *plain,
                                              const int8_t *scores, uint32_t length);
