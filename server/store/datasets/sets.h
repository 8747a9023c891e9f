/* Sequence sets as files, named by their content. All users of one file share one mapped `sequence_set`.
 *
 * A file stays while a dataset's name, a job or the cache refers to it, or while its set is referenced in memory. Then
 * it is removed. */
#pragma once

#include "seq/sequence_set.h"
#include "store/store.h"

#define DIGEST_TEXT_LENGTH 64

/* A SHA-256 in lower-case hexadecimal. Equal sets have equal keys on every node. */
struct set_key {
    char text[DIGEST_TEXT_LENGTH + 1];
};

/* False unless `text` has the form of a key. */
MUST_USE bool set_key_parse(const char *text, struct set_key *key);

/* The key of any set. One that lives on the heap is first written to a file, once, which blocks. */
MUST_USE bool store_set_key(struct store *store, const struct sequence_set *set, struct set_key *key,
                            struct error *err);

/* A new reference. The first use of a file blocks to check all of it. ERROR_NOT_FOUND or ERROR_DAMAGED otherwise. */
struct sequence_set *store_set_open(struct store *store, const struct set_key *key, struct error *err);

/* A descriptor, which the caller closes, for sending the file of `*size` bytes to another node; -1 on failure. */
int store_set_read(struct store *store, const struct set_key *key, uint64_t *size, struct error *err);

/* A file on its way in from another node. One thread at a time may use it. */
struct set_import;

struct set_import *set_import_begin(struct store *store, const struct set_key *key, struct error *err);
MUST_USE bool set_import_write(struct set_import *import, const void *data, size_t size, struct error *err);
/* Checks the file against its key (ERROR_DAMAGED), and returns a new reference to its set. A set that came from a
 * dataset stays cached, across restarts, until it has not been opened for SET_CACHE_SECONDS. */
struct sequence_set *set_import_finish(struct set_import *import, struct error *err);
/* Ends every import, finished or not. Accepts NULL. */
void set_import_destroy(struct set_import *import);

#define SET_CACHE_SECONDS (7 * 24 * 3600)

/* Takes a file out of the cache early. Its other references still hold. */
void store_set_uncache(struct store *store, const struct set_key *key);
