/* A request's body as it comes: gathered, split into a form's parts, or passed on to the pool in blocks.
 *
 * Memory is claimed as bytes arrive and not as they are announced, so a stalled client holds only what it has sent. */
#include <inttypes.h>
#include <strings.h>

#include "api/http/internal.h"
#include "api/http/multipart.h"
#include "base/clock.h"

/* Parsing more JSON than this would hold up an HTTP thread for over half a millisecond. */
#define SMALL_BODY_BYTES ((size_t)16 << 10)
/* A stream's block goes to the pool once it has the first size; at the second, reading waits for the pool. */
#define BLOCK_LEAST_BYTES ((size_t)128 << 10)
#define BLOCK_MOST_BYTES ((size_t)1 << 20)
/* A stream is not kept, but its reader's tables grow with what it unzips to, up to a bound. */
#define STREAM_GROWTH 16
#define STREAM_MOST_BYTES ((uint64_t)64 << 20)
#define PORTION_LEAST_BYTES ((size_t)1 << 10)
#define TURN_SECONDS 0.01
/* Up to this much of a refused body is read before the answer, which keeps the connection usable. */
#define SKIPPED_BYTES ((uint64_t)64 << 10)
/* How long the rest of a refused body is read and dropped. Closing sooner would reset the connection, and a client that
 * reads only after it has sent everything would never see why. */
#define LINGER_SECONDS 10.0

static bool check_size(const struct exchange *exchange, uint64_t size, struct error *err)
{
    const struct limits *limits = exchange_service(exchange)->limits;
    const char *name = "max_json_bytes", *advice = "";
    uint64_t most = limits->max_json_bytes;

    if (exchange->route->body == BODY_STREAM) {
        name = "max_dataset_bytes";
        most = exchange->route->access == ACCESS_CLUSTER ? UINT64_MAX : limits->max_dataset_bytes;
    } else if (exchange->intake.is_form) {
        name = "max_multipart_bytes";
        most = limits->max_multipart_bytes;
    }
    if (exchange->route->body == BODY_JOB)
        advice = "; store large inputs as datasets";
    return size <= most ||
           error_set(err, ERROR_TOO_LARGE, "the body has more than %" PRIu64 " bytes (%s)%s", most, name, advice);
}

static bool begin_part(void *context, const char *name, const char *file_name, struct error *err)
{
    struct intake *intake = context;

    return form_begin_field(&intake->form, name, file_name, &intake->claim, err);
}

static bool append_to_part(void *context, const void *data, size_t size, struct error *err)
{
    struct intake *intake = context;

    return form_append(&intake->form, data, size, &intake->claim, err);
}

bool intake_prepare(struct exchange *exchange, struct error *err)
{
    static const char form_type[] = "multipart/form-data";
    struct intake *intake = &exchange->intake;
    const char *type = exchange->route->body == BODY_JOB ? exchange_header(exchange, "Content-Type") : NULL;

    intake->is_form = type && strncasecmp(type, form_type, strlen(form_type)) == 0;
    intake->portion = PORTION_LEAST_BYTES;
    if (!check_size(exchange, intake->length, err))
        return false;
    if (!intake->is_form)
        return true;
    intake->splitter = multipart_create(type, &(struct multipart_sink){ begin_part, append_to_part, intake }, err);
    return intake->splitter != NULL;
}

void intake_clear(struct intake *intake)
{
    multipart_destroy(intake->splitter);
    intake->splitter = NULL;
    form_clear(&intake->form);
    bytes_free(&intake->data);
    bytes_free(&intake->passing);
    claim_drop(&intake->claim, intake->claim.bytes);
    claim_drop(&intake->reader_claim, intake->reader_claim.bytes);
}

void intake_refuse(struct exchange *exchange)
{
    struct intake *intake = &exchange->intake;
    struct listener *listener = exchange->listener;
    const bool is_short = intake->has_length && intake->length - intake->received <= SKIPPED_BYTES;

    intake->is_refused = true;
    intake_clear(intake);
    if (is_short && !exchange->reply.closes && exchange->reply.code != ERROR_TOO_LARGE) {
        exchange_credit(exchange, 0);
        return;
    }
    pthread_mutex_lock(&listener->lock);
    exchange->connection->deadline =
        clock_seconds() + MIN(LINGER_SECONDS, (double)listener->service->limits->max_stall_seconds);
    exchange->was_told = !listener_has_tls(listener) && !exchange->connection->was_cut;
    pthread_mutex_unlock(&listener->lock);
    if (exchange->was_told)
        reply_send_directly(&exchange->reply, exchange->id, exchange->connection->socket);
}

/* A few bytes may unzip to gigabytes, so a block goes in portions that are sized by their time, and other requests get
 * the thread in between. True once the block has passed. */
