/* Folders and files for tests of what is stored. Whatever goes wrong fails the test. */
#pragma once

#include "tests/support/testing.h"

struct path {
    char text[512];
};

struct path path_of(const char *format, ...) PRINTF_LIKE(1);

struct path folder_create_temporary(void);
void folder_remove(const char *folder);
/* How many files `parent`/`name` has. */
size_t folder_count(const char *parent, const char *name);
/* The one file that it must have. */
struct path folder_only_file(const char *parent, const char *name);

void file_flip_byte(const char *path, uint64_t offset);
uint64_t file_size(const char *path);
void file_write_text(const char *path, const char *text);
