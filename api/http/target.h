/* A request's target: its path and query, decoded, and the route that it names. */
#pragma once

#include "api/route.h"

#define TARGET_MOST_SEGMENTS 8
#define TARGET_MOST_PARAMETERS 16

/* Starts as { 0 }. */
struct target {
    struct bytes text; /* The target as it came, and then the copy that is decoded in place. */
    const char *segments[TARGET_MOST_SEGMENTS];
    size_t segment_count; /* May be larger than the array; no route is so deep. */
    struct {
        const char *name, *value;
    } parameters[TARGET_MOST_PARAMETERS];
    size_t parameter_count;
};

void target_set(struct target *target, const char *text);
MUST_USE bool target_parse(struct target *target, struct error *err);
void target_clear(struct target *target);

/* NULL if there is none; then `allowed` lists the methods that the path does take, with commas between. The segment
 * {kind} matches only the name of a job kind. */
const struct route *target_find_route(const struct target *target, const char *method, struct bytes *allowed);
/* What the `index`th {name} of `route` stands for. */
const char *target_variable(const struct target *target, const struct route *route, unsigned index);
/* Refuses a query parameter that the route does not take. */
MUST_USE bool target_check_parameters(const struct target *target, const struct route *route, struct error *err);
const char *target_parameter(const struct target *target, const char *name);
