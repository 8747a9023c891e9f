/* Runs jobs in the test's own process, on each form of the kernels. */
#pragma once

#include "kinds/kind.h"

/* One worker on a device that is opened for one form of the kernels. */
struct rig {
    const char *name;
    struct device_list devices;
    struct worker *worker;
};

/* The forms that this machine can run, opened on first use and closed at exit; the list ends in a NULL name. With a
 * CPU alone: its widest vectors, standard OpenCL C, and the portable GPU family. A GPU adds its own form and the
 * portable one; without a GPU those count as skipped. ALIGND_TEST_RIGS keeps only the names it lists, with commas
 * between, and each of them must open. POCL_KERNELLIB_NAME=avx2 narrows the first. */
struct rig *rigs_all(void);

#define FOR_EACH_RIG(each) for (struct rig * (each) = rigs_all(); (each)->name; (each)++)

/* Where a job is cut. */
struct cut {
    uint64_t shard_units;
    double slice_seconds; /* 0 makes a shard pause wherever it can, and hurries its launches. */
};

#define UNCUT ((struct cut){ UINT64_MAX, 3600 })

/* Parses `fields` with the default limits, runs the job and appends what the kind renders to `out`. */
MUST_USE bool rig_render(struct rig *rig, const struct job_kind *kind, const json_t *fields, struct cut cut,
                         enum result_format format, struct bytes *out, struct error *err);
/* The job's `results`, for the caller to release. Fails the test if the job fails. */
json_t *rig_results(struct rig *rig, const struct job_kind *kind, const json_t *fields, struct cut cut);
