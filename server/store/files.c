#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* The disk is set to work after every so many bytes, so that little is left for the final sync. */
#define WRITE_BEHIND_BYTES ((uint64_t)32 << 20)
#define HEADROOM_BYTES ((uint64_t)64 << 20)

void file_fill_write_error(struct error *err, int number)
{
    error_fill_system(err, number, "cannot write to the data directory");
    if (number == EFBIG) /* To a client, a cap on the size of files is a full disk. */
        err->code = ERROR_DISK_FULL;
}

static bool refuse_write(struct error *err)
{
    file_fill_write_error(err, errno);
    return false;
}

bool draft_overwrite(struct draft *draft, uint64_t offset, const void *data, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = pwrite(draft->descriptor, (const char *)data + done, size - done, (off_t)(offset + done));

        if (count < 0 && errno != EINTR)
            return refuse_write(err);
        done += (size_t)MAX(count, 0);
    }
    return true;
}

/* Files stop short of filling the disk, so that an upload which is too large takes nothing else with it: the catalogue
 * can still commit, and POCL, which aborts when it cannot write its cache, can still compile. */
static bool check_headroom(int folder, struct error *err)
{
    struct statvfs disk;

    if (fstatvfs(folder, &disk) != 0 ||
        (uint64_t)disk.f_bavail * disk.f_frsize >= MIN(HEADROOM_BYTES, (uint64_t)disk.f_blocks * disk.f_frsize / 20))
        return true;
    file_fill_write_error(err, ENOSPC);
    return false;
}

bool draft_append(struct draft *draft, const void *data, size_t size, struct error *err)
{
    if (!check_headroom(draft->folder, err))
        return false;
    if (draft->descriptor < 0) {
        hex_write_random(draft->name, sizeof draft->name - 1);
        draft->descriptor = openat(draft->folder, draft->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (draft->descriptor < 0)
            return refuse_write(err);
    }
    if (!draft_overwrite(draft, draft->size, data, size, err))
        return false;
    const uint64_t before = draft->size / WRITE_BEHIND_BYTES;
    draft->size += size;
    const uint64_t after = draft->size / WRITE_BEHIND_BYTES;
    if (after > before)
        sync_file_range(draft->descriptor, (off_t)(before * WRITE_BEHIND_BYTES),
                        (off_t)((after - before) * WRITE_BEHIND_BYTES), SYNC_FILE_RANGE_WRITE);
    return true;
}

bool draft_publish(struct draft *draft, int folder, const char *name, struct error *err)
{
    /* Dated back, so that even a write within the same tick of the clock shows as a change. */
    const struct timespec times[2] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = time(NULL) - 1 } };

    futimens(draft->descriptor, times);
    if (fsync(draft->descriptor) != 0 || renameat(draft->folder, draft->name, folder, name) != 0)
        return refuse_write(err);
    draft->name[0] = 0;
    return fsync(folder) == 0 || refuse_write(err);
}

void draft_end(struct draft *draft)
{
    if (draft->descriptor < 0)
        return;
    if (draft->name[0])
        unlinkat(draft->folder, draft->name, 0);
    close(draft->descriptor);
    *draft = draft_begin(draft->folder);
}

bool file_read(int descriptor, uint64_t offset, void *data, size_t size, struct error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done));

        if (count == 0)
            return error_set(err, ERROR_DAMAGED, "it is cut short");
        if (count < 0 && errno != EINTR)
            return error_system(err, errno, "cannot read from the data directory");
        done += (size_t)MAX(count, 0);
    }
    return true;
}

int folder_open(int parent, const char *name, struct error *err)
{
    int folder = -1;

    if (mkdirat(parent, name, 0777) == 0 || errno == EEXIST)
        folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        error_fill_system(err, errno, "cannot open the folder %s", name);
    return folder;
}

bool folder_sweep(int folder, bool (*keep)(void *context, const char *name), void *context, struct error *err)
{
    struct dirent **entries;
    const int count = scandirat(folder, ".", &entries, NULL, NULL);

    if (count < 0)
        return error_system(err, errno, "cannot list a folder");
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && !(keep && keep(context, entries[i]->d_name)))
            unlinkat(folder, entries[i]->d_name, 0);
        free(entries[i]);
    }
    free(entries);
    return true;
}

void hex_write(char *text, const uint8_t *data, size_t size)
{
    base16_encode_update(text, size, data);
    text[2 * size] = 0;
}

void hex_write_random(char *text, size_t length)
{
    uint8_t random[32];

    if (getentropy(random, length / 2) != 0)
        abort(); /* Only a kernel from before 2014 has no randomness to give. */
    hex_write(text, random, length / 2);
}

bool hex_is_valid(const char *text, size_t length)
{
    return strspn(text, "0123456789abcdef") == length && !text[length];
}

int64_t wall_clock_milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
