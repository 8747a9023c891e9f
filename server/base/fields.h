/* Typed fields out of a request's JSON object.
 *
 * Each reader leaves `*value` as it is when the field is absent or null, so the caller sets the default first. Errors
 * point at "/name" and say what is accepted. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Any JSON value, after an optional byte-order mark; NULL on failure. `what` names the text, as in "the body". */
json_t *json_read_text(const uint8_t *text, size_t size, const char *what, struct error *err);

/* The field, or NULL when it is absent or null. */
const json_t *field_get(const json_t *object, const char *name);

/* A new string of any bytes; those that are not UTF-8 become U+FFFD. NULL without memory. */
json_t *json_of_text(const char *text, size_t size);

/* Accepts 5.0 for 5, since some languages write every number so. */
MUST_USE bool field_integer(const json_t *object, const char *name, int64_t least, int64_t most, int64_t *value,
                            struct error *err);
MUST_USE bool field_number(const json_t *object, const char *name, double *value, struct error *err);
/* A multiple of 0.001 within a million of zero, exactly, as a count of thousandths. */
MUST_USE bool field_thousandths(const json_t *object, const char *name, int64_t *value, struct error *err);
MUST_USE bool field_boolean(const json_t *object, const char *name, bool *value, struct error *err);
/* The string is borrowed from `object`. */
MUST_USE bool field_string(const json_t *object, const char *name, const char **value, struct error *err);
/* The index of the field's word in `choices`, which ends in NULL. Case is ignored. */
MUST_USE bool field_choice(const json_t *object, const char *name, const char *const *choices, int *value,
                           struct error *err);
/* The same for a value that is no field of the request itself. */
MUST_USE bool value_choice(const json_t *word, const char *pointer, const char *const *choices, int *value,
                           struct error *err);

/* Refuses a member of `object` that is not in `known` (ends in NULL), and suggests one that is near. `pointer` is the
 * path of `object`: "" for the request itself. */
MUST_USE bool fields_check_known(const json_t *object, const char *pointer, const char *const *known,
                                 struct error *err);

/* Refuses `value` above the limit `name` of `limits`. `what` reads as in "the query's length". */
#define check_limit(limits, name, value, pointer, what, err)                                                           \
    check_named_limit(#name, (limits)->name, (double)(value), pointer, what, err)
MUST_USE bool check_named_limit(const char *name, uint64_t limit, double value, const char *pointer, const char *what,
                                struct error *err);
