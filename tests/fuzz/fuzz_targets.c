/* A request's path and query, through to the route. */
#include "api/http/target.h"
#include "tests/fuzz/fuzzing.h"

static void try_method(const struct target *target, const char *method)
{
    struct bytes allowed = { 0 };
    struct error err = { 0 };
    const struct route *route = target_find_route(target, method, &allowed);

    if (route && !target_check_parameters(target, route, &err))
        require_clear_refusal(&err);
    REQUIRE(route || !strstr(bytes_text(&allowed), method));
    bytes_free(&allowed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const methods[] = { "GET", "POST", "PUT", "DELETE" };
    struct bytes text = { 0 };
    struct target target = { 0 };
    struct error err = { 0 };

    bytes_append(&text, data, size);
    target_set(&target, bytes_text(&text));
    if (target_parse(&target, &err)) {
        for (size_t i = 0; i < MIN(target.segment_count, TARGET_MOST_SEGMENTS); i++)
            REQUIRE(strlen(target.segments[i]) <= size);
        for (size_t i = 0; i < target.parameter_count; i++)
            REQUIRE(strlen(target.parameters[i].name) + strlen(target.parameters[i].value) <= size);
        for (size_t i = 0; i < COUNT_OF(methods); i++)
            try_method(&target, methods[i]);
    } else {
        require_clear_refusal(&err);
    }
    target_clear(&target);
    bytes_free(&text);
    return 0;
}
