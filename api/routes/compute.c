/* POST /v1/{kind}: runs a job and answers with its result. */
#include <inttypes.h>

#include "api/route.h"
#include "base/clock.h"
#include "report/result.h"
#include "sched/scheduler.h"

struct direct_job {
    struct job *job;
    struct output output;
    double deadline;
    struct result_stream *result;
};

static bool check_before_body(struct exchange *exchange, struct error *err)
{
    return scheduler_check_room(exchange_service(exchange)->scheduler, exchange_owner(exchange), err);
}

static enum step pull_result(struct exchange *exchange, struct bytes *out)
{
    struct error ignored; /* The reply can only be cut. */

    return result_stream_next(((struct direct_job *)exchange_state(exchange))->result, out, &ignored);
}

static void reply_result(struct exchange *exchange, struct direct_job *direct)
{
    struct error err;

    direct->result = job_open_result(direct->job, &direct->output, &err);
    if (!direct->result) {
        reply_problem(exchange, &err);
        return;
    }
    reply_warnings(exchange, result_stream_warnings(direct->result));
    reply_stream(exchange, format_media_type(direct->output.format), pull_result);
}

static void await_result(struct exchange *exchange)
{
    struct direct_job *direct = exchange_state(exchange);
    const enum job_state state = job_state(direct->job);
    struct error err;

    if (state == JOB_SUCCEEDED) {
        reply_result(exchange, direct);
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
    const struct output_request asked = exchange_output_request(exchange);
    struct submission submission = { .owner = exchange_owner(exchange), .on_finish = on_job_finish };

    if (!exchange_read_job(exchange, &kind, &submission.request, err) ||
        !(submission.task =
              task_parse_for_output(kind, &submission.request, service->limits, &asked, &direct->output, err))) {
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
    result_stream_close(direct->result);
    job_release(direct->job);
}

const struct route compute_routes[] = {
    { "POST", "/v1/{kind}", .body = BODY_JOB, .parameters = OUTPUT_PARAMETERS, .state_size = sizeof(struct direct_job),
      .begin = check_before_body, .handle = run_job, .finish = drop_job },
    { 0 },
};
