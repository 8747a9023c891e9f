/* The life of an exchange: its stages, its steps, and its trips to the pool. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "api/http/internal.h"
#include "base/clock.h"

struct exchange *exchange_create(struct listener *listener, struct connection *connection, const char *target)
{
    struct exchange *exchange = calloc(1, sizeof *exchange);

    if (!exchange)
        return NULL;
    exchange->listener = listener;
    exchange->connection = connection;
    exchange->references = 1;
    exchange->started = clock_seconds();
    exchange->tenant = listener->tenants.all;
    exchange->reply.descriptor = -1;
    exchange->reply.heartbeat = INFINITY;
    exchange->intake.claim.is_abandoned = &exchange->is_abandoned;
    snprintf(exchange->id, sizeof exchange->id, "%08" PRIx32 "-%" PRIx64, listener->id_prefix, ++listener->next_id);
    memcpy(exchange->client, connection->client, sizeof exchange->client);
    target_set(&exchange->target, target);

    pthread_mutex_lock(&listener->lock);
    connection->exchange = exchange;
    if (!connection->is_surplus)
        connection->deadline = exchange->started + (double)listener->service->limits->max_stall_seconds;
    pthread_mutex_unlock(&listener->lock);
    return exchange;
}

struct exchange *exchange_retain(struct exchange *exchange)
{
    exchange->references++;
    return exchange;
}

void exchange_release(struct exchange *exchange)
{
    if (--exchange->references == 0)
        free(exchange);
}

static void record(const struct exchange *exchange)
{
    const bool was_answered = exchange->stage == STAGE_REPLY || exchange->was_told;
    struct traffic_entry entry = {
        .id = exchange->id,
        .client = exchange->client,
        .owner = exchange_owner(exchange),
        .method = exchange->method,
        .route = exchange->named_route,
        .target = &exchange->target,
        .status = was_answered ? exchange->reply.status : STATUS_CLIENT_LEFT,
        .code = was_answered ? exchange->reply.code : ERROR_NONE,
        .seconds = clock_seconds() - exchange->started,
        .bytes_in = exchange->intake.received,
        .bytes_out = exchange->reply.sent,
    };

    if (exchange->has_timed_out) {
        entry.status = MHD_HTTP_REQUEST_TIMEOUT;
        entry.code = ERROR_SLOW_CLIENT;
    }
    traffic_record(exchange->listener->traffic, &entry);
}

static void finish(void *context)
{
    struct exchange *exchange = context;
    struct listener *listener = exchange->listener;
    const bool was_counted = exchange->stage != STAGE_HEAD;

    record(exchange);
    if (exchange->is_routed && exchange->route->finish)
        exchange->route->finish(exchange);
    intake_clear(&exchange->intake);
    reply_clear(&exchange->reply);
    target_clear(&exchange->target);
    bytes_free(&exchange->headers);
    free(exchange->state);
    exchange_release(exchange);
    if (was_counted)
        listener->in_flight--;
}

void exchange_end(struct exchange *exchange)
{
    struct listener *listener = exchange->listener;

    pthread_mutex_lock(&listener->lock);
    exchange->connection->exchange = NULL;
    exchange->connection->deadline = clock_seconds() + (double)listener->service->limits->max_stall_seconds;
    exchange->is_abandoned = true;
    exchange->has_ended = true;
    const bool is_busy = exchange->is_busy;
    pthread_mutex_unlock(&listener->lock);

    if (is_busy)
        return; /* The pool finishes it. */
    if (exchange->is_routed && (exchange->route->is_slow || exchange->intake.is_large)) {
        exchange->pool_task = (struct pool_task){ .run = finish, .context = exchange };
        pool_submit(listener->pool, &exchange->tenant->queue, &exchange->pool_task);
    } else {
        finish(exchange);
    }
}

static bool can_go_on(const struct exchange *exchange)
{
    return !exchange->is_busy && (!exchange->is_waiting || exchange->is_woken || exchange->is_abandoned ||
                                  exchange->listener->phase >= LISTENER_REFUSING);
}

