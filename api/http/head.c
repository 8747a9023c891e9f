/* From a request's head to its route: everything that can refuse it before a byte of its body is read. */
#include <stdlib.h>
#include <strings.h>

#include "api/http/internal.h"

#define PREFLIGHT_SECONDS "600"

const char *header_next(const struct bytes *headers, const char *name)
{
    if (!headers->size || headers->failed)
        return NULL;
    const char *first = (const char *)headers->data, *next = name ? header_value(header_value(name)) : first;
    return next < first + headers->size ? next : NULL;
}

const char *header_find(const struct bytes *headers, const char *name)
{
    for (const char *header = NULL; (header = header_next(headers, header));)
        if (strcasecmp(header, name) == 0)
            return header_value(header);
    return NULL;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return header_find(&exchange->headers, name);
}

struct header_copy {
    struct bytes *headers;
    unsigned framings, hosts;
};

/* The pool may still need the headers after libmicrohttpd has dropped the connection. */
static enum MHD_Result copy_header(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    struct header_copy *copy = context;
    size_t length = value ? strlen(value) : 0;

    (void)kind;
    while (length && (value[length - 1] == ' ' || value[length - 1] == '\t'))
        length--;
    copy->framings += strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0;
    copy->hosts += strcasecmp(name, "Host") == 0;
    bytes_append(copy->headers, name, strlen(name) + 1);
    bytes_append(copy->headers, value, length);
    bytes_append_byte(copy->headers, 0);
    return MHD_YES;
}

/* Where a proxy and this server could disagree on the body's end, the connection must not carry another request. */
static bool read_headers(struct exchange *exchange, struct error *err)
{
    struct header_copy copy = { .headers = &exchange->headers };
    struct intake *intake = &exchange->intake;

    bytes_grow(&exchange->headers, 512);
    MHD_get_connection_values(exchange->connection->handle, MHD_HEADER_KIND, copy_header, &copy);
    const char *length = exchange_header(exchange, "Content-Length");
    const char *coding = exchange_header(exchange, "Transfer-Encoding");
    const char *expectation = exchange_header(exchange, "Expect");

    intake->has_length = length && !coding;
    intake->length = intake->has_length ? strtoull(length, NULL, 10) : 0;
    intake->is_coming = coding || intake->length;
    intake->expects_continue = expectation && strcasecmp(expectation, "100-continue") == 0;
    if (copy.framings > 1)
        error_fill(err, ERROR_UNREADABLE, "", "a request may have only one Content-Length or Transfer-Encoding");
    else if (coding && strcasecmp(coding, "chunked") != 0)
        error_fill(err, ERROR_UNREADABLE, "", "the only Transfer-Encoding accepted is chunked");
    else if (copy.hosts > 1)
        error_fill(err, ERROR_UNREADABLE, "", "a request may have only one Host");
    else if (bytes_check(&exchange->headers, err))
        return true;
    exchange->reply.closes = true;
    return false;
}

static void add_cors_headers(struct exchange *exchange)
{
    const struct access *access = &exchange->listener->access;
    const char *origin = exchange_header(exchange, "Origin");

    if (access->config->cors_origins)
        reply_header(exchange, "Vary", "Origin");
    if (access_lists_origin(access, origin)) {
        reply_header(exchange, "Access-Control-Allow-Origin", origin);
        reply_header(exchange, "Access-Control-Expose-Headers",
                     "Idempotent-Replayed, Location, Retry-After, X-Request-Id");
    }
}

