/* One HTTP request and its answer, as a route's functions see it.
 *
 * A route goes forward in steps. Each step ends by doing exactly one of three things: it replies, it waits, or it
 * offloads. The steps of one exchange never overlap, and only a step may use the exchange, except that any thread may
 * call exchange_wake(). Different exchanges run at the same time. A step on an HTTP thread must not block. */
#pragma once

#include "api/service.h"
#include "kinds/kind.h"

struct exchange;
typedef void (*exchange_step)(struct exchange *exchange);

/* The request. Strings are borrowed and last as long as the exchange. */

const struct service *exchange_service(const struct exchange *exchange);
/* The route's own `state_size` bytes. */
void *exchange_state(struct exchange *exchange);
/* The name of the client's API key; "" when the server has none. */
const char *exchange_owner(const struct exchange *exchange);
bool exchange_knows_key(const struct exchange *exchange, const char *name);
const char *exchange_method(const struct exchange *exchange);
/* The path and the query as they were sent, still escaped. */
const char *exchange_target(const struct exchange *exchange);
/* The decoded segment that the route's `index`th {name} stands for, from 0. It may hold slashes and any byte but NUL.
 */
const char *exchange_segment(const struct exchange *exchange, unsigned index);
/* These two are NULL for what is absent. */
const char *exchange_header(const struct exchange *exchange, const char *name);
const char *exchange_parameter(const struct exchange *exchange, const char *name);

/* Typed query parameters. Each leaves `*value` as it is when the parameter is absent. */
MUST_USE bool exchange_integer(const struct exchange *exchange, const char *name, int64_t least, int64_t most,
                               int64_t *value, struct error *err);
MUST_USE bool exchange_number(const struct exchange *exchange, const char *name, double least, double most,
                              double *value, struct error *err);
/* The index of the parameter's word in `choices`, which ends in NULL. */
MUST_USE bool exchange_choice(const struct exchange *exchange, const char *name, const char *const *choices, int *value,
                              struct error *err);
/* The parameters of a route that gives a result. */
#define OUTPUT_PARAMETERS "format columns header"
struct output_request exchange_output_request(const struct exchange *exchange);

/* A new reference to a dataset that the client may read; any other is ERROR_NOT_FOUND. It may have to be checked, or
 * fetched from another node, so this runs on the pool. */
struct sequence_set *exchange_open_dataset(const struct exchange *exchange, const char *name, struct error *err);

/* For BODY_STREAM, in receive(): counts the memory of a reader whose input has come to `unzipped` bytes. */
MUST_USE bool exchange_claim_for_reading(struct exchange *exchange, uint64_t unzipped, struct error *err);
/* For BODY_WHOLE. */
const struct bytes *exchange_body(const struct exchange *exchange);
/* For BODY_WHOLE, once: the body as a JSON object within the limits, for the caller to release. */
json_t *exchange_read_json(struct exchange *exchange, struct error *err);
/* For BODY_JOB, once, in handle(): fills the zeroed `request`, with files and datasets attached. If `*kind` is NULL,
 * the body's "kind" field sets it and is taken out. Clear `request` whether or not this succeeds. */
MUST_USE bool exchange_read_job(struct exchange *exchange, const struct job_kind **kind, struct request *request,
                                struct error *err);
/* What the request that exchange_read_job() filled holds on the heap. The exchange stops counting it against the memory
 * budget, so pass it on as the submission's `input_memory`. */
uint64_t exchange_take_input_memory(struct exchange *exchange);

/* Going on later. If the client hangs up meanwhile, `next` may never run; the route's finish() always does. */

/* Runs `next` on the pool, where it may block. A step that is there already goes to the back of its key's queue. */
void exchange_offload(struct exchange *exchange, exchange_step next);
/* Runs `next` on an HTTP thread after exchange_wake(), at `deadline` (on clock_seconds()), or when the server begins to
 * stop. `next` looks for itself at what has changed, and may wait again. */
void exchange_wait(struct exchange *exchange, double deadline, exchange_step next);
/* Thread-safe, quick, and safe under the caller's own locks. A wake that comes before the wait is kept. */
void exchange_wake(struct exchange *exchange);
/* For a waker that finish() cannot call off: while it holds a reference, exchange_wake() stays safe. Thread-safe. */
struct exchange *exchange_retain(struct exchange *exchange);
void exchange_release(struct exchange *exchange);
/* A flag that is set once the client has gone, for long steps to look at. */
const _Atomic bool *exchange_abandonment(const struct exchange *exchange);
/* True from SIGTERM on: long polls and event streams should answer with what they have. */
bool exchange_is_draining(const struct exchange *exchange);

/* Replying. */

/* Appends the problem document for `err`. */
void problem_write_json(const struct error *err, struct bytes *out);

/* Adds a header to the reply that follows. Both strings are copied. */
void reply_header(struct exchange *exchange, const char *name, const char *value);
#define WARNING_HEADER "Alignd-Warning"
/* Adds one such header for each warning, or as many as a proxy would pass and then one that counts the rest. */
void reply_warnings(struct exchange *exchange, const struct warnings *warnings);
/* A problem document, with the status of the error's code; 429 and 503 get a Retry-After unless one was added. */
void reply_problem(struct exchange *exchange, const struct error *err);
void reply_empty(struct exchange *exchange, unsigned status);
/* Takes over `body` and leaves it empty. A body that failed to grow becomes a problem. */
void reply_bytes(struct exchange *exchange, unsigned status, const char *media_type, struct bytes *body);
/* `data` lasts as long as the program, as an embedded file does. */
void reply_constant(struct exchange *exchange, const char *media_type, const void *data, size_t size);
/* `size` bytes of a file from `offset`. Takes over the descriptor. */
void reply_file(struct exchange *exchange, const char *media_type, int descriptor, uint64_t offset, uint64_t size);

/* Appends the next chunk of a body, of about RENDER_CHUNK_BYTES, to the empty `out`. Returns STEP_PAUSED while more
 * follows and STEP_DONE with the last chunk; STEP_FAILED cuts the connection, so the client sees the body is not whole.
 * It runs on an HTTP thread, and the first time within the reply call. */
typedef enum step (*exchange_pull)(struct exchange *exchange, struct bytes *out);

/* A 200 whose body is pulled as the client takes it. A body of one chunk goes out with its length. */
void reply_stream(struct exchange *exchange, const char *media_type, exchange_pull pull);
/* A body that is made elsewhere. After a pull that pauses without appending anything, the stream sleeps until
 * exchange_wake() or the start of draining. */
void reply_relay(struct exchange *exchange, unsigned status, const char *media_type, exchange_pull pull);
/* Server-sent events: the same, with a heartbeat while it sleeps. */
void reply_events(struct exchange *exchange, exchange_pull pull);
