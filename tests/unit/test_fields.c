/* What is said of a field that does not exist, or has the wrong type. */
#include "base/fields.h"
#include "tests/support/testing.h"

static void test_only_a_near_name_is_suggested(void **state)
{
    static const char *const known[] = {
        "id", "sequence", "mode", "top", "gap_open", "gap_extend", "max_evalue", NULL
    };
    static const struct {
        const char *typed, *words;
    } cases[] = {
        { "seq", "mean \"sequence\"" },      { "tpo", "mean \"top\"" },
        { "gapOpen", "mean \"gap_open\"" },  { "gap_extension", "mean \"gap_extend\"" },
        { "evalue", "mean \"max_evalue\"" }, { "top_k", "mean \"top\"" },
        { "MODE", "mean \"mode\"" },         { "colour", "\"colour\". The fields are id, sequence" },
        { "x", "\"x\". The fields" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *object = json_pack("{s:i}", cases[i].typed, 1);
        struct error err;

        assert_false(fields_check_known(object, "", known, &err));
        EXPECT(strstr(err.message, cases[i].words), "%s: %s", cases[i].typed, err.message);
        json_decref(object);
    }
}

static void test_a_number_in_quotes_is_refused_for_its_type(void **state)
{
    json_t *object = json_pack("{s:s}", "value", "7");
    struct error err;
    int64_t whole;
    double real;

    (void)state;
    assert_false(field_thousandths(object, "value", &whole, &err));
    assert_string_equal(err.message, "value must be a number");
    assert_false(field_number(object, "value", &real, &err));
    assert_string_equal(err.message, "value must be a number");
    json_decref(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_a_near_name_is_suggested),
        cmocka_unit_test(test_a_number_in_quotes_is_refused_for_its_type),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
