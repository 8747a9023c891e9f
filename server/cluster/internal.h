/* What the files of the cluster share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "cluster/broker.h"
#include "cluster/cluster.h"
#include "sched/remote.h"

/* Nodes mix only when this is equal, since partial results are raw bytes. Raise the number after the slash whenever a
 * message or a kind's units change between releases of one version. */
#define CLUSTER_VERSION ALIGND_VERSION "/2"

#define LENDER_COUNT 8 /* Jobs of this node that other nodes help with at once. */
#define HELPER_COUNT 2 /* Ranges that this node holds at once: one runs while the other travels. */
#define FETCH_LOCK_COUNT 16
#define KEEP_SECONDS (7 * 24 * 3600) /* Of what the broker remembers of absent nodes and deleted datasets. */
#define KEY_BYTES 128
#define GROUP "helpers"

/* What follows from the secret. It changes if a broker that came back empty was given a new one first. */
struct identity {
    char token[DIGEST_TEXT_LENGTH + 1]; /* Sent with requests between nodes. */
    char prefix[32];                    /* Of the keys that only compatible nodes use. */
};

struct cluster {
    struct broker_address address;
    struct member self;
    double lease_seconds;
    bool has_own_secret;
    const struct limits *limits;
    struct store *store;
    struct scheduler *scheduler;
    struct peer_client *client;
    pthread_t threads[1 + LENDER_COUNT + HELPER_COUNT];
    size_t thread_count;

    pthread_mutex_t lock; /* Guards this group, and is held only briefly. Taken last. */
    pthread_cond_t stopping, announced, part_ended;
    bool is_stopping;
    struct identity identity;
    struct bytes members; /* The other nodes. */
    struct cluster_status status;
    struct bytes announced_jobs; /* Of struct job *, each retained, the oldest first. */
    _Atomic unsigned backlogs;   /* Shared jobs that have ranges left to give out. */

    pthread_mutex_t directory_lock; /* Guards this group, and is held while the broker answers. */
    struct broker directory;
    char secret[DIGEST_TEXT_LENGTH + 1];
    bool has_reported_outage;
    json_t *dataset_names;
    char names_revision[33]; /* The broker's, when the two last agreed; "" after a change here. */

    pthread_mutex_t foreign_job_lock;
    pthread_cond_t foreign_job_prepared;
    struct foreign_job *foreign_jobs;

    pthread_mutex_t fetch_locks[FETCH_LOCK_COUNT];
};

/* cluster.c */
/* False, perhaps early, once the cluster is stopping. */
bool cluster_sleep(struct cluster *cluster, double seconds);
/* Under `lock`. */
void cluster_wait(struct cluster *cluster, pthread_cond_t *condition, double seconds);
bool cluster_is_connected(struct cluster *cluster);
/* Writes the broker's key for `name` and `detail`, and returns it. */
const char *cluster_key(struct cluster *cluster, const char *name, const char *detail, char key[KEY_BYTES]);

#define COUNT(cluster, counter)                                                                                        \
    (pthread_mutex_lock(&(cluster)->lock), (cluster)->status.counter++, pthread_mutex_unlock(&(cluster)->lock))

/* identity.c */
MUST_USE bool identity_read_secret(struct cluster *cluster, const char *path, struct error *err);
/* Under `directory_lock`: agrees on the secret with the broker, unless it came from a file. */
MUST_USE bool identity_settle(struct cluster *cluster);
/* A digest of both texts that only holders of the secret can make. */
void identity_sign(const struct cluster *cluster, const char *first, const char *second,
                   char signature[DIGEST_TEXT_LENGTH + 1]);

/* members.c */
/* Under `directory_lock`: writes this node's record and reads the others'. */
MUST_USE bool members_exchange(struct cluster *cluster, bool is_present);
/* Other nodes that are present and compatible. */
size_t members_count_helpers(struct cluster *cluster);
/* Has each of them call cluster_refresh(), and waits briefly for that. */
void members_notify(struct cluster *cluster);

/* dataset_names.c */
void dataset_names_attach(struct cluster *cluster);
/* Under `directory_lock`: makes the datasets' names here and in the broker agree. */
MUST_USE bool dataset_names_exchange(struct cluster *cluster);

/* transfer.c */
/* The set from this node's store, or else from another's; `holder` is the id of one to ask first, or "". */
struct sequence_set *transfer_set(struct cluster *cluster, const struct set_key *key, const char *holder,
                                  struct error *err);

/* An entry of the stream of shards. */
struct offer {
    char node[STORE_ID_LENGTH + 1];
    char job[33];
    uint64_t loan, phase_number, units;
    uint32_t step, rate_class;
    struct range range;
    double seconds; /* After which the helper reports what it has. */
};

/* What comes before a part's report, in the job's list of answers. */
struct answer_head {
    uint64_t loan;
    double rate;
    char node[NODE_URL_BYTES];
};

/* lender.c */
size_t lender_announce(struct job *job, void *context);
void *lender_main(void *context);

/* foreign_jobs.c: the jobs of other nodes, each parsed once. */
/* Blocks to prepare the job on first use. NULL if this node cannot help with it. */
struct foreign_job *foreign_job_open(struct cluster *cluster, struct broker *broker, const char *job);
void foreign_job_close(struct cluster *cluster, struct foreign_job *foreign);
/* Fills in the task, the owner and the phase, which lasts until foreign_phase_release(). */
MUST_USE bool foreign_job_fill_part(struct cluster *cluster, struct broker *broker, struct foreign_job *foreign,
                                    const struct offer *offer, struct part *part);
void foreign_phase_release(struct cluster *cluster, const struct phase *phase);
/* Frees those that have not been used for `seconds`. */
void foreign_jobs_sweep(struct cluster *cluster, double seconds);

/* helper.c */
void *helper_main(void *context);
