/* /v1/jobs: durable jobs. Steps that read the catalogue run on the pool; waiting costs no thread. */
#include <inttypes.h>
#include <stdlib.h>

#include "api/routes/cluster.h"
#include "api/routes/timestamp.h"
#include "base/clock.h"
#include "base/text_out.h"
#include "jobs/jobs.h"
#include "report/result.h"

/* The state of every route here. */
struct job_call {
    struct job_record record;
    struct job_watch watch;
    struct stored_result result;
    double deadline;
    bool has_sent, has_just_sent; /* Events. */
};

static struct job_runner *runner_of(const struct exchange *exchange)
{
    return exchange_service(exchange)->jobs;
}

static void wake(void *exchange)
{
    exchange_wake(exchange);
}

static struct job_call *call_of(struct exchange *exchange)
{
    struct job_call *call = exchange_state(exchange);

    if (!call->watch.wake)
        call->watch = (struct job_watch){ .wake = wake, .context = exchange };
    return call;
}

static void end_call(struct exchange *exchange)
{
    struct job_call *call = call_of(exchange);

    job_watch_close(&call->watch);
    job_record_clear(&call->record);
    result_stream_close(call->result.stream);
}

static void write_formats(struct bytes *out, unsigned formats)
{
    bytes_append_text(out, "[\"json\"");
    for (int format = FORMAT_JSON + 1; format < FORMAT_COUNT; format++)
        if (formats & FORMAT_BIT(format))
            bytes_printf(out, ",\"%s\"", format_names[format]);
    bytes_append_byte(out, ']');
}

static void write_job(struct bytes *out, const struct job_record *record)
{
    bytes_append_text(out, "{\"id\":");
    json_write_string(out, record->id);
    bytes_append_text(out, ",\"kind\":");
    json_write_string(out, record->kind);
    bytes_printf(out, ",\"state\":\"%s\",\"progress\":", job_state_names[record->state]);
    json_write_real(out, record->progress, 4);
    bytes_append_text(out, ",\"created\":");
    json_write_timestamp(out, record->created);
    bytes_append_text(out, ",\"started\":");
    json_write_timestamp(out, record->started);
    bytes_append_text(out, ",\"finished\":");
    json_write_timestamp(out, record->finished);
    bytes_append_text(out, ",\"error\":");
    if (record->state == JOB_FAILED)
        problem_write_json(&record->error, out);
    else
        bytes_append_text(out, "null");
    bytes_append_text(out, ",\"formats\":");
    write_formats(out, record->formats);
    bytes_append_text(out, ",\"warnings\":");
    bytes_append(out, record->warnings.data, record->warnings.size);
    bytes_append_text(out, record->request.size ? ",\"request\":" : ",\"request\":null");
    bytes_append(out, record->request.data, record->request.size);
    bytes_append_byte(out, '}');
    out->failed |= record->warnings.failed || record->request.failed;
}

static void reply_job(struct exchange *exchange, unsigned status, const struct job_record *record)
{
    struct bytes body = { 0 };

    write_job(&body, record);
    bytes_append_byte(&body, '\n');
    reply_bytes(exchange, status, MEDIA_JSON, &body);
}

/* Submitting. */

static bool check_submission(struct exchange *exchange, struct error *err)
{
    const char *key = exchange_header(exchange, "Idempotency-Key");

    /* With a key the job may exist already, and then needs no room. */
    if (!key)
        return scheduler_check_room(exchange_service(exchange)->scheduler, exchange_owner(exchange), err);
    return (key[0] && strlen(key) <= IDEMPOTENCY_KEY_LENGTH) ||
           error_set(err, ERROR_INVALID, "an Idempotency-Key has 1 to %d characters", IDEMPOTENCY_KEY_LENGTH);
}

void jobs_reply_to_order(struct exchange *exchange, struct job_order *order)
{
    char location[sizeof "/v1/jobs/" + JOB_ID_LENGTH];
    struct job_record record = { 0 };
    struct error err;
    bool is_repeat;

    if (jobs_submit(runner_of(exchange), order, &record, &is_repeat, &err)) {
        snprintf(location, sizeof location, "/v1/jobs/%s", record.id);
        reply_header(exchange, "Location", location);
        if (is_repeat)
            reply_header(exchange, "Idempotent-Replayed", "true");
        reply_job(exchange, 202, &record);
    } else {
        reply_problem(exchange, &err);
    }
    job_record_clear(&record);
}

static void submit(struct exchange *exchange)
{
    struct job_order order = { .owner = exchange_owner(exchange),
                               .idempotency_key = exchange_header(exchange, "Idempotency-Key") };
    struct error err;

    if (!exchange_read_job(exchange, &order.kind, &order.request, &err)) {
        request_clear(&order.request);
        reply_problem(exchange, &err);
    } else if (!cluster_pass_on_order(exchange, &order)) {
        order.input_memory = exchange_take_input_memory(exchange);
        jobs_reply_to_order(exchange, &order);
    }
}

