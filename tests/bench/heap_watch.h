/* How far a server's heap grows while something is done. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tests/support/server.h"

/* Stays in place until its end. */
struct heap_watch {
    pthread_t thread;
    const struct server *server;
    uint64_t before, peak;
    atomic_bool is_over;
};

void heap_watch_begin(struct heap_watch *watch, const struct server *server);
/* The most that it grew, in bytes. */
double heap_watch_end(struct heap_watch *watch);
