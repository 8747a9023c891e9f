/* The pairs of tests/data/pairs.jsonl, whose scores come from other aligners. */
#pragma once

#include <jansson.h>

/* Sends each case's fields to `align`, which returns `results`, and checks the score and that the CIGAR earns it. */
void check_pair_cases(json_t *(*align)(void *context, const json_t *fields), void *context);