/* Listing. A cursor is the `created` of a page's last job, in milliseconds, a dash, and its id. */

struct page {
    struct bytes body;
    int64_t count, limit;
    struct job_filter filter; /* Moves on with each job. */
    bool has_more;
};

static bool read_cursor(const char *cursor, struct job_filter *filter, struct error *err)
{
    if (!cursor)
        return true;
    const size_t digits = strspn(cursor, "0123456789");
    if (digits < 1 || digits > 18 || cursor[digits] != '-' || !hex_is_valid(cursor + digits + 1, JOB_ID_LENGTH))
        return error_at(err, ERROR_INVALID, "/cursor", "cursor must be the \"next\" of an earlier page");
    filter->last_created = strtoll(cursor, NULL, 10);
    memcpy(filter->last_id, cursor + digits + 1, sizeof filter->last_id);
    return true;
}

static bool add_to_page(void *context, struct job_record *record)
{
    struct page *page = context;

    page->has_more = page->count == page->limit;
    if (page->has_more)
        return false;
    if (page->count++)
        bytes_append_byte(&page->body, ',');
    write_job(&page->body, record);
    page->filter.last_created = record->created;
    memcpy(page->filter.last_id, record->id, sizeof record->id);
    return true;
}

static bool fill_page(const struct exchange *exchange, struct page *page, struct error *err)
{
    struct job_filter filter = { .owner = exchange_owner(exchange), .last_created = INT64_MAX };
    int choice = -1;

    if (!exchange_integer(exchange, "limit", 1, LARGEST_PAGE_SIZE, &page->limit, err) ||
        !exchange_choice(exchange, "state", job_state_names, &choice, err) ||
        !read_cursor(exchange_parameter(exchange, "cursor"), &filter, err))
        return false;
    const enum job_state state = (enum job_state)choice;
    filter.state = choice < 0 ? NULL : &state;
    return jobs_visit(runner_of(exchange), &filter, add_to_page, page, err);
}

static void list(struct exchange *exchange)
{
    struct page page = { .limit = DEFAULT_PAGE_SIZE };
    struct error err;

    bytes_append_text(&page.body, "{\"jobs\":[");
    if (!fill_page(exchange, &page, &err)) {
        bytes_free(&page.body);
        reply_problem(exchange, &err);
        return;
    }
    if (page.has_more)
        bytes_printf(&page.body, "],\"next\":\"%" PRId64 "-%s\"}\n", page.filter.last_created, page.filter.last_id);
    else
        bytes_append_text(&page.body, "],\"next\":null}\n");
    reply_bytes(exchange, 200, MEDIA_JSON, &page.body);
}

/* One job. */

static bool open_watch(struct exchange *exchange, struct error *err)
{
    return job_watch_open(runner_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange),
                          &call_of(exchange)->watch, err);
}

/* Reads what is watched. True if the wait is over, for whatever reason. */
static bool look(struct exchange *exchange)
{
    struct job_call *call = call_of(exchange);

    job_watch_read(&call->watch, &call->record);
    return job_record_has_ended(&call->record) || clock_seconds() >= call->deadline || exchange_is_draining(exchange);
}

static void await_end(struct exchange *exchange)
{
    if (look(exchange))
        reply_job(exchange, 200, &call_of(exchange)->record);
    else
        exchange_wait(exchange, call_of(exchange)->deadline, await_end);
}

static void describe(struct exchange *exchange)
{
    const double longest = (double)exchange_service(exchange)->limits->max_request_seconds;
    double seconds = 0;
    struct error err;

    if (!exchange_number(exchange, "wait", 0, 1e9, &seconds, &err) || !open_watch(exchange, &err)) {
        reply_problem(exchange, &err);
        return;
    }
    call_of(exchange)->deadline = clock_seconds() + MIN(seconds, longest);
    await_end(exchange);
}

static enum step pull_event(struct exchange *exchange, struct bytes *out)
{
    struct job_call *call = call_of(exchange);
    const enum job_state state = call->record.state;
    const double progress = call->record.progress;

    job_watch_read(&call->watch, &call->record);
    /* Progress is sent once a wake, and not as fast as the client can read. */
    if (call->has_just_sent && call->record.state == state)
        call->record.progress = progress;
    call->has_just_sent = false;
    if (!call->has_sent || call->record.state != state || call->record.progress != progress) {
        bytes_append_text(out, "data: ");
        write_job(out, &call->record);
        bytes_append_text(out, "\n\n");
        call->has_sent = call->has_just_sent = true;
    }
    return job_record_has_ended(&call->record) || exchange_is_draining(exchange) ? STEP_DONE : STEP_PAUSED;
}

