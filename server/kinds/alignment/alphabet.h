/* Whether each side of a request is DNA or protein. docs/sequences.md states the rule. */
#pragma once

#include <jansson.h>

#include "score/matrix.h"
#include "seq/sequence_set.h"

/* The query and the target. */
#define SIDES 2
extern const char *const side_names[SIDES], *const side_pointers[SIDES];

/* The first four have bit `side` set for each side that is to be translated. */
enum translated_sides { TRANSLATE_NONE, TRANSLATE_QUERY, TRANSLATE_TARGET, TRANSLATE_BOTH, TRANSLATE_AUTO };

struct alphabet_choice {
    enum sequence_type scoring;      /* What is aligned. */
    enum sequence_type sides[SIDES]; /* A side that is DNA where `scoring` is protein is to be translated. */
};

/* `matrix` is the one that the request names, or NULL. Under TRANSLATE_NONE, DNA against protein is refused. */
MUST_USE bool alphabet_choose(const json_t *fields, const struct matrix *matrix,
                              const struct sequence_set *const sets[SIDES], enum translated_sides translated,
                              struct alphabet_choice *choice, struct warnings *warnings, struct error *err);

/* The same for a kind whose only sequences are its `target`, which is no text. */
MUST_USE bool alphabet_choose_for_target(const json_t *fields, const struct sequence_set *target,
                                         enum sequence_type *type, struct error *err);
