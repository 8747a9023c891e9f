/* The routes that describe the server: its health, devices, limits, matrices, metrics and contract. */
#include <stdlib.h>

#include "api/route.h"
#include "api/routes/metrics.h"
#include "base/embedded.h"
#include "base/text_out.h"
#include "sched/scheduler.h"
#include "score/listing.h"

static void reply_json(struct exchange *exchange, struct bytes *body)
{
    bytes_append_byte(body, '\n');
    reply_bytes(exchange, 200, MEDIA_JSON, body);
}

/* Takes over `document`, which is NULL if there was no memory for it. */
static void reply_document(struct exchange *exchange, json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15));
    struct bytes body = { .failed = !text };

    bytes_append_text(&body, text ? text : "");
    free(text);
    json_decref(document);
    reply_json(exchange, &body);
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

/* A driver's words need not be UTF-8. */
static json_t *driver_text(const char *text)
{
    struct bytes quoted = { 0 };

    json_write_string(&quoted, text);
    json_t *string = json_loads(bytes_text(&quoted), JSON_DECODE_ANY, NULL);
    bytes_free(&quoted);
    return string;
}

static json_t *describe_device(const struct device_status *status)
{
    static const char *const healths[] = {
        [DEVICE_TESTING] = "testing", [DEVICE_READY] = "ready", [DEVICE_FAILED] = "failed"
    };
    const struct device *device = status->device;
    json_t *failed_kinds = json_array();

    for (size_t i = 0; kinds_all()[i]; i++)
        if (status->failed_kinds >> i & 1)
            json_array_append_new(failed_kinds, json_string(kinds_all()[i]->name));
    /* clang-format off */
    return json_pack("{si so so so ss ss ss si sI sb si ss so sb so sI sI sI sf}",
                     "index", device->index,
                     "name", driver_text(device->name),
                     "platform", driver_text(device->platform),
                     "driver", driver_text(device->driver),
                     "type", device->is_cpu ? "cpu" : "gpu",
                     "kernel_family", device->family == FAMILY_CPU ? "cpu" : "gpu",
                     "instructions", config_device_instructions(device),
                     "compute_units", device->compute_units,
                     "memory_bytes", (json_int_t)device->memory_bytes,
                     "double_precision", device->has_double,
                     "workers", status->workers,
                     "health", healths[status->health],
                     "failed_kinds", failed_kinds,
                     "warming", status->is_warming,
                     "error", status->error[0] ? driver_text(status->error) : json_null(),
                     "shards", (json_int_t)status->shards,
                     "failures", (json_int_t)status->failures,
                     "cells", (json_int_t)MIN(status->cells, 9e18),
                     "busy_seconds", status->busy_seconds);
    /* clang-format on */
}

static void get_devices(struct exchange *exchange)
{
    const struct service *service = exchange_service(exchange);
    json_t *devices = json_array();

    for (size_t i = 0; i < service->devices->count; i++) {
        struct device_status status;

        scheduler_device_status(service->scheduler, i, &status);
        json_array_append_new(devices, describe_device(&status));
    }
    reply_document(exchange, json_pack("{so}", "devices", devices));
}

static void get_matrices(struct exchange *exchange)
{
    struct bytes body = { 0 };

    catalogue_write_json(&body);
    reply_json(exchange, &body);
}

static json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static void get_info(struct exchange *exchange)
{
    const struct service *service = exchange_service(exchange);
    const char *key_name = exchange_owner(exchange);
    json_t *kinds = json_array(), *limits = json_object();

    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++)
        json_array_append_new(kinds, json_string((*kind)->name));
#define ADD_LIMIT(name, default_value, meaning) json_object_set_new(limits, #name, json_count(service->limits->name));
    LIMITS_TABLE(ADD_LIMIT)
    json_object_set_new(limits, "max_device_memory", json_count(service->config->devices.resident_budget));
    json_object_set_new(limits, "max_pinned_memory", json_count(service->config->devices.pinned_budget));
    reply_document(exchange, json_pack("{ss ss ss? so so so}", "name", "alignd", "version", ALIGND_VERSION, "key_name",
                                       key_name[0] ? key_name : NULL, "kinds", kinds, "threads",
                                       json_count(service->config->threads), "limits", limits));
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
