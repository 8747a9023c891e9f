#include "api/http/form.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "api/http/json_body.h"
#include "seqio/reader.h"

#define DATASET_SUFFIX "_dataset"
/* A record's two offsets, and the id that it may be given. */
#define RECORD_BYTES 32

static struct form_field *form_fields(const struct form *form, size_t *count)
{
    *count = BYTES_COUNT(&form->fields, struct form_field);
    return BYTES_ITEMS(&form->fields, struct form_field);
}

bool form_begin_field(struct form *form, const char *name, bool is_file, struct memory_claim *claim, struct error *err)
{
    struct form_field field = { .is_file = is_file };

    if (BYTES_COUNT(&form->fields, struct form_field) == FORM_MOST_PARTS)
        return error_set(err, ERROR_TOO_LARGE, "the form has more than %d parts", FORM_MOST_PARTS);
    snprintf(field.name, sizeof field.name, "%s", name);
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

struct conversion {
    struct request *request;
    struct memory_claim *claim;
    struct byte_budget budget;
    struct json_allowance json;
    /* Where the unzipped bytes of the field in hand go: to `reader` if there is one, else to `text`. */
    struct sequence_reader *reader;
    struct bytes text;
};

static size_t count_lines(const uint8_t *data, size_t size)
{
    size_t lines = 0;

    for (const uint8_t *at = data; (at = memchr(at, '\n', size - (size_t)(at - data))); at++)
        lines++;
    return lines;
}

/* Claims ahead of the reader the most that these bytes could become; a record takes two lines at least. */
static bool take_unzipped(void *context, const uint8_t *data, size_t size, struct error *err)
{
    struct conversion *conversion = context;

    if (!conversion->reader)
        return claim_append(conversion->claim, &conversion->text, data, size, err);
    return claim_add(conversion->claim, size + count_lines(data, size) * RECORD_BYTES / 2, err) &&
           sequence_reader_feed(conversion->reader, data, size, err);
}

static bool unzip_field(struct conversion *conversion, const struct form_field *field, struct error *err)
{
    struct unzip *unzip = unzip_create(&conversion->budget, take_unzipped, conversion, err);
    const bool ok =
        unzip && unzip_feed(unzip, field->content.data, field->content.size, err) && unzip_finish(unzip, err);

    unzip_destroy(unzip);
    return ok;
}

static uint64_t set_bytes(const struct sequence_set *set)
{
    return set->letter_count * (set->qualities ? 2 : 1) + set->name_starts[set->count] +
           set->count * 2 * sizeof(uint64_t);
}

static bool attach_field(struct conversion *conversion, const struct form_field *field, const struct field_spec *spec,
                         struct error *err)
{
    const struct read_options options = { .as = spec->type == FIELD_BYTES ? READ_TEXT : READ_DETECT,
                                          .unnamed = spec->name,
                                          .is_unzipped = true };
    const uint64_t claimed_before = conversion->claim->bytes;
    struct sequence_set *set = NULL;

    conversion->reader = sequence_reader_create(&options, NULL, err);
    if (conversion->reader && unzip_field(conversion, field, err))
        set = sequence_reader_finish_set(conversion->reader, err);
    sequence_reader_destroy(conversion->reader);
    conversion->reader = NULL;
    if (!set)
        return error_at(err, err->code, "", "%s: %s", spec->name, err->message);
    const uint64_t claimed = conversion->claim->bytes - claimed_before;
    claim_drop(conversion->claim, claimed - MIN(claimed, set_bytes(set)));
    return request_attach(conversion->request, spec->name, set, err);
}

/* A value that cannot be what its field wants stays a string, so that the kind says what is accepted. */
static json_t *read_scalar(const char *text, size_t size, enum field_type type)
{
    static const char *const truths[] = { "false", "true", "0", "1", "no", "yes", "off", "on" };

    for (size_t i = 0; type == FIELD_BOOLEAN && i < COUNT_OF(truths); i++)
        if (strcasecmp(text, truths[i]) == 0)
            return json_boolean(i % 2);
    if (type == FIELD_NUMBER) {
        char *end;
        const long long whole = strtoll(text, &end, 10);

        if (end != text && end == text + size && whole > INT64_MIN && whole < INT64_MAX)
            return json_integer(whole);
        json_t *real = json_real(strtod(text, &end)); /* NULL unless it is finite. */
        if (real && end != text && end == text + size)
            return real;
        json_decref(real);
    }
    return json_stringn(text, size);
}

static bool refuse_text(const char *name, struct error *err)
{
    return error_set(err, ERROR_UNREADABLE, "%s is not text in UTF-8", name);
}

/* Takes over `value`. */
static bool set_field(struct conversion *conversion, const char *name, json_t *value, struct error *err)
{
    if (!json_object_get(conversion->request->fields, name))
        return json_object_set_new(conversion->request->fields, name, value) == 0 ||
               refuse_text("the name or value of a field", err);
    json_decref(value);
    return error_set(err, ERROR_INVALID, "%s is given more than once", name);
}

static bool add_words(struct conversion *conversion, const char *name, const char *text, struct error *err)
{
    static const char separators[] = ", \t\r\n";
    json_t *words = json_object_get(conversion->request->fields, name);

    if (!words && !set_field(conversion, name, words = json_array(), err))
        return false;
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        if (json_array_size(words) == FORM_MOST_PARTS)
            return error_set(err, ERROR_TOO_LARGE, "%s has more than %d words", name, FORM_MOST_PARTS);
        if (json_array_append_new(words, json_stringn(text, length)) != 0)
            return refuse_text(name, err);
    }
    return true;
}

