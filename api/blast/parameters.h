/* The parameters of a call to NCBI's URL API, from its URL and its body.
 *
 * Each must be taken by the code that honours it. One that is left over is refused, so that none is ever ignored. */
#pragma once

#include "api/exchange.h"

/* Objects of strings, under names in capitals. An empty value counts as absent. */
struct parameters {
    json_t *given, *left;
};

/* Clear `parameters` whether or not this succeeds. */
MUST_USE bool parameters_read(struct parameters *parameters, const struct exchange *exchange, struct error *err);
void parameters_clear(struct parameters *parameters); /* Accepts zeros. */

/* The value, which lasts until the clear, or NULL. */
const char *parameter_take(struct parameters *parameters, const char *name);
/* These leave `*value` as it is when the parameter is absent. */
MUST_USE bool parameter_number(struct parameters *parameters, const char *name, double *value, struct error *err);
MUST_USE bool parameter_count(struct parameters *parameters, const char *name, uint32_t *value, struct error *err);
MUST_USE bool parameter_switch(struct parameters *parameters, const char *name, bool *value, struct error *err);
/* The index of the value in `choices`, which ends in NULL. Case is ignored. */
MUST_USE bool parameter_choice(struct parameters *parameters, const char *name, const char *const *choices, int *value,
                               struct error *err);

/* Fills `err` and is false. `reason` follows the parameter's name and value. */
bool parameter_refuse(const struct parameters *parameters, const char *name, const char *reason, struct error *err);
/* Refuses any that has not been taken, unless it cannot change the result. */
MUST_USE bool parameters_check_taken(struct parameters *parameters, struct error *err);

/* Appends them all as a URL's query. */
void parameters_write_query(const struct parameters *parameters, struct bytes *out);
