#include "device/compiler.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "base/clock.h"
#include "base/log.h"

/* A build writes its preprocessed source, of about 1 MB, even when its result is cached. A few run at once. */
#define LARGEST_FILE_BYTES ((uint64_t)2 << 20)
#define LEAST_FREE_BYTES ((uint64_t)4 << 20)
#define LEAST_FREE_FILES 32

#define EXIT_GRACE_SECONDS 0.5
#define EXIT_POLL_SECONDS 0.02

static atomic_uint compiles_under_way;
static int exit_status;

/* The folder itself, or the one that it would be created in. */
static void find_nearest_existing(const char *folder, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s%s", folder[0] == '/' ? "" : "./", folder);
    for (char *slash; access(path, F_OK) != 0 && (slash = strrchr(path + 1, '/'));)
        *slash = '\0';
    if (access(path, F_OK) != 0)
        path[1] = '\0';
}

static bool has_room(const char *existing_folder)
{
    struct statvfs disk;
    struct rlimit file_size;

    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < LARGEST_FILE_BYTES)
        return false;
    /* A file system that has no such limit gives a total of 0. */
    return statvfs(existing_folder, &disk) != 0 ||
           ((!disk.f_blocks || (uint64_t)disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES) &&
            (!disk.f_files || disk.f_favail >= LEAST_FREE_FILES));
}

static bool is_usable(const char *folder)
{
    char existing[PATH_MAX];

    find_nearest_existing(folder, existing);
    return access(existing, W_OK) == 0 && has_room(existing);
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

void compiler_choose_cache(const char *fallback_folder)
{
    char usual[PATH_MAX] = "", fallback[PATH_MAX] = "";

    if (setting("POCL_CACHE_DIR"))
        snprintf(usual, sizeof usual, "%s", setting("POCL_CACHE_DIR"));
    else if (setting("XDG_CACHE_HOME"))
        snprintf(usual, sizeof usual, "%s/pocl/kcache", setting("XDG_CACHE_HOME"));
    else if (setting("HOME"))
        snprintf(usual, sizeof usual, "%s/.cache/pocl/kcache", setting("HOME"));
    if (fallback_folder)
        snprintf(fallback, sizeof fallback, "%s/kernel-cache", fallback_folder);

    const bool falls_back = fallback[0] && (!usual[0] || (!is_usable(usual) && is_usable(fallback)));
    if (falls_back && setting("POCL_CACHE_DIR"))
        log_warning("%s is full or cannot be written, so compiled kernels go to %s", usual, fallback);
    if (falls_back || usual[0])
        setenv("POCL_CACHE_DIR", falls_back ? fallback : usual, 1);
}

bool compiler_check_room(struct error *err)
{
    const char *folder = setting("POCL_CACHE_DIR");

    return !folder || has_room(folder) ||
           error_set(err, ERROR_DISK_FULL, "a kernel must be compiled, which needs 4 MiB of room in the cache %s",
                     folder);
}

void compiler_enter(void)
{
    compiles_under_way++;
}

void compiler_leave(void)
{
    compiles_under_way--;
}

static void sleep_for(double seconds)
{
    const struct timespec time = clock_timespec(seconds);

    nanosleep(&time, NULL);
}

static void *exit_during_compile(void *unused)
{
    (void)unused;
    for (sleep_for(EXIT_GRACE_SECONDS); !compiles_under_way;)
        sleep_for(EXIT_POLL_SECONDS);
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check(); /* As exit() would. */
#endif
    _exit(exit_status);
}

void compiler_cut_short_at_exit(int status)
{
    pthread_t thread;

    exit_status = status;
    if (pthread_create(&thread, NULL, exit_during_compile, NULL) == 0)
        pthread_detach(thread);
}
