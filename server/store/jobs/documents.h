/* A job's request and its results: runs of bytes with a checksum, kept in the catalogue if small and else in files. */
#pragma once

#include "base/bytes.h"
#include "base/text_view.h"
#include "store/files.h"
#include "store/store.h"

/* A document being written. */
struct document_draft {
    struct store *store;
    const char *name; /* Borrowed. */
    struct bytes content;
    struct bytes warnings; /* Of a result that is stored as text: a JSON array. */
    struct draft draft;
    char file[33]; /* Once it is published. */
    uint64_t size;
    uint32_t crc32;
    bool is_kept; /* Set it after the commit that records the document. */
};

struct document_draft document_begin(struct store *store, const char *name);
MUST_USE bool document_append(struct document_draft *document, const void *data, size_t size, struct error *err);
/* Puts the file, if there is one, on disk. This comes before the transaction. */
MUST_USE bool document_publish(struct document_draft *document, struct error *err);
/* Within a transaction. */
MUST_USE bool document_record(const struct document_draft *document, int64_t job_number, struct error *err);
/* Removes the file unless it is kept. */
void document_end(struct document_draft *document);

/* A document that has been checked against its checksum. */
struct document {
    int descriptor; /* -1 if it is in `content`. */
    struct bytes content, warnings;
    uint64_t size;
    void *mapping;
};

/* ERROR_NOT_FOUND or ERROR_DAMAGED otherwise. With `wants_content`, a file is read into memory too. */
MUST_USE bool document_open(struct store *store, const char *job_id, const char *name, bool wants_content,
                            struct document *document, struct error *err);
/* All its bytes, until it is closed. A file is mapped, and so takes no heap. */
MUST_USE bool document_map(struct document *document, struct text_view *bytes, struct error *err);
void document_close(struct document *document);
