/* Replies: put together by any step, and passed to libmicrohttpd on an HTTP thread. */
#include <inttypes.h>
#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/http/internal.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text_out.h"
#include "report/warning_lines.h"

#define HEARTBEAT_SECONDS 15
#define RETRY_SECONDS "1"
/* By default nginx refuses an answer with more than 4 KiB of headers. */
#define WARNING_HEADER_BYTES 3000

struct status {
    unsigned number;
    const char *title;
};

static struct status status_of(enum error_code code)
{
    switch (code) {
    case ERROR_UNREADABLE:
        return (struct status){ 400, "Bad Request" };
    case ERROR_UNAUTHORIZED:
        return (struct status){ 401, "Unauthorized" };
    case ERROR_FORBIDDEN:
        return (struct status){ 403, "Forbidden" };
    case ERROR_NOT_FOUND:
        return (struct status){ 404, "Not Found" };
    case ERROR_METHOD:
        return (struct status){ 405, "Method Not Allowed" };
    case ERROR_SLOW_CLIENT:
        return (struct status){ 408, "Request Timeout" };
    case ERROR_CONFLICT:
    case ERROR_CANCELLED:
        return (struct status){ 409, "Conflict" };
    case ERROR_PRECONDITION:
        return (struct status){ 412, "Precondition Failed" };
    case ERROR_TOO_LARGE:
        return (struct status){ 413, "Content Too Large" };
    case ERROR_INVALID:
    case ERROR_UNKNOWN_FIELD:
    case ERROR_LIMIT:
        return (struct status){ 422, "Unprocessable Content" };
    case ERROR_BUSY:
        return (struct status){ 429, "Too Many Requests" };
    case ERROR_UNAVAILABLE:
    case ERROR_NO_MEMORY:
    case ERROR_DEVICE:
        return (struct status){ 503, "Service Unavailable" };
    case ERROR_DEADLINE:
        return (struct status){ 504, "Gateway Timeout" };
    case ERROR_QUOTA:
    case ERROR_DISK_FULL:
        return (struct status){ 507, "Insufficient Storage" };
    case ERROR_NONE:
    case ERROR_DAMAGED:
    case ERROR_INTERNAL:
        break;
    }
    return (struct status){ 500, "Internal Server Error" };
}

void problem_write_json(const struct error *err, struct bytes *out)
{
    const struct status status = status_of(err->code);

    bytes_printf(out, "{\"status\":%u,\"title\":\"%s\",\"code\":\"%s\",\"detail\":", status.number, status.title,
                 error_code_name(err->code));
    json_write_string(out, err->message);
    if (err->pointer[0]) {
        bytes_append_text(out, ",\"pointer\":");
        json_write_string(out, err->pointer);
    }
    bytes_append_byte(out, '}');
}

/* A line break in a value would let it pass for further headers. */
static void add_header(struct reply *reply, const char *name, const char *value)
{
    bytes_append(&reply->headers, name, strlen(name) + 1);
    bytes_append(&reply->headers, value, strcspn(value, "\r\n"));
    bytes_append_byte(&reply->headers, 0);
}

void reply_header(struct exchange *exchange, const char *name, const char *value)
{
    add_header(&exchange->reply, name, value);
}

void reply_warnings(struct exchange *exchange, const struct warnings *warnings)
{
    struct bytes lines = { 0 };
    uint64_t sent = 0;

    warnings_write_lines(warnings, "", "\n", &lines);
    for (const char *text = bytes_text(&lines), *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if ((size_t)(end - text) + (sent + 1) * sizeof WARNING_HEADER ": " > WARNING_HEADER_BYTES) {
            char rest[64];

            snprintf(rest, sizeof rest, "and %" PRIu64 " more warnings", warnings->count - sent);
            reply_header(exchange, WARNING_HEADER, rest);
            break;
        }
        reply_header(exchange, WARNING_HEADER, line); /* It ends at the line's end. */
        sent++;
    }
    exchange->reply.headers.failed |= lines.failed;
    bytes_free(&lines);
}

