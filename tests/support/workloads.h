/* Requests of each kind that can be made as long as a test needs, on two small datasets. */
#pragma once

#include "tests/support/jobs.h"

/* "rounds" is a search too, in which chance hits make profiles. */
#define WORKLOAD_KINDS LIST("search", "rounds", "align", "gapmis", "match")

/* Stores "proteins" and "genome". */
void workload_put_datasets(struct server *server);
/* A body with `scale` queries or patterns, for the kind's own route or, with `names_kind`, for /v1/jobs. */
struct bytes workload_body(const char *kind, size_t scale, bool names_kind);
/* The scale at which a job keeps `server` busy for about that many seconds of CPU time. */
size_t workload_scale(struct server *server, const char *kind, double seconds);
struct http_response workload_run(struct server *server, const char *kind, size_t scale);
struct job_id workload_submit(struct server *server, const char *kind, size_t scale);
