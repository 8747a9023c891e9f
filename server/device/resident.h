/* Read-only data kept on devices between shards: a cache with a budget, least recently used first out. Thread-safe.
 *
 * A returned buffer stays valid like a scratch buffer does: until the shard returns or pauses, or a rewind passes it.
 */
#pragma once

#include "device/worker.h"
#include "seq/sequence_set.h"

/* Whose copies they are: a task, say. Destroying it drops them from every device. */
struct resident_owner;

struct resident_owner *resident_owner_create(struct error *err);
void resident_owner_destroy(struct resident_owner *owner); /* Accepts NULL. No shard may be using its copies. */
/* The owner that lives as long as `set`. */
struct resident_owner *resident_owner_of(const struct sequence_set *set, struct error *err);

/* `size` bytes at `data`, which must stay unchanged while the owner lives. They are keyed by address and size, so ask
 * for the same few pieces each time. A device that shares memory reads them in place. */
struct buffer *resident_bytes(struct worker *worker, struct resident_owner *owner, const void *data, size_t size,
                              struct error *err);

/* For what is too large to stay on the device: `size` bytes of pinned memory, from which it is sent several times as
 * fast. `fill` makes them from `source`, which is their key. They have a budget of their own. */
const uint8_t *resident_pinned(struct worker *worker, struct resident_owner *owner, const void *source, size_t size,
                               void (*fill)(const void *source, uint8_t *copy), struct error *err);

/* Sets are cut into pieces of this many letters, at multiples of it, so that all job kinds share the same copies. */
#define RESIDENT_PIECE_LETTERS ((uint64_t)256 << 20)
/* A piece's buffer goes on for this many letters of the next, so a run that starts in it and is no longer lies in it.
 */
#define RESIDENT_PIECE_OVERLAP ((uint64_t)2 << 20)

/* The letters of `set` from piece * RESIDENT_PIECE_LETTERS, with the overlap and SEQUENCE_SET_SLACK more bytes. */
struct buffer *resident_letters(struct worker *worker, const struct sequence_set *set, uint64_t piece,
                                struct error *err);
