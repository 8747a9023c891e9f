/* What the columns around one of a protein family's alignment tell of it: whether it lies in a helix, a strand or a
 * loop, buried or exposed, and so which letters and gaps remote homologues have there. A small neural network gives
 * that. tests/fitting/ has the programs that fitted it. */
#pragma once

#include "base/error.h"

#define CONTEXT_LETTERS 20 /* In the background's order. */

/* Zeros stand for no column, beyond the ends. */
enum context_input {
    /* First the square root of each letter's frequency. */
    CONTEXT_DIVERSITY = CONTEXT_LETTERS,
    CONTEXT_GAPS,
    CONTEXT_MEAN_DIVERSITY,
    CONTEXT_ONE,
    CONTEXT_INPUTS
};

enum context_output {
    /* First the nats to add to each letter's score. Then log odds: that the next column is deleted after a pair in this
     * one, that letters are inserted after such a pair, and that a deletion of this column goes on. */
    CONTEXT_DELETION = CONTEXT_LETTERS,
    CONTEXT_INSERTION,
    CONTEXT_LONGER_DELETION,
    CONTEXT_UNUSED, /* Makes whole vectors. */
    CONTEXT_OUTPUTS
};

struct context_column {
    float inputs[CONTEXT_INPUTS], outputs[CONTEXT_OUTPUTS];
};

/* Fills each column's outputs from the inputs of all. */
MUST_USE bool context_predict(struct context_column *columns, uint32_t count, struct error *err);
