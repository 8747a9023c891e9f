/* /v1/datasets: upload, list, describe, delete, and look a sequence up. */
#include <inttypes.h>
#include <strings.h>

#include "api/route.h"
#include "api/routes/timestamp.h"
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

static void write_dataset(struct bytes *out, const struct dataset *dataset, const struct warnings *warnings)
{
    bytes_append_text(out, "{\"name\":");
    json_write_string(out, dataset->name);
    bytes_printf(out, ",\"type\":\"%s\",\"sequences\":%" PRIu64 ",\"letters\":%" PRIu64 ",\"sha256\":",
                 type_names[dataset->type], dataset->sequences, dataset->letters);
    json_write_string(out, dataset->sha256);
    bytes_append_text(out, ",\"owner\":");
    if (dataset->owner[0])
        json_write_string(out, dataset->owner);
    else
        bytes_append_text(out, "null");
    bytes_append_text(out, ",\"created\":");
    json_write_timestamp(out, dataset->created);
    bytes_printf(out, ",\"damaged\":%s,\"warnings\":", dataset->is_damaged ? "true" : "false");
    warnings_write_json(warnings, out);
    bytes_append_byte(out, '}');
}

static bool write_dataset_by_name(struct store *store, const char *name, struct bytes *out, struct error *err)
{
    struct warnings warnings = { 0 };
    struct dataset dataset;

    if (!dataset_describe(store, name, &dataset, &warnings, err))
        return false;
    write_dataset(out, &dataset, &warnings);
    warnings_free(&warnings);
    return true;
}

static void list(struct exchange *exchange)
{
    struct bytes datasets = { 0 }, body = { 0 };
    struct error deleted_meanwhile;

    dataset_list(store_of(exchange), &datasets);
    bytes_append_text(&body, "{\"datasets\":[");
    const size_t empty_size = body.size;
    for (size_t i = 0; i < BYTES_COUNT(&datasets, struct dataset); i++)
        if (write_dataset_by_name(store_of(exchange), BYTES_ITEMS(&datasets, struct dataset)[i].name, &body,
                                  &deleted_meanwhile))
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

    if (!write_dataset_by_name(store_of(exchange), exchange_segment(exchange, 0), &body, &err)) {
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

/* Uploading. */

static struct dataset_upload **upload_of(struct exchange *exchange)
{
    return exchange_state(exchange);
}

static bool begin_upload(struct exchange *exchange, struct error *err)
{
    const char *media_type = exchange_header(exchange, "Content-Type");
    int choice = -1;

    if (media_type && strncasecmp(media_type, "multipart/", strlen("multipart/")) == 0)
        return error_set(err, ERROR_INVALID, "the body must be the file itself and not a form: use curl -T FILE");
    if (!exchange_choice(exchange, "type", type_names, &choice, err))
        return false;
    const enum sequence_type type = (enum sequence_type)choice;
    *upload_of(exchange) =
        dataset_upload_begin(store_of(exchange), exchange_segment(exchange, 0), exchange_owner(exchange),
                             choice < 0 ? NULL : &type, exchange_service(exchange)->limits, err);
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
    if (dataset_upload_write(*upload_of(exchange), data, size, err))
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

/* Looking a sequence up. A chromosome goes out piece by piece. */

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
        !(look_up->set = dataset_open(store_of(exchange), name, err)))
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
      .parameters = "type",
      .is_slow = true,
      .state_size = sizeof(struct dataset_upload *),
      .begin = begin_upload,
      .receive = receive_upload,
      .handle = complete_upload,
      .finish = end_upload },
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
