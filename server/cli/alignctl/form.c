#include "server/cli/alignctl/form.h"

struct form_part {
    char field[32];
    const char *value; /* NULL for a file. */
    struct input file;
};

static struct form_part *add_part(struct form *form, const char *field, const char *value)
{
    struct form_part *part = bytes_extend(&form->parts, sizeof *part);

    if (part) {
        *part = (struct form_part){ .value = value };
        snprintf(part->field, sizeof part->field, "%s", field);
    }
    return part;
}

enum outcome form_add_value(struct form *form, const char *field, const char *value)
{
    return add_part(form, field, value) ? OUTCOME_OK : fail_no_memory();
}

enum outcome form_add_file(struct form *form, const char *field, const char *path)
{
    struct form_part *part;
    enum outcome outcome;

    if (strcmp(path, "-") == 0) {
        if (form->reads_standard_input)
            return fail(OUTCOME_USAGE, "only one input can be standard input");
        form->reads_standard_input = true;
    }
    if (!(part = add_part(form, field, NULL)))
        return fail_no_memory();
    outcome = input_open(&part->file, path);
    return outcome ? outcome : input_spool(&part->file);
}

static bool encode_part(struct form_part *part, curl_mimepart *encoded)
{
    if (curl_mime_name(encoded, part->field) != CURLE_OK)
        return false;
    if (part->value)
        return curl_mime_data(encoded, part->value, CURL_ZERO_TERMINATED) == CURLE_OK;
    return input_rewind(&part->file) && curl_mime_filename(encoded, part->field) == CURLE_OK &&
           curl_mime_data_cb(encoded, part->file.size, input_read, input_seek, NULL, &part->file) == CURLE_OK;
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
}