enum parking exchange_park(struct exchange *exchange)
{
    struct listener *listener = exchange->listener;
    enum parking parking = GO_ON;

    pthread_mutex_lock(&listener->lock);
    if (exchange->is_abandoned || listener->phase == LISTENER_CLOSING) {
        parking = HUNG_UP;
    } else if (!can_go_on(exchange)) {
        MHD_suspend_connection(exchange->connection->handle);
        exchange->connection->deadline = INFINITY;
        exchange->is_parked = true;
        parking = PARKED;
    } else if (exchange->is_waiting) {
        exchange->is_woken = false;
    }
    pthread_mutex_unlock(&listener->lock);
    return parking;
}

struct MHD_Connection *exchange_unpark(struct exchange *exchange)
{
    if (!exchange->is_parked || !can_go_on(exchange))
        return NULL;
    exchange->is_parked = false;
    return exchange->connection->handle;
}

/* Resuming outside the lock spares the woken HTTP thread from blocking on it at once. A suspended connection stays. */
static void unlock_and_resume(struct exchange *exchange)
{
    struct listener *listener = exchange->listener;
    struct MHD_Connection *handle = exchange_unpark(exchange);

    listener->resuming += handle != NULL;
    pthread_mutex_unlock(&listener->lock);
    if (handle) {
        MHD_resume_connection(handle);
        listener->resuming--;
    }
}

void exchange_wake(struct exchange *exchange)
{
    pthread_mutex_lock(&exchange->listener->lock);
    exchange->is_woken = true;
    unlock_and_resume(exchange);
}

void exchange_wait(struct exchange *exchange, double deadline, exchange_step next)
{
    exchange->is_waiting = true;
    exchange->wait_deadline = deadline;
    exchange->next = next;
}

void exchange_offload(struct exchange *exchange, exchange_step next)
{
    exchange->is_offloading = true;
    exchange->next = next;
}

static void run_next(struct exchange *exchange)
{
    const exchange_step step = exchange->next;

    exchange->next = NULL;
    exchange->is_waiting = exchange->is_offloading = false;
    step(exchange);
}

static void run_lent(void *context)
{
    struct exchange *exchange = context;

    if (!exchange->is_abandoned)
        run_next(exchange);
    if (exchange->is_offloading && !exchange->is_abandoned) {
        pool_submit(exchange->listener->pool, &exchange->tenant->queue, &exchange->pool_task);
        return;
    }
    pthread_mutex_lock(&exchange->listener->lock);
    exchange->is_busy = false;
    const bool has_ended = exchange->has_ended;
    unlock_and_resume(exchange);
    if (has_ended)
        finish(exchange);
}

void exchange_lend(struct exchange *exchange, exchange_step step)
{
    pthread_mutex_lock(&exchange->listener->lock);
    exchange->is_busy = true;
    pthread_mutex_unlock(&exchange->listener->lock);
    exchange->next = step;
    exchange->pool_task = (struct pool_task){ .run = run_lent, .context = exchange };
    pool_submit(exchange->listener->pool, &exchange->tenant->queue, &exchange->pool_task);
}

bool exchange_is_lent(struct exchange *exchange)
{
    pthread_mutex_lock(&exchange->listener->lock);
    const bool is_busy = exchange->is_busy;
    pthread_mutex_unlock(&exchange->listener->lock);
    return is_busy;
}

bool exchange_allow(struct exchange *exchange, double seconds)
{
    pthread_mutex_lock(&exchange->listener->lock);
    exchange->connection->deadline = isinf(seconds) ? INFINITY : clock_seconds() + seconds;
    const bool was_cut = exchange->connection->was_cut;
    pthread_mutex_unlock(&exchange->listener->lock);
    return !was_cut;
}

