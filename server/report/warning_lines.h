/* Warnings as lines of printable ASCII, which are safe in a header, in a comment and on a terminal. */
#pragma once

#include "base/warnings.h"

/* Appends each warning between `before` and `after`, and last how many were not kept, if any. Any other byte in them
 * is written as \xHH. */
void warnings_write_lines(const struct warnings *warnings, const char *before, const char *after, struct bytes *out);
