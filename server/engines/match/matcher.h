/* A set of needles, ready to be looked for in one text on any device. Thread-safe.
 *
 * Tables are built when a scan first needs them, so a job pays only for the kernel families and methods it uses. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "device/resident.h"
#include "engines/match/builders.h"

struct pass {
    const struct pass_choice *choice;
    enum kernel_family family;
    _Atomic bool is_built;
    struct pass_tables built;
};

struct matcher {
    struct match_problem problem;
    struct match_plans plans;
    struct resident_owner *owner;
    pthread_mutex_t build_lock;
    struct pass passes[MACHINE_COUNT][MATCH_MOST_PASSES], fallback;
    _Atomic uint64_t excess_work; /* What filters have spent beyond their linear allowance. */
};

/* Takes over `needles`, on failure too, and keeps a reference to `text`. */
struct matcher *matcher_create(const struct sequence_set *text, struct needle_set *needles, struct match_rules rules,
                               enum match_method method, struct error *err);
void matcher_destroy(struct matcher *matcher); /* Accepts NULL. */

/* An upper bound on the memory of all tables that it may come to build. */
uint64_t matcher_table_bytes(const struct matcher *matcher);

/* Builds the pass's tables unless they are built. Blocks while another thread builds. */
MUST_USE bool matcher_build(struct matcher *matcher, struct pass *pass, struct error *err);

/* As in `algorithm` and `stats`. */
const char *match_method_name(enum match_method method);
const char *match_method_kernel(enum match_method method);
