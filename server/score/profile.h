/* A profile: a row of scores for each column of a family's alignment, in the units of a substitution matrix. */
#pragma once

#include "score/context.h"
#include "score/statistics.h"
#include "seq/msa.h"

/* What profiles are made of. Plain data. */
struct profile_model {
    /* The request's scoring in finer units: each of its values times `fineness`. Its `best` and `worst` bound every
     * score of a profile. */
    struct scoring scoring;
    int32_t fineness;
    double lambda, entropy; /* The matrix's, without gaps, and in the finer units. */
    bool has_context;       /* See context.h, which is for BLOSUM62. Its profiles have gap chances too. */
};

/* The places of a row's gap chances, after its letters' scores; context.h says what each is the chance of. Only the
 * sum over alignments reads them. They are levels up to 0, so that they pass for scores of letters that never come. */
enum { PROFILE_DELETION = LETTER_CODES, PROFILE_INSERTION, PROFILE_LONGER_DELETION };
#define PROFILE_LEAST_GAP_LEVEL (-16)
#define PROFILE_LONGER_INSERTION 0.7

double profile_opening_chance(int32_t level);
double profile_staying_chance(int32_t level);

/* `scoring` has E-values. False if its scores do not fit 8 bits. */
MUST_USE bool profile_model_init(struct profile_model *model, const struct scoring *scoring);

/* Fills SCORING_ROW scores for each column. A column without a standard letter scores as the query's letter does, and
 * a given alignment of one sequence has the rows of the matrix. `own_scores`, unless NULL, gets for each row about what
 * it scores more than it would against a profile of the other rows. */
MUST_USE bool profile_build(const struct profile_model *model, const struct msa *msa, const uint8_t *query,
                            int8_t *scores, int32_t *own_scores, struct error *err);

/* For fitting the network: each column's inputs, and in its outputs the nats that the network's are added to. */
MUST_USE bool profile_describe(const struct profile_model *model, const struct msa *msa,
                               struct context_column *contexts, struct error *err);

/* The profile of the other strand of DNA. */
void profile_reverse_complement(const int8_t *scores, uint32_t length, int8_t *out);

/* The matrix's statistics, `plain`, in the finer units, with the spans of the profile's chance alignments. Lambda and K
 * are still to be fitted. */
struct statistics profile_expected_statistics(const struct profile_model *model, const struct statistics *plain,
                                              const int8_t *scores, uint32_t length);
