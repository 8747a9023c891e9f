#pragma once

#include "api/blast/parameters.h"

/* Fills the zeroed `request` with the search that the parameters of CMD=Put ask for, datasets attached. Blocks. Clear
 * `request` whether or not this succeeds. */
MUST_USE bool blast_read_search(struct exchange *exchange, struct parameters *parameters, struct request *request,
                                struct error *err);
