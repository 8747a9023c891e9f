/* What the process's control group allows, in version 1 or 2. Each figure is the lowest along the group's parents. */
#pragma once

struct control_group {
    double memory_bytes, cores; /* INFINITY where there is no limit. */
};

/* `membership` is a file like /proc/self/cgroup, and `root` a folder like /sys/fs/cgroup. */
struct control_group control_group_read(const char *membership, const char *root);

static inline struct control_group control_group_own(void)
{
    return control_group_read("/proc/self/cgroup", "/sys/fs/cgroup");
}
