/* /v1/cluster: what a node knows of the others, and the routes that nodes call on each other. */
#include "api/routes/cluster.h"

#include <stdio.h>

#include "api/routes/metrics.h"
#include "base/text_out.h"
#include "cluster/cluster.h"

static struct cluster *cluster_of(const struct exchange *exchange)
{
    return exchange_service(exchange)->cluster;
}

static void write_member(struct bytes *out, const struct member *member)
{
    bytes_printf(out, "{\"id\":\"%s\",\"url\":", member->id);
    json_write_string(out, member->url);
    bytes_append_text(out, ",\"version\":");
    json_write_string(out, member->version);
    bytes_printf(out, ",\"compatible\":%s,\"present\":%s}", member->is_compatible ? "true" : "false",
                 member->is_present ? "true" : "false");
}

static void describe(struct exchange *exchange)
{
    struct cluster *cluster = cluster_of(exchange);
    struct bytes body = { 0 }, members = { 0 };
    struct cluster_status status = { 0 };

    if (cluster) {
        cluster_status(cluster, &status);
        cluster_members(cluster, &members);
    }
    const char *broker = status.is_connected ? "connected" : "unreachable";
    bytes_printf(&body, "{\"broker\":\"%s\",\"node\":\"%s\",\"nodes\":[", cluster ? broker : "none",
                 store_id(exchange_service(exchange)->store));
    for (size_t i = 0; i < BYTES_COUNT(&members, struct member); i++) {
        bytes_append_text(&body, i ? "," : "");
        write_member(&body, &BYTES_ITEMS(&members, struct member)[i]);
    }
    bytes_append_text(&body, "]}\n");
    body.failed |= members.failed;
    bytes_free(&members);
    reply_bytes(exchange, 200, MEDIA_JSON, &body);
}

void cluster_write_metrics(struct cluster *cluster, struct bytes *out)
{
    struct cluster_status status;

    if (!cluster)
        return;
    cluster_status(cluster, &status);
    metric_write(out, "alignd_cluster_broker_up", "gauge", "1 while the broker answers.", status.is_connected);
#define WRITE_COUNTER(name, meaning)                                                                                   \
    metric_write(out, "alignd_cluster_" #name "_total", "counter", meaning ".", (double)status.name);
    CLUSTER_COUNTERS(WRITE_COUNTER)
}

static bool check_node(struct exchange *exchange, struct error *err)
{
    return cluster_check_token(cluster_of(exchange), exchange_header(exchange, "Authorization"), err);
}

/* Not on the pool, whose threads may all be waiting for the very node that asks. */
static void send_set(struct exchange *exchange)
{
    struct set_key key;
    struct error err;
    uint64_t size;
    int descriptor = -1;

    if (set_key_parse(exchange_segment(exchange, 0), &key))
        descriptor = store_set_read(exchange_service(exchange)->store, &key, &size, &err);
    else
        error_fill(&err, ERROR_NOT_FOUND, "", "a set's key is %d hexadecimal digits", DIGEST_TEXT_LENGTH);
    if (descriptor < 0)
        reply_problem(exchange, &err);
    else
        reply_file(exchange, "application/octet-stream", descriptor, 0, size);
}

static void synchronize(struct exchange *exchange)
{
    cluster_refresh(cluster_of(exchange));
    reply_empty(exchange, 204);
}

/* The other end of cluster_pass_on_order(). */
static void take_order(struct exchange *exchange)
{
    const struct bytes *body = exchange_body(exchange);
    json_t *packed = json_loadb((const char *)body->data, body->size, JSON_ALLOW_NUL, NULL);
    const json_t *key = json_object_get(packed, "idempotency_key");
    const char *owner = json_string_value(json_object_get(packed, "owner"));
    char idempotency_key[IDEMPOTENCY_KEY_LENGTH + 1] = "";
    struct job_order order = { .owner = owner ? owner : "", .idempotency_key = idempotency_key };
    struct error err;

    for (size_t i = 0; i < MIN(json_array_size(key), IDEMPOTENCY_KEY_LENGTH); i++)
        idempotency_key[i] = (char)json_integer_value(json_array_get(key, i));
    order.input_memory = body->size;
    if ((order.kind = cluster_unpack_request(cluster_of(exchange), packed, &order.request, &err))) {
        jobs_reply_to_order(exchange, &order);
    } else {
        request_clear(&order.request);
        reply_problem(exchange, &err);
    }
    json_decref(packed);
}

#define FOR_NODES .access = ACCESS_CLUSTER, .begin = check_node

const struct route cluster_routes[] = {
    { "GET", "/v1/cluster", .handle = describe },
    { "GET", "/v1/cluster/sets/{key}", FOR_NODES, .handle = send_set },
    { "POST", "/v1/cluster/sync", FOR_NODES, .is_slow = true, .handle = synchronize },
    { "POST", "/v1/cluster/jobs", FOR_NODES, .body = BODY_WHOLE, .is_slow = true, .handle = take_order },
    { 0 },
};
