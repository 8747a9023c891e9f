/* The record of requests: one log line for each, and the counts behind /metrics. Thread-safe. */
#pragma once

#include "api/http/target.h"

/* Logged for a client that left before its answer, as nginx does. */
#define STATUS_CLIENT_LEFT 499

struct traffic;

struct traffic_entry {
    const char *id, *client, *owner, *method;
    const struct route *route; /* NULL if none matched. */
    const struct target *target;
    unsigned status;
    enum error_code code;
    double seconds;
    uint64_t bytes_in, bytes_out;
};

struct traffic *traffic_create(struct error *err);
void traffic_destroy(struct traffic *traffic); /* Accepts NULL. */
void traffic_record(struct traffic *traffic, const struct traffic_entry *entry);
/* In Prometheus's text format. */
void traffic_write_metrics(struct traffic *traffic, struct bytes *out);