void exchange_credit(struct exchange *exchange, size_t size)
{
    const struct limits *limits = exchange_service(exchange)->limits;
    struct connection *connection = exchange->connection;

    pthread_mutex_lock(&exchange->listener->lock);
    connection->deadline = fmin(connection->deadline + (double)size / (double)limits->min_client_rate,
                                clock_seconds() + (double)limits->max_stall_seconds);
    exchange->is_being_read = exchange->stage == STAGE_REPLY;
    pthread_mutex_unlock(&exchange->listener->lock);
}

static void call_begin(struct exchange *exchange)
{
    struct error err;

    if (!exchange->route->begin(exchange, &err))
        reply_problem(exchange, &err);
}

static void start(struct exchange *exchange, const char *method)
{
    exchange->stage = STAGE_BEGIN;
    exchange->listener->in_flight++;
    head_accept(exchange, method);
    if (exchange->reply.status || !exchange->route->begin)
        return;
    if (exchange->route->is_slow)
        exchange_lend(exchange, call_begin);
    else
        call_begin(exchange);
}

/* A reply that is queued now closes the connection unread. That suits a client that asked before sending its body. */
static enum MHD_Result invite_body(struct exchange *exchange)
{
    const struct intake *intake = &exchange->intake;

    exchange->stage = STAGE_BODY;
    if (!intake->is_coming)
        return MHD_YES;
    if (exchange->reply.status && intake->expects_continue)
        return reply_queue(exchange);
    if (!exchange_allow(exchange, (double)exchange->listener->service->limits->max_stall_seconds))
        return MHD_NO;
    if (exchange->reply.status)
        intake_refuse(exchange);
    return MHD_YES;
}

static enum MHD_Result run_steps(struct exchange *exchange)
{
    struct error err;

    for (;;) {
        const enum parking parking = exchange_park(exchange);

        if (parking != GO_ON)
            return parking == PARKED ? MHD_YES : MHD_NO;
        if (exchange->reply.status)
            return reply_queue(exchange);
        if (!exchange->next) {
            error_fill(&err, ERROR_INTERNAL, "", "the route %s gave no answer", exchange->route->path);
            reply_problem(exchange, &err);
        } else if (exchange->is_waiting && exchange->listener->phase >= LISTENER_REFUSING) {
            error_fill(&err, ERROR_UNAVAILABLE, "", "the server stopped before the request was done; send it again");
            reply_problem(exchange, &err);
        } else if (exchange->is_offloading) {
            exchange_lend(exchange, exchange->next);
        } else {
            run_next(exchange);
        }
    }
}

enum MHD_Result exchange_drive(struct exchange *exchange, const char *method, const char *data, size_t *size)
{
    if (exchange->stage == STAGE_HEAD)
        start(exchange, method);
    if (*size)
        return intake_take(exchange, data, size);
    if (exchange->stage < STAGE_STEPS) {
        const enum parking parking = exchange_park(exchange);

        if (parking != GO_ON)
            return parking == PARKED ? MHD_YES : MHD_NO;
        if (exchange->stage == STAGE_BEGIN)
            return invite_body(exchange);
        if (!exchange_allow(exchange, INFINITY) || exchange->was_told)
            return MHD_NO;
        exchange->stage = STAGE_STEPS;
        if (!exchange->reply.status)
            intake_end(exchange);
    }
    return run_steps(exchange);
}

const struct service *exchange_service(const struct exchange *exchange)
{
    return exchange->listener->service;
}

void *exchange_state(struct exchange *exchange)
{
    return exchange->state;
}

const char *exchange_owner(const struct exchange *exchange)
{
    return exchange->tenant->name;
}

bool exchange_knows_key(const struct exchange *exchange, const char *name)
{
    return name[0] && tenants_find(&exchange->listener->tenants, name);
}

const _Atomic bool *exchange_abandonment(const struct exchange *exchange)
{
    return &exchange->is_abandoned;
}

const char *exchange_method(const struct exchange *exchange)
{
    return exchange->method;
}

bool exchange_is_draining(const struct exchange *exchange)
{
    return exchange->listener->phase >= LISTENER_DRAINING;
}
