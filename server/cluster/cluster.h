/* Several nodes as one service, through a Redis or Valkey broker. Thread-safe.
 *
 * The broker holds nothing that cannot be made again: a job's truth stays with the node that accepted it, and a
 * dataset's with the nodes that store it. So a node goes on alone while the broker is away, and a broker that comes
 * back empty is filled again. docs/deployment.md lists its keys. */
#pragma once

#include "cluster/peer_call.h"
#include "sched/scheduler.h"
#include "store/datasets/sets.h"

#define NODE_URL_BYTES 128

struct cluster;

struct cluster_options {
    const char *broker;      /* redis://[[USER:]PASSWORD@]HOST[:PORT][/DATABASE] */
    const char *url;         /* Where other nodes reach this one. */
    const char *secret_file; /* NULL for a secret that is kept in the broker. */
    double lease_seconds;    /* A node that is silent for so long is taken to be away, and loses its shards. */
    const struct limits *limits;
};

/* Borrows `limits`, `store` and `scheduler`. Call it before the store's datasets have other users. Wrong options are
 * an error; a broker that cannot be reached is not. */
struct cluster *cluster_create(const struct cluster_options *options, struct store *store, struct scheduler *scheduler,
                               struct error *err);
/* Takes back what is lent, gives back what is borrowed, and leaves. Call it before the scheduler is destroyed. */
void cluster_stop(struct cluster *cluster);
/* No call may be in progress. These two accept NULL. */
void cluster_destroy(struct cluster *cluster);

struct member {
    char id[STORE_ID_LENGTH + 1]; /* Its store's, so the ids of its jobs start with it. */
    char url[NODE_URL_BYTES];
    char version[32];
    bool is_compatible; /* It has this node's version and secret. No other is ever called. */
    bool is_present;    /* Heard from within its lease, when the broker last answered. */
};

/* These never block. The first appends a `struct member` for each node that is known, this one first. */
void cluster_members(struct cluster *cluster, struct bytes *members);
/* Another node, by its id or by the id of one of its jobs. */
bool cluster_find_member(struct cluster *cluster, const char *id, struct member *member);
/* Nothing passes for a NULL `cluster`. */
MUST_USE bool cluster_check_token(struct cluster *cluster, const char *authorization, struct error *err);

/* X(name, meaning) */
#define CLUSTER_COUNTERS(X)                                                                                            \
    X(shards_offered, "Ranges of this node's jobs that were offered to other nodes")                                   \
    X(shards_merged, "Offered ranges whose results came back and were merged")                                         \
    X(shards_recalled, "Offered ranges that were taken back")                                                          \
    X(shards_taken, "Ranges of other nodes' jobs that this node began")                                                \
    X(shards_reclaimed, "Ranges that this node took over after another node's lease ran out")                          \
    X(sets_fetched, "Datasets and other inputs that were copied from another node")

struct cluster_status {
    bool is_connected;
#define CLUSTER_COUNTER_FIELD(name, meaning) uint64_t name;
    CLUSTER_COUNTERS(CLUSTER_COUNTER_FIELD)
#undef CLUSTER_COUNTER_FIELD
};

void cluster_status(struct cluster *cluster, struct cluster_status *status);

/* Reads the nodes and the datasets' names from the broker now, because another node has changed them. */
void cluster_refresh(struct cluster *cluster);

/* Starts a request to `member`; ERROR_UNAVAILABLE unless it is compatible. Without an `authorization` of its own, the
 * request carries the cluster's token. */
struct peer_call *cluster_call(struct cluster *cluster, const struct member *member, const struct peer_request *request,
                               struct error *err);

/* Ties an Idempotency-Key to the first node that sees it. True, with `holder` filled, if that is another node. */
bool cluster_find_key_holder(struct cluster *cluster, const char *owner, const char *key, struct member *holder);

/* A request in a form that can travel: a JSON object with the kind, the fields and the keys of the attachments, which
 * are first written to the store if need be. Both block. */
json_t *cluster_pack_request(struct cluster *cluster, const struct job_kind *kind, const struct request *request,
                             struct error *err);
/* Fills the zeroed `request`, which the caller clears in any case, and fetches the attachments that are not here. */
const struct job_kind *cluster_unpack_request(struct cluster *cluster, json_t *packed, struct request *request,
                                              struct error *err);
