/* What a resource file exports: a table of routes. api/routes/table.c lists the tables. */
#pragma once

#include "api/exchange.h"

enum route_access {
    ACCESS_KEY,             /* Needs an API key when the server has any. */
    ACCESS_KEY_OR_PASSWORD, /* Likewise, and the secret may come as the password of HTTP Basic. */
    ACCESS_OPEN,            /* Anyone. */
    ACCESS_CLUSTER, /* Other nodes: no key, Host or Origin check. The route's begin() checks the cluster's secret. */
};

enum route_body {
    BODY_NONE,   /* Any body is dropped. */
    BODY_WHOLE,  /* Up to max_json_bytes, kept for exchange_body(). */
    BODY_JOB,    /* JSON or a form, kept for exchange_read_job(). */
    BODY_STREAM, /* Passed to receive() as it comes, up to max_dataset_bytes. */
};

struct route {
    const char *method; /* A GET route answers HEAD too. */
    const char *path;   /* Such as "/v1/jobs/{id}/result". A {name} stands for one segment that is not empty. */
    enum route_access access;
    enum route_body body;
    const char *parameters; /* The query parameters it takes, with spaces between; others are a 422. "*" takes any. */
    bool is_slow;           /* begin(), handle() and finish() may block on the disk, so they run on the pool. */
    size_t state_size;      /* Zeroed bytes for exchange_state(). */

    /* Optional. Runs on an HTTP thread before anything else, and without state. A route that it returns serves the
     * request in this one's place; its path must have the same shape. */
    const struct route *(*divert)(struct exchange *exchange);
    /* Optional. Runs before the body is read; false refuses the request. */
    bool (*begin)(struct exchange *exchange, struct error *err);
    /* For BODY_STREAM. Runs on the pool, in order, with as much as takes it a few milliseconds; false refuses the
     * request. */
    bool (*receive)(struct exchange *exchange, const void *data, size_t size, struct error *err);
    /* The first step, once the whole body has come. It runs on the pool too if the body is large or a form. */
    exchange_step handle;
    /* Optional. Runs once, after everything else, however the exchange ends: answered, refused (even before begin(), so
     * the state may be all zeros) or hung up on. Once it returns nothing may call exchange_wake(). */
    void (*finish)(struct exchange *exchange);
};

/* Each table ends in a NULL method. */
extern const struct route compute_routes[], status_routes[], dataset_routes[], sequence_routes[], job_routes[],
    blast_routes[], cluster_routes[], page_routes[];

/* Every table; ends in NULL. */
extern const struct route *const route_tables[];
