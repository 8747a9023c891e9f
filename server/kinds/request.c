#include "kinds/request.h"

#include <stdio.h>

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

struct sequence_set *request_attachment(const struct request *request, const char *field)
{
    for (size_t i = 0; i < request->attachment_count; i++)
        if (strcmp(request->attachments[i].field, field) == 0)
            return request->attachments[i].set;
    return NULL;
}

void request_clear(struct request *request)
{
    for (size_t i = 0; i < request->attachment_count; i++)
        sequence_set_release(request->attachments[i].set);
    json_decref(request->fields);
    *request = (struct request){ 0 };
}
