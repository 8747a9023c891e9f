/* A node's life in the cluster: its threads, and the heartbeat that keeps it and the broker in step. */
#include <curl/curl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "cluster/internal.h"

/* A shorter job is over before other nodes could have read its request. */
#define LEAST_SHARED_SECONDS 0.15
#define FOREIGN_JOB_IDLE_SECONDS 2

void cluster_wait(struct cluster *cluster, pthread_cond_t *condition, double seconds)
{
    const struct timespec until = clock_timespec(clock_seconds() + seconds);

    pthread_cond_timedwait(condition, &cluster->lock, &until);
}

bool cluster_sleep(struct cluster *cluster, double seconds)
{
    pthread_mutex_lock(&cluster->lock);
    if (!cluster->is_stopping && seconds > 0)
        cluster_wait(cluster, &cluster->stopping, seconds);
    const bool goes_on = !cluster->is_stopping;
    pthread_mutex_unlock(&cluster->lock);
    return goes_on;
}

void cluster_status(struct cluster *cluster, struct cluster_status *status)
{
    pthread_mutex_lock(&cluster->lock);
    *status = cluster->status;
    pthread_mutex_unlock(&cluster->lock);
}

bool cluster_is_connected(struct cluster *cluster)
{
    struct cluster_status status;

    cluster_status(cluster, &status);
    return status.is_connected;
}

const char *cluster_key(struct cluster *cluster, const char *name, const char *detail, char key[KEY_BYTES])
{
    pthread_mutex_lock(&cluster->lock);
    snprintf(key, KEY_BYTES, "%s:%s%s%s", cluster->identity.prefix, name, detail[0] ? ":" : "", detail);
    pthread_mutex_unlock(&cluster->lock);
    return key;
}

static bool exchange_with_broker(struct cluster *cluster)
{
    return identity_settle(cluster) && members_exchange(cluster, true) && dataset_names_exchange(cluster);
}

void cluster_refresh(struct cluster *cluster)
{
    const struct broker_address *address = &cluster->address;

    pthread_mutex_lock(&cluster->directory_lock);
    const bool is_connected = cluster_sleep(cluster, 0) && exchange_with_broker(cluster);
    pthread_mutex_lock(&cluster->lock);
    const bool was_connected = cluster->status.is_connected, is_stopping = cluster->is_stopping;
    cluster->status.is_connected = is_connected;
    pthread_mutex_unlock(&cluster->lock);

    if (is_connected && !was_connected)
        log_info("node %s joined the cluster at %s:%d", cluster->self.id, address->host, address->port);
    if (!is_connected && !cluster->has_reported_outage && !is_stopping)
        log_warning("the broker at %s:%d cannot be used, so this node goes on alone: %s", address->host, address->port,
                    cluster->directory.error.message);
    cluster->has_reported_outage = !is_connected;
    pthread_mutex_unlock(&cluster->directory_lock);
}

static void *timer_main(void *context)
{
    struct cluster *cluster = context;
    bool is_introduced = false;

    do {
        cluster_refresh(cluster);
        const bool is_connected = cluster_is_connected(cluster);
        if (is_connected && !is_introduced)
            members_notify(cluster);
        is_introduced = is_connected;
        foreign_jobs_sweep(cluster, FOREIGN_JOB_IDLE_SECONDS);
    } while (cluster_sleep(cluster, MIN(cluster->lease_seconds / 4, 1)));
    return NULL;
}

static bool start_threads(struct cluster *cluster, size_t count, const char *name, void *(*run)(void *),
                          struct error *err)
{
    while (count--) {
        const int status = pthread_create(&cluster->threads[cluster->thread_count], NULL, run, cluster);

        if (status)
            return error_system(err, status, "cannot start a thread");
        pthread_setname_np(cluster->threads[cluster->thread_count++], name);
    }
    return true;
}

static bool read_own_url(struct cluster *cluster, const char *text, struct error *err)
{
    size_t length = strlen(text);
    CURLU *url = curl_url();
    char *host = NULL;

    while (length && text[length - 1] == '/')
        length--;
    const bool ok = url && length < NODE_URL_BYTES && !strpbrk(text, "?#@") &&
                    (strncmp(text, "http://", 7) == 0 || strncmp(text, "https://", 8) == 0) &&
                    !curl_url_set(url, CURLUPART_URL, text, 0) && !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
                    strcmp(host, "0.0.0.0") != 0 && strcmp(host, "[::]") != 0;
    curl_free(host);
    curl_url_cleanup(url);
    if (!ok)
        return error_set(err, ERROR_INVALID,
                         "other nodes cannot reach this one at \"%.200s\"; give --advertise http://HOST:PORT, in under "
                         "%d characters",
                         text, NODE_URL_BYTES);
    memcpy(cluster->self.url, text, length);
    return true;
}

