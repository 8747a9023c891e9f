/* /blast/Blast.cgi: NCBI's URL API, as a thin layer over stored jobs. A RID is a job's id. */
#include <strings.h>

#include "api/blast/put.h"
#include "api/blast/view.h"
#include "api/routes/cluster.h"
#include "base/clock.h"
#include "base/text_out.h"
#include "report/result.h"

#define PATH "/blast/Blast.cgi"
#define MEDIA_HTML "text/html; charset=utf-8"
/* Biopython asks only every 20 seconds, so an answer of "waiting" any sooner would hold a quick search up. */
#define RESULT_WAIT_SECONDS 20
#define STATUS_WAIT_SECONDS 1
/* Clients take these bytes, wherever they first stand, for the state of the search. */
#define STATUS_MARK "Status="

struct blast_call {
    struct relay relay; /* First, for cluster_relay_job(). */
    struct parameters parameters;
    struct blast_view view;
    struct job_record record;
    struct job_watch watch;
    double deadline;
    struct stored_result result;
    struct bytes chunk;
    bool has_begun;
};

static struct job_runner *runner_of(const struct exchange *exchange)
{
    return exchange_service(exchange)->jobs;
}

/* Pages. */

/* `info` is lines for programs, and `message` one for people. Either may be NULL. */
static void reply_page(struct exchange *exchange, unsigned status, const char *info, const char *message)
{
    struct bytes page = { 0 };

    bytes_append_text(&page, "<!DOCTYPE html>\n<title>alignd</title>\n");
    if (info)
        bytes_printf(&page, "<!--QBlastInfoBegin\n%sQBlastInfoEnd\n-->\n", info);
    if (message) {
        bytes_append_text(&page, "<p class=\"error\">");
        xml_write_text(&page, message);
        bytes_append_text(&page, "</p>\n");
    }
    reply_bytes(exchange, status, MEDIA_HTML, &page);
}

/* Biopython and BioPerl show their user why a search was refused only if that comes as NCBI sends it, on a page with
 * status 200. */
static void refuse_search(struct exchange *exchange, const struct error *err)
{
    const char *agent = exchange_header(exchange, "User-Agent");

    if (agent && (strcasestr(agent, "biopython") || strcasestr(agent, "bioperl")))
        reply_page(exchange, 200, NULL, err->message);
    else
        reply_problem(exchange, err);
}

/* CMD=Put. */

static void put(struct exchange *exchange, struct blast_call *call)
{
    struct job_order order = { .kind = kind_find("search"), .owner = exchange_owner(exchange) };
    char info[64 + JOB_ID_LENGTH];
    struct error err;
    bool is_repeat;

    if (!blast_read_view(&call->parameters, &call->view, &err) ||
        !blast_read_search(exchange, &call->parameters, &order.request, &err)) {
        request_clear(&order.request);
        refuse_search(exchange, &err);
        return;
    }
    order.input_memory = exchange_take_input_memory(exchange);
    if (!jobs_submit(runner_of(exchange), &order, &call->record, &is_repeat, &err)) {
        refuse_search(exchange, &err);
        return;
    }
    snprintf(info, sizeof info, "    RID = %s\n    RTOE = 1\n", call->record.id);
    reply_page(exchange, 200, info, NULL);
}

/* CMD=Get. */

/* In XML a title that holds the mark can be spelled otherwise. */
static void append_without_mark(struct bytes *out, const struct bytes *chunk)
{
    const uint8_t *at = chunk->data, *end = at + chunk->size;

    for (const uint8_t *mark; (mark = memmem(at, (size_t)(end - at), STATUS_MARK, strlen(STATUS_MARK)));) {
        bytes_append(out, at, (size_t)(mark - at));
        bytes_append_text(out, "Status&#61;");
        at = mark + strlen(STATUS_MARK);
    }
    bytes_append(out, at, (size_t)(end - at));
}

