/* The simulation of search/calibrate.h as a kind's phase of one unit, whose cost is calibration_cells(). */
#pragma once

#include "kinds/kind.h"
#include "search/calibrate.h"

enum step calibration_run(const struct scoring *scoring, struct shard *shard, struct error *err);
/* Fills `statistics` from the shard's partial result, and has the process remember them. */
MUST_USE bool calibration_merge(const struct scoring *scoring, const struct bytes *partial,
                                struct statistics *statistics, struct error *err);
