#include "kinds/field_reader.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text_view.h"
#include "seqio/reader.h"

/* A record's two offsets, and the id that it may be given. */
#define RECORD_BYTES 32
#define MOST_WORDS 1024

/* One field while it is read. */
struct reading {
    struct request *request;
    struct field_spec spec;
    bool names_dataset;
    const struct field_budget *budget;
    uint64_t claimed;
    /* The unzipped bytes go to `reader` if there is one, else to `text`. */
    struct sequence_reader *reader;
    struct bytes text;
};

static bool claim(struct reading *reading, uint64_t bytes, struct error *err)
{
    const struct field_budget *budget = reading->budget;

    if (budget->claim && !budget->claim(budget->context, bytes, err))
        return false;
    reading->claimed += bytes;
    return true;
}

static void release(struct reading *reading, uint64_t bytes)
{
    if (reading->budget->release)
        reading->budget->release(reading->budget->context, bytes);
    reading->claimed -= bytes;
}

static size_t count_lines(const uint8_t *data, size_t size)
{
    size_t lines = 0;

    for (const uint8_t *at = data; (at = memchr(at, '\n', size - (size_t)(at - data))); at++)
        lines++;
    return lines;
}

static bool take_unzipped(void *context, const uint8_t *data, size_t size, struct error *err)
{
    struct reading *reading = context;

    if (reading->reader) {
        /* The most that these bytes could become; a record takes two lines at least. */
        const size_t lines = reading->budget->claim ? count_lines(data, size) : 0;

        return claim(reading, size + lines * RECORD_BYTES / 2, err) &&
               sequence_reader_feed(reading->reader, data, size, err);
    }
    if (!claim(reading, size, err))
        return false;
    bytes_append(&reading->text, data, size);
    return bytes_check(&reading->text, err);
}

static bool unzip_source(struct reading *reading, field_source *source, void *context, struct error *err)
{
    struct unzip *unzip = unzip_create(reading->budget->unzipped, take_unzipped, reading, err);
    const bool ok = unzip && source(context, unzip, err) && unzip_finish(unzip, err);

    unzip_destroy(unzip);
    return ok;
}

static uint64_t set_bytes(const struct sequence_set *set)
{
    return set->letter_count * (set->qualities ? 2 : 1) + set->name_starts[set->count] +
           set->count * 2 * sizeof(uint64_t);
}

static bool attach_source(struct reading *reading, field_source *source, void *context, struct error *err)
{
    const struct field_spec *spec = &reading->spec;
    const struct read_options options = { .as = spec->type == FIELD_BYTES ? READ_TEXT : READ_DETECT,
                                          .unnamed = spec->name,
                                          .is_unzipped = true };
    struct sequence_set *set = NULL;

    reading->reader = sequence_reader_create(&options, NULL, err);
    if (reading->reader && unzip_source(reading, source, context, err))
        set = sequence_reader_finish_set(reading->reader, err);
    sequence_reader_destroy(reading->reader);
    if (!set)
        return error_at(err, err->code, "", "%s: %s", spec->name, err->message);
    release(reading, reading->claimed - MIN(reading->claimed, set_bytes(set)));
    return request_attach(reading->request, spec->name, set, err);
}

bool boolean_of_text(const char *text, bool *value)
{
    static const char *const truths[] = { "false", "true", "0", "1", "no", "yes", "off", "on" };

    for (size_t i = 0; i < COUNT_OF(truths); i++) {
        if (strcasecmp(text, truths[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* A value that cannot be what its field wants stays a string, so that the kind says what is accepted. */
static json_t *read_scalar(const char *text, size_t size, enum field_type type)
{
    bool truth;

    if (type == FIELD_BOOLEAN && boolean_of_text(text, &truth))
        return json_boolean(truth);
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
static bool set_field(json_t *fields, const char *name, json_t *value, struct error *err)
{
    if (!json_object_get(fields, name))
        return json_object_set_new(fields, name, value) == 0 || refuse_text("the name or value of a field", err);
    json_decref(value);
    return error_set(err, ERROR_INVALID, "%s is given more than once", name);
}

static bool add_words(json_t *fields, const char *name, const char *text, struct error *err)
{
    static const char separators[] = ", \t\r\n";
    json_t *words = json_object_get(fields, name);

    if (!words && !set_field(fields, name, words = json_array(), err))
        return false;
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        if (json_array_size(words) == MOST_WORDS)
            return error_set(err, ERROR_TOO_LARGE, "%s has more than %d words", name, MOST_WORDS);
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

/* `target_dataset` may be repeated, or hold several names with commas between. */
static bool add_target_datasets(json_t *fields, const char *text, struct error *err)
{
    json_t *target = json_object_get(fields, "target");

    if (!target && !set_field(fields, "target", target = json_object(), err))
        return false;
    json_t *first = json_object_get(target, "dataset");
    if (first &&
        (!set_field(target, "datasets", json_pack("[O]", first), err) || json_object_del(target, "dataset") != 0))
        return false;
    return add_words(target, "datasets", text, err);
}

static bool store_text(struct reading *reading, struct error *err)
{
    const struct field_spec *spec = &reading->spec;
    json_t *fields = reading->request->fields, *value;
    size_t size;
    const char *text = trimmed_text(&reading->text, &size);

    if (spec->type == FIELD_WORDS)
        return add_words(fields, spec->name, text, err);
    if (spec->type == FIELD_JSON) {
        value = reading->budget->read_json(reading->budget->context, (const uint8_t *)text, size, spec->name, err);
        return value && set_field(fields, spec->name, value, err);
    }
    if (!claim(reading, size, err))
        return false;
    if (reading->names_dataset && strcmp(spec->name, "target") == 0 &&
        (strchr(text, ',') || json_is_object(json_object_get(fields, "target"))))
        return add_target_datasets(fields, text, err);
    if (!(value = read_scalar(text, size, spec->type)))
        return refuse_text(spec->name, err);
    return set_field(fields, spec->name, reading->names_dataset ? json_pack("{so}", "dataset", value) : value, err);
}

static struct field_spec find_spec(const struct job_kind *kind, const char *name, bool *names_dataset)
{
    for (const struct field_spec *spec = kind->fields; spec->name; spec++) {
        const size_t length = strlen(spec->name);

        if (strncmp(name, spec->name, length) != 0)
            continue;
        *names_dataset = field_is_attachable(spec) && strcmp(name + length, DATASET_SUFFIX) == 0;
        if (*names_dataset || !name[length])
            return *spec;
    }
    return (struct field_spec){ .name = name, .type = FIELD_STRING };
}

bool field_read(struct request *request, const struct job_kind *kind, const char *name, field_source *source,
                void *source_context, const struct field_budget *budget, struct error *err)
{
    struct reading reading = { .request = request, .budget = budget };
    char pointer[sizeof err->pointer];
    bool ok;

    reading.spec = find_spec(kind, name, &reading.names_dataset);
    if (field_is_attachable(&reading.spec) && !reading.names_dataset) {
        ok = attach_source(&reading, source, source_context, err);
    } else {
        ok = unzip_source(&reading, source, source_context, err);
        const uint64_t text_bytes = reading.claimed;
        ok = ok && store_text(&reading, err);
        release(&reading, text_bytes);
        bytes_free(&reading.text);
    }
    snprintf(pointer, sizeof pointer, "/%s", reading.spec.name);
    return ok || error_at(err, err->code, pointer, "%s", err->message);
}

bool field_source_view(void *view, struct unzip *unzip, struct error *err)
{
    const struct text_view *text = view;

    return unzip_feed(unzip, text->data, text->size, err);
}