void reply_fill_problem(struct reply *reply, const struct error *err)
{
    reply->status = status_of(err->code).number;
    reply->code = err->code;
    add_header(reply, "Content-Type", "application/problem+json");
    if (reply->status == MHD_HTTP_UNAUTHORIZED && !header_find(&reply->headers, "WWW-Authenticate"))
        add_header(reply, "WWW-Authenticate", "Bearer");
    if ((reply->status == MHD_HTTP_TOO_MANY_REQUESTS || reply->status == MHD_HTTP_SERVICE_UNAVAILABLE) &&
        !header_find(&reply->headers, "Retry-After"))
        add_header(reply, "Retry-After", RETRY_SECONDS);
    bytes_free(&reply->body);
    problem_write_json(err, &reply->body);
    bytes_append_byte(&reply->body, '\n');
}

void reply_problem(struct exchange *exchange, const struct error *err)
{
    /* These are the operator's to mend, and their words never quote a request. */
    if (err->code >= ERROR_DISK_FULL)
        log_error("request %s: %s", exchange->id, err->message);
    reply_fill_problem(&exchange->reply, err);
}

void reply_empty(struct exchange *exchange, unsigned status)
{
    exchange->reply.status = status;
}

static void reply_failure(struct exchange *exchange)
{
    struct error err;

    error_fill(&err, ERROR_NO_MEMORY, "", "the server ran out of memory while it wrote the answer");
    reply_problem(exchange, &err);
}

void reply_bytes(struct exchange *exchange, unsigned status, const char *media_type, struct bytes *body)
{
    exchange->reply.body = *body;
    *body = (struct bytes){ 0 };
    if (exchange->reply.body.failed) {
        reply_failure(exchange);
        return;
    }
    reply_header(exchange, "Content-Type", media_type);
    exchange->reply.status = status;
}

static void reply_ok(struct exchange *exchange, const char *media_type)
{
    reply_header(exchange, "Content-Type", media_type);
    exchange->reply.status = MHD_HTTP_OK;
}

void reply_constant(struct exchange *exchange, const char *media_type, const void *data, size_t size)
{
    exchange->reply.constant = data;
    exchange->reply.size = size;
    reply_ok(exchange, media_type);
}

void reply_file(struct exchange *exchange, const char *media_type, int descriptor, uint64_t offset, uint64_t size)
{
    exchange->reply.descriptor = descriptor;
    exchange->reply.offset = offset;
    exchange->reply.size = size;
    reply_ok(exchange, media_type);
}

static bool pull_piece(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;

    reply->body.size = reply->taken = 0;
    const enum step step = reply->pull(exchange, &reply->body);
    if (step != STEP_PAUSED)
        reply->pull = NULL;
    return step != STEP_FAILED && !reply->body.failed;
}

void reply_relay(struct exchange *exchange, unsigned status, const char *media_type, exchange_pull pull)
{
    exchange->reply.pull = pull;
    if (pull_piece(exchange)) {
        reply_header(exchange, "Content-Type", media_type);
        exchange->reply.status = status;
    } else {
        exchange->reply.pull = NULL;
        reply_failure(exchange);
    }
}

void reply_stream(struct exchange *exchange, const char *media_type, exchange_pull pull)
{
    exchange->reply.never_sleeps = true;
    reply_relay(exchange, MHD_HTTP_OK, media_type, pull);
}

void reply_events(struct exchange *exchange, exchange_pull pull)
{
    exchange->reply.heartbeat = clock_seconds() + HEARTBEAT_SECONDS;
    reply_header(exchange, "Cache-Control", "no-store");
    reply_header(exchange, "X-Accel-Buffering", "no"); /* Or nginx holds the events back. */
    reply_relay(exchange, MHD_HTTP_OK, "text/event-stream", pull);
}

