/* Which nodes there are. Each keeps one record in the broker, stamped by the broker's own clock. What was last read is
 * remembered, so that nodes still find each other's jobs and datasets while the broker is away. */
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "cluster/internal.h"
#include "store/files.h"

#define NOTIFY_SECONDS 2

/* A record is the time in milliseconds until which the node counts as present, a space, and a JSON object. */
static const char heartbeat[] =
    "local time = redis.call('TIME') "
    "local now = time[1] * 1000 + math.floor(time[2] / 1000) "
    "redis.call('HSET', KEYS[1], ARGV[1], string.format('%.0f %s', now + ARGV[3], ARGV[2])) "
    "for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, ARGV[4]) end "
    "local records, nodes = redis.call('HGETALL', KEYS[1]), {} "
    "for i = 1, #records, 2 do "
    "  local expiry, record = string.match(records[i + 1], '^(%d+) (.*)') "
    "  if not expiry or now - expiry > ARGV[4] * 1000 then redis.call('HDEL', KEYS[1], records[i]) "
    "  else table.insert(nodes, { records[i], record, expiry - now > 0 and 1 or 0 }) end "
    "end "
    "return nodes";

static void sign_member(const struct cluster *cluster, const struct member *member, char *signature)
{
    char text[sizeof *member];

    snprintf(text, sizeof text, "%s %s %s", member->id, member->version, member->url);
    identity_sign(cluster, "member", text, signature);
}

static bool read_member(const struct cluster *cluster, const redisReply *item, struct member *member)
{
    const char *id = answer_text(answer_item(item, 0)), *url, *version, *proof;
    json_t *record = json_loads(answer_text(answer_item(item, 1)), 0, NULL);
    char signature[DIGEST_TEXT_LENGTH + 1];
    const bool ok = answer_count(item) == 3 && hex_is_valid(id, STORE_ID_LENGTH) &&
                    json_unpack(record, "{ss ss ss}", "url", &url, "version", &version, "proof", &proof) == 0;

    if (ok) {
        *member = (struct member){ .is_present = answer_item(item, 2)->integer };
        snprintf(member->id, sizeof member->id, "%s", id);
        snprintf(member->url, sizeof member->url, "%s", url);
        snprintf(member->version, sizeof member->version, "%s", version);
        sign_member(cluster, member, signature);
        member->is_compatible = strcmp(version, CLUSTER_VERSION) == 0 && strcmp(proof, signature) == 0;
    }
    json_decref(record);
    return ok;
}

static struct member *find(const struct bytes *members, const char *id)
{
    for (size_t i = 0; i < BYTES_COUNT(members, struct member); i++)
        if (strncmp(BYTES_ITEMS(members, struct member)[i].id, id, STORE_ID_LENGTH) == 0)
            return &BYTES_ITEMS(members, struct member)[i];
    return NULL;
}

static void log_change(const struct member *before, const struct member *now)
{
    const bool was_present = before && before->is_present;

    if (was_present == now->is_present && (!was_present || before->is_compatible == now->is_compatible))
        return;
    if (!now->is_present)
        log_info("node %s at %s is away", now->id, now->url);
    else if (now->is_compatible)
        log_info("node %s at %s is present", now->id, now->url);
    else if (strcmp(now->version, CLUSTER_VERSION) != 0)
        log_warning("node %s at %s is refused: it has version %s, and this node " CLUSTER_VERSION, now->id, now->url,
                    now->version);
    else
        log_warning("node %s at %s is refused: it has another secret", now->id, now->url);
}