static void initialize(struct cluster *cluster)
{
    pthread_mutex_init(&cluster->lock, NULL);
    pthread_mutex_init(&cluster->directory_lock, NULL);
    pthread_mutex_init(&cluster->foreign_job_lock, NULL);
    for (size_t i = 0; i < FETCH_LOCK_COUNT; i++)
        pthread_mutex_init(&cluster->fetch_locks[i], NULL);
    clock_condition_init(&cluster->stopping);
    clock_condition_init(&cluster->announced);
    clock_condition_init(&cluster->part_ended);
    clock_condition_init(&cluster->foreign_job_prepared);
    cluster->directory.address = &cluster->address;
    cluster->self = (struct member){ .version = CLUSTER_VERSION, .is_compatible = true, .is_present = true };
    memcpy(cluster->self.id, store_id(cluster->store), STORE_ID_LENGTH);
}

static bool join(struct cluster *cluster, const struct cluster_options *options, struct error *err)
{
    if (options->lease_seconds < 1 || options->lease_seconds > 3600)
        return error_set(err, ERROR_INVALID, "--cluster-lease-seconds must be from 1 to 3600");
    if (!(cluster->dataset_names = json_object()))
        return error_no_memory(err);
    if (!(cluster->client = peer_client_create(err)) ||
        !broker_address_parse(options->broker, &cluster->address, err) || !read_own_url(cluster, options->url, err) ||
        !identity_read_secret(cluster, options->secret_file, err))
        return false;
    cluster_refresh(cluster); /* So that the first request already sees what changed while this node was away. */
    if (!start_threads(cluster, 1, "cluster", timer_main, err) ||
        !start_threads(cluster, LENDER_COUNT, "lender", lender_main, err) ||
        !start_threads(cluster, HELPER_COUNT, "helper", helper_main, err))
        return false;
    dataset_names_attach(cluster);
    scheduler_watch_large_jobs(cluster->scheduler, LEAST_SHARED_SECONDS, lender_announce, cluster);
    return true;
}

struct cluster *cluster_create(const struct cluster_options *options, struct store *store, struct scheduler *scheduler,
                               struct error *err)
{
    struct cluster *cluster = allocate(1, sizeof *cluster, err);

    if (!cluster)
        return NULL;
    cluster->lease_seconds = options->lease_seconds;
    cluster->limits = options->limits;
    cluster->store = store;
    cluster->scheduler = scheduler;
    initialize(cluster);
    if (join(cluster, options, err))
        return cluster;
    cluster_destroy(cluster);
    return NULL;
}

void cluster_stop(struct cluster *cluster)
{
    if (!cluster || !cluster_sleep(cluster, 0))
        return;
    scheduler_watch_large_jobs(cluster->scheduler, 0, NULL, NULL);
    pthread_mutex_lock(&cluster->lock);
    cluster->is_stopping = true;
    pthread_cond_broadcast(&cluster->stopping);
    pthread_cond_broadcast(&cluster->announced);
    const bool was_connected = cluster->status.is_connected;
    pthread_mutex_unlock(&cluster->lock);
    if (cluster->client)
        peer_client_stop(cluster->client);
    while (cluster->thread_count)
        pthread_join(cluster->threads[--cluster->thread_count], NULL);
    foreign_jobs_sweep(cluster, -INFINITY);

    pthread_mutex_lock(&cluster->directory_lock);
    if (was_connected && !members_exchange(cluster, false))
        log_warning("the broker was not told that this node leaves: %s", cluster->directory.error.message);
    pthread_mutex_unlock(&cluster->directory_lock);
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    cluster_stop(cluster);
    peer_client_destroy(cluster->client);
    broker_close(&cluster->directory);
    json_decref(cluster->dataset_names);
    bytes_free(&cluster->members);
    bytes_free(&cluster->announced_jobs);
    free(cluster);
}

bool cluster_find_key_holder(struct cluster *cluster, const char *owner, const char *idempotency_key,
                             struct member *holder)
{
    static const char claim[] = "redis.call('SET', KEYS[1], ARGV[1], 'NX', 'EX', ARGV[2]) "
                                "return redis.call('GET', KEYS[1])";
    char digest[DIGEST_TEXT_LENGTH + 1], key[KEY_BYTES];

    if (!cluster_is_connected(cluster))
        return false;
    pthread_mutex_lock(&cluster->directory_lock);
    identity_sign(cluster, owner, idempotency_key, digest);
    const char *id = answer_text(broker_run(&cluster->directory, "EVAL %s 1 %s %s %d", claim,
                                            cluster_key(cluster, "idempotency", digest, key), cluster->self.id,
                                            (int)MIN(MAX(cluster->limits->max_job_age_seconds, 1), INT32_MAX)));
    const bool is_elsewhere = cluster_find_member(cluster, id, holder);
    pthread_mutex_unlock(&cluster->directory_lock);
    return is_elsewhere;
}