static bool pass_for_a_turn(struct exchange *exchange, exchange_step again)
{
    struct intake *intake = &exchange->intake;
    const double began = clock_seconds();
    struct error err;

    for (double now = began; intake->passed < intake->passing.size;) {
        const size_t size = MIN(intake->passing.size - intake->passed, intake->portion);
        const double before = now;

        if (intake->has_error)
            return false;
        if (now - began >= TURN_SECONDS) {
            exchange_offload(exchange, again);
            return false;
        }
        if (!exchange->route->receive(exchange, intake->passing.data + intake->passed, size, &err)) {
            reply_problem(exchange, &err);
            return false;
        }
        intake->passed += size;
        now = clock_seconds();
        intake->portion = now - before < TURN_SECONDS / 2 ? MIN(2 * intake->portion, BLOCK_MOST_BYTES)
                                                          : MAX(intake->portion / 2, PORTION_LEAST_BYTES);
    }
    return true;
}

static void pass_block(struct exchange *exchange)
{
    pass_for_a_turn(exchange, pass_block);
}

/* The two blocks trade places, so that the network fills one while the pool reads the other. */
static void swap_blocks(struct intake *intake)
{
    const struct bytes emptied = intake->passing;

    intake->passing = intake->data;
    intake->data = emptied;
    intake->data.size = intake->passed = 0;
}

/* Under a small budget these two claims stop short, so that a large upload is still possible. */
bool exchange_claim_for_reading(struct exchange *exchange, uint64_t unzipped, struct error *err)
{
    struct memory_claim *claim = &exchange->intake.reader_claim;
    const uint64_t most = MIN(STREAM_MOST_BYTES, claim->budget->share->most / 16);
    const uint64_t wanted = MIN(unzipped, most / STREAM_GROWTH) * STREAM_GROWTH;

    return wanted <= claim->bytes || claim_add(claim, wanted - claim->bytes, err);
}

static bool keep_block(struct intake *intake, const char *data, size_t size)
{
    const uint64_t most = MIN(2 * BLOCK_MOST_BYTES, intake->claim.budget->share->most / 32);

    if (!claim_add(&intake->claim, MIN(size, most - intake->claim.bytes), &intake->error))
        return false;
    bytes_append(&intake->data, data, size);
    return bytes_check(&intake->data, &intake->error);
}

static bool keep(struct exchange *exchange, const char *data, size_t size)
{
    struct intake *intake = &exchange->intake;
    struct error *err = &intake->error;

    if (!check_size(exchange, intake->received + size, err))
        return false;
    if (intake->is_form)
        return multipart_feed(intake->splitter, data, size, err);
    if (exchange->route->body == BODY_STREAM)
        return keep_block(intake, data, size);
    return exchange->route->body == BODY_NONE || claim_append(&intake->claim, &intake->data, data, size, err);
}

enum MHD_Result intake_take(struct exchange *exchange, const char *data, size_t *size)
{
    struct intake *intake = &exchange->intake;
    const bool is_stream = !intake->is_refused && exchange->route->body == BODY_STREAM;
    bool is_lent = is_stream && exchange_is_lent(exchange);

    /* The chunk is left untaken, or libmicrohttpd would go on with a chunked body while the connection is suspended. */
    if (is_lent && (intake->data.size >= BLOCK_MOST_BYTES || intake->error.code)) {
        const enum parking parking = exchange_park(exchange);

        if (parking != GO_ON)
            return parking == PARKED ? MHD_YES : MHD_NO;
        is_lent = false;
    }
    if (!intake->is_refused && !intake->error.code && keep(exchange, data, *size))
        exchange_credit(exchange, *size);
    intake->has_error = intake->error.code != ERROR_NONE;
    intake->received += *size;
    *size = 0;
    if (intake->is_refused || is_lent)
        return MHD_YES;
    if (intake->error.code && !exchange->reply.status)
        reply_problem(exchange, &intake->error);
    if (exchange->reply.status) {
        intake_refuse(exchange);
    } else if (is_stream && intake->data.size >= BLOCK_LEAST_BYTES) {
        swap_blocks(intake);
        exchange_lend(exchange, pass_block);
    }
    return MHD_YES;
}

static void pass_last_block(struct exchange *exchange)
{
    if (pass_for_a_turn(exchange, pass_last_block))
        exchange->route->handle(exchange);
}

/* Opening a dataset may wait for the disk or another node. An escape could spell the word too. */
static bool may_name_dataset(const struct bytes *json)
{
    return json->size && (memmem(json->data, json->size, "dataset", 7) || memmem(json->data, json->size, "\\u", 2));
}

void intake_end(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    struct intake *intake = &exchange->intake;

    intake->is_large = intake->is_form || intake->data.size > SMALL_BODY_BYTES;
    if (route->body == BODY_STREAM)
        swap_blocks(intake);
    if (intake->error.code || (intake->splitter && !multipart_finish(intake->splitter, &intake->error)))
        reply_problem(exchange, &intake->error);
    else if (route->body == BODY_STREAM)
        exchange_offload(exchange, pass_last_block);
    else if (route->is_slow || intake->is_large || (route->body == BODY_JOB && may_name_dataset(&intake->data)))
        exchange_offload(exchange, route->handle);
    else
        exchange->next = route->handle;
}

const struct bytes *exchange_body(const struct exchange *exchange)
{
    return &exchange->intake.data;
}
