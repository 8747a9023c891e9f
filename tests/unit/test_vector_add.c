#include "sched/self_test.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

#define KIND kind_find("vector-add")

static void test_tiny_known_answer(void **state)
{
    struct error err;

    (void)state;
    FOR_EACH_RIG (rig)
        EXPECT_OK(self_test_run(KIND, rig->worker, &err), err);
}

static void test_results_by_hand(void **state)
{
    static const struct {
        const char *fields;
        enum result_format format;
        const char *expected;
    } cases[] = {
        { "{'a':[],'b':[]}", FORMAT_JSON, "[]" },
        { "{'a':[],'b':[]}", FORMAT_TSV, "" },
        { "{'a':[1,2.0,-3],'b':[10,20,-30]}", FORMAT_TSV, "11\n22\n-33\n" },
        { "{'a':[2147483647,9007199254740992],'b':[1,1]}", FORMAT_JSON, "[2147483648,9007199254740993]" },
        { "{'a':[9223372036854775806,-9223372036854775807,9223372036854775807],'b':[1,-1,-9223372036854775808]}",
          FORMAT_JSON, "[9223372036854775807,-9223372036854775808,-1]" },
    };

    (void)state;
    FOR_EACH_RIG (rig)
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            expect_rendered(rig, KIND, cases[i].fields, cases[i].format, cases[i].expected);
}

/* Long enough to be rendered in several pieces. */
static void test_sums_ignore_shard_size(void **state)
{
    static const uint64_t shard_units[] = { 63, 64, 1000, UINT64_MAX };
    struct random random = { 1 };
    json_t *a = json_array(), *b = json_array(), *sums = json_array();

    (void)state;
    for (int i = 0; i < 20001; i++) {
        const int64_t left = (int64_t)random_next(&random) / 2, right = (int64_t)random_next(&random) / 2;

        json_array_append_new(a, json_integer(left));
        json_array_append_new(b, json_integer(right));
        json_array_append_new(sums, json_integer(left + right));
    }

    json_t *fields = json_pack("{s:o,s:o}", "a", a, "b", b);
    FOR_EACH_RIG (rig) {
        for (size_t i = 0; i < COUNT_OF(shard_units); i++) {
            json_t *results = rig_results(rig, KIND, fields, (struct cut){ shard_units[i], 0 });

            EXPECT(json_equal(results, sums), "%s: wrong sums with cut %zu", rig->name, i);
            json_decref(results);
        }
    }
    json_decref(fields);
    json_decref(sums);
}

static void test_refusals(void **state)
{
    static const struct refusal refusals[] = {
        { "{'a':[1,2],'b':[1]}", ERROR_INVALID, "/b", "a has 2 numbers and b has 1" },
        { "{'a':[1]}", ERROR_INVALID, "/b", "array of integers" },
        { "{'a':7,'b':[1]}", ERROR_INVALID, "/a", "array of integers" },
        { "{'a':[1,1.5],'b':[1,2]}", ERROR_INVALID, "/a/1", "integer" },
        { "{'a':[1],'b':['1']}", ERROR_INVALID, "/b/0", "integer" },
        { "{'a':[1e19],'b':[1]}", ERROR_INVALID, "/a/0", "64 bits" },
        { "{'a':[0,9223372036854775807],'b':[0,1]}", ERROR_INVALID, "/b/1", "a[1] + b[1] overflows" },
        { "{'a':[-1],'b':[-9223372036854775808]}", ERROR_INVALID, "/b/0", "overflows" },
    };

    (void)state;
    expect_refusals(rigs_all(), KIND, refusals, COUNT_OF(refusals));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_known_answer),
        cmocka_unit_test(test_results_by_hand),
        cmocka_unit_test(test_sums_ignore_shard_size),
        cmocka_unit_test(test_refusals),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
