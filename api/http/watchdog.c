/* libmicrohttpd counts only idle time, which a byte a second defeats, and it does not look at suspended connections at
 * all. This thread does both, on a tick, so that a request that is answered at once costs it nothing. */
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "api/http/internal.h"
#include "base/clock.h"

#define TICK_NANOSECONDS 20000000
#define POLL_BATCH 256

struct watchdog {
    struct listener *listener;
    pthread_t thread;
    pthread_cond_t has_news;
    bool is_stopping;
};

/* Parked exchanges whose sockets are yet to be looked at. */
struct watch_batch {
    struct pollfd sockets[POLL_BATCH];
    struct exchange *exchanges[POLL_BATCH];
    size_t count;
};

static void resume_if_ready(struct exchange *exchange)
{
    struct MHD_Connection *handle = exchange_unpark(exchange);

    if (handle)
        MHD_resume_connection(handle);
}

static void notice_hang_ups(struct watch_batch *batch)
{
    if (batch->count && poll(batch->sockets, batch->count, 0) > 0) {
        for (size_t i = 0; i < batch->count; i++) {
            if (batch->sockets[i].revents)
                batch->exchanges[i]->is_abandoned = true;
            resume_if_ready(batch->exchanges[i]);
        }
    }
    batch->count = 0;
}

static void tell_slow_client(const struct listener *listener, const struct connection *connection)
{
    const struct limits *limits = listener->service->limits;
    struct reply reply = { .descriptor = -1 };
    struct error err;

    error_fill(&err, ERROR_SLOW_CLIENT, "",
               "the request came too slowly: it may stall for %" PRIu64 " seconds (max_stall_seconds), and its body "
               "must keep up %" PRIu64 " bytes a second (min_client_rate)",
               limits->max_stall_seconds, limits->min_client_rate);
    reply_fill_problem(&reply, &err);
    reply_send_directly(&reply, connection->exchange->id, connection->socket);
    reply_clear(&reply);
}

/* The HTTP thread then finds the socket dead, and closes it. */
static void cut(const struct listener *listener, struct connection *connection, bool is_late)
{
    struct exchange *exchange = connection->exchange;

    if (is_late && exchange && !exchange->was_told) {
        exchange->has_timed_out = true;
        if (!listener_has_tls(listener) && !exchange->is_being_read)
            tell_slow_client(listener, connection);
    }
    if (exchange)
        exchange->is_abandoned = true;
    shutdown(connection->socket, SHUT_RDWR);
    connection->was_cut = true;
}

static void watch_parked(struct connection *connection, double now, struct watch_batch *batch)
{
    struct exchange *exchange = connection->exchange;

    if (!exchange->is_busy && exchange->is_waiting && now >= exchange->wait_deadline)
        exchange->is_woken = true;
    resume_if_ready(exchange);
    if (exchange->is_parked) {
        batch->sockets[batch->count] = (struct pollfd){ .fd = connection->socket, .events = POLLRDHUP };
        batch->exchanges[batch->count++] = exchange;
    }
    if (batch->count == POLL_BATCH)
        notice_hang_ups(batch);
}

/* Connections that show no key must not fill the room that keys have a right to. */
static bool must_make_way(const struct listener *listener, const struct connection *connection, double now)
{
    return listener_has_several_keys(listener) &&
           listener->connection_count >= listener->service->limits->max_connections && !connection->tenant &&
           !(connection->exchange && connection->exchange->is_accepted) && now >= connection->opened + SURPLUS_SECONDS;
}

static void tick(struct listener *listener)
{
    const double now = clock_seconds();
    struct watch_batch batch;

    batch.count = 0;
    for (struct connection *connection = listener->connections; connection; connection = connection->next) {
        const bool is_late = now >= connection->deadline;

        if (!connection->was_cut &&
            (is_late || listener->phase == LISTENER_CLOSING || must_make_way(listener, connection, now)))
            cut(listener, connection, is_late);
        if (connection->exchange && connection->exchange->is_parked)
            watch_parked(connection, now, &batch);
    }
    notice_hang_ups(&batch);
}

static void *watch(void *context)
{
    struct watchdog *watchdog = context;
    struct listener *listener = watchdog->listener;

    pthread_setname_np(pthread_self(), "http-watchdog");
    pthread_mutex_lock(&listener->lock);
    while (!watchdog->is_stopping) {
        tick(listener);
        if (!listener->connections)
            pthread_cond_wait(&watchdog->has_news, &listener->lock);
        pthread_mutex_unlock(&listener->lock);
        nanosleep(&(struct timespec){ .tv_nsec = TICK_NANOSECONDS }, NULL);
        pthread_mutex_lock(&listener->lock);
    }
    pthread_mutex_unlock(&listener->lock);
    return NULL;
}

struct watchdog *watchdog_start(struct listener *listener, struct error *err)
{
    struct watchdog *watchdog = allocate(1, sizeof *watchdog, err);

    if (!watchdog)
        return NULL;
    watchdog->listener = listener;
    pthread_cond_init(&watchdog->has_news, NULL);
    const int status = pthread_create(&watchdog->thread, NULL, watch, watchdog);
    if (status == 0)
        return watchdog;
    error_fill_system(err, status, "cannot start a thread");
    free(watchdog);
    return NULL;
}

void watchdog_wake(struct watchdog *watchdog)
{
    pthread_cond_signal(&watchdog->has_news);
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->listener->lock);
    watchdog->is_stopping = true;
    watchdog_wake(watchdog);
    pthread_mutex_unlock(&watchdog->listener->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->has_news);
    free(watchdog);
}
