#include "base/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text_out.h"

/* Names are compared by this many bytes, which is more than any known name has. */
#define NAME_BYTES 40

json_t *json_read_text(const uint8_t *text, size_t size, const char *what, struct error *err)
{
    const size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t flaw;
    json_t *value = json_loadb((const char *)text + mark, size - mark,
                               JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY, &flaw);

    if (!value && json_error_code(&flaw) == json_error_out_of_memory)
        error_no_memory(err);
    else if (!value)
        error_fill(err, ERROR_UNREADABLE, "", "%s is not JSON in UTF-8: %s, at line %d, column %d", what, flaw.text,
                   flaw.line, flaw.column);
    return value;
}

static bool refuse(const char *name, const char *wanted, struct error *err)
{
    char pointer[sizeof err->pointer];

    snprintf(pointer, sizeof pointer, "/%s", name);
    return error_at(err, ERROR_INVALID, pointer, "%s must be %s", name, wanted);
}

json_t *json_of_text(const char *text, size_t size)
{
    struct bytes quoted = { 0 };

    json_write_bytes(&quoted, text, size);
    json_t *string = json_loads(bytes_text(&quoted), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    bytes_free(&quoted);
    return string;
}

const json_t *field_get(const json_t *object, const char *name)
{
    const json_t *field = json_object_get(object, name);

    return json_is_null(field) ? NULL : field;
}

bool field_integer(const json_t *object, const char *name, int64_t least, int64_t most, int64_t *value,
                   struct error *err)
{
    const json_t *field = field_get(object, name);
    const double real = json_real_value(field);
    const bool is_whole =
        json_is_integer(field) || (json_is_real(field) && real == floor(real) && fabs(real) <= 0x1p53);
    char wanted[96];

    if (!field)
        return true;
    if (is_whole) {
        const int64_t whole = json_is_integer(field) ? json_integer_value(field) : (int64_t)real;

        if (whole >= least && whole <= most) {
            *value = whole;
            return true;
        }
    }
    if (most == INT64_MAX)
        snprintf(wanted, sizeof wanted, "a whole number, %" PRId64 " or more", least);
    else
        snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, least, most);
    return refuse(name, wanted, err);
}

bool field_number(const json_t *object, const char *name, double *value, struct error *err)
{
    const json_t *field = field_get(object, name);

    if (json_is_number(field))
        *value = json_number_value(field);
    return !field || json_is_number(field) || refuse(name, "a number", err);
}

bool field_thousandths(const json_t *object, const char *name, int64_t *value, struct error *err)
{
    const json_t *field = field_get(object, name);
    const double number = json_number_value(field), thousandths = round(number * 1000);

    if (!field)
        return true;
    if (!json_is_number(field))
        return refuse(name, "a number", err);
    if (fabs(number) > 1e6 || fabs(number * 1000 - thousandths) > 1e-6)
        return refuse(name, "a multiple of 0.001 between -1000000 and 1000000", err);
    *value = (int64_t)thousandths;
    return true;
}

bool field_boolean(const json_t *object, const char *name, bool *value, struct error *err)
{
    const json_t *field = field_get(object, name);

    if (json_is_boolean(field))
        *value = json_is_true(field);
    return !field || json_is_boolean(field) || refuse(name, "true or false", err);
}

/* A JSON string may hold NUL, which would end it early for every reader of C strings. */
static const char *plain_string(const json_t *value)
{
    const char *text = json_string_value(value);

    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

bool field_string(const json_t *object, const char *name, const char **value, struct error *err)
{
    const json_t *field = field_get(object, name);
    const char *text = plain_string(field);

    if (text)
        *value = text;
    return !field || text || refuse(name, "a string without NUL", err);
}

static const char *list_words(struct bytes *list, const char *const *words)
{
    for (size_t i = 0; words[i]; i++)
        bytes_printf(list, "%s%s", i ? ", " : "", words[i]);
    return bytes_text(list);
}

bool value_choice(const json_t *word, const char *pointer, const char *const *choices, int *value, struct error *err)
{
    const char *text = plain_string(word);
    struct bytes list = { 0 };

    for (int i = 0; text && choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return true;
        }
    }
    if (text)
        error_at(err, ERROR_INVALID, pointer, "%s is \"%.40s\"; it must be one of %s", pointer + 1, text,
                 list_words(&list, choices));
    else
        error_at(err, ERROR_INVALID, pointer, "%s must be one of the strings %s", pointer + 1,
                 list_words(&list, choices));
    bytes_free(&list);
    return false;
}

