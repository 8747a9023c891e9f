/* Answers for jobs that another node holds, by asking it with the client's own key and passing its answer on. */
#include <stdlib.h>

#include "api/routes/cluster.h"
#include "base/clock.h"
#include "cluster/cluster.h"

#define SILENCE_SECONDS 30 /* On top of the longest wait that a client may ask for. */

static void wake(void *exchange)
{
    exchange_wake(exchange);
}

static void reply_node_away(struct exchange *exchange, const struct member *member, struct error *cause)
{
    error_fill(cause, ERROR_UNAVAILABLE, "", "the job is on node %s, which cannot be asked now: %s", member->id,
               cause->message);
    reply_problem(exchange, cause);
}

/* Returns the media type. */
static const char *pass_headers_on(struct exchange *exchange, const struct peer_call *call)
{
    static const char *const names[] = { "Location",      "Retry-After",       "Idempotent-Replayed",
                                         "Cache-Control", "X-Accel-Buffering", "WWW-Authenticate",
                                         WARNING_HEADER };
    const char *media_type = peer_call_header(call, "Content-Type");

    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (const char *value = NULL; (value = peer_call_next_header(call, names[i], value));)
            reply_header(exchange, names[i], value);
    return media_type ? media_type : "application/octet-stream";
}

static enum step pull_body(struct exchange *exchange, struct bytes *out)
{
    struct relay *relay = exchange_state(exchange);
    struct error ignored; /* The reply has begun, so it can only be cut. */

    bytes_append(out, relay->early.data, relay->early.size);
    bytes_free(&relay->early);
    const enum step step = peer_call_read(relay->call, out, &ignored);
    const char *media_type = peer_call_header(relay->call, "Content-Type");
    const bool is_endless = media_type && strcmp(media_type, "text/event-stream") == 0;

    return is_endless && exchange_is_draining(exchange) ? STEP_DONE : step;
}

static void await_headers(struct exchange *exchange)
{
    struct relay *relay = exchange_state(exchange);
    struct error err;
    const enum step step = peer_call_read(relay->call, &relay->early, &err);
    const unsigned status = peer_call_status(relay->call);

    if (step == STEP_FAILED) {
        reply_node_away(exchange, &relay->member, &err);
    } else if (status == 204) {
        reply_empty(exchange, status);
    } else if (status) {
        reply_relay(exchange, status, pass_headers_on(exchange, relay->call), pull_body);
    } else if (exchange_is_draining(exchange) && exchange_parameter(exchange, "wait")) {
        error_fill(&err, ERROR_UNAVAILABLE, "", "this node is stopping; the job goes on, so ask again");
        reply_problem(exchange, &err);
    } else {
        exchange_wait(exchange, clock_seconds() + SILENCE_SECONDS, await_headers);
    }
}

static void ask_holder(struct exchange *exchange, const char *id, const char *target)
{
    const struct service *service = exchange_service(exchange);
    const char *authorization = exchange_header(exchange, "Authorization"), *method = exchange_method(exchange);
    struct relay *relay = exchange_state(exchange);
    const bool is_known = cluster_find_member(service->cluster, id, &relay->member);
    const double longest_wait = relay->member.is_present ? (double)service->limits->max_request_seconds : 0;
    const struct peer_request request = {
        .method = strcmp(method, "HEAD") == 0 ? "GET" : method,
        .target = target,
        .authorization = authorization ? authorization : "",
        .seconds = SILENCE_SECONDS + longest_wait,
        .wake = wake,
        .context = exchange,
    };
    struct error err = { .message = "it has left" };

    if (is_known && (relay->call = cluster_call(service->cluster, &relay->member, &request, &err)))
        await_headers(exchange);
    else
        reply_node_away(exchange, &relay->member, &err);
}

static void start_relay(struct exchange *exchange)
{
    ask_holder(exchange, exchange_segment(exchange, 0), exchange_target(exchange));
}

static bool is_held_elsewhere(const struct exchange *exchange, const char *id)
{
    struct cluster *cluster = exchange_service(exchange)->cluster;
    struct member member;

    return cluster && !exchange_header(exchange, RELAYED_HEADER) && cluster_find_member(cluster, id, &member);
}

bool cluster_relay_job(struct exchange *exchange, const char *id, const char *target)
{
    if (!is_held_elsewhere(exchange, id))
        return false;
    ask_holder(exchange, id, target);
    return true;
}

void cluster_end_relay(struct exchange *exchange)
{
    struct relay *relay = exchange_state(exchange);

    peer_call_end(relay->call);
    bytes_free(&relay->early);
}

const struct route *cluster_divert_job(struct exchange *exchange)
{
    static const struct route relay_route = { "*",
                                              "/v1/jobs/{id}",
                                              .parameters = "*",
                                              .state_size = sizeof(struct relay),
                                              .handle = start_relay,
                                              .finish = cluster_end_relay };

    return is_held_elsewhere(exchange, exchange_segment(exchange, 0)) ? &relay_route : NULL;
}

/* The key goes as numbers, since a header need not be UTF-8. */
static char *pack_order(struct cluster *cluster, const struct job_order *order, struct error *err)
{
    json_t *packed = cluster_pack_request(cluster, order->kind, &order->request, err);

    if (!packed)
        return NULL;
    json_t *key = json_array();
    for (const char *byte = order->idempotency_key; *byte; byte++)
        json_array_append_new(key, json_integer((uint8_t)*byte));
    const bool ok = json_object_set_new(packed, "idempotency_key", key) == 0 &&
                    json_object_set_new(packed, "owner", json_string(order->owner)) == 0;
    char *text = ok ? json_dumps(packed, JSON_COMPACT) : NULL;
    if (!text)
        error_no_memory(err);
    json_decref(packed);
    return text;
}

bool cluster_pass_on_order(struct exchange *exchange, struct job_order *order)
{
    struct cluster *cluster = exchange_service(exchange)->cluster;
    struct bytes body = { 0 };
    struct member holder;
    struct error err;

    if (!cluster || !order->idempotency_key ||
        !cluster_find_key_holder(cluster, order->owner, order->idempotency_key, &holder))
        return false;
    char *text = pack_order(cluster, order, &err);
    const struct peer_request request = { "POST", "/v1/cluster/jobs", .body = text, .seconds = SILENCE_SECONDS };
    struct peer_call *call = text ? cluster_call(cluster, &holder, &request, &err) : NULL;

    if (call && peer_call_finish(call, &body, &err))
        reply_bytes(exchange, peer_call_status(call), pass_headers_on(exchange, call), &body);
    else if (text)
        reply_node_away(exchange, &holder, &err);
    else
        reply_problem(exchange, &err);
    peer_call_end(call);
    free(text);
    bytes_free(&body);
    request_clear(&order->request);
    return true;
}
