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

static bool is_file_name(const char *text)
{
    static const char *const endings[] = { "fa",    "fasta", "fas", "fna",  "faa",  "fsa", "fq",
                                           "fastq", "gb",    "gbk", "gbff", "embl", "ab1", "aln",
                                           "sto",   "seq",   "txt", "gz",   "xz",   "bz2", "zst" };
    const char *dot = strrchr(text, '.');

    for (size_t i = 0; dot && dot > text && !strpbrk(text, ">@ \r\n") && i < COUNT_OF(endings); i++)
        if (strcmp(dot + 1, endings[i]) == 0)
            return true;
    return false;
}

/* A name such as "db" or "nr" is a fine peptide, against which a search would quietly find nothing. */
static bool check_is_no_name(struct exchange *exchange, const char *field, const char *text, struct error *err)
{
    char pointer[sizeof err->pointer];
    struct dataset dataset;
    struct error absent;

    if (!text || strnlen(text, DATASET_NAME_LENGTH + 1) > DATASET_NAME_LENGTH || !text[strspn(text, "ACGTUacgtu")])
        return true;
    snprintf(pointer, sizeof pointer, "/%s", field);
    if (dataset_describe(exchange_service(exchange)->store, text, exchange_owner(exchange), &dataset, NULL, &absent))
        return error_at(err, ERROR_INVALID, pointer,
                        "%s is \"%s\", the name of a dataset; to use that, give %s_dataset in a form, or {\"dataset\": "
                        "\"%s\"} in JSON. If these letters are meant, put a line such as \">name\" above them",
                        field, text, field, text);
    if (is_file_name(text))
        return error_at(err, ERROR_INVALID, pointer,
                        "%s is \"%s\", the name of a file; send its content, as curl does with -F %s=@%s", field, text,
                        field, text);
    return true;
}

/* In `fields`, or without them in the form. */
static bool check_has_no_names(struct exchange *exchange, const struct job_kind *kind, const json_t *fields,
                               struct error *err)
{
    for (const struct field_spec *spec = kind->fields; spec->name; spec++)
        if (spec->type == FIELD_SEQUENCES &&
            !check_is_no_name(exchange, spec->name,
                              fields ? json_string_value(json_object_get(fields, spec->name))
                                     : form_text(&exchange->intake.form, spec->name),
                              err))
            return false;
    return true;
}

bool exchange_read_job(struct exchange *exchange, const struct job_kind **kind, struct request *request,
                       struct error *err)
{
    const struct service *service = exchange_service(exchange);
    struct intake *intake = &exchange->intake;
    bool ok;

    if (intake->is_form)
        ok = (*kind || find_kind(form_text(&intake->form, "kind"), kind, err)) &&
             check_has_no_names(exchange, *kind, NULL, err) &&
             form_convert(&intake->form, *kind, service->limits, &intake->claim, request, err);
    else
        ok = (request->fields = exchange_read_json(exchange, err)) != NULL;
    return ok && take_kind(request, kind, err) && check_has_no_names(exchange, *kind, request->fields, err) &&
           request_attach_datasets(request, (*kind)->fields, open_dataset, exchange, err);
}

uint64_t exchange_take_input_memory(struct exchange *exchange)
{
    const uint64_t bytes = exchange->intake.claim.bytes;

    claim_drop(&exchange->intake.claim, bytes);
    return bytes;
}
