#include "cli/alignd/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ADVICE "set POCL_CACHE_DIR to a folder that you can write to and that lasts from run to run"

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

/* Creates the folder and its parents. Returns why it cannot be used, or NULL. */
static const char *make_folder(char *path, bool holds_code)
{
    struct statvfs disk;

    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || access(path, W_OK | X_OK) != 0 || statvfs(path, &disk) != 0)
        return strerror(errno);
    return holds_code && disk.f_flag & ST_NOEXEC ? "its file system is mounted noexec" : NULL;
}

static const char *make_in_home(char path[PATH_MAX], const char *name, bool holds_code)
{
    const char *cache = variable("XDG_CACHE_HOME"), *home = variable("HOME");

    snprintf(path, PATH_MAX, cache ? "%s/%s" : "%s/.cache/%s", cache ? cache : home ? home : "~", name);
    return cache || home ? make_folder(path, holds_code) : "HOME is not set";
}

/* Anyone may have made a folder of this name first, and what lies in it is trusted. */
static const char *make_temporary(char path[PATH_MAX], const char *name, bool holds_code)
{
    const char *temporary = variable("TMPDIR");
    struct stat status;
    const int length = snprintf(path, PATH_MAX / 2, "%s/alignd-%u", temporary ? temporary : "/tmp", geteuid());

    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return strerror(errno);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return "it is not yours alone";
    snprintf(path + length, PATH_MAX / 2, "/%s", name);
    return make_folder(path, holds_code);
}

enum outcome cache_prepare_kernels(void)
{
    char usual[PATH_MAX], spare[PATH_MAX];
    const char *flaw;

    if (variable("POCL_CACHE_DIR")) {
        snprintf(usual, sizeof usual, "%s", variable("POCL_CACHE_DIR"));
        flaw = make_folder(usual, true);
        return flaw ? fail(OUTCOME_UNAVAILABLE, "cannot keep compiled kernels in %s (%s); " ADVICE, usual, flaw)
                    : OUTCOME_OK;
    }
    if (!(flaw = make_in_home(usual, "pocl/kcache", true))) {
        setenv("POCL_CACHE_DIR", usual, 1);
        return OUTCOME_OK;
    }
    const char *spare_flaw = make_temporary(spare, "kernels", true);
    if (spare_flaw)
        return fail(OUTCOME_UNAVAILABLE, "cannot keep compiled kernels in %s (%s) or in %s (%s); " ADVICE, usual, flaw,
                    spare, spare_flaw);
    warn("cannot keep compiled kernels in %s (%s), so they go to %s; " ADVICE, usual, flaw, spare);
    setenv("POCL_CACHE_DIR", spare, 1);
    return OUTCOME_OK;
}

/* -1 if there is nowhere to write. */
static int open_mark(const char *name, int flags)
{
    char path[PATH_MAX];

    if (make_in_home(path, "alignd/checked", false) && make_temporary(path, "checked", false))
        return -1;
    const size_t length = strlen(path);
    snprintf(path + length, sizeof path - length, "/%s", name);
    return open(path, flags | O_CLOEXEC, 0600);
}

bool cache_has_mark(const char *name)
{
    const int mark = open_mark(name, O_RDONLY);

    return mark >= 0 && close(mark) == 0;
}

void cache_mark(const char *name)
{
    const int mark = open_mark(name, O_WRONLY | O_CREAT);

    if (mark >= 0)
        close(mark);
}
