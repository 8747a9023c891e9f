/* Statistics for a scoring that has none on record, from a seeded simulation on the pairwise kernels. Every device and
 * node gets the same ones. The process remembers those of the last few scorings. */
#pragma once

#include "device/worker.h"
#include "score/statistics.h"

/* statistics_look_up(), which also knows what this process has simulated. Thread-safe. Nodes differ in that, so call it
 * in a kind's plan(), not in its parse(). */
enum statistics_state calibration_look_up(const struct scoring *scoring, struct statistics *statistics);

/* About the cells that one simulation computes, as a phase's cost. */
double calibration_cells(void);

struct calibration;

/* Borrows `scoring`, which must be one that has statistics. */
struct calibration *calibration_create(const struct scoring *scoring, struct error *err);
/* Works until clock_seconds() passes `deadline`, and always gets somewhere. Every step must be on the same device, by
 * any of its workers. */
enum step calibration_step(struct calibration *calibration, struct worker *worker, double deadline, struct error *err);
/* The share of the work that is done, from 0 to 1. */
double calibration_progress(const struct calibration *calibration);
/* After STEP_DONE. */
const struct statistics *calibration_result(const struct calibration *calibration);
void calibration_destroy(struct calibration *calibration); /* Accepts NULL. */

/* Keeps a result for calibration_look_up(): call it where a job merges one, which may have come from another node. */
void calibration_remember(const struct scoring *scoring, const struct statistics *statistics);
