/* Requests on their way into the catalogue and back. */
#include <nettle/sha2.h>

#include "base/fields.h"
#include "store/datasets/file_cache.h"
#include "store/jobs/records.h"
#include "store/parts.h"

static int append_json(const char *text, size_t size, void *context)
{
    bytes_append(context, text, size);
    return 0;
}

static void hash_text(struct sha256_ctx *hash, const char *text)
{
    sha256_update(hash, strlen(text) + 1, (const uint8_t *)text);
}

static void take_fingerprint(struct saved_request *saved, const struct job_kind *kind)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct sha256_ctx hash;

    sha256_init(&hash);
    hash_text(&hash, kind->name);
    for (size_t i = 0; i < saved->input_count; i++) {
        hash_text(&hash, saved->inputs[i].field);
        hash_text(&hash, saved->inputs[i].key.text);
    }
    sha256_update(&hash, saved->fields.size, saved->fields.data);
    sha256_digest(&hash, sizeof digest, digest);
    hex_write(saved->fingerprint, digest, sizeof digest);
}

bool saved_request_create(struct saved_request *saved, struct store *store, const struct job_kind *kind,
                          const struct request *request, struct error *err)
{
    *saved = (struct saved_request){ .store = store };
    /* In the kind's order, so that the order of a form's parts does not change the fingerprint. */
    for (const struct field_spec *field = kind->fields; field->name; field++) {
        const char *name;

        for (size_t part = 0; (name = request_part_name(request, field->name, part)); part++) {
            const struct sequence_set *set = request_attachment(request, name);

            if (!set)
                continue;
            struct set_key *key = &saved->inputs[saved->input_count].key;
            if (!store_set_key(store, set, key, err) || !file_cache_hold(store->file_cache, key, err))
                return false;
            saved->inputs[saved->input_count++].field = name;
        }
    }
    if (json_dump_callback(request->fields, append_json, &saved->fields, JSON_COMPACT | JSON_SORT_KEYS) != 0 ||
        saved->fields.failed)
        return error_no_memory(err);
    take_fingerprint(saved, kind);
    return true;
}

void saved_request_clear(struct saved_request *saved)
{
    for (size_t i = 0; i < saved->input_count; i++)
        file_cache_let_go(saved->store->file_cache, &saved->inputs[i].key);
    saved->input_count = 0;
    bytes_free(&saved->fields);
}

static bool attach_input(struct store *store, const char *id, const char *field, struct request *request,
                         struct error *err)
{
    struct bytes keys = { 0 };
    bool ok = database_query(store->database,
                             "SELECT key FROM job_inputs JOIN jobs ON job = number WHERE id = ? AND field = ?",
                             SQL_VALUES(sql_text(id), sql_text(field)), row_append_key, &keys, err);

    if (ok && keys.size) {
        struct sequence_set *set = file_cache_get(store->file_cache, BYTES_ITEMS(&keys, struct set_key), err);

        if (!set && (err->code == ERROR_DAMAGED || err->code == ERROR_NOT_FOUND))
            error_fill(err, ERROR_DAMAGED, "", "the job's %s cannot be used: %s", field, err->message);
        ok = set && request_attach(request, field, set, err);
    }
    bytes_free(&keys);
    return ok;
}

struct completion {
    const struct job_kind *kind;
    struct request *request;
};

/* Adds what the job's row knows of its request. */
static bool complete_request(void *context, struct sql_row *row, struct error *err)
{
    const struct completion *completion = context;
    struct request *request = completion->request;
    json_t *defaults = json_loads(row_text(row), 0, NULL);
    bool ok = defaults != NULL;

    for (const struct field_spec *field = completion->kind->fields; ok && field->name; field++)
        if (json_object_get(defaults, field->name) && !field_get(request->fields, field->name))
            ok = json_object_set(request->fields, field->name, json_object_get(defaults, field->name)) == 0;
    json_decref(defaults);
    request->origins = json_loads(row_text(row), 0, NULL);
    return ok || error_no_memory(err);
}

bool job_records_read_request(struct store *store, const char *id, const struct job_kind *kind, struct request *request,
                              uint64_t *size, struct error *err)
{
    struct document document;

    if (!document_open(store, id, REQUEST_DOCUMENT, true, &document, err))
        return false;
    *size = document.size;
    request->fields = json_loadb((const char *)document.content.data, document.content.size, JSON_ALLOW_NUL, NULL);
    document_close(&document);
    if (!request->fields)
        return error_no_memory(err);
    if (!database_query(store->database, "SELECT defaults, json_extract(request, '$.inputs') FROM jobs WHERE id = ?",
                        SQL_VALUES(sql_text(id)), complete_request, &(struct completion){ kind, request }, err))
        return false;
    for (const struct field_spec *field = kind->fields; field->name; field++) {
        const char *name;

        for (size_t part = 0; field_is_attachable(field) && (name = request_part_name(request, field->name, part));
             part++)
            if (!attach_input(store, id, name, request, err))
                return false;
    }
    return true;
}
