/* /v1/datasets: upload, list, describe, share, delete, and look a sequence up. */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "api/route.h"
#include "api/routes/timestamp.h"
#include "base/fields.h"
#include "base/text_out.h"
#include "store/datasets/datasets.h"
#include "store/datasets/set_file.h"

static const char *const type_names[] = {
    [SEQUENCE_DNA] = "dna", [SEQUENCE_PROTEIN] = "protein", [SEQUENCE_TEXT] = "text", NULL
};

static struct store *store_of(const struct exchange *exchange)
{
    return exchange_service(exchange)->store;
}

static void write_readers(struct bytes *out, const struct readers *readers)
{
    char name[OWNER_LENGTH + 1];

    if (readers_are_all(readers)) {
        json_write_string(out, "all");
        return;
    }
    bytes_append_byte(out, '[');
    const size_t empty_size = out->size;
    for (struct text_view reader = { 0 }; readers_next(readers, &reader);) {
        bytes_append_text(out, out->size > empty_size ? "," : "");
        snprintf(name, sizeof name, "%.*s", (int)reader.size, reader.data);
        json_write_string(out, name);
    }
    bytes_append_byte(out, ']');
}

static void write_dataset(struct bytes *out, const struct dataset *dataset, const struct warnings *warnings)
{
    bytes_append_text(out, "{\"name\":");
    json_write_string(out, dataset->name);
    bytes_printf(out,
                 ",\"type\":\"%s\",\"sequences\":%" PRIu64 ",\"letters\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"sha256\":",
                 type_names[dataset->type], dataset->sequences, dataset->letters, dataset->bytes);
    json_write_string(out, dataset->sha256);
    bytes_printf(out, ",\"circular_sequences\":%" PRIu64 ",\"owner\":", dataset->circular_sequences);
    if (dataset->owner[0])
        json_write_string(out, dataset->owner);
    else
        bytes_append_text(out, "null");
    bytes_append_text(out, ",\"readers\":");
    write_readers(out, &dataset->readers);
    bytes_append_text(out, ",\"created\":");
    json_write_timestamp(out, dataset->created);
    bytes_printf(out, ",\"damaged\":%s,\"warnings\":", dataset->is_damaged ? "true" : "false");
    warnings_write_json(warnings, out);
    bytes_append_byte(out, '}');
}

static bool write_dataset_by_name(const struct exchange *exchange, const char *name, struct bytes *out,
                                  struct error *err)
{
    struct warnings warnings = { 0 };
    struct dataset dataset;

    if (!dataset_describe(store_of(exchange), name, exchange_owner(exchange), &dataset, &warnings, err))
        return false;
    write_dataset(out, &dataset, &warnings);
    warnings_free(&warnings);
    return true;
}

static void list(struct exchange *exchange)
{
    struct bytes datasets = { 0 }, body = { 0 };
    struct error deleted_meanwhile;

    dataset_list(store_of(exchange), exchange_owner(exchange), &datasets);
    bytes_append_text(&body, "{\"datasets\":[");
    const size_t empty_size = body.size;
    for (size_t i = 0; i < BYTES_COUNT(&datasets, struct dataset); i++)
        if (write_dataset_by_name(exchange, BYTES_ITEMS(&datasets, struct dataset)[i].name, &body, &deleted_meanwhile))
            bytes_append_byte(&body, ',');
    body.size -= body.size > empty_size;
    bytes_append_text(&body, "]}\n");
    body.failed |= datasets.failed;
    bytes_free(&datasets);
    reply_bytes(exchange, 200, MEDIA_JSON, &body);
}

static void describe(struct exchange *exchange)
{
    struct bytes body = { 0 };
    struct error err;

    if (!write_dataset_by_name(exchange, exchange_segment(exchange, 0), &body, &err)) {
        reply_problem(exchange, &err);
        return;
    }
    bytes_append_byte(&body, '\n');
    reply_bytes(exchange, 200, MEDIA_JSON, &body);
}

static void delete_dataset(struct exchange *exchange)
{
    struct error err;

    if (dataset_delete(store_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange), &err))
        reply_empty(exchange, 204);
    else
        reply_problem(exchange, &err);
}

/* Sharing. */

/* A misspelt name would lock a colleague out, and let in whoever gets that name later. */
static bool add_reader(const struct exchange *exchange, struct readers *readers, const char *name, struct error *err)
{
    if (exchange_knows_key(exchange, name))
        return readers_add(readers, name, err);
    return error_at(err, ERROR_INVALID, "/readers",
                    "no API key is called \"%.140s\"; readers is either all, or names from the server's file of keys",
                    name);
}

