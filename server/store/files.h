/* Files that appear whole or not at all, and the other things that the store asks of the system. */
#pragma once

#include <dirent.h>

#include "base/error.h"

/* A file in the folder of drafts, which each start empties. */
struct draft {
    int folder, descriptor; /* The folder is borrowed. */
    char name[33];          /* "" until the file exists, and after it has been published. */
    uint64_t size;
};

/* Makes no file yet; the first append does. */
static inline struct draft draft_begin(int folder)
{
    return (struct draft){ .folder = folder, .descriptor = -1 };
}

MUST_USE bool draft_append(struct draft *draft, const void *data, size_t size, struct error *err);
MUST_USE bool draft_overwrite(struct draft *draft, uint64_t offset, const void *data, size_t size, struct error *err);
/* Puts the content on disk, and then the name, in place of any file that had it. */
MUST_USE bool draft_publish(struct draft *draft, int folder, const char *name, struct error *err);
/* Removes the file unless it was published. May be called again. */
void draft_end(struct draft *draft);

/* ERROR_DAMAGED if the file ends early. */
MUST_USE bool file_read(int descriptor, uint64_t offset, void *data, size_t size, struct error *err);
/* The error for a write that failed with errno value `number`. */
void file_fill_write_error(struct error *err, int number);

/* Opens `name` under `parent`, creating it if need be; -1 on failure. */
int folder_open(int parent, const char *name, struct error *err);
/* Removes each file for which `keep`, if given, is false. */
MUST_USE bool folder_sweep(int folder, bool (*keep)(void *context, const char *name), void *context, struct error *err);

/* Writes 2 * `size` digits and a NUL. */
void hex_write(char *text, const uint8_t *data, size_t size);
/* Writes `length` random digits, an even number up to 64, and a NUL. */
void hex_write_random(char *text, size_t length);
bool hex_is_valid(const char *text, size_t length);

/* Milliseconds since 1970. */
int64_t wall_clock_milliseconds(void);
