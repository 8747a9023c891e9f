/* The folders in which one run leaves things for the next: compiled kernels, and marks of checked databases. */
#pragma once

#include "cli/outcome.h"

/* Makes sure that POCL has a folder that it can write to and load code from, or says what to do. Call it before any
 * thread or OpenCL call. */
enum outcome cache_prepare_kernels(void);

/* Whether cache_mark() was called with this name, by any run of this user. */
bool cache_has_mark(const char *name);
/* Does nothing if there is nowhere to write. */
void cache_mark(const char *name);
