/* From a body, JSON or form, to a request whose stored inputs are attached. */
#include "api/http/internal.h"
#include "api/http/json_body.h"
#include "base/fields.h"
#include "store/datasets/datasets.h"

static bool find_kind(const char *name, const struct job_kind **kind, struct error *err)
{
    struct bytes names = { 0 };

    if (name && (*kind = kind_find(name)))
        return true;
    for (const struct job_kind *const *each = kinds_all(); *each; each++)
        bytes_printf(&names, "%s%s", names.size ? ", " : "", (*each)->name);
    if (name)
        error_fill(err, ERROR_INVALID, "/kind", "kind is \"%.40s\"; it must be one of %s", name, bytes_text(&names));
    else
        error_fill(err, ERROR_INVALID, "/kind", "kind is missing; it must be one of %s", bytes_text(&names));
    bytes_free(&names);
    return false;
}

json_t *exchange_read_json(struct exchange *exchange, struct error *err)
{
    struct intake *intake = &exchange->intake;
    struct json_allowance allowance = { .limits = exchange_service(exchange)->limits, .claim = &intake->claim };

    if (!intake->data.size) {
        error_fill(err, ERROR_UNREADABLE, "", "the body is empty; send a JSON object%s",
                   exchange->route->body == BODY_JOB ? " or a multipart/form-data form" : "");
        return NULL;
    }
    json_t *body = json_read_bounded(intake->data.data, intake->data.size, "the body", &allowance, err);
    claim_free(&intake->claim, &intake->data);
    if (!body || json_is_object(body))
        return body;
    json_decref(body);
    error_fill(err, ERROR_INVALID, "", "the body must be a JSON object");
    return NULL;
}

/* A body that was written for /v1/jobs may go to its kind's own route as it is. */
static bool take_kind(struct request *request, const struct job_kind **kind, struct error *err)
{
    const char *name = NULL;

    if (!field_string(request->fields, "kind", &name, err) || (!*kind && !find_kind(name, kind, err)))
        return false;
    if (name && strcmp(name, (*kind)->name) != 0)
        return error_at(err, ERROR_INVALID, "/kind", "kind is \"%.40s\", but this route runs %s", name, (*kind)->name);
    json_object_del(request->fields, "kind");
    return true;
}

struct sequence_set *exchange_open_dataset(const struct exchange *exchange, const char *name, struct error *err)
{
    return dataset_open(exchange_service(exchange)->store, name, exchange_owner(exchange), err);
}

static struct sequence_set *open_dataset(void *exchange, const char *name, struct error *err)
{
    return dataset_check_name(name, err) ? exchange_open_dataset(exchange, name, err) : NULL;
}

bool exchange_read_job(struct exchange *exchange, const struct job_kind **kind, struct request *request,
                       struct error *err)
{
    const struct service *service = exchange_service(exchange);
    struct intake *intake = &exchange->intake;
    bool ok;

    if (intake->is_form)
        ok = (*kind || find_kind(form_text(&intake->form, "kind"), kind, err)) &&
             form_convert(&intake->form, *kind, service->limits, &intake->claim, request, err);
    else
        ok = (request->fields = exchange_read_json(exchange, err)) != NULL;
    return ok && take_kind(request, kind, err) &&
           request_attach_datasets(request, (*kind)->fields, open_dataset, exchange, err);
}

uint64_t exchange_take_input_memory(struct exchange *exchange)
{
    const uint64_t bytes = exchange->intake.claim.bytes;

    claim_drop(&exchange->intake.claim, bytes);
    return bytes;
}
