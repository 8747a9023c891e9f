/* alignctl does not link the kinds, so this is what keeps its options in step with their fields. */
#include <stdio.h>

#include "kinds/kind.h"
#include "tests/support/testing.h"

static struct bytes help_of(const char *kind)
{
    const char *build = getenv("ALIGND_BUILD");
    struct bytes command = { 0 }, help = { 0 };
    FILE *output;

    bytes_printf(&command, "%s/alignctl %s --help", build ? build : "build", kind);
    output = popen(bytes_text(&command), "r");
    EXPECT(output, "cannot run %s", bytes_text(&command));
    for (int byte; (byte = getc(output)) != EOF;)
        bytes_append_byte(&help, (uint8_t)byte);
    EXPECT(pclose(output) == 0, "%s failed", bytes_text(&command));
    bytes_free(&command);
    return help;
}

static void test_every_setting_of_every_kind_is_an_option(void **state)
{
    (void)state;
    for (const struct job_kind *const *kind = kinds_all(); *kind; kind++) {
        struct bytes help = help_of((*kind)->name);

        EXPECT(!strstr(bytes_text(&help), "Commands:"), "alignctl has no command %s", (*kind)->name);
        for (const struct field_spec *field = (*kind)->fields; field->name; field++) {
            char option[64];

            if (field->type == FIELD_JSON || field->type == FIELD_SEQUENCES || field->type == FIELD_BYTES)
                continue; /* These are operands. */
            snprintf(option, sizeof option, "  --%s ", field->name);
            for (char *underscore = option; (underscore = strchr(underscore, '_'));)
                *underscore = '-';
            EXPECT(strstr(bytes_text(&help), option), "alignctl %s lacks%s", (*kind)->name, option);
        }
        bytes_free(&help);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(test_every_setting_of_every_kind_is_an_option) };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
