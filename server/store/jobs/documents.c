#include "store/jobs/documents.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "store/parts.h"

/* Up to this size a document rides on its job's commit, and costs no syncs of its own. */
#define LARGEST_IN_CATALOGUE ((size_t)128 << 10)
#define BLOCK_BYTES ((size_t)256 << 10)

struct document_draft document_begin(struct store *store, const char *name)
{
    return (struct document_draft){ .store = store, .name = name, .draft = draft_begin(store->drafts) };
}

bool document_append(struct document_draft *document, const void *data, size_t size, struct error *err)
{
    if (size == 0)
        return true;
    document->size += size;
    document->crc32 = (uint32_t)crc32_z(document->crc32, data, size);
    if (document->size <= LARGEST_IN_CATALOGUE) {
        bytes_append(&document->content, data, size);
        return bytes_check(&document->content, err);
    }
    const bool ok = draft_append(&document->draft, document->content.data, document->content.size, err) &&
                    draft_append(&document->draft, data, size, err);
    bytes_free(&document->content);
    return ok;
}

bool document_publish(struct document_draft *document, struct error *err)
{
    if (document->size <= LARGEST_IN_CATALOGUE)
        return true;
    memcpy(document->file, document->draft.name, sizeof document->file);
    return draft_publish(&document->draft, document->store->documents, document->file, err);
}

bool document_record(const struct document_draft *document, int64_t job_number, struct error *err)
{
    return database_run(document->store->database,
                        "INSERT INTO job_documents VALUES (?, ?, ?, ?, ?, ?, CAST(? AS TEXT))",
                        SQL_VALUES(sql_integer(job_number), sql_text(document->name), sql_integer(document->size),
                                   sql_integer(document->crc32), sql_text(document->file[0] ? document->file : NULL),
                                   sql_blob(document->content.data, document->content.size),
                                   sql_blob(document->warnings.data, document->warnings.size)),
                        err);
}

void document_end(struct document_draft *document)
{
    if (document->file[0] && !document->is_kept)
        unlinkat(document->store->documents, document->file, 0);
    draft_end(&document->draft);
    bytes_free(&document->warnings);
    bytes_free(&document->content);
}

struct finding {
    struct store *store;
    struct document *document;
    uint32_t crc32;
    bool is_found;
};

/* The file is opened while the catalogue is held, so that a deletion comes wholly before or wholly after. */
static bool read_row(void *context, struct sql_row *row, struct error *err)
{
    struct finding *finding = context;
    struct document *document = finding->document;
    size_t size;

    finding->is_found = true;
    document->size = (uint64_t)row_integer(row);
    finding->crc32 = (uint32_t)row_integer(row);
    const char *file = row_text(row);
    const void *content = row_blob(row, &size);
    bytes_append(&document->content, content, size);
    bytes_append_text(&document->warnings, row_text(row));
    if (!file[0] || (document->descriptor = openat(finding->store->documents, file, O_RDONLY | O_CLOEXEC)) >= 0)
        return bytes_check(&document->content, err) && bytes_check(&document->warnings, err);
    return errno == ENOENT ? error_set(err, ERROR_DAMAGED, "the file documents/%s is missing", file)
                           : error_system(err, errno, "cannot open the file documents/%s", file);
}

static bool sum_file(struct document *document, bool wants_content, uint32_t *sum, struct error *err)
{
    for (uint64_t at = 0; at < document->size; at += BLOCK_BYTES) {
        const size_t size = MIN(document->size - at, BLOCK_BYTES);
        uint8_t *block = bytes_extend(&document->content, size);

        if (!block)
            return error_no_memory(err);
        if (!file_read(document->descriptor, at, block, size, err))
            return false;
        *sum = (uint32_t)crc32_z(*sum, block, size);
        if (!wants_content)
            document->content.size = 0;
    }
    if (!wants_content)
        bytes_free(&document->content);
    return true;
}

static bool check_sum(struct document *document, bool wants_content, uint32_t expected, struct error *err)
{
    uint32_t sum = 0;

    if (document->descriptor < 0)
        sum = (uint32_t)crc32_z(0, document->content.data, document->content.size);
    else if (!sum_file(document, wants_content, &sum, err))
        return false;
    return sum == expected || error_set(err, ERROR_DAMAGED, "its content does not match its checksum");
}

bool document_open(struct store *store, const char *job_id, const char *name, bool wants_content,
                   struct document *document, struct error *err)
{
    struct finding finding = { .store = store, .document = document };

    *document = (struct document){ .descriptor = -1 };
    if (database_query(
            store->database,
            "SELECT size, crc32, file, content, job_documents.warnings FROM job_documents JOIN jobs ON job = number"
            " WHERE id = ? AND name = ?",
            SQL_VALUES(sql_text(job_id), sql_text(name)), read_row, &finding, err) &&
        (finding.is_found || error_set(err, ERROR_NOT_FOUND, "job %s has no stored %s", job_id, name)) &&
        check_sum(document, wants_content, finding.crc32, err))
        return true;
    if (err->code == ERROR_DAMAGED)
        error_fill(err, ERROR_DAMAGED, "", "the stored %s of job %s is damaged: %s", name, job_id, err->message);
    document_close(document);
    return false;
}

bool document_map(struct document *document, struct text_view *bytes, struct error *err)
{
    if (document->descriptor >= 0) {
        void *mapping = mmap(NULL, document->size, PROT_READ, MAP_PRIVATE, document->descriptor, 0);

        if (mapping == MAP_FAILED)
            return error_system(err, errno, "cannot map a stored result");
        document->mapping = mapping;
    }
    *bytes = (struct text_view){ document->mapping ? document->mapping : document->content.data, document->size };
    return true;
}

void document_close(struct document *document)
{
    if (document->mapping)
        munmap(document->mapping, document->size);
    if (document->descriptor >= 0)
        close(document->descriptor);
    bytes_free(&document->content);
    bytes_free(&document->warnings);
    *document = (struct document){ .descriptor = -1 };
}
