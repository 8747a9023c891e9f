/* The order of BLAST's rows, which its readers rely on. */
#pragma once

#include "report/report.h"

/* Appends the numbers of the group's hits as uint32_t: the targets in the order of their first hits, each with all its
 * hits. Targets that share an id stand together, since readers take them for one. False without memory. */
bool order_by_target(const struct report *report, const struct hit_group *group, struct bytes *order);