/* A browser's preflight never carries a key, so the answer is the same for every path and tells nothing. */
static bool answer_preflight(struct exchange *exchange, struct error *err)
{
    const char *origin = exchange_header(exchange, "Origin");

    if (!access_lists_origin(&exchange->listener->access, origin))
        return error_set(err, ERROR_FORBIDDEN,
                         "pages from \"%.100s\" may not use this server; list it with --cors-origin",
                         origin ? origin : "");
    reply_header(exchange, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE");
    reply_header(exchange, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, Idempotency-Key, If-None-Match, Last-Event-ID");
    reply_header(exchange, "Access-Control-Max-Age", PREFLIGHT_SECONDS);
    reply_empty(exchange, MHD_HTTP_NO_CONTENT);
    return true;
}

/* Without a route the strictest rule holds, so that a client without a key cannot even tell which paths exist. */
static bool check_access(struct exchange *exchange, struct error *err)
{
    const struct access *access = &exchange->listener->access;
    const enum route_access rule = exchange->route ? exchange->route->access : ACCESS_KEY;
    const char *host = exchange_header(exchange, "Host"), *owner = "";
    const char *authorization = exchange_header(exchange, "Authorization");

    if (rule == ACCESS_CLUSTER)
        return true;
    if (!access_check_host(access, host, err))
        return false;
    if (rule == ACCESS_OPEN)
        return true;
    if (!access_check_origin(access, exchange_header(exchange, "Origin"), host, authorization, err))
        return false;
    if (access_check_key(access, authorization, rule == ACCESS_KEY_OR_PASSWORD, &owner, err)) {
        exchange->tenant = tenants_find(&exchange->listener->tenants, owner);
        return true;
    }
    if (rule == ACCESS_KEY_OR_PASSWORD) /* Some clients send a password only when they are asked for it. */
        reply_header(exchange, "WWW-Authenticate", "Basic realm=\"alignd\"");
    return false;
}

static bool refuse_unrouted(struct exchange *exchange, struct bytes *allowed, struct error *err)
{
    if (!allowed->size)
        return error_set(err, ERROR_NOT_FOUND, "there is no such route; /openapi.yaml lists them all");
    reply_header(exchange, "Allow", bytes_text(allowed));
    return error_set(err, ERROR_METHOD, "this route does not take %s; it takes %s", exchange->method,
                     bytes_text(allowed));
}

static bool find_route(struct exchange *exchange, const char *method, struct error *err)
{
    struct bytes allowed = { 0 };

    exchange->route = exchange->named_route = target_find_route(&exchange->target, method, &allowed);
    const bool ok = check_access(exchange, err) && (exchange->route || refuse_unrouted(exchange, &allowed, err));
    bytes_free(&allowed);
    return ok;
}

/* Other nodes are served to the end, since they may be helping with the very jobs that are being drained. */
static bool check_room(struct exchange *exchange, struct error *err)
{
    /* A server that is full is still alive, and must not be restarted for it. */
    if (strcmp(exchange->route->path, "/healthz") == 0)
        return true;
    exchange->reply.closes = !listener_admit(exchange->listener, exchange->connection, exchange->tenant, err);
    if (exchange->reply.closes)
        return false;
    return !exchange_is_draining(exchange) || exchange->route->access == ACCESS_OPEN ||
           exchange->route->access == ACCESS_CLUSTER ||
           error_set(err, ERROR_UNAVAILABLE, "the server is stopping and takes no new requests");
}

static bool accept_request(struct exchange *exchange, const char *method, struct error *err)
{
    if (!read_headers(exchange, err))
        return false;
    add_cors_headers(exchange);
    if (!target_parse(&exchange->target, err))
        return false;
    if (strcmp(method, "OPTIONS") == 0 && exchange_header(exchange, "Access-Control-Request-Method"))
        return answer_preflight(exchange, err);
    if (!find_route(exchange, method, err) || !check_room(exchange, err) ||
        !target_check_parameters(&exchange->target, exchange->route, err))
        return false;
    const struct route *other = exchange->route->divert ? exchange->route->divert(exchange) : NULL;
    exchange->route = other ? other : exchange->route;
    exchange->intake.claim.budget = exchange->intake.reader_claim.budget = &exchange->tenant->bodies;
    if (!intake_prepare(exchange, err))
        return false;
    exchange->state = allocate(1, exchange->route->state_size, err);
    exchange->is_routed = exchange->state != NULL;
    return exchange->is_routed;
}

void head_accept(struct exchange *exchange, const char *method)
{
    struct error err;

    memcpy(exchange->method, method, strnlen(method, sizeof exchange->method - 1));
    exchange->reply.closes = exchange->connection->is_surplus;
    if (!accept_request(exchange, method, &err))
        reply_problem(exchange, &err);
}
