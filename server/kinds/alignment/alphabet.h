/* Whether a request's two sides are aligned as DNA or as protein. */
#pragma once

#include <jansson.h>

#include "score/matrix.h"
#include "seq/sequence_set.h"

/* The query and the target. */
#define SIDES 2
extern const char *const side_names[SIDES], *const side_pointers[SIDES];

/* `matrix` is the one that the request names, or NULL. */
MUST_USE bool alphabet_choose(const json_t *fields, const struct matrix *matrix,
                              const struct sequence_set *const sides[SIDES], enum sequence_type *alphabet,
                              struct warnings *warnings, struct error *err);
