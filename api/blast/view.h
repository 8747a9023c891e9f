#pragma once

#include "api/blast/parameters.h"

/* What a client wants to see of a search. */
struct blast_view {
    bool is_status_only;
    enum result_format format;
    struct target_limits limits;
};

/* Takes the parameters that say so. Clients send them with CMD=Put too, where they are only checked. */
MUST_USE bool blast_read_view(struct parameters *parameters, struct blast_view *view, struct error *err);
