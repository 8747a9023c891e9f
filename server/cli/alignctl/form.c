#include "cli/alignctl/form.h"

#include "kinds/field_reader.h"

struct form_part {
    char field[64];
    const char *value; /* NULL for a file. */
    struct input file;
};

static enum outcome add_part(struct form *form, const char *name, const struct job_field *field)
{
    enum outcome outcome;

    if (field->is_one_of_several && field->source == SOURCE_FILE)
        return fail(OUTCOME_USAGE, "several targets must each be a dataset, as @NAME, and %s is not", field->text);
    struct form_part *part = bytes_extend(&form->parts, sizeof *part);
    if (!part)
        return fail_no_memory();
    *part = (struct form_part){ .value = field->source == SOURCE_FILE ? NULL : field->text };
    snprintf(part->field, sizeof part->field, "%s%s", name, field->source == SOURCE_DATASET ? DATASET_SUFFIX : "");
    if (part->value)
        return OUTCOME_OK;
    outcome = input_open(&part->file, field->text);
    return outcome ? outcome : input_spool(&part->file);
}

/* A stored job does not know in which format it will be asked for. */
static enum outcome add_implied(struct form *form, const struct job_kind *kind, enum result_format format)
{
    enum outcome outcome = OUTCOME_OK;
    const char *name;
    json_t *value;

    if (!(form->implied = json_object()))
        return fail_no_memory();
    for (size_t i = 0; i < BYTES_COUNT(&form->parts, struct form_part); i++)
        json_object_set_new(form->implied, BYTES_ITEMS(&form->parts, struct form_part)[i].field, json_true());
    kind->imply_fields(form->implied, format);
    json_object_foreach (form->implied, name, value)
        if (!outcome && json_is_string(value))
            outcome = add_part(form, name, &(struct job_field){ .text = json_string_value(value) });
    return outcome;
}

enum outcome form_fill(struct form *form, const struct invocation *invocation, enum result_format format)
{
    enum outcome outcome = job_fields_gather(&form->fields, invocation);
    const struct job_field *fields = BYTES_ITEMS(&form->fields.list, struct job_field);

    if (!outcome)
        outcome = add_part(form, "kind", &(struct job_field){ .text = invocation->kind->name });
    for (size_t i = 0; !outcome && i < BYTES_COUNT(&form->fields.list, struct job_field); i++)
        outcome = add_part(form, fields[i].spec->name, &fields[i]);
    return !outcome && invocation->kind->imply_fields ? add_implied(form, invocation->kind, format) : outcome;
}

size_t upload_read(char *buffer, size_t size, size_t count, void *input)
{
    const size_t got = input_read(input, buffer, size * count);

    return ((struct input *)input)->read_errno ? CURL_READFUNC_ABORT : got;
}

int upload_seek(void *input, curl_off_t offset, int origin)
{
    return origin == SEEK_SET && input_seek(input, offset) ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static bool encode_part(struct form_part *part, curl_mimepart *encoded)
{
    if (curl_mime_name(encoded, part->field) != CURLE_OK)
        return false;
    if (part->value)
        return curl_mime_data(encoded, part->value, CURL_ZERO_TERMINATED) == CURLE_OK;
    return input_seek(&part->file, 0) && curl_mime_filename(encoded, part->field) == CURLE_OK &&
           curl_mime_data_cb(encoded, part->file.size, upload_read, upload_seek, NULL, &part->file) == CURLE_OK;
}

curl_mime *form_encode(struct form *form, CURL *curl)
{
    curl_mime *encoded = curl_mime_init(curl);

    for (size_t i = 0; i < BYTES_COUNT(&form->parts, struct form_part); i++) {
        if (!encode_part(BYTES_ITEMS(&form->parts, struct form_part) + i, curl_mime_addpart(encoded))) {
            curl_mime_free(encoded);
            return NULL;
        }
    }
    return encoded;
}

void form_free(struct form *form)
{
    for (size_t i = 0; i < BYTES_COUNT(&form->parts, struct form_part); i++)
        input_close(&BYTES_ITEMS(&form->parts, struct form_part)[i].file);
    bytes_free(&form->parts);
    job_fields_free(&form->fields);
    json_decref(form->implied);
}
