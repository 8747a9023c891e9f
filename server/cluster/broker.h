/* A connection to Redis or Valkey that opens itself when it is needed, and again after a failover. It starts from the
 * given address each time, and goes from a replica to its primary. One thread at a time may use it. */
#pragma once

#include <hiredis/hiredis.h>

#include "base/error.h"

struct broker_address {
    char host[256], user[512], password[512];
    int port, database;
};

MUST_USE bool broker_address_parse(const char *url, struct broker_address *address, struct error *err);

/* Starts as { address }. */
struct broker {
    const struct broker_address *address;
    redisContext *context;
    redisReply *reply;
    struct error error; /* Of the latest command that failed. */
};

/* Runs a command in hiredis's format. The reply lasts until the next one. NULL if the command fails for any reason. */
const redisReply *broker_run(struct broker *broker, const char *format, ...);
/* Frees the latest reply early, since it may be large. */
void broker_forget(struct broker *broker);
void broker_close(struct broker *broker);

/* These accept NULL and any type of reply, and give NULL, 0 or "" where it has no such part. */
const redisReply *answer_item(const redisReply *reply, size_t index);
size_t answer_count(const redisReply *reply);
const char *answer_text(const redisReply *reply);
