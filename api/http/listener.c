#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "api/http/address.h"
#include "api/http/internal.h"
#include "api/routes/metrics.h"
#include "base/clock.h"
#include "base/fair_share.h"

/* Holds a request's head, and sets how much of a body moves in one system call. */
#define CONNECTION_BYTES ((size_t)64 << 10)
#define LAST_ANSWER_SECONDS 1.0
#define POOL_LEAST_THREADS 8
#define CPU_THREADS_PER_HTTP_THREAD 4
#define MOST_HTTP_THREADS 8

static struct connection *open_connection(struct listener *listener, struct MHD_Connection *handle)
{
    const struct limits *limits = listener->service->limits;
    struct connection *connection = calloc(1, sizeof *connection);

    if (!connection)
        return NULL;
    connection->handle = handle;
    connection->opened = clock_seconds();
    connection->socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    address_describe(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                     connection->client, sizeof connection->client);

    pthread_mutex_lock(&listener->lock);
    connection->is_surplus = listener->connection_count >= limits->max_connections;
    listener->connection_count += !connection->is_surplus;
    connection->deadline =
        connection->opened + (connection->is_surplus ? SURPLUS_SECONDS : (double)limits->max_stall_seconds);
    connection->next = listener->connections;
    if (connection->next)
        connection->next->previous = connection;
    else
        watchdog_wake(listener->watchdog);
    listener->connections = connection;
    pthread_mutex_unlock(&listener->lock);
    return connection;
}

/* Under the lock. `tenant` may be NULL. */
static void assign_connection(struct listener *listener, struct connection *connection, struct tenant *tenant)
{
    if (connection->tenant) {
        connection->tenant->connections--;
        listener->keyed_connections--;
    }
    if ((connection->tenant = tenant)) {
        tenant->connections++;
        listener->keyed_connections++;
    }
}

/* A connection has no key before its first request, so the shares are of those that have one. The others make way. */
bool listener_admit(struct listener *listener, struct connection *connection, struct tenant *tenant, struct error *err)
{
    const uint64_t limit = listener->service->limits->max_connections;
    const bool has_share = tenant->name[0] && listener_has_several_keys(listener);

    pthread_mutex_lock(&listener->lock);
    const size_t own = tenant->connections, others = listener->keyed_connections - (connection->tenant != NULL);
    const bool ok = has_share ? connection->tenant == tenant || fair_share_allows_one_more(own, others, limit)
                              : !connection->is_surplus;
    connection->exchange->is_accepted = ok;
    if (ok && has_share) {
        assign_connection(listener, connection, tenant);
        listener->connection_count += connection->is_surplus;
        connection->is_surplus = false;
    }
    pthread_mutex_unlock(&listener->lock);
    if (!ok && has_share && own)
        return error_set(err, ERROR_BUSY,
                         "this key has %zu connections open, and the rest of the %" PRIu64
                         " that max_connections allows is kept for other keys",
                         own, limit);
    return ok ||
           error_set(err, ERROR_UNAVAILABLE, "the server has %" PRIu64 " connections open (max_connections)", limit);
}

static void close_connection(struct listener *listener, struct connection *connection)
{
    pthread_mutex_lock(&listener->lock);
    *(connection->previous ? &connection->previous->next : &listener->connections) = connection->next;
    if (connection->next)
        connection->next->previous = connection->previous;
    listener->connection_count -= !connection->is_surplus;
    assign_connection(listener, connection, NULL);
    pthread_mutex_unlock(&listener->lock);
    free(connection);
}

static void on_connection(void *listener, struct MHD_Connection *handle, void **connection,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *connection = open_connection(listener, handle);
    else if (*connection)
        close_connection(listener, *connection);
}

/* Only here is the target still as it was sent. */
static void *on_request_line(void *listener, const char *target, struct MHD_Connection *handle)
{
    struct connection *connection = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    return connection ? exchange_create(listener, connection, target ? target : "") : NULL;
}

