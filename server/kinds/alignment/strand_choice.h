/* `strand=auto`: a pair stays forward unless its reverse complement aligns significantly and clearly better.
 *
 * Only local scores have statistics, and not under every scoring, so the two strands' best local alignments under the
 * default scoring decide. A pair is reversed if
 *   1. its forward alignment has at most 4/5 of the score that matching the whole shorter sequence could give;
 *   2. the reverse local alignment is significant once its bias is taken off;
 *   3. the forward local alignment has at most 4/5 of that one's score; and
 *   4. under the request's own scoring and mode, the reverse strand scores higher.
 * Each test is made only for the pairs that passed those before, so similar pairs cost nothing more. */
#pragma once

#include "engines/pairs/pairs.h"

/* Everything it points to is borrowed until the choice is destroyed. */
struct strand_job {
    const struct scoring *scoring, *default_scoring;
    enum pair_detail detail;
    const struct pair *pairs;                     /* Forward, and all in one mode. */
    struct alignment_list *alignments;            /* One for each of them. Those of the reversed pairs are replaced. */
    const struct sequence_set *queries, *targets; /* As for pair_run_use_sets(). */
};

struct strand_choice;

struct strand_choice *strand_choice_create(const struct strand_job *job, struct error *err);
/* As pair_run_step(). */
enum step strand_choice_step(struct strand_choice *choice, struct worker *worker, double deadline, struct error *err);
/* From 0 to 1. */
double strand_choice_progress(const struct strand_choice *choice);
void strand_choice_destroy(struct strand_choice *choice); /* Accepts NULL. */