/* A file may start with a byte-order mark and end in a line break that the same value, typed, would lack. */
static const char *trimmed_text(struct bytes *bytes, size_t *size)
{
    const char *text = bytes_text(bytes);
    const size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;

    for (*size = bytes->failed ? 0 : bytes->size - mark; *size && isspace((unsigned char)text[mark + *size - 1]);)
        bytes->data[mark + --*size] = 0;
    return text + mark;
}

static bool store_text(struct conversion *conversion, const struct field_spec *spec, bool names_dataset,
                       struct error *err)
{
    size_t size;
    const char *text = trimmed_text(&conversion->text, &size);

    if (spec->type == FIELD_WORDS)
        return add_words(conversion, spec->name, text, err);
    if (spec->type == FIELD_JSON) {
        json_t *value = json_read_bounded((const uint8_t *)text, size, spec->name, &conversion->json, err);

        return value && set_field(conversion, spec->name, value, err);
    }
    if (!claim_add(conversion->claim, size, err))
        return false;
    json_t *value = read_scalar(text, size, spec->type);
    if (!value)
        return refuse_text(spec->name, err);
    return set_field(conversion, spec->name, names_dataset ? json_pack("{so}", "dataset", value) : value, err);
}

static bool may_be_attached(const struct field_spec *spec)
{
    return spec->type == FIELD_SEQUENCES || spec->type == FIELD_BYTES;
}

static struct field_spec find_spec(const struct job_kind *kind, const char *name, bool *names_dataset)
{
    for (const struct field_spec *spec = kind->fields; spec->name; spec++) {
        const size_t length = strlen(spec->name);

        if (strncmp(name, spec->name, length) != 0)
            continue;
        *names_dataset = may_be_attached(spec) && strcmp(name + length, DATASET_SUFFIX) == 0;
        if (*names_dataset || !name[length])
            return *spec;
    }
    return (struct field_spec){ name, FIELD_STRING };
}

static bool convert_field(struct conversion *conversion, const struct job_kind *kind, struct form_field *field,
                          struct error *err)
{
    bool names_dataset = false, ok;
    const struct field_spec spec = find_spec(kind, field->name, &names_dataset);
    char pointer[sizeof err->pointer];

    if (may_be_attached(&spec) && !names_dataset)
        ok = attach_field(conversion, field, &spec, err);
    else
        ok = unzip_field(conversion, field, err) && store_text(conversion, &spec, names_dataset, err);
    claim_free(conversion->claim, &conversion->text);
    claim_free(conversion->claim, &field->content);
    snprintf(pointer, sizeof pointer, "/%s", spec.name);
    return ok || error_at(err, err->code, pointer, "%s", err->message);
}

bool form_convert(struct form *form, const struct job_kind *kind, const struct limits *limits,
                  struct memory_claim *claim, struct request *request, struct error *err)
{
    struct conversion conversion = {
        .request = request,
        .claim = claim,
        .budget = { .name = "max_multipart_bytes", .most = limits->max_multipart_bytes },
        .json = { .limits = limits, .claim = claim },
    };
    size_t count;
    struct form_field *fields = form_fields(form, &count);

    if (!(request->fields = json_object()))
        return error_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        /* A browser sends every control of a form, those left blank too. An empty file is still an input. */
        if ((fields[i].content.size || fields[i].is_file) && !convert_field(&conversion, kind, &fields[i], err))
            return false;
    }
    return true;
}
