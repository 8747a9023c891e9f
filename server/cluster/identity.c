/* The shared secret, and what nodes derive from it to know each other. */
#include <ctype.h>
#include <errno.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdio.h>

#include "cluster/internal.h"
#include "store/files.h"

#define SHORTEST_SECRET 16

static void sign(const void *secret, size_t size, const char *first, const char *second, char *signature)
{
    struct hmac_sha256_ctx hash;
    uint8_t digest[SHA256_DIGEST_SIZE];

    hmac_sha256_set_key(&hash, size, secret);
    hmac_sha256_update(&hash, strlen(first) + 1, (const uint8_t *)first);
    hmac_sha256_update(&hash, strlen(second), (const uint8_t *)second);
    hmac_sha256_digest(&hash, sizeof digest, digest);
    hex_write(signature, digest, sizeof digest);
}

void identity_sign(const struct cluster *cluster, const char *first, const char *second,
                   char signature[DIGEST_TEXT_LENGTH + 1])
{
    sign(cluster->secret, strlen(cluster->secret), first, second, signature);
}

/* Both depend on the version too, so that nodes of two versions share neither requests nor shards. */
static void derive_identity(struct cluster *cluster)
{
    char digest[DIGEST_TEXT_LENGTH + 1];
    struct identity identity;

    identity_sign(cluster, "token", CLUSTER_VERSION, identity.token);
    identity_sign(cluster, "prefix", CLUSTER_VERSION, digest);
    snprintf(identity.prefix, sizeof identity.prefix, "alignd:%.12s", digest);
    pthread_mutex_lock(&cluster->lock);
    cluster->identity = identity;
    pthread_mutex_unlock(&cluster->lock);
}

bool identity_read_secret(struct cluster *cluster, const char *path, struct error *err)
{
    char text[4096];

    cluster->has_own_secret = path;
    if (path) {
        FILE *file = fopen(path, "re");

        if (!file)
            return error_system(err, errno, "cannot read the cluster's secret in %s", path);
        size_t size = fread(text, 1, sizeof text, file);
        fclose(file);
        while (size && isspace((unsigned char)text[size - 1]))
            size--;
        if (size < SHORTEST_SECRET)
            return error_set(err, ERROR_INVALID, "the cluster's secret in %s needs at least %d characters", path,
                             SHORTEST_SECRET);
        sign(text, size, "secret", "", cluster->secret);
    } else {
        hex_write_random(cluster->secret, DIGEST_TEXT_LENGTH);
    }
    derive_identity(cluster);
    return true;
}

bool identity_settle(struct cluster *cluster)
{
    static const char agree[] = "redis.call('SET', KEYS[1], ARGV[1], 'NX') return redis.call('GET', KEYS[1])";

    if (cluster->has_own_secret)
        return true;
    const redisReply *reply = broker_run(&cluster->directory, "EVAL %s 1 alignd:secret %s", agree, cluster->secret);
    if (!reply)
        return false;
    if (!hex_is_valid(answer_text(reply), DIGEST_TEXT_LENGTH))
        return error_set(&cluster->directory.error, ERROR_UNAVAILABLE, "its key alignd:secret holds something else");
    memcpy(cluster->secret, reply->str, sizeof cluster->secret);
    derive_identity(cluster);
    return true;
}

static void write_authorization(struct cluster *cluster, char *text, size_t size)
{
    pthread_mutex_lock(&cluster->lock);
    snprintf(text, size, "Bearer %s", cluster->identity.token);
    pthread_mutex_unlock(&cluster->lock);
}

bool cluster_check_token(struct cluster *cluster, const char *authorization, struct error *err)
{
    char expected[sizeof "Bearer " + DIGEST_TEXT_LENGTH];

    if (cluster)
        write_authorization(cluster, expected, sizeof expected);
    return (cluster && authorization && strlen(authorization) == strlen(expected) &&
            memeql_sec(authorization, expected, strlen(expected))) ||
           error_set(err, ERROR_UNAUTHORIZED, "this route is for the nodes of one cluster, version and secret");
}

struct peer_call *cluster_call(struct cluster *cluster, const struct member *member, const struct peer_request *request,
                               struct error *err)
{
    char authorization[sizeof "Bearer " + DIGEST_TEXT_LENGTH];
    struct peer_request signed_request = *request;

    if (!member->is_compatible) {
        error_fill(err, ERROR_UNAVAILABLE, "", "it has another version (%s) or another secret", member->version);
        return NULL;
    }
    write_authorization(cluster, authorization, sizeof authorization);
    signed_request.authorization = request->authorization ? request->authorization : authorization;
    return peer_call_start(cluster->client, member->url, &signed_request, err);
}