/* `members` changes only under both locks, so here it can be read without the second. */
static void adopt(struct cluster *cluster, const redisReply *nodes)
{
    struct bytes fresh = { 0 }, stale = cluster->members;
    struct member member;

    for (size_t i = 0; i < answer_count(nodes); i++) {
        if (read_member(cluster, answer_item(nodes, i), &member) && strcmp(member.id, cluster->self.id) != 0) {
            log_change(find(&stale, member.id), &member);
            bytes_append(&fresh, &member, sizeof member);
        }
    }
    /* A broker that came back empty has forgotten the nodes that have not written to it yet. */
    for (size_t i = 0; i < BYTES_COUNT(&stale, struct member); i++) {
        member = BYTES_ITEMS(&stale, struct member)[i];
        member.is_present = false;
        if (!find(&fresh, member.id))
            bytes_append(&fresh, &member, sizeof member);
    }
    pthread_mutex_lock(&cluster->lock);
    cluster->members = fresh;
    pthread_mutex_unlock(&cluster->lock);
    bytes_free(&stale);
}

bool members_exchange(struct cluster *cluster, bool is_present)
{
    const struct member *self = &cluster->self;
    char proof[DIGEST_TEXT_LENGTH + 1], shards[KEY_BYTES], datasets[KEY_BYTES];

    sign_member(cluster, self, proof);
    json_t *record = json_pack("{ss ss ss}", "url", self->url, "version", self->version, "proof", proof);
    char *text = json_dumps(record, JSON_COMPACT);
    json_decref(record);
    if (!text)
        return error_no_memory(&cluster->directory.error);
    const redisReply *nodes =
        broker_run(&cluster->directory, "EVAL %s 3 alignd:nodes %s %s %s %s %lld %d", heartbeat,
                   cluster_key(cluster, "shards", "", shards), cluster_key(cluster, "datasets", "", datasets), self->id,
                   text, is_present ? (long long)(cluster->lease_seconds * 1000) : 0, KEEP_SECONDS);
    free(text);
    if (nodes)
        adopt(cluster, nodes);
    return nodes;
}

void cluster_members(struct cluster *cluster, struct bytes *members)
{
    bytes_append(members, &cluster->self, sizeof cluster->self);
    pthread_mutex_lock(&cluster->lock);
    bytes_append(members, cluster->members.data, cluster->members.size);
    pthread_mutex_unlock(&cluster->lock);
}

bool cluster_find_member(struct cluster *cluster, const char *id, struct member *member)
{
    pthread_mutex_lock(&cluster->lock);
    const struct member *found = find(&cluster->members, id);
    if (found)
        *member = *found;
    pthread_mutex_unlock(&cluster->lock);
    return found;
}

size_t members_count_helpers(struct cluster *cluster)
{
    size_t count = 0;

    pthread_mutex_lock(&cluster->lock);
    const struct member *members = BYTES_ITEMS(&cluster->members, struct member);
    for (size_t i = 0; cluster->status.is_connected && i < BYTES_COUNT(&cluster->members, struct member); i++)
        count += members[i].is_present && members[i].is_compatible;
    pthread_mutex_unlock(&cluster->lock);
    return count;
}

void members_notify(struct cluster *cluster)
{
    const struct peer_request request = { "POST", "/v1/cluster/sync", .body = "", .seconds = NOTIFY_SECONDS };
    struct bytes members = { 0 }, calls = { 0 }, body = { 0 };
    struct error ignored; /* A node that misses this catches up at its next heartbeat. */

    cluster_members(cluster, &members);
    for (size_t i = 1; i < BYTES_COUNT(&members, struct member); i++) {
        const struct member *member = &BYTES_ITEMS(&members, struct member)[i];
        struct peer_call **call = bytes_extend(&calls, sizeof *call);

        if (call)
            *call = member->is_present ? cluster_call(cluster, member, &request, &ignored) : NULL;
    }
    for (size_t i = 0; i < BYTES_COUNT(&calls, struct peer_call *); i++) {
        struct peer_call *call = BYTES_ITEMS(&calls, struct peer_call *)[i];

        if (call)
            (void)!peer_call_finish(call, &body, &ignored);
        peer_call_end(call);
    }
    bytes_free(&body);
    bytes_free(&calls);
    bytes_free(&members);
}
