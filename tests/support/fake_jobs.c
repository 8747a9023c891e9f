#include "tests/support/fake_jobs.h"

#include "report/result.h"

struct scheduler *fake_scheduler_on(const struct device_list *devices, struct scheduler_options options)
{
    static const struct job_kind *const kinds[] = { &fake_kind, NULL };
    struct error err;

    options.kinds = options.kinds ? options.kinds : kinds;
    options.slice_seconds = options.slice_seconds > 0 ? options.slice_seconds : 0.004;
    options.retry_seconds = options.retry_seconds > 0 ? options.retry_seconds : 0.005;
    struct scheduler *scheduler = scheduler_create(devices, &options, &err);
    EXPECT_OK(scheduler, err);
    return scheduler;
}

struct device_status fake_device_status(struct scheduler *scheduler, size_t index)
{
    struct device_status status;

    scheduler_device_status(scheduler, index, &status);
    return status;
}

struct scheduler *fake_scheduler(size_t device_count, struct scheduler_options options)
{
    struct scheduler *scheduler = fake_scheduler_on(fake_devices(device_count), options);

    for (size_t i = 0; i < device_count; i++)
        AWAIT(fake_device_status(scheduler, i).health == DEVICE_READY);
    return scheduler;
}

void fake_scheduler_end(struct scheduler *scheduler)
{
    struct scheduler_status status;

    assert_true(scheduler_drain(scheduler, 60));
    scheduler_status(scheduler, &status);
    assert_int_equal(status.memory_held + status.jobs_queued + status.jobs_running, 0);
    scheduler_destroy(scheduler);
    assert_int_equal(fake_world.live_tasks, 0);
    assert_int_equal(fake_world.paused_shards, 0);
}

struct job *fake_try(struct scheduler *scheduler, const char *owner, const struct fake_spec *spec, struct error *err)
{
    struct submission submission = { .task = fake_task(spec), .request.fields = json_object(), .owner = owner };

    return scheduler_submit(scheduler, &submission, err);
}

struct job *fake_submit(struct scheduler *scheduler, const char *owner, const struct fake_spec *spec)
{
    struct error err;
    struct job *job = fake_try(scheduler, owner, spec, &err);

    EXPECT_OK(job, err);
    return job;
}

static bool has_ended(const struct job *job, double *progress)
{
    const double before = *progress;

    *progress = job_progress(job);
    assert_true(*progress >= before);
    return job_state(job) > JOB_RUNNING;
}

enum job_state await_end(const struct job *job)
{
    double progress = 0;

    AWAIT(has_ended(job, &progress));
    return job_state(job);
}

json_t *await_envelope(struct job *job, const struct fake_spec *spec)
{
    struct bytes text = { 0 }, chunk = { 0 };
    struct error err;

    EXPECT(await_end(job) == JOB_SUCCEEDED, "the job failed: %s", job_error(job)->message);
    assert_true(job_progress(job) == 1);
    struct result_stream *stream = job_open_result(job, &(struct output){ 0 }, &err);
    EXPECT_OK(stream, err);
    job_release(job);
    for (enum step step = STEP_PAUSED; step == STEP_PAUSED; chunk.size = 0) {
        EXPECT_OK((step = result_stream_next(stream, &chunk, &err)) != STEP_FAILED, err);
        assert_in_range(chunk.size, 1, RENDER_CHUNK_BYTES + 4096);
        bytes_append(&text, chunk.data, chunk.size);
    }
    result_stream_close(stream);
    bytes_free(&chunk);
    json_t *envelope = json_loads(bytes_text(&text), 0, NULL);
    EXPECT(envelope, "not JSON: %s", bytes_text(&text));
    assert_int_equal(json_integer_value(json_object_get(envelope, "results")), fake_answer(spec));
    bytes_free(&text);
    return envelope;
}

void await_answer(struct job *job, const struct fake_spec *spec)
{
    json_decref(await_envelope(job, spec));
}

void await_failure(struct job *job, enum error_code code, const char *words)
{
    assert_int_equal(await_end(job), code == ERROR_CANCELLED ? JOB_CANCELLED : JOB_FAILED);
    const struct error *error = job_error(job);
    EXPECT(error->code == code && strstr(error->message, words), "%s: %s", error_code_name(error->code),
           error->message);
    job_release(job);
}
