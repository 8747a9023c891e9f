/* A scan with the roles turned round: where many queries meet few spans, the queries fill the lanes. A matrix's score
 * is that of its transpose. */
#pragma once

#include "engines/scan/best_hits.h"

struct turning;

/* Whether the job can be turned, and would be faster so. */
bool turning_pays(const struct scan_job *job, const struct device *device);
/* Borrows the job, and `best`, which has an entry for each query and gets their scores. */
struct turning *turning_create(const struct scan_job *job, struct best_hits *best, struct error *err);
/* These work like those of a scan run. */
enum step turning_step(struct turning *turning, struct worker *worker, double deadline, struct error *err);
double turning_progress(const struct turning *turning);
uint64_t turning_memory(const struct turning *turning);
void turning_destroy(struct turning *turning); /* Accepts NULL. */
