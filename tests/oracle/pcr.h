/* PCR by its definition: every site of each primer against every site of each. */
#pragma once

#include <jansson.h>

/* The `results` that a pcr request must give, for the caller to release. `primers` must be objects with an id, `target`
 * an array of bare sequences of A, C, G and T, and every number must be given. */
json_t *oracle_pcr(const json_t *request);
