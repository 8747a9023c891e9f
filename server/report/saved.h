/* A result with alignments as one run of bytes, from which every format can be written. It depends on neither the job's
 * inputs nor any default. docs/storage.md has the layout. */
#pragma once

#include "base/text_view.h"
#include "report/result.h"

#define SAVED_MAGIC "ALIGNHIT"
#define SAVED_VERSION 1

/* The bits of a group's first number, and of a hit's. */
enum { SAVED_CONTINUED = 1, SAVED_TRUNCATED = 2, SAVED_ROUNDS = 4, SAVED_CONVERGED = 8, SAVED_MAY_BE_TRUNCATED = 16 };
enum { SAVED_REVERSE = 1, SAVED_SIGNIFICANCE = 2, SAVED_FRAMES = 4, SAVED_LATER_ROUNDS = 8 };

typedef bool result_sink(void *context, const void *data, size_t size, struct error *err);

/* Gives the bytes to `sink`, part by part. `result` is that of a job of a kind with report(). */
MUST_USE bool result_save(const struct result *result, result_sink *sink, void *context, struct error *err);

/* About the most heap that writing a saved result of `size` bytes in `format` takes. */
uint64_t result_writing_memory(uint64_t size, enum result_format format);

/* Fills `result` from bytes that passed their checksum and are aligned to 8. They are read in place, until
 * `release(owner)`, which a failure calls at once. */
MUST_USE bool result_load(struct text_view saved, void (*release)(void *owner), void *owner, struct result *result,
                          struct error *err);
