#include "api/http/target.h"

#include <microhttpd.h>

/* Each segment is decoded by itself, so that an id may hold %2F. */
static bool decode(char *text, struct error *err)
{
    const size_t length = MHD_http_unescape(text);

    return strlen(text) == length || error_set(err, ERROR_UNREADABLE, "the URL holds %%00, which no name may contain");
}

static bool parse_path(struct target *target, char *path, struct error *err)
{
    if (*path++ != '/')
        return error_set(err, ERROR_UNREADABLE, "the request's target must be a path that starts with /");
    for (char *segment; (segment = strsep(&path, "/")); target->segment_count++) {
        if (!decode(segment, err))
            return false;
        if (target->segment_count < TARGET_MOST_SEGMENTS)
            target->segments[target->segment_count] = segment;
    }
    return true;
}

static bool parse_query(struct target *target, char *query, struct error *err)
{
    for (char *plus = query; plus && (plus = strchr(plus, '+'));)
        *plus = ' ';
    for (char *value; (value = strsep(&query, "&"));) {
        if (!*value)
            continue;
        char *name = strsep(&value, "=");
        if (!decode(name, err) || (value && !decode(value, err)))
            return false;
        if (target->parameter_count == TARGET_MOST_PARAMETERS)
            return error_set(err, ERROR_INVALID, "the URL has more than %d query parameters", TARGET_MOST_PARAMETERS);
        if (target_parameter(target, name))
            return error_set(err, ERROR_INVALID, "the query parameter \"%.40s\" is given more than once", name);
        target->parameters[target->parameter_count].name = name;
        target->parameters[target->parameter_count++].value = value ? value : "";
    }
    return true;
}

void target_set(struct target *target, const char *text)
{
    bytes_append(&target->text, text, strlen(text) + 1);
    bytes_append(&target->text, text, strlen(text) + 1);
}

bool target_parse(struct target *target, struct error *err)
{
    if (!bytes_check(&target->text, err))
        return false;
    char *query = (char *)target->text.data + target->text.size / 2;
    char *path = strsep(&query, "?");
    return parse_path(target, path, err) && parse_query(target, query, err);
}

void target_clear(struct target *target)
{
    bytes_free(&target->text);
}

static bool segment_matches(const char *pattern, size_t length, const char *segment)
{
    if (*pattern != '{')
        return strncmp(pattern, segment, length) == 0 && !segment[length];
    return strncmp(pattern, "{kind}", length) == 0 ? kind_find(segment) != NULL : *segment != 0;
}

static bool path_matches(const char *pattern, const struct target *target)
{
    size_t index = 0;

    for (; *pattern == '/'; index++) {
        const size_t length = (size_t)(strchrnul(pattern + 1, '/') - pattern) - 1;

        if (index >= MIN(target->segment_count, TARGET_MOST_SEGMENTS) ||
            !segment_matches(pattern + 1, length, target->segments[index]))
            return false;
        pattern += 1 + length;
    }
    return index == target->segment_count;
}

const struct route *target_find_route(const struct target *target, const char *method, struct bytes *allowed)
{
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;

    for (const struct route *const *table = route_tables; *table; table++) {
        for (const struct route *route = *table; route->method; route++) {
            if (!path_matches(route->path, target))
                continue;
            if (strcmp(route->method, wanted) == 0)
                return route;
            bytes_printf(allowed, "%s%s%s", allowed->size ? ", " : "", route->method,
                         strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
        }
    }
    return NULL;
}

const char *target_variable(const struct target *target, const struct route *route, unsigned index)
{
    size_t segment = 0;

    for (const char *slash = route->path; slash; slash = strchr(slash + 1, '/'), segment++)
        if (slash[1] == '{' && index-- == 0)
            return target->segments[segment];
    return NULL;
}

static bool is_listed(const char *list, const char *word)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (strncmp(list, word, length) == 0 && !word[length])
            return true;
    }
    return false;
}

bool target_check_parameters(const struct target *target, const struct route *route, struct error *err)
{
    const char *known = route->parameters ? route->parameters : "";

    for (size_t i = 0; i < target->parameter_count && strcmp(known, "*") != 0; i++) {
        if (!is_listed(known, target->parameters[i].name))
            return error_set(err, ERROR_UNKNOWN_FIELD, "there is no query parameter \"%.40s\"; this route takes %s%s%s",
                             target->parameters[i].name, *known ? "only: " : "none", known,
                             route->body == BODY_JOB ? ". A job's fields go in the body" : "");
    }
    return true;
}

const char *target_parameter(const struct target *target, const char *name)
{
    for (size_t i = 0; i < target->parameter_count; i++)
        if (strcmp(target->parameters[i].name, name) == 0)
            return target->parameters[i].value;
    return NULL;
}
