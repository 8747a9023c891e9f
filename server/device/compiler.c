#include "device/compiler.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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
#define RESERVE_BYTES LARGEST_FILE_BYTES /* More would meet a limit on the size of files. */

#define GUARD_POLL_SECONDS 0.005
#define GUARD_LINGER_SECONDS 1 /* Compiles come in runs. */

#define EXIT_GRACE_SECONDS 0.5
#define EXIT_POLL_SECONDS 0.02

static atomic_uint compiles_under_way;
static int exit_status;

static pthread_mutex_t guard_lock = PTHREAD_MUTEX_INITIALIZER; /* For the two below. */
static double latest_check;
static void *reserve; /* A mapping that keeps a nameless file in the cache alive, or NULL. */

static void sleep_for(double seconds)
{
    const struct timespec time = clock_timespec(seconds);

    nanosleep(&time, NULL);
}

/* The folder itself, or the one that it would be created in. */
static void find_nearest_existing(const char *folder, char path[static PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s%s", folder[0] == '/' ? "" : "./", folder);
    for (char *slash; access(path, F_OK) != 0 && (slash = strrchr(path + 1, '/'));)
        *slash = '\0';
    if (access(path, F_OK) != 0)
        path[1] = '\0';
}

static uint64_t free_bytes(const char *existing_folder)
{
    struct statvfs disk;

    /* A file system that has no such limit gives a total of 0. */
    if (statvfs(existing_folder, &disk) != 0 || !disk.f_blocks)
        return UINT64_MAX;
    return disk.f_files && disk.f_favail < LEAST_FREE_FILES ? 0 : (uint64_t)disk.f_bavail * disk.f_frsize;
}

static bool has_room(const char *existing_folder)
{
    struct rlimit file_size;

    return free_bytes(existing_folder) >= LEAST_FREE_BYTES &&
           (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur >= LARGEST_FILE_BYTES);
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

/* Not every file system can. */
static void take_reserve(const char *folder)
{
    const int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    if (file < 0)
        return;
    void *mapping =
        fallocate(file, 0, 0, RESERVE_BYTES) == 0 ? mmap(NULL, 1, PROT_NONE, MAP_SHARED, file, 0) : MAP_FAILED;
    reserve = mapping == MAP_FAILED ? NULL : mapping;
    close(file);
}

static void release_reserve(void)
{
    if (reserve)
        munmap(reserve, 1);
    reserve = NULL;
}

/* A compile lasts seconds and writes at its end. If something fills the disk meanwhile, the compile gets the reserve,
 * once that writer has stopped and cannot take it too. */
static void *guard_main(void *folder)
{
    pthread_mutex_lock(&guard_lock);
    for (uint64_t earlier = UINT64_MAX; compiles_under_way || clock_seconds() < latest_check + GUARD_LINGER_SECONDS;) {
        pthread_mutex_unlock(&guard_lock);
        sleep_for(GUARD_POLL_SECONDS);
        const uint64_t left = free_bytes(folder);
        pthread_mutex_lock(&guard_lock);
        if (left < LARGEST_FILE_BYTES && left == earlier)
            break;
        earlier = left;
    }
    release_reserve();
    pthread_mutex_unlock(&guard_lock);
    return NULL;
}

static void start_guard(const char *folder)
{
    pthread_t thread;

    take_reserve(folder);
    if (reserve && pthread_create(&thread, NULL, guard_main, (void *)folder) == 0)
        pthread_detach(thread);
    else
        release_reserve();
}

bool compiler_secure_room(struct error *err)
{
    const char *folder = setting("POCL_CACHE_DIR");

    if (!folder)
        return true;
    if (!has_room(folder))
        return error_set(err, ERROR_DISK_FULL, "a kernel must be compiled, which needs 4 MiB of room in the cache %s",
                         folder);
    pthread_mutex_lock(&guard_lock);
    latest_check = clock_seconds();
    if (!reserve)
        start_guard(folder);
    pthread_mutex_unlock(&guard_lock);
    return true;
}

void compiler_enter(void)
{
    compiles_under_way++;
}

void compiler_leave(void)
{
    compiles_under_way--;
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
