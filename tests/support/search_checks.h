/* Searches in the test's own process, held to the oracle. Whatever goes wrong fails the test. */
#pragma once

#include "kinds/search/task.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"

/* Frees `sequence` once it is in the array `name` of `fields`. */
void append_owned(json_t *fields, const char *name, char *sequence);

/* Writes a copy of the DNA `query`, exact or not, on a random strand at `place`. */
void plant(struct random *random, const char *query, char *target, size_t place);

struct search_task *parse_search(const json_t *fields);
/* For task_state_destroy(). */
struct search_state *run_search(const struct search_task *task, struct rig *rig, struct cut cut);

/* What the checks of a test have seen, to show that it reaches its subject. */
struct search_tally {
    size_t hits, further_hits, biased_hits, truncated_lists, whole_lists, rescans;
    size_t skipping_searches, rescanned_searches, open_lists;
    void (*adjust)(struct search_task *task, size_t seed); /* Called before each run, unless NULL. */
};

/* Runs it on each rig, cut at random. `query` is an array of plain letters. Takes over `fields`. */
void check_search(json_t *fields, struct random *random, size_t seed, struct search_tally *tally);
