#include "tests/support/folders.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    EXPECT(length >= 0 && (size_t)length < sizeof path.text, "a path is too long: %s", path.text);
    return path;
}

struct path folder_create_temporary(void)
{
    const char *parent = getenv("TMPDIR");
    struct path path = path_of("%s/alignd-test-XXXXXX", parent ? parent : "/tmp");

    EXPECT(mkdtemp(path.text), "cannot create %s", path.text);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void folder_remove(const char *folder)
{
    EXPECT(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0, "cannot remove %s", folder);
}

static size_t list_folder(const char *parent, const char *name, struct path *first)
{
    glob_t found = { 0 };
    const int status = glob(path_of("%s/%s/*", parent, name).text, GLOB_ERR, NULL, &found);
    const size_t count = found.gl_pathc;

    EXPECT(status == 0 || status == GLOB_NOMATCH, "cannot list %s/%s", parent, name);
    *first = path_of("%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

size_t folder_count(const char *parent, const char *name)
{
    struct path first;

    return list_folder(parent, name, &first);
}

struct path folder_only_file(const char *parent, const char *name)
{
    struct path first;

    assert_int_equal(list_folder(parent, name, &first), 1);
    return first;
}

void file_flip_byte(const char *path, uint64_t offset)
{
    const int file = open(path, O_RDWR);
    uint8_t byte;

    EXPECT(file >= 0 && pread(file, &byte, 1, (off_t)offset) == 1, "cannot read %s", path);
    byte ^= 2; /* A becomes C, so a letter stays a letter. */
    EXPECT(pwrite(file, &byte, 1, (off_t)offset) == 1, "cannot write %s", path);
    close(file);
}

uint64_t file_size(const char *path)
{
    struct stat status;

    EXPECT(stat(path, &status) == 0, "there is no %s", path);
    return (uint64_t)status.st_size;
}

void file_write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");

    EXPECT(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}
