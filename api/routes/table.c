/* The route tables. Adding a resource takes its own file and one line here. */
#include "api/route.h"

/* clang-format off */
const struct route *const route_tables[] = {
    compute_routes,
    dataset_routes,
    sequence_routes,
    job_routes,
    blast_routes,

    status_routes,
    cluster_routes,

    page_routes,

    NULL,
};
/* clang-format on */
