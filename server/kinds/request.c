#include "kinds/request.h"

#include <stdio.h>

#include "base/fields.h"

bool request_attach(struct request *request, const char *field, struct sequence_set *set, struct error *err)
{
    char pointer[sizeof err->pointer];

    if (!request_attachment(request, field) && request->attachment_count < REQUEST_MOST_ATTACHMENTS) {
        request->attachments[request->attachment_count++] = (struct attachment){ field, set };
        return true;
    }
    sequence_set_release(set);
    snprintf(pointer, sizeof pointer, "/%s", field);
    return error_at(err, ERROR_INVALID, pointer, "%s is given more than once", field);
}

bool request_note_origin(struct request *request, const char *field, const char *what, const char *name,
                         struct error *err)
{
    if (!request->origins)
        request->origins = json_object();
    return json_object_set_new(request->origins, field, json_pack("{so}", what, json_of_text(name, strlen(name)))) ==
               0 ||
           error_no_memory(err);
}

struct sequence_set *request_attachment(const struct request *request, const char *field)
{
    for (size_t i = 0; i < request->attachment_count; i++)
        if (strcmp(request->attachments[i].field, field) == 0)
            return request->attachments[i].set;
    return NULL;
}

static bool attach_dataset(struct request *request, const char *field, dataset_opener *open, void *context,
                           struct error *err)
{
    static const char *const members[] = { "dataset", NULL };
    const json_t *value = json_object_get(request->fields, field);
    const char *name = "";
    char pointer[sizeof err->pointer / 2], name_pointer[sizeof err->pointer];

    if (!json_object_get(value, "dataset"))
        return true;
    snprintf(pointer, sizeof pointer, "/%s", field);
    snprintf(name_pointer, sizeof name_pointer, "%s/dataset", pointer);
    if (request_attachment(request, field))
        return error_at(err, ERROR_INVALID, pointer, "give either %s or %s_dataset, not both", field, field);
    if (!fields_check_known(value, pointer, members, err))
        return false;
    struct sequence_set *set = NULL;
    if (field_string(value, "dataset", &name, err) && request_note_origin(request, field, "dataset", name, err))
        set = open(context, name, err);
    if (!set)
        return error_at(err, err->code, name_pointer, "%s", err->message);
    json_object_del(request->fields, field);
    return request_attach(request, field, set, err);
}

bool request_attach_datasets(struct request *request, const struct field_spec *fields, dataset_opener *open,
                             void *context, struct error *err)
{
    for (const struct field_spec *field = fields; field->name; field++)
        if (field_is_attachable(field) && !attach_dataset(request, field->name, open, context, err))
            return false;
    return true;
}

void request_clear(struct request *request)
{
    for (size_t i = 0; i < request->attachment_count; i++)
        sequence_set_release(request->attachments[i].set);
    json_decref(request->fields);
    json_decref(request->origins);
    *request = (struct request){ 0 };
}