static enum MHD_Result on_request(void *listener, struct MHD_Connection *handle, const char *path, const char *method,
                                  const char *version, const char *data, size_t *size, void **exchange)
{
    (void)listener, (void)handle, (void)path, (void)version;
    return *exchange ? exchange_drive(*exchange, method, data, size) : MHD_NO;
}

static void on_request_end(void *listener, struct MHD_Connection *handle, void **exchange,
                           enum MHD_RequestTerminationCode reason)
{
    (void)listener, (void)handle, (void)reason;
    if (*exchange)
        exchange_end(*exchange);
    *exchange = NULL;
}

static bool read_pem(const char *flag, const char *path, struct bytes *content, struct error *err)
{
    FILE *file = fopen(path, "re");
    char block[4096];

    if (!file)
        return error_system(err, errno, "cannot read %s %s", flag, path);
    for (size_t size; content->size < 1 << 20 && (size = fread(block, 1, sizeof block, file)) > 0;)
        bytes_append(content, block, size);
    fclose(file);
    return strstr(bytes_text(content), "-----BEGIN ") ||
           error_set(err, ERROR_INVALID, "%s %s is not a PEM file", flag, path);
}

static bool bind_socket(struct listener *listener, struct error *err)
{
    const struct config *config = listener->service->config;
    struct sockaddr_storage bound;
    char host[INET6_ADDRSTRLEN];

    listener->socket = address_listen(config->listen, config->api_keys_file || config->allow_anonymous, &bound, err);
    if (listener->socket < 0)
        return false;
    const unsigned port = address_describe((struct sockaddr *)&bound, host, sizeof host);
    snprintf(listener->url, sizeof listener->url, bound.ss_family == AF_INET6 ? "%s://[%s]:%u" : "%s://%s:%u",
             listener_has_tls(listener) ? "https" : "http", host, port);
    return true;
}

struct listener *listener_create(const struct service *service, struct error *err)
{
    const struct config *config = service->config;
    struct listener *listener = allocate(1, sizeof *listener, err);

    if (!listener)
        return NULL;
    listener->service = service;
    listener->socket = -1;
    pthread_mutex_init(&listener->lock, NULL);
    if (getrandom(&listener->id_prefix, sizeof listener->id_prefix, 0) < 0)
        error_fill_system(err, errno, "cannot get random bytes");
    else if (access_load(&listener->access, config, err) && tenants_load(&listener->tenants, &listener->access, err) &&
             (!config->tls_cert || (read_pem("--tls-cert", config->tls_cert, &listener->certificate, err) &&
                                    read_pem("--tls-key", config->tls_key, &listener->private_key, err))) &&
             (listener->traffic = traffic_create(err)) && bind_socket(listener, err))
        return listener;
    listener_destroy(listener);
    return NULL;
}

const char *listener_url(const struct listener *listener)
{
    return listener->url;
}

bool listener_has_several_keys(const struct listener *listener)
{
    return listener->tenants.count > 2;
}

/* With poll, since in epoll mode libmicrohttpd misses a client that closes in the middle of a body. */
static struct MHD_Daemon *start_daemon(struct listener *listener)
{
    const struct limits *limits = listener->service->limits;
    const unsigned threads = MIN(listener->service->config->threads / CPU_THREADS_PER_HTTP_THREAD, MOST_HTTP_THREADS);
    const bool has_tls = listener_has_tls(listener);
    struct MHD_OptionItem options[9] = {
        { MHD_OPTION_LISTEN_SOCKET, listener->socket, NULL },
        { MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL },
        { MHD_OPTION_CONNECTION_LIMIT, (intptr_t)limits->max_connections + CONFIG_SURPLUS_CONNECTIONS, NULL },
        /* For a client that stops reading. One that stops sending hears from the watchdog first. */
        { MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)limits->max_stall_seconds + 2, NULL },
    };
    size_t count = 4;

    if (threads > 1)
        options[count++] = (struct MHD_OptionItem){ MHD_OPTION_THREAD_POOL_SIZE, threads, NULL };
    if (has_tls) {
        options[count++] = (struct MHD_OptionItem){ MHD_OPTION_HTTPS_MEM_CERT, 0, listener->certificate.data };
        options[count++] = (struct MHD_OptionItem){ MHD_OPTION_HTTPS_MEM_KEY, 0, listener->private_key.data };
        options[count] = (struct MHD_OptionItem){ MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1" };
    }
    return MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0), 0,
                            NULL, NULL, on_request, listener, MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
                            MHD_OPTION_URI_LOG_CALLBACK, on_request_line, listener, MHD_OPTION_NOTIFY_COMPLETED,
                            on_request_end, listener, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

