/* An upload goes through the sequence reader into a draft, which takes the name only once it is whole and on disk. */
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>

#include "seqio/reader.h"
#include "store/datasets/file_cache.h"
#include "store/datasets/set_writer.h"
#include "store/parts.h"

struct dataset_upload {
    struct store *store;
    struct dataset dataset;
    struct byte_budget budget;
    struct sha256_ctx sha256;
    struct set_writer *writer;
    struct sequence_reader *reader;
};

static enum read_as reading_for(const enum sequence_type *type)
{
    static const enum read_as readings[] = {
        [SEQUENCE_DNA] = READ_DNA, [SEQUENCE_PROTEIN] = READ_PROTEIN, [SEQUENCE_TEXT] = READ_TEXT
    };

    return type ? readings[*type] : READ_DETECT;
}

struct dataset_upload *dataset_upload_begin(struct store *store, const char *name, const char *owner,
                                            const enum sequence_type *type, const struct limits *limits,
                                            struct error *err)
{
    if (!dataset_check_name(name, err) || !dataset_check_owner(store, name, owner, err))
        return NULL;
    struct dataset_upload *upload = allocate(1, sizeof *upload, err);
    if (!upload)
        return NULL;
    upload->store = store;
    upload->budget = (struct byte_budget){ .name = "max_dataset_bytes", .most = limits->max_dataset_bytes };
    snprintf(upload->dataset.name, sizeof upload->dataset.name, "%s", name);
    snprintf(upload->dataset.owner, sizeof upload->dataset.owner, "%s", owner);
    sha256_init(&upload->sha256);

    if ((upload->writer = set_writer_create(store->drafts, err))) {
        const struct read_options options = { .as = reading_for(type), .budget = &upload->budget };
        const struct set_sink sink = set_writer_sink(upload->writer);

        if ((upload->reader = sequence_reader_create(&options, &sink, err)))
            return upload;
    }
    dataset_upload_destroy(upload);
    return NULL;
}

bool dataset_upload_write(struct dataset_upload *upload, const void *data, size_t size, struct error *err)
{
    sha256_update(&upload->sha256, size, data);
    return sequence_reader_feed(upload->reader, data, size, err);
}

static bool publish(struct dataset_upload *upload, const struct sequence_set *summary, bool *has_replaced,
                    struct error *err)
{
    struct dataset *dataset = &upload->dataset;
    struct file_cache *cache = upload->store->file_cache;
    struct draft *draft = set_writer_finish(upload->writer, summary, &dataset->key, err);
    uint8_t digest[SHA256_DIGEST_SIZE];

    if (!draft || !file_cache_hold(cache, &dataset->key, err))
        return false;
    sha256_digest(&upload->sha256, sizeof digest, digest);
    hex_write(dataset->sha256, digest, sizeof digest);
    dataset->type = summary->type;
    dataset->sequences = summary->count;
    dataset->letters = summary->letter_count;
    const bool ok = file_cache_install(cache, &dataset->key, draft, err) &&
                    dataset_put(upload->store, dataset, &summary->warnings, has_replaced, err);
    file_cache_let_go(cache, &dataset->key);
    return ok;
}

bool dataset_upload_finish(struct dataset_upload *upload, struct dataset *dataset, struct warnings *warnings,
                           bool *has_replaced, struct error *err)
{
    struct sequence_set summary = { 0 };

    if (!sequence_reader_finish(upload->reader, &summary, err))
        return false;
    summary.is_dataset = true;
    const bool ok = publish(upload, &summary, has_replaced, err);
    if (ok) {
        *dataset = upload->dataset;
        warnings_add_all(warnings, NULL, &summary.warnings);
    }
    warnings_free(&summary.warnings);
    return ok;
}

void dataset_upload_destroy(struct dataset_upload *upload)
{
    if (!upload)
        return;
    sequence_reader_destroy(upload->reader);
    set_writer_destroy(upload->writer);
    free(upload);
}
