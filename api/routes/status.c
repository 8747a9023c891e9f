/* The routes that describe the server: its health, devices, limits, matrices, metrics and contract. */
#include <inttypes.h>

#include "api/route.h"
#include "api/routes/metrics.h"
#include "base/embedded.h"
#include "base/text_out.h"
#include "sched/scheduler.h"
#include "score/listing.h"

static const char *json_truth(bool value)
{
    return value ? "true" : "false";
}

static void reply_json(struct exchange *exchange, struct bytes *body)
{
    bytes_append_byte(body, '\n');
    reply_bytes(exchange, 200, MEDIA_JSON, body);
}

static void get_health(struct exchange *exchange)
{
    static const char body[] = "{\"status\":\"ok\"}\n";

    reply_constant(exchange, MEDIA_JSON, body, strlen(body));
}

static void get_readiness(struct exchange *exchange)
{
    struct error err;

    if (exchange_is_draining(exchange)) {
        error_fill(&err, ERROR_UNAVAILABLE, "", "the server is stopping");
    } else if (scheduler_check_ready(exchange_service(exchange)->scheduler, &err)) {
        get_health(exchange);
        return;
    }
    reply_problem(exchange, &err);
}

static void write_device(const struct device_status *status, struct bytes *out)
{
    static const char *const healths[] = {
        [DEVICE_TESTING] = "testing", [DEVICE_READY] = "ready", [DEVICE_FAILED] = "failed"
    };
    const struct device *device = status->device;

    bytes_printf(out, "{\"index\":%u,\"name\":", device->index);
    json_write_string(out, device->name);
    bytes_append_text(out, ",\"platform\":");
    json_write_string(out, device->platform);
    bytes_append_text(out, ",\"driver\":");
    json_write_string(out, device->driver);
    bytes_printf(out, ",\"type\":\"%s\",\"kernel_family\":\"%s\",\"instructions\":\"%s\"",
                 device->is_cpu ? "cpu" : "gpu", device->family == FAMILY_CPU ? "cpu" : "gpu",
                 config_device_instructions(device));
    bytes_printf(out, ",\"compute_units\":%u,\"memory_bytes\":%" PRIu64 ",\"double_precision\":%s",
                 device->compute_units, device->memory_bytes, json_truth(device->has_double));
    bytes_printf(out, ",\"workers\":%u,\"health\":\"%s\",\"warming\":%s,\"error\":", status->workers,
                 healths[status->health], json_truth(status->is_warming));
    if (status->error[0])
        json_write_string(out, status->error);
    else
        bytes_append_text(out, "null");
    bytes_printf(out, ",\"shards\":%" PRIu64 ",\"failures\":%" PRIu64 ",\"cells\":%.0f,\"busy_seconds\":%.6f}",
                 status->shards, status->failures, status->cells, status->busy_seconds);
}

static void get_devices(struct exchange *exchange)
{
    const struct service *service = exchange_service(exchange);
    struct bytes body = { 0 };

    bytes_append_text(&body, "{\"devices\":[");
    for (size_t i = 0; i < service->devices->count; i++) {
        struct device_status status;

        scheduler_device_status(service->scheduler, i, &status);
        bytes_append_text(&body, i ? "," : "");
        write_device(&status, &body);
    }
    bytes_append_text(&body, "]}");
    reply_json(exchange, &body);
}

static void get_matrices(struct exchange *exchange)
{
    struct bytes body = { 0 };

    catalogue_write_json(&body);
    reply_json(exchange, &body);
}

static void get_info(struct exchange *exchange)
{
    const struct service *service = exchange_service(exchange);
    struct bytes body = { 0 };

    bytes_append_text(&body, "{\"name\":\"alignd\",\"version\":\"" ALIGND_VERSION "\",\"kinds\":[");
    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++)
        bytes_printf(&body, "%s\"%s\"", kind == kinds_all() ? "" : ",", (*kind)->name);
    bytes_printf(&body, "],\"threads\":%" PRIu64 ",\"limits\":", service->config->threads);
    const size_t first = body.size;
#define WRITE_LIMIT(name, default_value, meaning)                                                                      \
    bytes_printf(&body, "%c\"" #name "\":%" PRIu64, body.size == first ? '{' : ',', service->limits->name);
    LIMITS_TABLE(WRITE_LIMIT)
    bytes_printf(&body, ",\"max_device_memory\":%" PRIu64 ",\"max_pinned_memory\":%" PRIu64 "}}",
                 service->config->devices.resident_budget, service->config->devices.pinned_budget);
    reply_json(exchange, &body);
}

static void get_metrics(struct exchange *exchange)
{
    struct bytes body = { 0 };

    metrics_write_all(exchange, &body);
    reply_bytes(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", &body);
}

static void get_contract(struct exchange *exchange)
{
    const struct embedded_file *file = embedded_find("openapi.yaml");

    reply_constant(exchange, "application/yaml", file->data, file->size);
}

const struct route status_routes[] = {
    { "GET", "/healthz", ACCESS_OPEN, .parameters = "*", .handle = get_health },
    { "GET", "/readyz", ACCESS_OPEN, .parameters = "*", .handle = get_readiness },
    { "GET", "/openapi.yaml", ACCESS_OPEN, .parameters = "*", .handle = get_contract },
    { "GET", "/metrics", .handle = get_metrics },
    { "GET", "/v1/devices", .handle = get_devices },
    { "GET", "/v1/matrices", .handle = get_matrices },
    { "GET", "/v1/info", .handle = get_info },
    { 0 },
};
