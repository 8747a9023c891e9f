#include "kinds/sequence_field.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/fields.h"
#include "seq/composition.h"
#include "seqio/file_format.h"

#define ACCEPTED                                                                                                       \
    "a sequence or FASTA text, an array of sequences or of {\"id\", \"sequence\"}, or {\"dataset\": \"name\"}"

/* Puts the field's name before the message, and points at the field unless the error already points inside it. */
static bool blame_field(const char *name, struct error *err)
{
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "/%s%.100s", name, err->pointer);
    return error_at(err, err->code, pointer, "%s: %s", name, err->message);
}

static struct text_view span_of_json(const json_t *string)
{
    return json_is_string(string)
               ? (struct text_view){ (const uint8_t *)json_string_value(string), json_string_length(string) }
               : text_view_of("");
}

static bool add_item(struct set_builder *builder, const json_t *item, struct error *err)
{
    static const char *const members[] = { "id", "sequence", "description", NULL };
    const json_t *letters = json_is_object(item) ? field_get(item, "sequence") : item;
    const char *id = "", *description = "";
    char number[24];

    if (json_is_object(item)) {
        if (json_is_integer(field_get(item, "id"))) {
            snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(field_get(item, "id")));
            id = number;
        } else if (!field_string(item, "id", &id, err)) {
            return false;
        }
        if (!fields_check_known(item, "", members, err) || !field_string(item, "description", &description, err))
            return false;
    }
    if (!json_is_string(letters))
        return error_set(err, ERROR_INVALID, "record %" PRIu64 " must be a string or {\"id\", \"sequence\"} of strings",
                         builder->record_number + 1);
    return set_builder_begin(builder, 0, text_view_of(id), text_view_of(description), err) &&
           bare_sequence_add(builder, span_of_json(letters), err) && set_builder_end(builder, err);
}

static struct sequence_set *read_array(const json_t *array, const struct read_options *options, struct error *err)
{
    struct sequence_set *set = NULL;
    struct set_builder builder;
    size_t index = 0;

    set_builder_init(&builder, options, NULL);
    while (index < json_array_size(array) && add_item(&builder, json_array_get(array, index), err))
        index++;
    if (index == json_array_size(array)) {
        set = set_builder_finish_set(&builder, err);
    } else {
        char pointer[sizeof err->pointer];

        snprintf(pointer, sizeof pointer, "/%zu%.100s", index, err->pointer);
        memcpy(err->pointer, pointer, sizeof pointer);
    }
    set_builder_free(&builder);
    return set;
}

static struct sequence_set *read_inline(const json_t *field, const char *name, struct error *err)
{
    const struct read_options options = { .unnamed = name, .is_unzipped = true };

    if (json_is_string(field))
        return sequence_set_read(json_string_value(field), json_string_length(field), &options, err);
    if (json_is_array(field))
        return read_array(field, &options, err);
    error_fill(err, ERROR_INVALID, "", "the field is %s; give " ACCEPTED, field ? "of the wrong type" : "missing");
    return NULL;
}

static struct sequence_set *read_attached(const struct sequence_set *set, struct error *err)
{
    if (set->type != SEQUENCE_TEXT)
        return sequence_set_retain(set);
    error_fill(err, ERROR_INVALID, "", "the dataset holds raw text, not sequences; upload it as dna or protein");
    return NULL;
}

static uint64_t heap_size(const struct sequence_set *set)
{
    return sizeof *set + set->letter_count * (set->qualities ? 2 : 1) + set->name_starts[set->count] +
           2 * set->count * sizeof(uint64_t);
}

struct sequence_set *sequence_field_read(const struct request *request, const char *name, struct task *task,
                                         struct error *err)
{
    const struct sequence_set *attached = request_attachment(request, name);
    struct sequence_set *set =
        attached ? read_attached(attached, err) : read_inline(field_get(request->fields, name), name, err);

    if (!set) {
        blame_field(name, err);
        return NULL;
    }
    if (!set->is_dataset)
        warnings_add_all(&task->warnings, name, &set->warnings);
    if (!attached)
        task->memory += heap_size(set);
    return set;
}

/* The error path of a large dataset stays quick: it names the letter without its place. */
#define MOST_LETTERS_SEARCHED ((uint64_t)64 << 20)

bool sequence_field_check_letters(const struct sequence_set *set, const char *name, uint32_t allowed_codes,
                                  const char *complaint, struct error *err)
{
    const uint32_t refused = composition_codes(set->histogram) & ~allowed_codes;
    const uint64_t end = MIN(set->letter_count, MOST_LETTERS_SEARCHED);
    uint64_t at = 0, record = 0;

    if (!refused)
        return true;
    while (at < end && !(refused >> letter_code(set->letters[at]) & 1))
        at++;
    if (at == end) {
        error_fill(err, ERROR_INVALID, "", "\"%c\" %s", letter_of_code((uint8_t)__builtin_ctz(refused)), complaint);
        return blame_field(name, err);
    }
    while (set->starts[record + 1] <= at)
        record++;
    error_fill(err, ERROR_INVALID, "", "record %" PRIu64 " (%.60s), letter %" PRIu64 ": \"%c\" %s", record + 1,
               sequence_id(set, record), at - set->starts[record] + 1, set->letters[at], complaint);
    return blame_field(name, err);
}

bool sequence_field_check_dna(const struct sequence_set *set, const char *name, const char *reason, struct error *err)
{
    char complaint[300];

    if (!(composition_codes(set->histogram) & ~DNA_CODES))
        return true;
    snprintf(complaint, sizeof complaint, "is no " DNA_LETTER_DESCRIPTION ", and %s", reason);
    return sequence_field_check_letters(set, name, DNA_CODES, complaint, err);
}
