#include "base/control_group.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file's number, divided by its second if it has one. No limit reads "max" or -1. */
static double read_limit(const char *folder, const char *name)
{
    char path[3 * PATH_MAX], text[64] = "", *end;

    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    const double limit = strtod(fgets(text, sizeof text, file) ? text : "", &end), period = strtod(end, NULL);
    fclose(file);
    return limit > 0 ? limit / (period > 0 ? period : 1) : INFINITY;
}

/* A container may see its own group at the root, under a name that is the host's, so every parent is tried. */
static void read_hierarchy(const char *root, const char *controllers, char *group, struct control_group *limits)
{
    char folder[2 * PATH_MAX];

    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, group);
        const double period = read_limit(folder, "cpu.cfs_period_us");

        limits->memory_bytes = fmin(limits->memory_bytes, read_limit(folder, "memory.max"));
        limits->memory_bytes = fmin(limits->memory_bytes, read_limit(folder, "memory.limit_in_bytes"));
        limits->cores = fmin(limits->cores, read_limit(folder, "cpu.max"));
        if (isfinite(period))
            limits->cores = fmin(limits->cores, read_limit(folder, "cpu.cfs_quota_us") / period);
    }
}

struct control_group control_group_read(const char *membership, const char *root)
{
    struct control_group limits = { INFINITY, INFINITY };
    FILE *file = fopen(membership, "re");
    char line[PATH_MAX];

    if (!file)
        return limits;
    while (fgets(line, sizeof line, file)) {
        char *rest = line;

        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"); /* None in version 2. */
        if (rest)
            read_hierarchy(root, controllers, strsep(&rest, "\n"), &limits);
    }
    fclose(file);
    return limits;
}