bool listener_start(struct listener *listener, struct error *err)
{
    const bool is_shared = listener_has_several_keys(listener);
    /* One key gets half of a shared pool, which should still fill the machine. */
    const unsigned threads = MAX(listener->service->config->threads * (1 + is_shared), POOL_LEAST_THREADS);

    if (!tenants_join_scheduler(&listener->tenants, listener->service->scheduler, err) ||
        !(listener->pool = pool_create(threads, is_shared, err)) ||
        !(listener->watchdog = watchdog_start(listener, err)))
        return false;
    listener->daemon = start_daemon(listener);
    listener->socket = -1;
    if (listener->daemon)
        return true;
    if (listener_has_tls(listener))
        return error_set(err, ERROR_INVALID,
                         "cannot start TLS: --tls-cert and --tls-key must be a certificate and "
                         "its own private key, without a passphrase");
    return error_set(err, ERROR_INTERNAL, "cannot start the HTTP server");
}

static void enter_phase(struct listener *listener, enum listener_phase phase)
{
    pthread_mutex_lock(&listener->lock);
    listener->phase = phase;
    for (struct connection *connection = listener->connections; connection; connection = connection->next)
        if (connection->exchange)
            connection->exchange->is_woken = true; /* The watchdog resumes them. */
    pthread_mutex_unlock(&listener->lock);
}

void listener_drain(struct listener *listener)
{
    enter_phase(listener, LISTENER_DRAINING);
}

bool listener_is_idle(struct listener *listener)
{
    return listener->in_flight == 0 && listener->resuming == 0;
}

static void await_idle(struct listener *listener, double deadline)
{
    while (!listener_is_idle(listener) && clock_seconds() < deadline)
        nanosleep(&(struct timespec){ .tv_nsec = 5000000 }, NULL);
}

/* MHD_stop_daemon() aborts if a connection is suspended, so every exchange must have ended first. */
void listener_stop(struct listener *listener)
{
    if (!listener)
        return;
    enter_phase(listener, LISTENER_REFUSING);
    await_idle(listener, clock_seconds() + LAST_ANSWER_SECONDS);
    enter_phase(listener, LISTENER_CLOSING);
    await_idle(listener, INFINITY);
    if (listener->daemon)
        MHD_stop_daemon(listener->daemon);
    pool_destroy(listener->pool);
    watchdog_stop(listener->watchdog);
}

void listener_destroy(struct listener *listener)
{
    if (!listener)
        return;
    if (listener->socket >= 0)
        close(listener->socket);
    traffic_destroy(listener->traffic);
    tenants_clear(&listener->tenants);
    access_clear(&listener->access);
    bytes_free(&listener->certificate);
    bytes_free(&listener->private_key);
    pthread_mutex_destroy(&listener->lock);
    free(listener);
}

void exchange_write_http_metrics(const struct exchange *exchange, struct bytes *out)
{
    struct listener *listener = exchange->listener;

    pthread_mutex_lock(&listener->lock);
    const size_t connections = listener->connection_count;
    pthread_mutex_unlock(&listener->lock);
    metric_write(out, "alignd_http_connections", "gauge", "Open connections.", (double)connections);
    metric_write(out, "alignd_http_requests_in_flight", "gauge", "Requests being read, run or answered.",
                 (double)listener->in_flight);
    traffic_write_metrics(listener->traffic, out);
}
