/* POST /v1/datasets/{name}/sequences: many sequences, or the whole dataset, as FASTA. */
#include <stdlib.h>

#include "api/route.h"
#include "base/fields.h"
#include "store/datasets/retrieval.h"

#define MEDIA_PROBLEM "application/problem+json"
/* So many missing ids fit in a message. */
#define MISSING_NAMED 8

struct fetch {
    struct retrieval *retrieval;
    bool is_text, skips_missing;
};

static bool prepare(struct exchange *exchange, const json_t *body, json_t *missing, struct error *err)
{
    static const char *const fields[] = { "ids", "skip_missing", NULL };
    struct fetch *fetch = exchange_state(exchange);
    const json_t *ids = field_get(body, "ids");

    if (!fields_check_known(body, "", fields, err) || !field_boolean(body, "skip_missing", &fetch->skips_missing, err))
        return false;
    if (ids && !json_is_array(ids))
        return error_at(err, ERROR_INVALID, "/ids", "ids must be an array of strings");
    struct sequence_set *set = exchange_open_dataset(exchange, exchange_segment(exchange, 0), err);
    if (!set)
        return false;
    fetch->is_text = set->type == SEQUENCE_TEXT;
    fetch->retrieval = retrieval_create(set, ids, missing, err);
    sequence_set_release(set);
    return fetch->retrieval;
}

static void describe_missing(const char *dataset, const json_t *missing, struct error *err)
{
    const size_t count = json_array_size(missing);
    struct bytes names = { 0 };

    for (size_t i = 0; i < MIN(count, MISSING_NAMED); i++)
        bytes_printf(&names, "%s\"%.36s%s\"", i ? ", " : "", json_string_value(json_array_get(missing, i)),
                     json_string_length(json_array_get(missing, i)) > 36 ? "..." : "");
    if (count > MISSING_NAMED)
        bytes_printf(&names, " and %zu more", count - MISSING_NAMED);
    error_fill(err, ERROR_NOT_FOUND, "/ids", "the dataset \"%s\" has no sequence %s", dataset, bytes_text(&names));
    bytes_free(&names);
}

/* The problem's `missing` has them all. */
static void refuse_missing(struct exchange *exchange, json_t *missing, const struct error *err)
{
    struct bytes body = { 0 };

    problem_write_json(err, &body);
    json_t *problem = json_loads(bytes_text(&body), 0, NULL);
    char *text = json_object_set(problem, "missing", missing) == 0 ? json_dumps(problem, JSON_COMPACT) : NULL;
    body.size = 0;
    bytes_printf(&body, "%s\n", text ? text : "");
    body.failed |= !text;
    free(text);
    json_decref(problem);
    reply_bytes(exchange, 404, MEDIA_PROBLEM, &body);
}

static enum step pull(struct exchange *exchange, struct bytes *out)
{
    const struct fetch *fetch = exchange_state(exchange);

    return retrieval_continue(fetch->retrieval, RENDER_CHUNK_BYTES, out) ? STEP_DONE : STEP_PAUSED;
}

static void reply_sequences(struct exchange *exchange, json_t *missing)
{
    const struct fetch *fetch = exchange_state(exchange);
    struct warnings warnings = { 0 };
    struct error err;

    if (json_array_size(missing)) {
        describe_missing(exchange_segment(exchange, 0), missing, &err);
        if (!fetch->skips_missing) {
            refuse_missing(exchange, missing, &err);
            return;
        }
        warnings_add(&warnings, "%s", err.message);
        reply_warnings(exchange, &warnings);
        warnings_free(&warnings);
    }
    reply_stream(exchange, fetch->is_text ? "application/octet-stream" : MEDIA_TEXT, pull);
}

static void send_sequences(struct exchange *exchange)
{
    struct error err;
    json_t *missing = json_array(),
           *body = exchange_body(exchange)->size ? exchange_read_json(exchange, &err) : json_object();

    if (!missing)
        error_no_memory(&err);
    if (missing && body && prepare(exchange, body, missing, &err))
        reply_sequences(exchange, missing);
    else
        reply_problem(exchange, &err);
    json_decref(body);
    json_decref(missing);
}

static void end_fetch(struct exchange *exchange)
{
    retrieval_destroy(((struct fetch *)exchange_state(exchange))->retrieval);
}

const struct route sequence_routes[] = {
    { "POST", "/v1/datasets/{name}/sequences", .body = BODY_WHOLE, .is_slow = true, .state_size = sizeof(struct fetch),
      .handle = send_sequences, .finish = end_fetch },
    { 0 },
};
