/* Typed values out of a request's URL. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "api/http/internal.h"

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

bool exchange_choice(const struct exchange *exchange, const char *name, const char *const *choices, int *value,
                     struct error *err)
{
    const char *text = exchange_parameter(exchange, name);
    struct bytes list = { 0 };

    if (!text)
        return true;
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return true;
        }
    }
    for (int i = 0; choices[i]; i++)
        bytes_printf(&list, "%s%s", list.size ? ", " : "", choices[i]);
    error_fill(err, ERROR_INVALID, "", "?%s= is \"%.40s\"; here it must be one of %s", name, text, bytes_text(&list));
    bytes_free(&list);
    return false;
}

struct output_request exchange_output_request(const struct exchange *exchange)
{
    return (struct output_request){ exchange_parameter(exchange, "format"), exchange_parameter(exchange, "columns"),
                                    .header = exchange_parameter(exchange, "header") };
}
