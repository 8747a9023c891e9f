/* The sum of the odds of all local alignments within a traced alignment's two ranges. A true homologue has many good
 * alignments beside its best one, and a chance hit has few. */
#pragma once

#include "engines/pairs/pairs.h"
#include "score/profile.h"

/* An alignment that scores more, or covers more letters of either side, stands for the whole sum. */
#define FORWARD_MOST_NATS 90
#define FORWARD_MOST_LETTERS 2048

/* Takes the place of pair_run_step() for a `run` with PAIR_CIGAR, and also sets its results' `forward_nats`. `pairs`
 * are the run's, whose profiles have gap chances. `*done` starts as 0, and counts the sums. */
enum step forward_step(const struct profile_model *model, const struct pair *pairs, struct pair_run *run, size_t *done,
                       struct worker *worker, double deadline, struct error *err);
