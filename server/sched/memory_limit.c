#include "sched/memory_limit.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "sched/scheduler.h"

/* A container may see its own group at the root, under a name that is the host's, so every parent is tried. */
static uint64_t lowest_limit(const char *root, const char *hierarchy, char *group, const char *file_name)
{
    uint64_t lowest = UINT64_MAX, limit;
    char path[2 * PATH_MAX];

    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "%s%s%s/%s", root, hierarchy, group, file_name);
        FILE *file = fopen(path, "re");
        if (!file)
            continue;
        if (fscanf(file, "%" SCNu64, &limit) == 1) /* No limit reads "max". */
            lowest = MIN(lowest, limit);
        fclose(file);
    }
    return lowest;
}

uint64_t control_group_memory(const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    uint64_t lowest = UINT64_MAX;
    char line[PATH_MAX];

    if (!file)
        return lowest;
    while (fgets(line, sizeof line, file)) {
        char *version_1 = strstr(line, ":memory:");
        uint64_t limit = UINT64_MAX;

        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "0::", 3) == 0)
            limit = lowest_limit(root, "", line + 3, "memory.max");
        else if (version_1)
            limit = lowest_limit(root, "/memory", version_1 + strlen(":memory:"), "memory.limit_in_bytes");
        lowest = MIN(lowest, limit);
    }
    fclose(file);
    return lowest;
}

uint64_t scheduler_default_memory(void)
{
    const uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const uint64_t group = control_group_memory("/proc/self/cgroup", "/sys/fs/cgroup");

    return MIN(machine, group) / 2;
}
