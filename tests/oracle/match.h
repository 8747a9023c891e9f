/* Pattern matching by its definition: every pattern against every position, letter by letter. */
#pragma once

#include <jansson.h>

/* The `results` that a match request must give, for the caller to release. It reads `patterns` (strings), `text` or
 * `target` (an array of bare sequences), `alphabet`, `strand`, `ignore_case`, `max_mismatches` and `max_positions`.
 * With a target, `alphabet` and `strand` must be given. */
json_t *oracle_match(const json_t *request);
