/* openapi.yaml names exactly the routes, parameters, fields and error codes that the server has, and its examples run.
 */
#include <stdio.h>

#include "api/route.h"
#include "tests/bench/harness.h"

static json_t *contract;

static int load_contract(void **state)
{
    struct bytes text = { 0 };

    bench_command(
        LIST("/usr/bin/python3", "-c", "import json, yaml; print(json.dumps(yaml.safe_load(open('openapi.yaml'))))"),
        &text);
    contract = json_loads(bytes_text(&text), 0, NULL);
    bytes_free(&text);
    return contract ? server_setup(state) : -1;
}

/* Follows member names that have slashes between; a path of the API, which has its own, comes last. */
static json_t *member_at(json_t *node, const char *names)
{
    for (size_t length; *names; names += length + (names[length] == '/')) {
        length = *names == '/' ? strlen(names) : strcspn(names, "/");
        node = json_object_getn(node, names, length);
    }
    return node;
}

static json_t *resolved(json_t *node)
{
    const char *reference = json_string_value(json_object_get(node, "$ref"));

    return reference ? member_at(contract, reference + strlen("#/")) : node;
}

static json_t *operation_of(const struct route *route, const char *kind)
{
    char path[128], method[16] = "";

    snprintf(path, sizeof path, "paths/%s%s", kind ? "/v1/" : route->path, kind ? kind : "");
    for (size_t i = 0; route->method[i]; i++)
        method[i] = (char)(route->method[i] | ' ');
    json_t *operation = json_object_get(member_at(contract, path), method);
    EXPECT(operation, "the contract lacks %s %s", route->method, path);
    return operation;
}

static void check_operation(const struct route *route, json_t *operation)
{
    const char *taken = route->parameters && *route->parameters != '*' ? route->parameters : "";
    json_t *security = json_object_get(operation, "security"), *parameter;
    size_t index, listed_bytes = 0;

    json_array_foreach (json_object_get(operation, "parameters"), index, parameter) {
        const char *name = json_string_value(json_object_get(resolved(parameter), "name"));

        if (strcmp(json_string_value(json_object_get(resolved(parameter), "in")), "query") == 0) {
            EXPECT(strstr(taken, name), "%s %s does not take ?%s", route->method, route->path, name);
            listed_bytes += (listed_bytes > 0) + strlen(name);
        }
    }
    EXPECT(listed_bytes == strlen(taken), "the contract lacks a parameter of %s %s", route->method, route->path);
    static const enum route_access by_scheme_count[] = { ACCESS_OPEN, ACCESS_CLUSTER, ACCESS_KEY_OR_PASSWORD };
    EXPECT(route->access == (security ? by_scheme_count[json_array_size(security)] : ACCESS_KEY),
           "the contract is wrong on who may %s %s", route->method, route->path);
}

static size_t check_route(const struct route *route)
{
    size_t count = 0;

    if (!strstr(route->path, "{kind}")) {
        check_operation(route, operation_of(route, NULL));
        return 1;
    }
    for (; kinds_all()[count]; count++)
        check_operation(route, operation_of(route, kinds_all()[count]->name));
    return count;
}

static void test_routes_and_their_parameters(void **state)
{
    size_t served = 0, listed = 0;
    const char *path;
    json_t *item;

    (void)state;
    for (const struct route *const *table = route_tables; *table; table++)
        for (const struct route *route = *table; route->method; route++)
            served += check_route(route);
    json_object_foreach (json_object_get(contract, "paths"), path, item)
        listed += json_object_size(item);
    assert_int_equal(served, listed);
}

static json_t *request_schema(const struct job_kind *kind)
{
    return resolved(json_object_get(
        json_object_get(member_at(operation_of(compute_routes, kind->name), "requestBody/content"), MEDIA_JSON),
        "schema"));
}

static void test_fields_of_every_kind(void **state)
{
    (void)state;
    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++) {
        json_t *schema = request_schema(*kind), *fields = json_object(), *part;
        size_t index;

        json_object_update(fields, json_object_get(schema, "properties"));
        json_array_foreach (json_object_get(schema, "allOf"), index, part)
            json_object_update(fields, json_object_get(resolved(part), "properties"));
        for (const struct field_spec *spec = (*kind)->fields; spec->name; spec++)
            EXPECT(json_object_del(fields, spec->name) == 0, "the contract lacks %s of %s", spec->name, (*kind)->name);
        EXPECT(json_object_del(fields, "kind") == 0 && !json_object_size(fields), "%s has no field %s", (*kind)->name,
               json_object_iter_key(json_object_iter(fields)));
        json_decref(fields);
    }
}

static void test_examples_run(void **state)
{
    char path[64];

    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++) {
        snprintf(path, sizeof path, "/v1/%s", (*kind)->name);
        json_decref(
            http_post_json(*state, path, json_array_get(json_object_get(request_schema(*kind), "examples"), 0)));
    }
}

static void test_error_codes(void **state)
{
    const json_t *codes = member_at(contract, "components/schemas/Problem/properties/code/enum");

    (void)state;
    assert_int_equal(json_array_size(codes), ERROR_INTERNAL);
    for (int code = ERROR_NONE + 1; code <= ERROR_INTERNAL; code++)
        assert_string_equal(json_string_value(json_array_get(codes, (size_t)code - 1)), error_code_name(code));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_routes_and_their_parameters),
        cmocka_unit_test(test_fields_of_every_kind),
        cmocka_unit_test(test_examples_run),
        cmocka_unit_test(test_error_codes),
    };
    const char *setting = getenv("ALIGND_TEST_OPENAPI");

    if (setting && strcmp(setting, "off") == 0) {
        report_skip("comparing the server with openapi.yaml", "ALIGND_TEST_OPENAPI=off");
        return 0;
    }
    return cmocka_run_group_tests(tests, load_contract, server_teardown);
}
