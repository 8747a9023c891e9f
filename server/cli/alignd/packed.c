#include "cli/alignd/packed.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/alignd/cache.h"
#include "cli/progress.h"
#include "store/datasets/set_file.h"

#define TRAILER_MAGIC "ALIGNPAK"
#define TRAILER_VERSION 1
/* File systems date a change no finer than this, so a second one that soon could go unnoticed. */
#define SETTLED_MILLISECONDS 2000

/* The magic and the version end the file, in every version. */
struct trailer {
    char key[DIGEST_TEXT_LENGTH];
    uint64_t version;
    char magic[8];
};

bool packed_is_recognized(const struct input *input)
{
    const int descriptor = fileno(input->file);
    struct set_file_header header;
    struct trailer trailer;

    if (input->start != 0 || input->size < 0)
        return false;
    /* Text may hold either magic, but not the zeros of a small version number beside it. */
    return (pread(descriptor, &header, sizeof header, 0) >= (ssize_t)offsetof(struct set_file_header, type) &&
            memcmp(header.magic, SET_FILE_MAGIC, sizeof header.magic) == 0 && header.version <= UINT8_MAX) ||
           (pread(descriptor, &trailer, sizeof trailer, input->size - (off_t)sizeof trailer) == sizeof trailer &&
            memcmp(trailer.magic, TRAILER_MAGIC, sizeof trailer.magic) == 0 && trailer.version <= UINT8_MAX);
}

struct mapping {
    void *data;
    size_t size;
};

static void unmap(void *storage)
{
    struct mapping *mapping = storage;

    munmap(mapping->data, mapping->size);
    free(mapping);
}

static bool check_ends(const struct mapping *mapping, struct set_key *key, struct error *err)
{
    struct trailer trailer = { 0 };

    if (mapping->size >= sizeof trailer)
        memcpy(&trailer, (const char *)mapping->data + mapping->size - sizeof trailer, sizeof trailer);
    if (memcmp(trailer.magic, TRAILER_MAGIC, sizeof trailer.magic) != 0)
        return error_set(err, ERROR_DAMAGED, "it is cut short, or its end is damaged");
    if (trailer.version != TRAILER_VERSION)
        return error_set(err, ERROR_DAMAGED, "it has format version %" PRIu64 ", and this alignd reads version %d",
                         trailer.version, TRAILER_VERSION);
    snprintf(key->text, sizeof key->text, "%.*s", DIGEST_TEXT_LENGTH, trailer.key);
    return set_file_check_header(mapping->data, key, mapping->size - sizeof trailer, err);
}

/* Any write to a file moves its time of change, which no program can set back. */
static bool check_body(const struct mapping *mapping, const struct set_key *key, const struct stat *status,
                       struct error *err)
{
    const int64_t changed = status->st_ctim.tv_sec * 1000 + status->st_ctim.tv_nsec / 1000000;
    const bool is_settled = wall_clock_milliseconds() - changed > SETTLED_MILLISECONDS;
    char mark[128];

    snprintf(mark, sizeof mark, "%.32s-%jx-%jx-%jx.%lx", key->text, (uintmax_t)status->st_dev,
             (uintmax_t)status->st_ino, (uintmax_t)status->st_ctim.tv_sec, (unsigned long)status->st_ctim.tv_nsec);
    if (cache_has_mark(mark))
        return true;
    progress_show("checking", 0);
    if (!set_file_check_sum(mapping->data, err) || !set_file_check_structure(mapping->data, err))
        return false;
    if (is_settled)
        cache_mark(mark);
    return true;
}

struct sequence_set *packed_open(const struct input *input, struct error *err)
{
    struct mapping *mapping = allocate(1, sizeof *mapping, err);
    struct stat status;
    struct set_key key;

    if (!mapping)
        return NULL;
    mapping->size = (size_t)input->size;
    if (fstat(fileno(input->file), &status) != 0 ||
        (mapping->data = mmap(NULL, mapping->size, PROT_READ, MAP_SHARED, fileno(input->file), 0)) == MAP_FAILED) {
        error_fill_system(err, errno, "cannot map %s", input->name);
        free(mapping);
        return NULL;
    }
    if (check_ends(mapping, &key, err) && check_body(mapping, &key, &status, err))
        return set_file_view(mapping->data, unmap, mapping, err);
    error_fill(err, ERROR_DAMAGED, "", "the packed database %s cannot be used: %s; make it again with `alignd pack`",
               input->name, err->message);
    unmap(mapping);
    return NULL;
}

struct draft *packed_finish(struct set_writer *writer, const struct sequence_set *summary, struct error *err)
{
    struct trailer trailer = { .version = TRAILER_VERSION };
    struct set_key key;
    struct draft *draft = set_writer_finish(writer, summary, &key, err);

    if (!draft)
        return NULL;
    memcpy(trailer.key, key.text, sizeof trailer.key);
    memcpy(trailer.magic, TRAILER_MAGIC, sizeof trailer.magic);
    return draft_append(draft, &trailer, sizeof trailer, err) ? draft : NULL;
}