static bool read_readers_parameter(const struct exchange *exchange, const char *text, struct readers *readers,
                                   struct error *err)
{
    if (strcmp(text, "all") == 0) {
        *readers = READERS_ALL;
        return true;
    }
    char *list = strdup(text), *rest = list;
    bool ok = list || error_no_memory(err);

    for (const char *name; ok && (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        ok = !*name || add_reader(exchange, readers, name, err);
    }
    free(list);
    return ok;
}

static bool is_text(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static bool read_readers_field(const struct exchange *exchange, const json_t *value, struct readers *readers,
                               struct error *err)
{
    size_t count = 0;

    if (is_text(value) && strcmp(json_string_value(value), "all") == 0) {
        *readers = READERS_ALL;
        return true;
    }
    for (; is_text(json_array_get(value, count)); count++)
        if (!add_reader(exchange, readers, json_string_value(json_array_get(value, count)), err))
            return false;
    return (json_is_array(value) && count == json_array_size(value)) ||
           error_at(err, ERROR_INVALID, "/readers",
                    "readers must be \"all\", or a list of keys' names, which is empty for the owner alone");
}

static void change_readers(struct exchange *exchange)
{
    static const char *const members[] = { "readers", NULL };
    struct readers readers = { "" };
    struct error err;
    json_t *body = exchange_read_json(exchange, &err);

    if (body && fields_check_known(body, "", members, &err) &&
        read_readers_field(exchange, json_object_get(body, "readers"), &readers, &err) &&
        dataset_set_readers(store_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange), &readers,
                            &err))
        describe(exchange);
    else
        reply_problem(exchange, &err);
    json_decref(body);
}

/* Uploading. */

static struct dataset_upload **upload_of(struct exchange *exchange)
{
    return exchange_state(exchange);
}

static bool begin_upload(struct exchange *exchange, struct error *err)
{
    static const char *const truths[] = { "false", "true", NULL };
    const char *media_type = exchange_header(exchange, "Content-Type");
    const char *unless = exchange_header(exchange, "If-None-Match"), *names = exchange_parameter(exchange, "readers");
    struct readers readers = { "" };
    int choice = -1, circular = -1;

    if (media_type && strncasecmp(media_type, "multipart/", strlen("multipart/")) == 0)
        return error_set(err, ERROR_INVALID, "the body must be the file itself and not a form: use curl -T FILE");
    if (!exchange_choice(exchange, "type", type_names, &choice, err) ||
        !exchange_choice(exchange, "circular", truths, &circular, err) ||
        (names && !read_readers_parameter(exchange, names, &readers, err)))
        return false;
    if (choice == SEQUENCE_TEXT && circular > 0)
        return error_set(err, ERROR_INVALID, "text cannot be circular; leave out ?circular= or ?type=text");
    const enum sequence_type type = (enum sequence_type)choice;
    const struct upload_options options = {
        .name = exchange_segment(exchange, 0),
        .client = exchange_owner(exchange),
        .type = choice < 0 ? NULL : &type,
        .readers = names ? &readers : NULL,
        .topology = circular < 0 ? TOPOLOGY_AS_STATED
                    : circular   ? TOPOLOGY_CIRCULAR
                                 : TOPOLOGY_LINEAR,
        .is_cancelled = exchange_abandonment(exchange),
        .must_be_new = unless && strcmp(unless, "*") == 0,
    };
    *upload_of(exchange) = dataset_upload_begin(store_of(exchange), &options, exchange_service(exchange)->limits, err);
    return *upload_of(exchange) != NULL;
}

/* A refused upload gives its room on the disk back at once, however long the client goes on sending. */
static void end_upload(struct exchange *exchange)
{
    dataset_upload_destroy(*upload_of(exchange));
    *upload_of(exchange) = NULL;
}

static bool receive_upload(struct exchange *exchange, const void *data, size_t size, struct error *err)
{
    if (dataset_upload_write(*upload_of(exchange), data, size, err) &&
        exchange_claim_for_reading(exchange, dataset_upload_unzipped(*upload_of(exchange)), err))
        return true;
    end_upload(exchange);
    return false;
}

static void complete_upload(struct exchange *exchange)
{
    struct warnings warnings = { 0 };
    struct bytes body = { 0 };
    struct dataset dataset;
    struct error err;
    bool has_replaced;
    const bool ok = dataset_upload_finish(*upload_of(exchange), &dataset, &warnings, &has_replaced, &err);

    end_upload(exchange);
    if (!ok) {
        reply_problem(exchange, &err);
        return;
    }
    write_dataset(&body, &dataset, &warnings);
    bytes_append_byte(&body, '\n');
    warnings_free(&warnings);
    reply_bytes(exchange, has_replaced ? 200 : 201, MEDIA_JSON, &body);
}

/* Looking a sequence up. A chromosome goes out chunk by chunk. */

struct look_up {
    struct sequence_set *set;
    uint64_t record;
    uint64_t next, end; /* Offsets into the record's letters. */
    bool has_begun;
};

static bool find_range(const struct exchange *exchange, struct look_up *look_up, struct error *err)
{
    const char *name = exchange_segment(exchange, 0), *id = exchange_segment(exchange, 1);
    int64_t start = 1, end = INT64_MAX;

    if (!exchange_integer(exchange, "start", 1, INT64_MAX, &start, err) ||
        !exchange_integer(exchange, "end", 1, INT64_MAX, &end, err) ||
        !(look_up->set = exchange_open_dataset(exchange, name, err)))
        return false;
    if (look_up->set->type == SEQUENCE_TEXT)
        return error_set(err, ERROR_INVALID, "the dataset \"%s\" is text, which has no sequences to look up", name);
    if (!set_file_find(look_up->set, id, &look_up->record))
        return error_set(err, ERROR_NOT_FOUND,
                         "the dataset \"%s\" has no sequence \"%.200s\"; an id is the whole first word of a header",
                         name, id);
    const uint64_t length = sequence_length(look_up->set, look_up->record);
    if ((uint64_t)start > length)
        return error_at(err, ERROR_INVALID, "/start", "start is %" PRId64 ", but the sequence has %" PRIu64 " letters",
                        start, length);
    if (end < start)
        return error_at(err, ERROR_INVALID, "/end", "end is %" PRId64 ", which is before the start, %" PRId64, end,
                        start);
    look_up->next = (uint64_t)start - 1;
    look_up->end = MIN((uint64_t)end, length);
    return true;
}

static enum step pull_sequence(struct exchange *exchange, struct bytes *out)
{
    struct look_up *look_up = exchange_state(exchange);
    const struct sequence_set *set = look_up->set;
    const size_t count = MIN(look_up->end - look_up->next, RENDER_CHUNK_BYTES);

