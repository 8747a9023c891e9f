/* Datasets: names for stored sets. A dataset belongs to the API key that put it, which alone may change it, and exists
 * only for that key and for its readers. All keys share one space of names.
 *
 * `client` is the name of the key that asks, or "" on a server without keys. What "" owns anyone may read and change,
 * and "" may read and change anything. */
#pragma once

#include "base/limits.h"
#include "seqio/reader.h"
#include "store/datasets/readers.h"
#include "store/datasets/sets.h"

#define DATASET_NAME_LENGTH 128
#define OWNER_LENGTH 128

/* Plain data, which may be copied. */
struct dataset {
    char name[DATASET_NAME_LENGTH + 1];
    char owner[OWNER_LENGTH + 1];
    struct readers readers;
    char sha256[DIGEST_TEXT_LENGTH + 1]; /* Of the upload as it was sent, zipped or not. */
    struct set_key key;
    enum sequence_type type;
    uint64_t sequences, circular_sequences, letters;
    uint64_t bytes;          /* Of its file. */
    int64_t created;         /* Milliseconds since 1970. */
    int64_t readers_changed; /* Likewise; 0 while they are as they were put. */
    bool is_damaged;         /* As far as is known: most of a file is not read before its first use. */
};

/* ERROR_INVALID, saying what is accepted, unless a dataset may have this name. */
MUST_USE bool dataset_check_name(const char *name, struct error *err);

/* A new reference to the version that has the name now. The first use after a start blocks to check the whole file, so
 * keep it off the HTTP thread. ERROR_NOT_FOUND or ERROR_DAMAGED otherwise; both name the dataset. */
struct sequence_set *dataset_open(struct store *store, const char *name, const char *client, struct error *err);

/* These two never wait for the disk, and know only this node's names. `warnings` may be NULL. */
MUST_USE bool dataset_describe(struct store *store, const char *name, const char *client, struct dataset *dataset,
                               struct warnings *warnings, struct error *err);
/* Appends a `struct dataset` for each, by name. */
void dataset_list(struct store *store, const char *client, struct bytes *datasets);

/* Jobs that hold the set go on with it. ERROR_NOT_FOUND or ERROR_FORBIDDEN otherwise. */
MUST_USE bool dataset_delete(struct store *store, const char *name, const char *client, struct error *err);
/* Likewise. A dataset without an owner becomes the client's, unless all may still read it. */
MUST_USE bool dataset_set_readers(struct store *store, const char *name, const char *client,
                                  const struct readers *readers, struct error *err);

/* A file being read into a dataset, with constant heap. One thread at a time may use it, and each call blocks. */
struct dataset_upload;

struct upload_options {
    const char *name, *client;
    const enum sequence_type *type; /* NULL to detect DNA or protein. */
    const struct readers *readers;  /* NULL keeps those of the dataset that is replaced; a new one then has none. */
    enum read_topology topology;
    const _Atomic bool *is_cancelled; /* May be NULL. Borrowed; once it is set, reading fails. */
    bool must_be_new;                 /* ERROR_PRECONDITION if the name is taken. */
};

/* Copies `options`, and the names and readers that they point to. */
struct dataset_upload *dataset_upload_begin(struct store *store, const struct upload_options *options,
                                            const struct limits *limits, struct error *err);
MUST_USE bool dataset_upload_write(struct dataset_upload *upload, const void *data, size_t size, struct error *err);
/* The bytes of input so far. */
uint64_t dataset_upload_unzipped(const struct dataset_upload *upload);
/* Until this succeeds, an earlier dataset of the name is untouched. */
MUST_USE bool dataset_upload_finish(struct dataset_upload *upload, struct dataset *dataset, struct warnings *warnings,
                                    bool *has_replaced, struct error *err);
/* Ends every upload, finished or not. Accepts NULL. */
void dataset_upload_destroy(struct dataset_upload *upload);

/* How a cluster shares names. Each member is optional, may block, and is called with no lock held. */
struct dataset_peers {
    void *context;
    /* After a client's put, change of readers or delete is on disk here. */
    void (*was_put)(void *context, const struct dataset *dataset);
    void (*was_deleted)(void *context, const struct dataset *dataset);
    /* Brings in a file that a name refers to but that is not here, or is damaged, by an import. */
    struct sequence_set *(*fetch)(void *context, const struct set_key *key, struct error *err);
};

/* Copies `peers`. Call it before the store has other users. */
void dataset_set_peers(struct store *store, const struct dataset_peers *peers);
/* These mirror another node's put or delete: no owner is checked and no peer is told. The file need not be here yet;
 * `fetch` is asked on first use. The latest version wins, by `created`, then by key and then by
 * `readers_changed`, so neither touches a later one. */
MUST_USE bool dataset_mirror_put(struct store *store, const struct dataset *dataset, struct error *err);
MUST_USE bool dataset_mirror_delete(struct store *store, const char *name, int64_t created, struct error *err);
