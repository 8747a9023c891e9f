/* The null model: unrelated sequences whose letters are drawn independently at their usual frequencies. */
#pragma once

#include "score/scoring.h"

#define BACKGROUND_MOST_LETTERS 20
#define BACKGROUND_TOTAL 100000

/* The standard letters of an alphabet: four bases or twenty amino acids. */
struct background {
    unsigned count;
    char letters[BACKGROUND_MOST_LETTERS + 1];
    uint32_t weights[BACKGROUND_MOST_LETTERS]; /* They sum to BACKGROUND_TOTAL. */
};

const struct background *background_of(enum sequence_type alphabet);

static inline double background_frequency(const struct background *background, unsigned index)
{
    return background->weights[index] / (double)BACKGROUND_TOTAL;
}

/* Whether `scoring` gives every pair of standard letters the score that `terms` does. Gap costs are not compared. */
bool background_scores_as(const struct scoring *scoring, const struct scoring_terms *terms);

/* What a scoring does without gaps. */
struct ungapped {
    double mean_score; /* Of a random pair of letters, scaled. */
    /* The positive root of mean(exp(lambda * score)) = 1, in nats for each scaled unit; 0 if there is none, which is
     * when the mean score is not negative or no score is positive. */
    double lambda;
    double entropy; /* Karlin and Altschul's H: nats for each aligned pair. */
};

struct ungapped background_ungapped(const struct scoring *scoring);