/* Heartbeats keep proxies from closing a quiet stream, and show up a client that has vanished without a word. */
static void sleep_if_empty(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;
    const double now = clock_seconds();

    if (!reply->body.size && now >= reply->heartbeat)
        bytes_append_text(&reply->body, ":\n\n");
    if (reply->body.size && isfinite(reply->heartbeat))
        reply->heartbeat = now + HEARTBEAT_SECONDS;
    if (!reply->body.size)
        exchange_wait(exchange, reply->heartbeat, NULL);
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t capacity)
{
    struct exchange *exchange = context;
    struct reply *reply = &exchange->reply;

    (void)position;
    while (reply->taken == reply->body.size) {
        if (!reply->pull)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (exchange->is_waiting) {
            const enum parking parking = exchange_park(exchange);

            if (parking == PARKED)
                return 0;
            if (parking == HUNG_UP || exchange->listener->phase >= LISTENER_REFUSING)
                return MHD_CONTENT_READER_END_WITH_ERROR;
            exchange->is_waiting = false;
        }
        if (!pull_piece(exchange))
            return MHD_CONTENT_READER_END_WITH_ERROR;
        if (reply->pull && !reply->never_sleeps)
            sleep_if_empty(exchange);
    }
    const size_t size = MIN(capacity, reply->body.size - reply->taken);
    memcpy(buffer, reply->body.data + reply->taken, size);
    reply->taken += size;
    reply->sent += size;
    if (reply->never_sleeps)
        exchange_credit(exchange, size); /* The result holds its job's memory until it is read. */
    return (ssize_t)size;
}

/* The exchange outlives the response, so nothing is copied. */
static struct MHD_Response *create_response(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;

    if (reply->pull)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, RENDER_CHUNK_BYTES, read_stream, exchange, NULL);
    if (reply->descriptor >= 0) {
        struct MHD_Response *response =
            MHD_create_response_from_fd_at_offset64(reply->size, reply->descriptor, reply->offset);

        if (response)
            reply->descriptor = -1;
        reply->sent = reply->size;
        return response;
    }
    reply->sent = reply->constant ? reply->size : reply->body.size;
    return MHD_create_response_from_buffer(reply->sent, reply->constant ? (void *)reply->constant : reply->body.data,
                                           MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result reply_queue(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;

    exchange->stage = STAGE_REPLY;
    exchange->is_waiting = false;
    reply_header(exchange, "X-Request-Id", exchange->id);
    if (!header_find(&reply->headers, "X-Content-Type-Options"))
        reply_header(exchange, "X-Content-Type-Options", "nosniff");
    if (reply->closes || exchange_is_draining(exchange))
        reply_header(exchange, "Connection", "close");

    struct MHD_Response *response = reply->headers.failed || reply->body.failed ? NULL : create_response(exchange);
    if (!response)
        return MHD_NO;
    for (const char *header = NULL; (header = header_next(&reply->headers, header));)
        MHD_add_response_header(response, header, header_value(header));
    const enum MHD_Result result = MHD_queue_response(exchange->connection->handle, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

void reply_send_directly(const struct reply *reply, const char *id, int socket)
{
    struct bytes text = { 0 };

    bytes_printf(&text, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\nX-Request-Id: %s\r\n",
                 reply->status, MHD_get_reason_phrase_for(reply->status), reply->body.size, id);
    for (const char *header = NULL; (header = header_next(&reply->headers, header));)
        bytes_printf(&text, "%s: %s\r\n", header, header_value(header));
    bytes_append_text(&text, "\r\n");
    bytes_append(&text, reply->body.data, reply->body.size);
    if (!text.failed)
        send(socket, text.data, text.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    shutdown(socket, SHUT_WR);
    bytes_free(&text);
}

void reply_clear(struct reply *reply)
{
    if (reply->descriptor >= 0)
        close(reply->descriptor);
    bytes_free(&reply->headers);
    bytes_free(&reply->body);
}
