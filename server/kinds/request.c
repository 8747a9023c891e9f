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

const json_t *request_target_datasets(const struct request *request)
{
    return json_object_get(json_object_get(request->fields, "target"), "datasets");
}

const char *request_part_name(const struct request *request, const char *field, size_t part)
{
    static const char *const further[MOST_TARGET_DATASETS - 1] = {
        "target 2",  "target 3",  "target 4",  "target 5",  "target 6",  "target 7",  "target 8",  "target 9",
        "target 10", "target 11", "target 12", "target 13", "target 14", "target 15", "target 16",
    };
    const size_t count = strcmp(field, "target") == 0 ? json_array_size(request_target_datasets(request)) : 0;

    return part == 0 ? field : part < MIN(count, MOST_TARGET_DATASETS) ? further[part - 1] : NULL;
}

static bool attach_target_datasets(struct request *request, const char *field, dataset_opener *open, void *context,
                                   struct error *err)
{
    static const char *const members[] = { "datasets", NULL };
    const json_t *names = request_target_datasets(request), *name;
    char pointer[sizeof err->pointer];
    size_t part;

    if (!fields_check_known(json_object_get(request->fields, field), "/target", members, err))
        return false;
    if (!json_array_size(names) || json_array_size(names) > MOST_TARGET_DATASETS)
        return error_at(err, ERROR_INVALID, "/target/datasets", "datasets must be an array of 1 to %d names",
                        MOST_TARGET_DATASETS);
    json_array_foreach (names, part, name) {
        snprintf(pointer, sizeof pointer, "/target/datasets/%zu", part);
        if (!json_is_string(name) || strlen(json_string_value(name)) != json_string_length(name))
            return error_at(err, ERROR_INVALID, pointer, "item %zu of datasets is not a name", part + 1);
        for (size_t earlier = 0; earlier < part; earlier++)
            if (json_equal(name, json_array_get(names, earlier)))
                return error_at(err, ERROR_INVALID, pointer, "the dataset %.128s is named twice",
                                json_string_value(name));
        struct sequence_set *set = open(context, json_string_value(name), err);
        if (!set)
            return error_at(err, err->code, pointer, "%s", err->message);
        if (!request_attach(request, request_part_name(request, field, part), set, err))
            return false;
    }
    return true;
}

static bool attach_dataset(struct request *request, const char *field, dataset_opener *open, void *context,
                           struct error *err)
{
    static const char *const members[] = { "dataset", NULL };
    const json_t *value = json_object_get(request->fields, field);
    const char *name = "";
    char pointer[sizeof err->pointer / 2], name_pointer[sizeof err->pointer];

    if (strcmp(field, "target") == 0 && request_target_datasets(request))
        return attach_target_datasets(request, field, open, context, err);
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