static enum step pull_result(struct exchange *exchange, struct bytes *out)
{
    struct blast_call *call = exchange_state(exchange);
    const enum result_format format = call->view.format;
    struct error ignored; /* The reply can only be cut. */

    call->chunk.size = 0;
    const enum step step = result_stream_next(call->result.stream, &call->chunk, &ignored);
    if (!call->has_begun && format == FORMAT_BLAST_TEXT)
        bytes_append_text(out, "<!--QBlastInfoBegin\n\t" STATUS_MARK "READY\nQBlastInfoEnd\n-->\n");
    if (!call->has_begun && format == FORMAT_TSV)
        bytes_append_text(out, "# " STATUS_MARK "READY\n");
    call->has_begun = true;
    if (format == FORMAT_BLAST_XML && call->chunk.size)
        append_without_mark(out, &call->chunk);
    else
        bytes_append(out, call->chunk.data, call->chunk.size);
    return step;
}

/* A table is empty if there is no hit. */
static void reply_status_ready(struct exchange *exchange, struct blast_call *call)
{
    struct error err;

    if (result_stream_next(call->result.stream, &call->chunk, &err) == STEP_FAILED)
        reply_problem(exchange, &err);
    else if (call->chunk.size)
        reply_page(exchange, 200, "\t" STATUS_MARK "READY\n\tThereAreHits=yes\n", NULL);
    else
        reply_page(exchange, 200, "\t" STATUS_MARK "READY\n\tThereAreHits=no\n", NULL);
}

static void reply_ready(struct exchange *exchange)
{
    struct blast_call *call = exchange_state(exchange);
    const struct blast_view *view = &call->view;
    const struct output_request asked = { format_names[view->is_status_only ? FORMAT_TSV : view->format],
                                          .limits = view->limits };
    struct error err;

    job_watch_close(&call->watch);
    if (jobs_open_result(runner_of(exchange), &call->record, &asked, &call->result, &call->watch, &err) ==
        STEP_FAILED) {
        reply_problem(exchange, &err);
    } else if (view->is_status_only) {
        reply_status_ready(exchange, call);
    } else {
        reply_warnings(exchange, result_stream_warnings(call->result.stream));
        reply_stream(exchange, format_media_type(view->format), pull_result);
    }
}

/* Biopython would go on asking for ever after a status of 200. */
static void reply_no_result(struct exchange *exchange, unsigned status, const char *info, const char *message)
{
    const struct blast_call *call = exchange_state(exchange);

    reply_page(exchange, call->view.is_status_only ? 200 : status, info, message);
}

static void await_end(struct exchange *exchange)
{
    struct blast_call *call = exchange_state(exchange);
    const struct job_record *record = &call->record;

    job_watch_read(&call->watch, &call->record);
    if (record->state == JOB_FAILED || record->state == JOB_CANCELLED)
        reply_no_result(exchange, 409, "\t" STATUS_MARK "FAILED\n",
                        record->state == JOB_FAILED ? record->error.message : "the search was cancelled");
    else if (!(record->formats & FORMAT_BIT(FORMAT_BLAST_TEXT))) /* Any job that has it keeps its hits, to stream. */
        reply_no_result(exchange, 409, "\t" STATUS_MARK "FAILED\n", "the job has no alignments with E-values");
    else if (record->state == JOB_SUCCEEDED)
        exchange_offload(exchange, reply_ready);
    else if (clock_seconds() >= call->deadline || exchange_is_draining(exchange))
        reply_page(exchange, 200, "\t" STATUS_MARK "WAITING\n", NULL);
    else
        exchange_wait(exchange, call->deadline, await_end);
}

static void wake(void *exchange)
{
    exchange_wake(exchange);
}

