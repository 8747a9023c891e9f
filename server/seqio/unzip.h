/* A stream of bytes that may be gzip, xz, bzip2 or zstd, in chunks of any size. Plain bytes pass through as they are.
 */
#pragma once

#include "base/error.h"

/* Takes the next chunk of a stream; false, with `err` filled, stops it. */
typedef bool byte_consumer(void *context, const uint8_t *data, size_t size, struct error *err);

/* A bound on the bytes after unzipping. Streams that share one, such as the files of a form, count together. */
struct byte_budget {
    const char *name; /* The limit's name, for the error. */
    uint64_t most, used;
    const _Atomic bool *is_cancelled; /* May be NULL. Another thread sets it to stop the reading. */
};

/* Counts `size` more bytes; ERROR_TOO_LARGE past the bound, or ERROR_CANCELLED. Accepts NULL for no bound. */
MUST_USE bool byte_budget_spend(struct byte_budget *budget, size_t size, struct error *err);

struct unzip;

/* Borrows `budget`, which may be NULL for no bound. */
struct unzip *unzip_create(struct byte_budget *budget, byte_consumer *consume, void *context, struct error *err);
/* Fails with ERROR_UNREADABLE on damaged data and ERROR_TOO_LARGE past the budget. After a failure, only destroy. */
MUST_USE bool unzip_feed(struct unzip *unzip, const void *data, size_t size, struct error *err);
/* Fails if the compressed data is cut off. */
MUST_USE bool unzip_finish(struct unzip *unzip, struct error *err);
void unzip_destroy(struct unzip *unzip); /* Accepts NULL. */
