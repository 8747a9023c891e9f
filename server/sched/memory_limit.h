/* How much memory the process's control group allows. */
#pragma once

#include <stdint.h>

/* The lowest limit on the groups that `membership` (a file like /proc/self/cgroup) names and on their parents, in the
 * hierarchies of version 1 or 2 under `root`. UINT64_MAX if there is none. */
uint64_t control_group_memory(const char *membership, const char *root);