static void get(struct exchange *exchange, struct blast_call *call, const char *id)
{
    const double longest = (double)exchange_service(exchange)->limits->max_request_seconds;
    struct error err;

    call->watch = (struct job_watch){ .wake = wake, .context = exchange };
    call->deadline =
        clock_seconds() + MIN(longest, call->view.is_status_only ? STATUS_WAIT_SECONDS : RESULT_WAIT_SECONDS);
    if (job_watch_open(runner_of(exchange), id, exchange_owner(exchange), &call->watch, &err))
        await_end(exchange);
    else if (err.code == ERROR_NOT_FOUND)
        reply_no_result(exchange, 404, "\t" STATUS_MARK "UNKNOWN\n", err.message);
    else
        reply_problem(exchange, &err);
}

static void delete_search(struct exchange *exchange, const char *id)
{
    struct error err;

    if (jobs_delete(runner_of(exchange), id, exchange_owner(exchange), &err))
        reply_page(exchange, 200, NULL, NULL);
    else
        reply_problem(exchange, &err);
}

/* Commands. */

enum blast_command { COMMAND_GET, COMMAND_PUT, COMMAND_DELETE };

/* Any page can make a browser GET an address, and then it sends no Origin. */
static bool read_command(struct exchange *exchange, struct parameters *parameters, int *command, struct error *err)
{
    static const char *const commands[] = { "get", "put", "delete", NULL };
    const char *method = exchange_method(exchange);

    if (!parameters_read(parameters, exchange, err) || !parameter_choice(parameters, "CMD", commands, command, err))
        return false;
    if (!parameter_take(parameters, "CMD"))
        return error_set(err, ERROR_INVALID, "CMD is missing; it must be Put, Get or Delete");
    if (*command == COMMAND_GET || strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0)
        return true;
    reply_header(exchange, "Allow", "POST, PUT");
    return error_set(err, ERROR_METHOD, "send CMD=%s with POST, so that no link can do this in your name",
                     parameter_take(parameters, "CMD"));
}

static bool relay_to_holder(struct exchange *exchange, struct blast_call *call, const char *id)
{
    struct bytes target = { 0 };

    bytes_append_text(&target, PATH "?");
    parameters_write_query(&call->parameters, &target);
    const bool is_relayed = cluster_relay_job(exchange, id, bytes_text(&target));
    bytes_free(&target);
    return is_relayed;
}

static void handle(struct exchange *exchange)
{
    struct blast_call *call = exchange_state(exchange);
    struct parameters *parameters = &call->parameters;
    int command = COMMAND_GET;
    struct error err;

    if (!read_command(exchange, parameters, &command, &err)) {
        reply_problem(exchange, &err);
        return;
    }
    if (command == COMMAND_PUT) {
        put(exchange, call);
        return;
    }
    const char *id = parameter_take(parameters, "RID");
    if (!(id || error_set(&err, ERROR_INVALID, "RID is missing")) || !blast_read_view(parameters, &call->view, &err) ||
        !parameters_check_taken(parameters, &err))
        reply_problem(exchange, &err);
    else if (relay_to_holder(exchange, call, id))
        return;
    else if (command == COMMAND_GET)
        get(exchange, call, id);
    else
        delete_search(exchange, id);
}

static void end_call(struct exchange *exchange)
{
    struct blast_call *call = exchange_state(exchange);

    cluster_end_relay(exchange);
    parameters_clear(&call->parameters);
    job_watch_close(&call->watch);
    result_stream_close(call->result.stream);
    job_record_clear(&call->record);
    bytes_free(&call->chunk);
}

#define BLAST_CALL                                                                                                     \
    .access = ACCESS_KEY_OR_PASSWORD, .body = BODY_WHOLE, .parameters = "*", .is_slow = true,                          \
    .state_size = sizeof(struct blast_call), .handle = handle, .finish = end_call

const struct route blast_routes[] = {
    { "GET", PATH, BLAST_CALL },
    { "POST", PATH, BLAST_CALL },
    { "PUT", PATH, BLAST_CALL },
    { 0 },
};
