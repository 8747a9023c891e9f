/* Typed values out of a request's URL. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "api/http/internal.h"

const char *const format_names[FORMAT_COUNT + 1] = {
    [FORMAT_JSON] = "json", [FORMAT_TSV] = "tsv", [FORMAT_SAM] = "sam", [FORMAT_PAIR] = "pair", [FORMAT_BED] = "bed",
};

const char *format_media_type(enum result_format format)
{
    if (format == FORMAT_JSON)
        return MEDIA_JSON;
    return format == FORMAT_TSV ? "text/tab-separated-values; charset=utf-8" : "text/plain; charset=utf-8";
}

const char *exchange_target(const struct exchange *exchange)
{
    return (const char *)exchange->target.text.data;
}

const char *exchange_segment(const struct exchange *exchange, unsigned index)
{
    return target_variable(&exchange->target, exchange->route, index);
}

const char *exchange_parameter(const struct exchange *exchange, const char *name)
{
    return target_parameter(&exchange->target, name);
}

bool exchange_integer(const struct exchange *exchange, const char *name, int64_t least, int64_t most, int64_t *value,
                      struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    char *end;

    if (!text)
        return true;
    errno = 0;
    const int64_t number = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && number >= least && number <= most) {
        *value = number;
        return true;
    }
    if (most == INT64_MAX)
        return error_set(err, ERROR_INVALID, "?%s= is \"%.40s\"; it must be a whole number, %" PRId64 " or more", name,
                         text, least);
    return error_set(err, ERROR_INVALID, "?%s= is \"%.40s\"; it must be a whole number from %" PRId64 " to %" PRId64,
                     name, text, least, most);
}

bool exchange_number(const struct exchange *exchange, const char *name, double least, double most, double *value,
                     struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    char *end;

    if (!text)
        return true;
    const double number = strtod(text, &end);
    if (end == text || *end || !(number >= least && number <= most))
        return error_set(err, ERROR_INVALID, "?%s= is \"%.40s\"; it must be a number from %g to %g", name, text, least,
                         most);
    *value = number;
    return true;
}

/* Among the `choices` whose bit is set in `allowed`. */
static bool choose(const struct exchange *exchange, const char *name, const char *const *choices, unsigned allowed,
                   int *value, struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    struct bytes list = { 0 };

    if (!text)
        return true;
    for (int i = 0; choices[i]; i++) {
        if (allowed >> i & 1 && strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return true;
        }
    }
    for (int i = 0; choices[i]; i++)
        if (allowed >> i & 1)
            bytes_printf(&list, "%s%s", list.size ? ", " : "", choices[i]);
    error_fill(err, ERROR_INVALID, "", "?%s= is \"%.40s\"; here it must be one of %s", name, text, bytes_text(&list));
    bytes_free(&list);
    return false;
}

bool exchange_choice(const struct exchange *exchange, const char *name, const char *const *choices, int *value,
                     struct error *err)
{
    return choose(exchange, name, choices, ~0U, value, err);
}

bool exchange_format(const struct exchange *exchange, unsigned formats, enum result_format *format, struct error *err)
{
    int index = FORMAT_JSON;

    if (!choose(exchange, "format", format_names, formats, &index, err))
        return false;
    *format = (enum result_format)index;
    return true;
}
