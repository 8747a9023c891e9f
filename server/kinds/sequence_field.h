/* A request's field that holds sequences: a string, an array, or an attachment. */
#pragma once

#include "kinds/kind.h"

/* A new reference to the sequences of the field `name`, or NULL; a missing field is an error. Adds the warnings from
 * reading them to `task`, unless they are a dataset, and the size of inline sequences to its memory. */
struct sequence_set *sequence_field_read(const struct request *request, const char *name, struct task *task,
                                         struct error *err);

/* Refuses a set with a letter that is no IUPAC code, naming the record and the letter. `reason` says why it must be
 * DNA, as in "alphabet is dna". Quick unless it fails. */
MUST_USE bool sequence_field_check_dna(const struct sequence_set *set, const char *name, const char *reason,
                                       struct error *err);
/* The same for a letter whose bit letter_code() is not in `allowed_codes`; `complaint` follows the letter. */
MUST_USE bool sequence_field_check_letters(const struct sequence_set *set, const char *name, uint32_t allowed_codes,
                                           const char *complaint, struct error *err);
