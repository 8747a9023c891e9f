#include "jobs/summary.h"

#include <stdlib.h>

#include "base/fields.h"
#include "kinds/sequence_field.h"

#define SHOWN_IDS 3
#define MOST_ID_BYTES 128
/* Room for any matrix. A longer setting shows as null. */
#define MOST_SETTING_BYTES 16384

static bool set_count(json_t *input, const char *name, uint64_t count)
{
    return json_object_set_new(input, name, json_integer((json_int_t)count)) == 0;
}

static bool describe_set(const struct sequence_set *set, json_t *input)
{
    if (set->type == SEQUENCE_TEXT)
        return set_count(input, "bytes", set->letter_count);
    const uint64_t circular = sequence_circular_count(set);
    if (circular && !set_count(input, "circular_sequences", circular))
        return false;
    json_t *ids = json_array();
    for (uint64_t i = 0; i < MIN(set->count, SHOWN_IDS); i++)
        json_array_append_new(ids, json_of_text(sequence_id(set, i), strnlen(sequence_id(set, i), MOST_ID_BYTES)));
    return json_object_set_new(input, "first_ids", ids) == 0 && set_count(input, "sequences", set->count) &&
           set_count(input, "letters", set->letter_count);
}

static bool describe_target_datasets(const struct request *request, json_t *input)
{
    uint64_t sequences = 0, letters = 0;
    const char *name;

    for (size_t part = 0; (name = request_part_name(request, "target", part)); part++) {
        sequences += request_attachment(request, name)->count;
        letters += request_attachment(request, name)->letter_count;
    }
    return json_object_set(input, "datasets", (json_t *)request_target_datasets(request)) == 0 &&
           set_count(input, "sequences", sequences) && set_count(input, "letters", letters);
}

static bool describe_inline_sequences(const struct request *request, const char *field, json_t *input)
{
    struct task scratch = { 0 };
    struct error err;
    struct sequence_set *set = sequence_field_read(request, field, &scratch, &err);
    const bool ok = set && describe_set(set, input);

    sequence_set_release(set);
    warnings_free(&scratch.warnings);
    return ok;
}

static bool describe_input(const struct request *request, const struct field_spec *field, json_t *input)
{
    const struct sequence_set *set = request_attachment(request, field->name);
    const json_t *value = field_get(request->fields, field->name);

    if (set && json_object_get(value, "datasets"))
        return describe_target_datasets(request, input);
    if (set)
        return describe_set(set, input);
    if (field->type == FIELD_SEQUENCES)
        return describe_inline_sequences(request, field->name, input);
    return json_is_string(value) ? set_count(input, "bytes", json_string_length(value))
                                 : set_count(input, "items", json_is_array(value) ? json_array_size(value) : 1);
}

static bool add_field(const struct request *request, const struct field_spec *field, json_t *settings, json_t *inputs)
{
    json_t *value = (json_t *)field_get(request->fields, field->name);

    if (!value && !request_attachment(request, field->name))
        return true;
    if (!field_is_attachable(field) && field->type != FIELD_JSON) {
        const bool is_short = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY) <= MOST_SETTING_BYTES;

        return json_object_set(settings, field->name, is_short ? value : json_null()) == 0;
    }
    json_t *origin = json_object_get(request->origins, field->name),
           *input = origin ? json_copy(origin) : json_object();
    return json_object_set_new(inputs, field->name, input) == 0 && describe_input(request, field, input);
}

void request_summarise(const struct request *request, const struct job_kind *kind, struct bytes *out)
{
    json_t *summary = json_pack("{s:{}, s:{}}", "settings", "inputs");
    bool ok = summary != NULL;

    for (const struct field_spec *field = kind->fields; ok && field->name; field++)
        ok = add_field(request, field, json_object_get(summary, "settings"), json_object_get(summary, "inputs"));
    char *text = ok ? json_dumps(summary, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    bytes_append_text(out, text ? text : "");
    out->failed |= !text;
    free(text);
    json_decref(summary);
}