bool field_choice(const json_t *object, const char *name, const char *const *choices, int *value, struct error *err)
{
    const json_t *field = field_get(object, name);
    char pointer[sizeof err->pointer];

    if (!field)
        return true;
    snprintf(pointer, sizeof pointer, "/%s", name);
    return value_choice(field, pointer, choices, value, err);
}

static size_t edit_distance(const char *typed, const char *known)
{
    const size_t typed_length = strnlen(typed, NAME_BYTES);
    size_t row[NAME_BYTES + 1];

    for (size_t j = 0; j <= typed_length; j++)
        row[j] = j;
    for (const char *end = known + strlen(known); known < end; known++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= typed_length; j++) {
            const size_t paired = diagonal + (tolower((unsigned char)typed[j - 1]) != *known);

            diagonal = row[j];
            row[j] = MIN(paired, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[typed_length];
}

/* The known name that `typed` is most likely meant for: a slip of a few letters, or a part of it. NULL if none is near.
 */
static const char *nearest_name(const char *typed, const char *const *known)
{
    const size_t length = strnlen(typed, NAME_BYTES);
    size_t least = SIZE_MAX;
    const char *nearest = NULL;

    for (size_t i = 0; known[i]; i++) {
        const size_t distance = edit_distance(typed, known[i]);
        const bool is_part = length >= 3 && (strcasestr(known[i], typed) || strcasestr(typed, known[i]));
        /* Of several that hold it, the shortest: "evalue" means max_evalue, not inclusion_evalue. */
        const size_t rank = (distance <= 1 ? distance : is_part ? 2 : distance + 1) * 2 * NAME_BYTES + distance;

        if ((is_part || distance <= MIN(length - 1, length / 3 + 1)) && rank < least) {
            least = rank;
            nearest = known[i];
        }
    }
    return nearest;
}

static bool refuse_unknown(const char *key, const char *pointer, const char *const *known, struct error *err)
{
    const char *nearest = nearest_name(key, known);
    struct bytes path = { 0 }, list = { 0 };
    char suggestion[NAME_BYTES + 24] = ".";

    if (nearest)
        snprintf(suggestion, sizeof suggestion, "; did you mean \"%s\"?", nearest);
    bytes_printf(&path, "%s/", pointer);
    for (size_t i = 0; key[i] && i < NAME_BYTES; i++) {
        if (key[i] == '~' || key[i] == '/')
            bytes_append_text(&path, key[i] == '~' ? "~0" : "~1");
        else
            bytes_append_byte(&path, (uint8_t)key[i]);
    }
    error_at(err, ERROR_UNKNOWN_FIELD, bytes_text(&path), "there is no field \"%.40s\"%s The fields are %s", key,
             suggestion, list_words(&list, known));
    bytes_free(&path);
    bytes_free(&list);
    return false;
}

bool fields_check_known(const json_t *object, const char *pointer, const char *const *known, struct error *err)
{
    json_t *members = (json_t *)object; /* jansson has no iterator over a constant object. */

    for (void *member = json_object_iter(members); member; member = json_object_iter_next(members, member)) {
        const char *key = json_object_iter_key(member);
        size_t i = 0;

        while (known[i] && strcmp(known[i], key) != 0)
            i++;
        if (!known[i])
            return refuse_unknown(key, pointer, known, err);
    }
    return true;
}

bool check_named_limit(const char *name, uint64_t limit, double value, const char *pointer, const char *what,
                       struct error *err)
{
    return value <= (double)limit ||
           error_at(err, ERROR_LIMIT, pointer, "%s is %.0f; the most allowed is %" PRIu64 " (%s)", what, value, limit,
                    name);
}
