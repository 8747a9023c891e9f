/* The file that holds a sequence set, as docs/storage.md lays it out. These functions know nothing of the store.
 *
 * Their errors are ERROR_DAMAGED, worded to follow a sentence that names the file. */
#pragma once

#include "store/datasets/sets.h"

#define SET_FILE_MAGIC "ALIGNSET"
#define SET_FILE_VERSION 2
#define SET_FILE_HEADER_BYTES 4096

#define SET_FILE_IS_DATASET 1u
#define SET_FILE_HAS_QUALITIES 2u
#define SET_FILE_HAS_TOPOLOGY 4u /* From version 2. */

/* Little-endian. A set's key is the SHA-256 of these bytes, and so covers the body too. */
struct set_file_header {
    char magic[8];
    uint32_t version, type, flags;
    uint32_t body_crc32;
    uint64_t count, letter_count, longest;
    uint64_t names_size, warnings_size, warning_count;
    uint8_t body_sha256[32];
    uint64_t histogram[256];
    uint8_t zeros[1944];
};

/* The offsets of the parts after the letters, which follow the header, and the size of the whole. */
struct set_file_layout {
    uint64_t starts, name_starts, index, qualities, topology, names, warnings, size;
};

struct set_file_layout set_file_layout(const struct set_file_header *header);
struct set_key set_file_key(const struct set_file_header *header);
/* The type of the file's set. Version 1 says protein of any dataset with an X or many ambiguity codes, so there the
 * letters overrule the header. */
enum sequence_type set_file_type(const struct set_file_header *header);

/* The index is a row of runs, each for this many records. A run is sorted, and an entry is the CRC-32 of a record's id
 * above the record's 32-bit number. So it is written with constant memory, and searched in a few steps a run. */
#define SET_FILE_INDEX_RUN ((uint64_t)1 << 18)

/* Checks a header against `key`, unless that is NULL, and against the size of its file. */
MUST_USE bool set_file_check_header(const struct set_file_header *header, const struct set_key *key, uint64_t size,
                                    struct error *err);

/* The following take a whole file, aligned to 8 bytes, whose header has passed. */
MUST_USE bool set_file_check_sum(const void *file, struct error *err);
/* Checks that no reader of the set can be led astray, whatever the sums say. */
MUST_USE bool set_file_check_structure(const void *file, struct error *err);
/* A set whose members point into `file`. `release` and `storage` are those of sequence_set_create(). */
struct sequence_set *set_file_view(const void *file, void (*release)(void *storage), void *storage, struct error *err);

/* All of the above but the checksum, which would stop a fuzzer, on any bytes, aligned to 8. The set borrows them. */
struct sequence_set *set_file_load(const void *file, size_t size, struct error *err);

/* The first record with this id, in a set that is a view of a file. */
MUST_USE bool set_file_find(const struct sequence_set *set, const char *id, uint64_t *record);
/* The next record that has the id of `record`. */
MUST_USE bool set_file_find_next(const struct sequence_set *set, uint64_t record, uint64_t *next);