    if (!look_up->has_begun) {
        look_up->has_begun = true;
        bytes_append_text(out, "{\"id\":");
        json_write_string(out, sequence_id(set, look_up->record));
        bytes_append_text(out, ",\"description\":");
        json_write_string(out, sequence_description(set, look_up->record));
        bytes_printf(out, ",\"length\":%" PRIu64 ",\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",\"sequence\":\"",
                     sequence_length(set, look_up->record), look_up->next + 1, look_up->end);
    }
    bytes_append(out, sequence_letters(set, look_up->record) + look_up->next, count);
    look_up->next += count;
    if (look_up->next < look_up->end)
        return STEP_PAUSED;
    bytes_append_text(out, "\"}\n");
    return STEP_DONE;
}

static void look_up_sequence(struct exchange *exchange)
{
    struct error err;

    if (find_range(exchange, exchange_state(exchange), &err))
        reply_stream(exchange, MEDIA_JSON, pull_sequence);
    else
        reply_problem(exchange, &err);
}

static void end_look_up(struct exchange *exchange)
{
    const struct look_up *look_up = exchange_state(exchange);

    sequence_set_release(look_up->set);
}

const struct route dataset_routes[] = {
    { .method = "GET", .path = "/v1/datasets", .handle = list },
    { .method = "GET", .path = "/v1/datasets/{name}", .handle = describe },
    { .method = "PUT",
      .path = "/v1/datasets/{name}",
      .body = BODY_STREAM,
      .parameters = "type readers circular",
      .is_slow = true,
      .state_size = sizeof(struct dataset_upload *),
      .begin = begin_upload,
      .receive = receive_upload,
      .handle = complete_upload,
      .finish = end_upload },
    { .method = "PATCH", .path = "/v1/datasets/{name}", .body = BODY_WHOLE, .is_slow = true, .handle = change_readers },
    { .method = "DELETE", .path = "/v1/datasets/{name}", .is_slow = true, .handle = delete_dataset },
    { .method = "GET",
      .path = "/v1/datasets/{name}/sequences/{id}",
      .parameters = "start end",
      .is_slow = true,
      .state_size = sizeof(struct look_up),
      .handle = look_up_sequence,
      .finish = end_look_up },
    { 0 },
};
