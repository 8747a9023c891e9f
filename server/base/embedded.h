/* Files built into the program: kernels, matrices, the API's description and the web page. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; /* From the root of the source tree, such as "kernels/vendor.h". */
    const char *data; /* Followed by a NUL. */
    size_t size;
};

/* Sorted by path; the last entry's path is NULL. */
extern const struct embedded_file embedded_files[];

/* NULL if there is none. */
const struct embedded_file *embedded_find(const char *path);
