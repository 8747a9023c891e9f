/* Pattern matching by its definition: every pattern against every position, letter by letter. */
#pragma once

#include <jansson.h>

/* The `results` that a match request must give, for the caller to release. `patterns` must be strings, and `target` an
 * array of bare sequences, with `alphabet` and `strand` given. For `whole_words` it knows only ASCII. */
json_t *oracle_match(const json_t *request);
