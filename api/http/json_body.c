#include "api/http/json_body.h"

#include <inttypes.h>

#include "base/fields.h"

/* What jansson 2.14 and malloc spend on each part of a tree, rounded up. */
#define OBJECT_BYTES 224
#define ARRAY_BYTES 128
#define MEMBER_BYTES 32
#define STRING_BYTES 48
#define VALUE_BYTES 48

struct json_census {
    uint64_t values, deepest, memory, longest_string;
};

/* The index of the quote that closes the string whose content starts at `at`, or `size`. */
static size_t string_end(const uint8_t *text, size_t size, size_t at)
{
    for (const uint8_t *quote; (quote = memchr(text + at, '"', size - at));) {
        const size_t end = (size_t)(quote - text);
        size_t backslashes = 0;

        while (end - backslashes > at && text[end - backslashes - 1] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return end;
        at = end + 1;
    }
    return size;
}

/* Exact for valid JSON. For anything else it is exact up to the first flaw, which is as far as jansson reads. Stops
 * once a bound is passed. */
static struct json_census take_census(const uint8_t *text, size_t size, uint64_t most_values, uint64_t most_depth)
{
    struct json_census census = { .values = 1 };
    uint64_t depth = 0;
    bool has_just_opened = false;

    for (size_t i = 0; i < size && census.values <= most_values && census.deepest <= most_depth; i++) {
        const uint8_t byte = text[i];
        const bool closes = byte == '}' || byte == ']';

        if (byte <= ' ')
            continue;
        census.values += byte == ',' || (has_just_opened && !closes);
        has_just_opened = byte == '{' || byte == '[';
        if (has_just_opened) {
            depth++;
            census.deepest = MAX(census.deepest, depth);
            census.memory += byte == '{' ? OBJECT_BYTES : ARRAY_BYTES;
        } else if (closes) {
            depth -= depth > 0;
        } else if (byte == ':') {
            census.memory += MEMBER_BYTES;
        } else if (byte == '"') {
            const size_t end = string_end(text, size, i + 1);

            census.memory += STRING_BYTES + end - i;
            census.longest_string = MAX(census.longest_string, end - i);
            i = end;
        }
    }
    census.memory += census.values * VALUE_BYTES;
    return census;
}

json_t *json_read_bounded(const uint8_t *text, size_t size, const char *what, struct json_allowance *allowance,
                          struct error *err)
{
    const struct limits *limits = allowance->limits;
    const struct json_census census =
        take_census(text, size, limits->max_json_values - allowance->values, limits->max_json_depth);
    const uint64_t scratch = 2 * census.longest_string; /* jansson gathers each token in a buffer that doubles. */

    allowance->bytes += size;
    allowance->values += census.values;
    if (allowance->bytes > limits->max_json_bytes)
        error_fill(err, ERROR_TOO_LARGE, "", "%s has more than %" PRIu64 " bytes of JSON (max_json_bytes)", what,
                   limits->max_json_bytes);
    else if (allowance->values > limits->max_json_values)
        error_fill(err, ERROR_TOO_LARGE, "", "%s has more than %" PRIu64 " JSON values (max_json_values)", what,
                   limits->max_json_values);
    else if (census.deepest > limits->max_json_depth)
        error_fill(err, ERROR_TOO_LARGE, "", "%s is nested more than %" PRIu64 " deep (max_json_depth)", what,
                   limits->max_json_depth);
    else if (claim_add(allowance->claim, census.memory + scratch, err)) {
        json_t *value = json_read_text(text, size, what, err);

        claim_drop(allowance->claim, scratch);
        return value;
    }
    return NULL;
}
