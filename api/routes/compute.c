/* POST /v1/{kind}: runs a job and answers with its result. */
#include <inttypes.h>

#include "api/route.h"
#include "base/clock.h"
#include "sched/scheduler.h"

struct direct_job {
    struct job *job;
    enum result_format format;
    double deadline;
    struct result_stream result;
};

static bool check_before_body(struct exchange *exchange, struct error *err)
{
    return scheduler_check_room(exchange_service(exchange)->scheduler, exchange_owner(exchange), err);
}

/* Where another value of one of the kind's fields would allow the format, the refusal says so. */
static bool choose_format(struct exchange *exchange, const struct task *task, enum result_format *format,
                          struct error *err)
{
    static const struct {
        const char *field, *wanted;
        unsigned formats;
    } remedies[] = {
        { "detail", "cigar or full", FORMAT_BIT(FORMAT_TSV) | FORMAT_BIT(FORMAT_SAM) | FORMAT_BIT(FORMAT_PAIR) },
        { "max_positions", "above 0", FORMAT_BIT(FORMAT_BED) },
    };
    struct error unused;

    if (exchange_format(exchange, task->formats, format, err))
        return true;
    for (const struct field_spec *spec = task->kind->fields; spec->name; spec++)
        for (size_t i = 0; i < COUNT_OF(remedies); i++)
            if (strcmp(spec->name, remedies[i].field) == 0 &&
                exchange_format(exchange, remedies[i].formats, format, &unused))
                return error_set(err, err->code, "%s; %s needs %s %s", err->message, format_names[*format], spec->name,
                                 remedies[i].wanted);
    return false;
}

/* The stream and the reply trade buffers, so a piece is not copied. */
static enum step pull_result(struct exchange *exchange, struct bytes *out)
{
    struct result_stream *result = &((struct direct_job *)exchange_state(exchange))->result;
    const struct bytes spare = *out;
    struct error err;

    if (!result_stream_next(result, &err))
        return STEP_FAILED;
    *out = result->chunk;
    result->chunk = spare;
    return result->is_done ? STEP_DONE : STEP_PAUSED;
}

static void await_result(struct exchange *exchange)
{
    struct direct_job *direct = exchange_state(exchange);
    const enum job_state state = job_state(direct->job);
    struct error err;

    if (state == JOB_SUCCEEDED) {
        result_stream_open(&direct->result, direct->job, direct->format);
        reply_stream(exchange, format_media_type(direct->format), pull_result);
    } else if (state == JOB_FAILED || state == JOB_CANCELLED) {
        reply_problem(exchange, job_error(direct->job));
    } else if (clock_seconds() < direct->deadline) {
        exchange_wait(exchange, direct->deadline, await_result);
    } else {
        error_fill(&err, ERROR_DEADLINE, "",
                   "the job was not done in %" PRIu64 " seconds (max_request_seconds); send it to /v1/jobs instead",
                   exchange_service(exchange)->limits->max_request_seconds);
        job_fail(direct->job, &err);
        reply_problem(exchange, &err);
    }
}

static void on_job_finish(struct job *job, void *exchange)
{
    (void)job;
    exchange_wake(exchange);
    exchange_release(exchange);
}

static struct job *submit(struct exchange *exchange, struct error *err)
{
    const struct service *service = exchange_service(exchange);
    const struct job_kind *kind = kind_find(exchange_segment(exchange, 0));
    struct direct_job *direct = exchange_state(exchange);
    struct submission submission = { .owner = exchange_owner(exchange), .on_finish = on_job_finish };

    if (!exchange_read_job(exchange, &kind, &submission.request, err) ||
        !(submission.task = task_parse(kind, &submission.request, service->limits, err)) ||
        !choose_format(exchange, submission.task, &direct->format, err)) {
        task_destroy(submission.task);
        request_clear(&submission.request);
        return NULL;
    }
    submission.input_memory = exchange_take_input_memory(exchange);
    submission.context = exchange_retain(exchange);
    struct job *job = scheduler_submit(service->scheduler, &submission, err);
    if (!job)
        exchange_release(exchange);
    return job;
}

static void run_job(struct exchange *exchange)
{
    struct direct_job *direct = exchange_state(exchange);
    struct error err;

    direct->deadline = clock_seconds() + (double)exchange_service(exchange)->limits->max_request_seconds;
    direct->job = submit(exchange, &err);
    if (direct->job)
        exchange_wait(exchange, direct->deadline, await_result);
    else
        reply_problem(exchange, &err);
}

/* No one else could ever see the result, so a job whose client has gone is cancelled. */
static void drop_job(struct exchange *exchange)
{
    struct direct_job *direct = exchange_state(exchange);

    if (direct->job)
        job_cancel(direct->job);
    result_stream_close(&direct->result);
    job_release(direct->job);
}

const struct route compute_routes[] = {
    { "POST", "/v1/{kind}", .body = BODY_JOB, .parameters = "format", .state_size = sizeof(struct direct_job),
      .begin = check_before_body, .handle = run_job, .finish = drop_job },
    { 0 },
};