static void send_events(struct exchange *exchange)
{
    struct error err;

    if (open_watch(exchange, &err))
        reply_events(exchange, pull_event);
    else
        reply_problem(exchange, &err);
}

static void cancel(struct exchange *exchange)
{
    struct error err;

    if (jobs_cancel(runner_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange),
                    &call_of(exchange)->record, &err))
        reply_job(exchange, 200, &call_of(exchange)->record);
    else
        reply_problem(exchange, &err);
}

static void delete_job(struct exchange *exchange)
{
    struct error err;

    if (jobs_delete(runner_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange), &err))
        reply_empty(exchange, 204);
    else
        reply_problem(exchange, &err);
}

/* Results. */

/* A wrong format is refused first, so that a client need not wait to learn of it. */
static bool check_has_result(const struct job_record *record, const struct output_request *asked, struct error *err)
{
    const struct output_offer offer = { .formats = record->formats, .has_columns = true };

    if (record->state == JOB_SUCCEEDED)
        return true;
    if (!output_choose(asked, &offer, &(struct output){ 0 }, err))
        return false;
    if (record->state == JOB_FAILED)
        return error_set(err, ERROR_CONFLICT, "the job has no result, since it failed: %s", record->error.message);
    if (record->state == JOB_CANCELLED)
        return error_set(err, ERROR_CONFLICT, "the job has no result, since it was cancelled");
    return error_set(err, ERROR_CONFLICT, "the job is still %s; GET /v1/jobs/%s?wait=60 waits for its end",
                     job_state_names[record->state], record->id);
}

static void send_result(struct exchange *exchange);

static void await_further_run(struct exchange *exchange)
{
    struct job_call *call = call_of(exchange);
    struct error err;

    if (!look(exchange)) {
        exchange_wait(exchange, call->deadline, await_further_run);
        return;
    }
    job_watch_close(&call->watch);
    if (call->record.state == JOB_SUCCEEDED || call->record.state == JOB_CANCELLED) {
        exchange_offload(exchange, send_result);
        return;
    }
    error_fill(&err, ERROR_UNAVAILABLE, "", "the result is still being made in this format; ask again later");
    reply_problem(exchange, call->record.state == JOB_FAILED ? &call->record.error : &err);
}

static enum step pull_result(struct exchange *exchange, struct bytes *out)
{
    struct error ignored; /* The reply can only be cut. */

    return result_stream_next(call_of(exchange)->result.stream, out, &ignored);
}

static void reply_result(struct exchange *exchange, const struct stored_result *result)
{
    reply_warnings(exchange, result_stream_warnings(result->stream));
    reply_stream(exchange, format_media_type(result->format), pull_result);
}

static void send_result(struct exchange *exchange)
{
    struct job_call *call = call_of(exchange);
    const struct output_request asked = exchange_output_request(exchange);
    enum step step = STEP_FAILED;
    struct error err;

    if (jobs_get(runner_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange), &call->record, &err) &&
        check_has_result(&call->record, &asked, &err))
        step = jobs_open_result(runner_of(exchange), &call->record, &asked, &call->result, &call->watch, &err);

    if (step == STEP_FAILED)
        reply_problem(exchange, &err);
    else if (step == STEP_PAUSED)
        await_further_run(exchange);
    else
        reply_result(exchange, &call->result);
}

static void begin_result(struct exchange *exchange)
{
    call_of(exchange)->deadline = clock_seconds() + (double)exchange_service(exchange)->limits->max_request_seconds;
    send_result(exchange);
}

#define JOB_CALL .is_slow = true, .state_size = sizeof(struct job_call), .finish = end_call
#define ANY_NODE .divert = cluster_divert_job

const struct route job_routes[] = {
    { "POST", "/v1/jobs", JOB_CALL, .body = BODY_JOB, .begin = check_submission, .handle = submit },
    { "GET", "/v1/jobs", .is_slow = true, .parameters = "limit cursor state", .divert = cluster_divert_job_list,
      .handle = list },
    { "GET", "/v1/jobs/{id}", ANY_NODE, JOB_CALL, .parameters = "wait", .handle = describe },
    { "DELETE", "/v1/jobs/{id}", ANY_NODE, .is_slow = true, .handle = delete_job },
    { "GET", "/v1/jobs/{id}/result", ANY_NODE, JOB_CALL, .parameters = OUTPUT_PARAMETERS, .handle = begin_result },
    { "GET", "/v1/jobs/{id}/events", ANY_NODE, JOB_CALL, .handle = send_events },
    { "POST", "/v1/jobs/{id}/cancel", ANY_NODE, JOB_CALL, .handle = cancel },
    { 0 },
};
