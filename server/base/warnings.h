/* Things a user should know that did not stop the work. Starts as { 0 }. */
#pragma once

#include "base/bytes.h"

/* Later ones are only counted, so that a file with a million flaws cannot fill the memory. */
#define WARNINGS_KEPT 20

struct warnings {
    struct bytes texts; /* Each ends in a NUL. */
    uint64_t count;     /* Those not kept included. */
};

void warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2);
/* Adds each of `more`, after "`prefix`: " unless `prefix` is NULL. */
void warnings_add_all(struct warnings *warnings, const char *prefix, const struct warnings *more);
/* A JSON array of strings; the last says how many were left out, if any were. */
void warnings_write_json(const struct warnings *warnings, struct bytes *out);
void warnings_free(struct warnings *warnings);
