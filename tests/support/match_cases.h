/* Random match requests, and checks of each method's answer to them. */
#pragma once

#include "kinds/match/sites.h"
#include "tests/support/random.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

extern const struct job_kind match_kind;

/* JSON with ' for ". */
json_t *fields_of(const char *text);

struct flavour {
    const char *name, *alphabet; /* No alphabet: a text. */
    const char *text_letters, *pattern_letters;
    bool is_degenerate;
};

#define FLAVOURS 8
extern const struct flavour flavours[FLAVOURS];

struct sizes {
    size_t text, patterns, shortest, longest, mismatches;
};

json_t *random_match_request(struct random *random, const struct flavour *flavour, struct sizes sizes);

bool method_applies(enum match_method method, const struct rig *rig, enum needle_sort sort);
/* Returns a bit for each method that took part. With shards of an odd size, the text counts as stored. */
uint32_t check_match_request(struct rig *rig, const json_t *fields, const json_t *expected, enum match_method method,
                             struct cut cut, const char *name);
/* Against the oracle, on every rig. Takes over `fields`. */
void check_all_methods(json_t *fields, enum needle_sort sort, struct cut cut, const char *name);
