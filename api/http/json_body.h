/* JSON from a client, bounded before jansson builds a tree of it. */
#pragma once

#include <jansson.h>

#include "api/http/claim.h"
#include "base/limits.h"

/* What the JSON of one request has used so far; a form may hold several texts. Starts as zeros but for the pointers. */
struct json_allowance {
    const struct limits *limits;
    struct memory_claim *claim; /* Grows by an estimate of each tree. */
    uint64_t bytes, values;
};

/* Any JSON value, after an optional byte-order mark; NULL on failure. `what` names the text, as in "the body". */
json_t *json_read_bounded(const uint8_t *text, size_t size, const char *what, struct json_allowance *allowance,
                          struct error *err);
