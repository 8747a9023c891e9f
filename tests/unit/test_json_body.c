/* The bounds that are checked before jansson parses must agree with the tree that it then builds. */
#include <malloc.h>

#include "api/http/json_body.h"
#include "tests/support/clients.h"
#include "tests/support/random.h"

struct tree_size {
    uint64_t values, depth;
};

/* Strings are made of what a careless count would take for structure. */
static json_t *random_value(struct random *random, uint64_t depth, struct tree_size *size)
{
    const int64_t type = random_between(random, depth > 5 ? 2 : 0, 4);

    size->values++;
    if (type == 4)
        return json_real((double)random_between(random, -9, 9) / 4);
    if (type > 1) {
        char *text = random_letters(random, "\\\\\"\"[]{},: a", (size_t)random_between(random, 0, 6));
        json_t *string = json_string(text);

        free(text);
        return string;
    }
    json_t *container = type ? json_array() : json_object();
    size->depth = MAX(size->depth, depth + 1);
    for (size_t length = (size_t)random_between(random, 0, 4); length; length--) {
        json_t *item = random_value(random, depth + 1, size);

        if (type)
            json_array_append_new(container, item);
        else
            json_object_set_new(container, &"\",[\\"[length], item);
    }
    return container;
}

/* Returns the limit that refuses the text, or "". */
static const char *refusing_limit(const char *text, uint64_t values, uint64_t depth, struct error *err)
{
    struct limits limits = LIMITS_DEFAULT;
    struct json_allowance allowance = { .limits = &limits, .claim = &(struct memory_claim){ 0 } };

    limits.max_json_values = values;
    limits.max_json_depth = depth;
    json_t *value = json_read_bounded((const uint8_t *)text, strlen(text), "it", &allowance, err);
    const char *limit = value ? "" : strrchr(err->message, ' ') + 1;
    json_decref(value);
    return limit;
}

static void test_values_and_depth_are_counted_exactly(void **state)
{
    struct random random = { 1 };
    struct error err;

    (void)state;
    for (int round = 0; round < 3000; round++) {
        struct tree_size size = { 0 };
        json_t *value = random_value(&random, 0, &size);
        char *text = json_dumps(value, JSON_ENCODE_ANY | (round % 2 ? JSON_COMPACT : JSON_INDENT(1)));

        assert_string_equal(refusing_limit(text, size.values, size.depth, &err), "");
        assert_string_equal(refusing_limit(text, size.values - 1, size.depth, &err), "(max_json_values)");
        if (size.depth)
            assert_string_equal(refusing_limit(text, size.values, size.depth - 1, &err), "(max_json_depth)");
        free(text);
        json_decref(value);
    }
}

static size_t tree_bytes;

static void *counted_malloc(size_t size)
{
    void *memory = malloc(size);

    tree_bytes += malloc_usable_size(memory) + sizeof(size_t);
    return memory;
}

static void counted_free(void *memory)
{
    tree_bytes -= memory ? malloc_usable_size(memory) + sizeof(size_t) : 0;
    free(memory);
}

static void test_the_claim_covers_the_tree(void **state)
{
    static const char *const items[] = { "{},",
                                         "[],",
                                         "1,",
                                         "0.5,",
                                         "\"\",",
                                         "\"ACGTACGTACGTACGTACGTACGTACGT\",",
                                         "{\"id\":\"a\",\"sequence\":\"ACGT\"},",
                                         "{\"mass\":1,\"position\":[1,2,3]}," };
    const struct limits limits = LIMITS_DEFAULT;
    struct error err;

    (void)state;
    json_set_alloc_funcs(counted_malloc, counted_free);
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        struct memory_claim claim = { 0 };
        struct bytes text = { 0 };

        bytes_append_byte(&text, '[');
        append_repeated(&text, items[i], 5000);
        bytes_append_text(&text, "0]");
        json_t *value =
            json_read_bounded(text.data, text.size, "it", &(struct json_allowance){ &limits, &claim, 0, 0 }, &err);
        EXPECT_OK(value, err);
        EXPECT(claim.bytes >= tree_bytes && claim.bytes < 3 * tree_bytes, "%s claims %zu bytes for a tree of %zu",
               items[i], (size_t)claim.bytes, tree_bytes);
        json_decref(value);
        bytes_free(&text);
    }
    json_set_alloc_funcs(malloc, free);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_and_depth_are_counted_exactly),
        cmocka_unit_test(test_the_claim_covers_the_tree),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
