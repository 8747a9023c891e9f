/* A finished job's result, with what the scheduler knows of its run. */
#include "report/result.h"
#include "sched/internal.h"

static void add_device(json_t *devices, const char *name, const char *node, uint64_t shards)
{
    if (shards)
        json_array_append_new(devices,
                              json_pack("{s:s, s:s, s:I}", "name", name, "node", node, "shards", (json_int_t)shards));
}

static json_t *devices_of(const struct job *job)
{
    const struct scheduler *scheduler = job->scheduler;
    const struct contribution *remote = BYTES_ITEMS(&job->contributions, struct contribution);
    json_t *devices = json_array();

    for (size_t i = 0; i < scheduler->executor_count; i++)
        add_device(devices, scheduler->executors[i].device->name, scheduler->node, job->executors[i].shards);
    for (size_t i = 0; i < BYTES_COUNT(&job->contributions, struct contribution); i++)
        add_device(devices, remote[i].name, remote[i].node, remote[i].shards);
    return devices;
}

static void release_job(void *job)
{
    job_release(job);
}

void job_result(struct job *job, enum result_format format, struct result *result)
{
    task_result(job->task, job->state, format, job->seconds, devices_of(job), result);
    result->release = release_job;
    result->owner = job_retain(job);
}

struct result_stream *job_open_result(struct job *job, const struct output *output, struct error *err)
{
    struct result result;

    job_result(job, output->format, &result);
    return result_stream_open(&result, output, err);
}
