/* An upload goes through the sequence reader into a draft, which takes the name only once it is whole and on disk. */
#include <inttypes.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>

#include "seqio/reader.h"
#include "store/datasets/file_cache.h"
#include "store/datasets/set_file.h"
#include "store/datasets/set_writer.h"
#include "store/parts.h"

/* A file's header, padding and warnings, which max_dataset_bytes does not count. */
#define FILE_ALLOWANCE ((uint64_t)2 * SET_FILE_HEADER_BYTES)

struct dataset_upload {
    struct store *store;
    struct upload_options options; /* They point to the next three. */
    char name[DATASET_NAME_LENGTH + 1], client[OWNER_LENGTH + 1];
    struct readers readers;
    struct byte_budget budget;
    struct quota_claim quota;
    uint64_t file_bytes; /* What the file will have of the input so far. */
    struct sha256_ctx sha256;
    struct set_writer *writer;
    struct set_sink file; /* The writer's. */
    struct sequence_reader *reader;
};

static enum read_as reading_for(const enum sequence_type *type)
{
    static const enum read_as readings[] = {
        [SEQUENCE_DNA] = READ_DNA, [SEQUENCE_PROTEIN] = READ_PROTEIN, [SEQUENCE_TEXT] = READ_TEXT
    };

    return type ? readings[*type] : READ_DETECT;
}

/* Tiny records take ten times their text on disk, so the file is bounded as well as the input. */
static bool append_within_limits(void *context, enum set_section section, const void *data, size_t size,
                                 struct error *err)
{
    struct dataset_upload *upload = context;
    /* The index of ids has an entry for each start. */
    const uint64_t kept = section == SECTION_SCRATCH ? 0 : section == SECTION_STARTS ? 2 * size : size;

    upload->file_bytes += kept;
    if (upload->file_bytes > upload->budget.most + FILE_ALLOWANCE)
        return error_set(err, ERROR_TOO_LARGE,
                         "the dataset takes more than %" PRIu64 " bytes as stored (max_dataset_bytes), which is about "
                         "26 bytes for each record besides its header and letters",
                         upload->budget.most);
    return quota_claim_grow(&upload->quota, kept, err) &&
           upload->file.append(upload->file.context, section, data, size, err);
}

static bool read_back(void *context, enum set_section section, uint64_t offset, void *data, size_t size,
                      struct error *err)
{
    const struct dataset_upload *upload = context;

    return upload->file.read(upload->file.context, section, offset, data, size, err);
}

static void copy_options(struct dataset_upload *upload, const struct upload_options *options)
{
    snprintf(upload->name, sizeof upload->name, "%s", options->name);
    snprintf(upload->client, sizeof upload->client, "%s", options->client);
    if (options->readers)
        upload->readers = *options->readers;
    upload->options = (struct upload_options){ .name = upload->name,
                                               .client = upload->client,
                                               .readers = options->readers ? &upload->readers : NULL,
                                               .must_be_new = options->must_be_new };
}

struct dataset_upload *dataset_upload_begin(struct store *store, const struct upload_options *options,
                                            const struct limits *limits, struct error *err)
{
    if (!dataset_check_name(options->name, err) || !dataset_check_put(store, options, err))
        return NULL;
    struct dataset_upload *upload = allocate(1, sizeof *upload, err);
    if (!upload)
        return NULL;
    upload->store = store;
    copy_options(upload, options);
    upload->budget = (struct byte_budget){ .name = "max_dataset_bytes",
                                           .most = limits->max_dataset_bytes,
                                           .is_cancelled = options->is_cancelled };
    quota_claim_begin(&upload->quota, store, upload->client, upload->name, limits);
    sha256_init(&upload->sha256);

    if (quota_claim_grow(&upload->quota, SET_FILE_HEADER_BYTES, err) &&
        (upload->writer = set_writer_create(store->drafts, err))) {
        const struct read_options reading = { .as = reading_for(options->type),
                                              .topology = options->topology,
                                              .budget = &upload->budget };
        const struct set_sink sink = { .append = append_within_limits, .read = read_back, .context = upload };

        upload->file = set_writer_sink(upload->writer);
        if ((upload->reader = sequence_reader_create(&reading, &sink, err)))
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

uint64_t dataset_upload_unzipped(const struct dataset_upload *upload)
{
    return upload->budget.used;
}

static bool publish(struct dataset_upload *upload, const struct sequence_set *summary, struct dataset *dataset,
                    bool *has_replaced, struct error *err)
{
    struct file_cache *cache = upload->store->file_cache;
    struct draft *draft = set_writer_finish(upload->writer, summary, &dataset->key, err);
    uint8_t digest[SHA256_DIGEST_SIZE];

    if (!draft || !quota_claim_grow(&upload->quota, draft->size - MIN(draft->size, upload->quota.bytes), err) ||
        !file_cache_hold(cache, &dataset->key, err))
        return false;
    sha256_digest(&upload->sha256, sizeof digest, digest);
    hex_write(dataset->sha256, digest, sizeof digest);
    dataset->type = summary->type;
    dataset->sequences = summary->count;
    dataset->circular_sequences = set_writer_circular_count(upload->writer);
    dataset->letters = summary->letter_count;
    dataset->bytes = draft->size;
    const bool ok = file_cache_install(cache, &dataset->key, draft, err) &&
                    dataset_put(upload->store, &upload->options, dataset, &summary->warnings, has_replaced, err);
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
    *dataset = (struct dataset){ 0 };
    const bool ok = publish(upload, &summary, dataset, has_replaced, err);
    if (ok)
        warnings_add_all(warnings, NULL, &summary.warnings);
    warnings_free(&summary.warnings);
    return ok;
}

void dataset_upload_destroy(struct dataset_upload *upload)
{
    if (!upload)
        return;
    sequence_reader_destroy(upload->reader);
    set_writer_destroy(upload->writer);
    quota_claim_end(&upload->quota);
    free(upload);
}
