#include "cli/alignd/run.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/alignd/cache.h"
#include "cli/alignd/local_request.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "config.h"
#include "report/result.h"
#include "sched/scheduler.h"

#define PROGRESS_SECONDS 0.1

struct run {
    struct config config;
    struct submission submission;
    struct output output;
    struct device_list devices;
    const struct job_kind *kinds[2]; /* The only one to self-test, and NULL. */
    struct scheduler *scheduler;
    struct job *job;
    sem_t has_ended;
};

static void *end_on_signal(void *stopping)
{
    int number = SIGTERM;

    sigwait(stopping, &number);
    progress_clear();
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, stopping, NULL);
    raise(number);
    return NULL;
}

/* A run has nothing to save, so a signal ends it at once, even in the middle of a compile. */
static void stop_on_signals(void)
{
    static sigset_t stopping;
    pthread_t thread;

    stopping = block_stopping_signals();
    if (pthread_create(&thread, NULL, end_on_signal, &stopping) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &stopping, NULL);
}

static const char *given_flag(const void *invocation, const char *name)
{
    return invocation_option(invocation, name);
}

/* All that can be wrong with the job shows here, before a device is touched. */
static enum outcome prepare_job(struct run *run, const struct invocation *invocation)
{
    struct submission *submission = &run->submission;
    const struct limits *limits = &run->config.limits;
    struct output_request asked;
    enum outcome outcome;
    struct error err;

    if (!config_read_for_job(&run->config, given_flag, invocation, &err))
        return fail(OUTCOME_USAGE, "%s", err.message);
    if ((outcome = output_request_read(invocation, &asked)) ||
        (outcome = local_request_read(invocation, limits, &submission->request, &submission->input_memory)))
        return outcome;
    submission->task =
        task_parse_for_output(invocation->kind, &submission->request, limits, &asked, &run->output, &err);
    if (!submission->task)
        return report_error(&err);
    warn_of_all(&submission->task->warnings);
    return OUTCOME_OK;
}

static enum outcome start_devices(struct run *run)
{
    const struct config *config = &run->config;
    const struct scheduler_options options = { .workers_per_device = (unsigned)config->workers,
                                               .max_memory = config->limits.max_job_memory,
                                               .kinds = run->kinds,
                                               .is_for_one_job = true };
    const bool may_use_cpu = !config->devices.selection || strcmp(config->devices.selection, "gpu") != 0;
    const enum outcome outcome = may_use_cpu ? cache_prepare_kernels() : OUTCOME_OK;
    struct error err;

    if (outcome)
        return outcome;
    device_prepare_environment((unsigned)config->threads, NULL);
    stop_on_signals();
    if (!device_list_open(&run->devices, &config->devices, &err) ||
        !(run->scheduler = scheduler_create(&run->devices, &options, &err)))
        return fail(err.code == ERROR_INVALID ? OUTCOME_USAGE : OUTCOME_UNAVAILABLE, "%s", err.message);
    return OUTCOME_OK;
}

static void note_end(struct job *job, void *has_ended)
{
    (void)job;
    sem_post(has_ended);
}

static enum outcome report_failure(const struct error *err)
{
    if (err->code != ERROR_DEVICE && err->code != ERROR_UNAVAILABLE && err->code != ERROR_DISK_FULL)
        return report_error(err);
    return fail(OUTCOME_UNAVAILABLE, "%s; %s", err->message,
                strstr(err->message, "cache")
                    ? "make room there, or set POCL_CACHE_DIR to another folder"
                    : "try --portable-kernels, or other --devices from `alignd --list-devices`");
}

static enum outcome compute(struct run *run)
{
    struct error err;

    run->submission.on_finish = note_end;
    run->submission.context = &run->has_ended;
    run->job = scheduler_submit(run->scheduler, &run->submission, &err);
    run->submission = (struct submission){ 0 };
    if (!run->job)
        return report_failure(&err);
    for (;;) {
        const struct timespec next = clock_timespec(clock_seconds() + PROGRESS_SECONDS);

        if (sem_clockwait(&run->has_ended, CLOCK_MONOTONIC, &next) == 0)
            return job_state(run->job) == JOB_SUCCEEDED ? OUTCOME_OK : report_failure(job_error(run->job));
        progress_show(job_state(run->job) == JOB_QUEUED ? "preparing" : "running", job_progress(run->job));
    }
}

static enum outcome print_result(const struct run *run)
{
    struct error err;
    struct result_stream *stream = job_open_result(run->job, &run->output, &err);
    struct bytes chunk = { 0 };
    enum outcome outcome = OUTCOME_OK;

    if (!stream)
        return report_error(&err);
    warn_of_all(result_stream_warnings(stream));
    for (enum step step = STEP_PAUSED; !outcome && step == STEP_PAUSED; chunk.size = 0) {
        step = result_stream_next(stream, &chunk, &err);
        outcome = step == STEP_FAILED ? report_error(&err) : write_output(chunk.data, chunk.size);
    }
    bytes_free(&chunk);
    result_stream_close(stream);
    return outcome;
}

enum outcome run_job(const struct invocation *invocation, void *unused)
{
    struct run run = { .kinds = { invocation->kind } };
    enum outcome outcome;

    (void)unused;
    sem_init(&run.has_ended, 0, 0);
    if (!(outcome = prepare_job(&run, invocation)) && !(outcome = start_devices(&run)) && !(outcome = compute(&run)))
        outcome = print_result(&run);
    task_destroy(run.submission.task);
    request_clear(&run.submission.request);
    job_release(run.job);
    scheduler_destroy(run.scheduler);
    device_list_close(&run.devices);
    sem_destroy(&run.has_ended);
    return outcome;
}
