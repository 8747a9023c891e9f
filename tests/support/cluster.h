/* A real Redis or Valkey on a free loopback port, and nodes that join it. Whatever goes wrong fails the test. */
#pragma once

#include "cluster/broker.h"
#include "tests/support/folders.h"
#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

#define BROKER_PASSWORD "pass word"

struct test_broker {
    bool is_valkey;
    struct path folder;
    pid_t pid; /* 0 while it is not running. */
    char url[96];
    struct broker_address address;
    struct broker connection;
};

/* Starts it empty: on a new port if `broker` has no URL, and otherwise on its earlier one. It dies with the caller. */
void broker_start(struct test_broker *broker);
bool broker_is_installed(const struct test_broker *broker);
unsigned free_port(void);
/* kill -9. */
void broker_kill(struct test_broker *broker);
/* Waits until it holds no job, no answer, no shard and no lease. */
void await_clean_broker(struct test_broker *broker);
/* The leases that a node holds. */
size_t count_leases(struct test_broker *broker, struct job_id node);

/* A node of one CPU thread with a lease of a second, unless `flags`, which may be NULL, say otherwise. */
struct server *node_start(const struct test_broker *broker, const char *const *flags);
struct server *node_start_with(const struct test_broker *broker, const char *const *flags,
                               const char *const *environment);
struct job_id node_id(struct server *node);
/* Waits until each of the nodes is connected and sees exactly that many present and compatible ones. */
void await_cluster(struct server *const *nodes, size_t count);
/* The metric alignd_cluster_NAME_total. */
unsigned node_counter(struct server *node, const char *name);
/* How many nodes `stats.devices` names. */
size_t count_nodes_that_worked(struct http_response *result);
