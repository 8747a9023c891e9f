/* What other resources need in order to answer for the whole cluster. Without a broker all of it does nothing. */
#pragma once

#include "api/route.h"
#include "cluster/cluster.h"
#include "jobs/jobs.h"

#define DEFAULT_PAGE_SIZE 100 /* Of the list of jobs. */
#define LARGEST_PAGE_SIZE 1000

/* For a route's `divert`. The first relays a request about another node's job, the second lists all nodes' jobs. */
const struct route *cluster_divert_job(struct exchange *exchange);
const struct route *cluster_divert_job_list(struct exchange *exchange);

struct relay {
    struct member member;
    struct peer_call *call;
    struct bytes early; /* Read before the reply began. */
};

/* For a route that learns a job's id late, and whose state starts with a `struct relay`. If the job is another node's,
 * this asks that node for `target`, replies with its answer and is true. The route's finish() ends the relay. */
bool cluster_relay_job(struct exchange *exchange, const char *id, const char *target);
void cluster_end_relay(struct exchange *exchange);

/* If the order's Idempotency-Key is another node's, has that node take the order, replies with its answer, clears the
 * order's request and is true. Blocks. */
bool cluster_pass_on_order(struct exchange *exchange, struct job_order *order);

/* Submits the order on this node and replies. In api/routes/jobs.c. */
void jobs_reply_to_order(struct exchange *exchange, struct job_order *order);

void cluster_write_metrics(struct cluster *cluster, struct bytes *out);
