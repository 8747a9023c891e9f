#include "api/blast/parameters.h"

#include <ctype.h>
#include <curl/curl.h>
#include <math.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/fields.h"
#include "kinds/field_reader.h"

#define MOST_PARAMETERS 100
#define FORM_TYPE "application/x-www-form-urlencoded"

/* These name the caller, shape NCBI's web pages, or tune the seeding that an exact search does without. */
static const char *const inert[] = {
    "EMAIL",
    "TOOL",
    "CLIENT",
    "JOB_TITLE",
    "AUTO_FORMAT",
    "LAYOUT",
    "NEW_VIEW",
    "SHOW_OVERVIEW",
    "NCBI_GI",
    "ENTREZ_LINKS_NEW_WINDOW",
    "QUERY_BELIEVE_DEFLINE",
    "NUM_THREADS",
    "WORD_SIZE",
    "THRESHOLD",
    "TEMPLATE_TYPE",
    "TEMPLATE_LENGTH",
};

/* Features that alignd lacks, and the values that ask for none of it, beside those that mean false. */
static const struct absent_feature {
    const char *name, *neutral;
} absent_features[] = {
    { "ENTREZ_QUERY", "(none)" },  { "FORMAT_ENTREZ_QUERY", "(none)" },
    { "SERVICE", "plain" },        { "LCASE_MASK", "F" },
    { "UNGAPPED_ALIGNMENT", "F" }, { "SHORT_QUERY_ADJUST", "F" },
    { "ENDPOINTS", "F" },          { "RESULTS_FILE", "F" },
    { "QUERY_FROM", "0" },         { "QUERY_TO", "0" },
    { "SEARCHSP_EFF", "0" },       { "DISPLAY_SORT", "0" },
    { "DATABASE_SORT", "0" },
};

static bool add_pair(json_t *given, char *name, char *value, struct error *err)
{
    const size_t name_size = MHD_http_unescape(name), size = MHD_http_unescape(value);

    if (strlen(name) != name_size || strlen(value) != size)
        return error_set(err, ERROR_UNREADABLE, "a parameter holds %%00");
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    const char *earlier = json_string_value(json_object_get(given, name));
    if (earlier && size && strcmp(earlier, value) != 0)
        return error_set(err, ERROR_INVALID, "%.40s is given twice, with different values", name);
    if (json_object_size(given) == MOST_PARAMETERS)
        return error_set(err, ERROR_INVALID, "there are more than %d parameters", MOST_PARAMETERS);
    return !size || json_object_set_new(given, name, json_stringn(value, size)) == 0 ||
           error_set(err, ERROR_UNREADABLE, "%.40s is not text in UTF-8", name);
}

static bool add_pairs(json_t *given, struct bytes *text, struct error *err)
{
    bool ok = strlen(bytes_text(text)) == text->size || error_set(err, ERROR_UNREADABLE, "the body holds a NUL");

    if (!bytes_check(text, err))
        return false;
    for (char *plus = (char *)text->data; (plus = strchr(plus, '+'));)
        *plus = ' ';
    for (char *rest = (char *)text->data, *value; ok && (value = strsep(&rest, "&"));) {
        char *name = strsep(&value, "=");

        ok = !value || add_pair(given, name, value, err);
    }
    return ok;
}

bool parameters_read(struct parameters *parameters, const struct exchange *exchange, struct error *err)
{
    const char *query = strchrnul(exchange_target(exchange), '?'), *type = exchange_header(exchange, "Content-Type");
    const struct bytes *body = exchange_body(exchange);
    struct bytes text = { 0 };

    if (body->size && type && strncasecmp(type, FORM_TYPE, strlen(FORM_TYPE)) != 0)
        return error_set(err, ERROR_UNREADABLE, "the body must be " FORM_TYPE ", as curl --data-urlencode sends it");
    bytes_printf(&text, "%s&", query + (*query == '?'));
    bytes_append(&text, body->data, body->size);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    const bool ok = ((parameters->given = json_object()) || error_no_memory(err)) &&
                    add_pairs(parameters->given, &text, err) &&
                    ((parameters->left = json_copy(parameters->given)) || error_no_memory(err));
    bytes_free(&text);
    return ok;
}

void parameters_clear(struct parameters *parameters)
{
    json_decref(parameters->given);
    json_decref(parameters->left);
    *parameters = (struct parameters){ 0 };
}

const char *parameter_take(struct parameters *parameters, const char *name)
{
    json_object_del(parameters->left, name);
    return json_string_value(json_object_get(parameters->given, name));
}

bool parameter_refuse(const struct parameters *parameters, const char *name, const char *reason, struct error *err)
{
    return error_set(err, ERROR_INVALID, "%.40s is \"%.60s\"; %s", name,
                     json_string_value(json_object_get(parameters->given, name)), reason);
}

bool parameter_number(struct parameters *parameters, const char *name, double *value, struct error *err)
{
    const char *text = parameter_take(parameters, name);
    char *end;

    if (!text)
        return true;
    *value = strtod(text, &end);
    return (end != text && !*end && isfinite(*value)) || parameter_refuse(parameters, name, "it must be a number", err);
}

bool parameter_count(struct parameters *parameters, const char *name, uint32_t *value, struct error *err)
{
    double number = *value;

    if (!parameter_number(parameters, name, &number, err) || number < 0 || number > UINT32_MAX ||
        number != floor(number))
        return parameter_refuse(parameters, name, "it must be a whole number, 0 or more", err);
    *value = (uint32_t)number;
    return true;
}

static bool read_switch(const char *text, bool *value)
{
    return boolean_of_text(strcasecmp(text, "T") == 0 ? "true" : strcasecmp(text, "F") == 0 ? "false" : text, value);
}

bool parameter_switch(struct parameters *parameters, const char *name, bool *value, struct error *err)
{
    const char *text = parameter_take(parameters, name);

    return !text || read_switch(text, value) || parameter_refuse(parameters, name, "it must be on or off", err);
}

bool parameter_choice(struct parameters *parameters, const char *name, const char *const *choices, int *value,
                      struct error *err)
{
    parameter_take(parameters, name);
    return field_choice(parameters->given, name, choices, value, err);
}

bool parameters_check_taken(struct parameters *parameters, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(inert); i++)
        parameter_take(parameters, inert[i]);
    for (size_t i = 0; i < COUNT_OF(absent_features); i++) {
        const char *text = json_string_value(json_object_get(parameters->left, absent_features[i].name));
        bool is_on = true;

        if (text && (strcasecmp(text, absent_features[i].neutral) == 0 || (read_switch(text, &is_on) && !is_on)))
            parameter_take(parameters, absent_features[i].name);
    }
    const char *name = json_object_iter_key(json_object_iter(parameters->left));
    return !name || parameter_refuse(parameters, name, "alignd cannot honour that with this CMD", err);
}

void parameters_write_query(const struct parameters *parameters, struct bytes *out)
{
    const char *name;
    json_t *value;

    json_object_foreach (parameters->given, name, value) {
        char *escaped = curl_easy_escape(NULL, json_string_value(value), 0);

        bytes_printf(out, "&%s=%s", name, escaped ? escaped : "");
        out->failed |= !escaped;
        curl_free(escaped);
    }
}
