#include "kinds/alignment/calibration_phase.h"

static void discard_calibration(void *resume)
{
    calibration_destroy(resume);
}

enum step calibration_run(const struct scoring *scoring, struct shard *shard, struct error *err)
{
    shard->discard = discard_calibration;
    if (!shard->resume && !(shard->resume = calibration_create(scoring, err)))
        return STEP_FAILED;

    const enum step step = calibration_step(shard->resume, shard->worker, shard->deadline, err);

    shard->progress = calibration_progress(shard->resume);
    if (step == STEP_DONE)
        bytes_append(&shard->partial, calibration_result(shard->resume), sizeof(struct statistics));
    return step;
}

bool calibration_merge(const struct scoring *scoring, const struct bytes *partial, struct statistics *statistics,
                       struct error *err)
{
    if (partial->size == sizeof *statistics)
        memcpy(statistics, partial->data, sizeof *statistics);
    if (partial->size != sizeof *statistics || !(statistics->lambda > 0 && statistics->k > 0))
        return error_set(err, ERROR_INTERNAL, "a simulation's shard gave no statistics");
    calibration_remember(scoring, statistics);
    return true;
}
