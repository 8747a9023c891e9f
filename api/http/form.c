#include "api/http/form.h"

#include <stdio.h>

#include "api/http/json_body.h"
#include "base/text_view.h"
#include "kinds/field_reader.h"

static struct form_field *form_fields(const struct form *form, size_t *count)
{
    *count = BYTES_COUNT(&form->fields, struct form_field);
    return BYTES_ITEMS(&form->fields, struct form_field);
}

bool form_begin_field(struct form *form, const char *name, const char *file_name, struct memory_claim *claim,
                      struct error *err)
{
    struct form_field field = { 0 };

    if (BYTES_COUNT(&form->fields, struct form_field) == FORM_MOST_PARTS)
        return error_set(err, ERROR_TOO_LARGE, "the form has more than %d parts", FORM_MOST_PARTS);
    snprintf(field.name, sizeof field.name, "%s", name);
    snprintf(field.file_name, sizeof field.file_name, "%s", file_name);
    return claim_append(claim, &form->fields, &field, sizeof field, err);
}

bool form_append(struct form *form, const void *data, size_t size, struct memory_claim *claim, struct error *err)
{
    size_t count;
    struct form_field *fields = form_fields(form, &count);

    return claim_append(claim, &fields[count - 1].content, data, size, err);
}

const char *form_text(struct form *form, const char *name)
{
    size_t count;
    struct form_field *fields = form_fields(form, &count);

    for (size_t i = 0; i < count; i++)
        if (strcmp(fields[i].name, name) == 0)
            return bytes_text(&fields[i].content);
    return NULL;
}

void form_clear(struct form *form)
{
    size_t count;
    struct form_field *fields = form_fields(form, &count);

    for (size_t i = 0; i < count; i++)
        bytes_free(&fields[i].content);
    bytes_free(&form->fields);
}

static bool claim_bytes(void *allowance, uint64_t bytes, struct error *err)
{
    return claim_add(((struct json_allowance *)allowance)->claim, bytes, err);
}

static void release_bytes(void *allowance, uint64_t bytes)
{
    claim_drop(((struct json_allowance *)allowance)->claim, bytes);
}

static json_t *read_json(void *allowance, const uint8_t *text, size_t size, const char *what, struct error *err)
{
    return json_read_bounded(text, size, what, allowance, err);
}

bool form_convert(struct form *form, const struct job_kind *kind, const struct limits *limits,
                  struct memory_claim *claim, struct request *request, struct error *err)
{
    struct byte_budget unzipped = { .name = "max_multipart_bytes", .most = limits->max_multipart_bytes };
    struct json_allowance allowance = { .limits = limits, .claim = claim };
    const struct field_budget budget = { &unzipped, claim_bytes, release_bytes, read_json, &allowance };
    size_t count;
    struct form_field *fields = form_fields(form, &count);
    bool ok = (request->fields = json_object()) || error_no_memory(err);

    for (size_t i = 0; ok && i < count; i++) {
        struct form_field *field = &fields[i];
        struct text_view content = { field->content.data, field->content.size };

        /* A browser sends every control of a form, those left blank too. An empty file is still an input. */
        if (content.size || field->file_name[0])
            ok = field_read(request, kind, field->name, field_source_view, &content, &budget, err);
        if (ok && field->file_name[0])
            ok = request_note_origin(request, field->name, "file", field->file_name, err);
        claim_free(claim, &field->content);
    }
    return ok;
}
