/* Flags and environment variables. */
#include <sched.h>

#include "config.h"
#include "tests/support/server.h"

static bool read_config(struct config *config, const char *const *flags, struct error *err)
{
    char *arguments[16] = { "alignd" };
    int count = 1;

    for (; flags && *flags; flags++)
        arguments[count++] = (char *)*flags;
    return config_read(config, count, arguments, err);
}

static int reset_environment(void **state)
{
    (void)state;
    return clearenv() || setenv("HOME", "/home/ada", 1);
}

static void test_defaults(void **state)
{
    struct config config;
    struct error err;

    reset_environment(state);
    EXPECT_OK(read_config(&config, NULL, &err), err);
    assert_string_equal(config.listen, "127.0.0.1:8080");
    assert_string_equal(config.data_dir, "/home/ada/.local/share/alignd");
    assert_int_equal(config.workers, 2);
    assert_int_equal(config.limits.max_dataset_bytes, 64ULL << 30);
    assert_true(config.limits.max_job_memory > 0 && !config.allow_anonymous && !config.cors_origins);
    config_clear(&config);

    setenv("XDG_DATA_HOME", "/data", 1);
    EXPECT_OK(read_config(&config, NULL, &err), err);
    assert_string_equal(config.data_dir, "/data/alignd");
    config_clear(&config);

    clearenv();
    assert_false(read_config(&config, NULL, &err));
    assert_non_null(strstr(err.message, "--data-dir"));
    config_clear(&config);
}

static void test_threads_follow_affinity(void **state)
{
    cpu_set_t all, one;
    struct config config;
    struct error err;

    reset_environment(state);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_true(sched_getaffinity(0, sizeof all, &all) == 0 && sched_setaffinity(0, sizeof one, &one) == 0);
    EXPECT_OK(read_config(&config, NULL, &err), err);
    sched_setaffinity(0, sizeof all, &all);
    assert_int_equal(config.threads, 1);
    config_clear(&config);
}

static void test_flags_win_over_the_environment(void **state)
{
    struct config config;
    struct error err;

    reset_environment(state);
    setenv("ALIGND_MAX_TOP", "7", 1);
    setenv("ALIGND_MAX_PATTERNS", "8", 1);
    setenv("ALIGND_PORTABLE_KERNELS", "yes", 1);
    setenv("ALIGND_ALLOW_ANONYMOUS", "true", 1);
    setenv("ALIGND_CORS_ORIGIN", "http://a", 1);
    setenv("ALIGND_BROKER", "", 1);
    setenv("ALIGND_VERSION", "1.2.3", 1); /* As a deployment might set for its own ends. */
    EXPECT_OK(read_config(&config,
                          LIST("--max-top", "9", "--allow-anonymous=false", "--kernel-family=gpu", "--cors-origin",
                               "http://b", "--cors-origin=http://c"),
                          &err),
              err);
    assert_int_equal(config.limits.max_top, 9);
    assert_int_equal(config.limits.max_patterns, 8);
    assert_int_equal(config.devices.family, FAMILY_GPU);
    assert_true(config.devices.portable_kernels && !config.allow_anonymous && !config.broker && !config.wants_version);
    assert_true(!strstr(config.cors_origins, "//a") && strstr(config.cors_origins, "http://b,http://c"));
    config_clear(&config);
}

static void test_ways_to_write_a_size(void **state)
{
    static const struct {
        const char *text;
        uint64_t value;
    } cases[] = { { "1", 1 },
                  { "64K", 65536 },
                  { "3m", 3 << 20 },
                  { "1.5G", 3ULL << 29 },
                  { "2GiB", 2ULL << 30 },
                  { "1T", 1ULL << 40 },
                  { "1e15", 1000000000000000 },
                  { "9223372036854775807", INT64_MAX } };
    struct config config;
    struct error err;

    reset_environment(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT_OK(read_config(&config, LIST("--max-device-memory", cases[i].text), &err), err);
        assert_int_equal(config.devices.resident_budget, cases[i].value);
        config_clear(&config);
    }
}

static void test_mistakes_are_named(void **state)
{
    static const struct {
        const char *flags[3], *words;
    } cases[] = {
        { { "--port", "80" }, "no flag --port" },
        { { "--max" }, "no flag --max" },
        { { "--data", "here" }, "no flag --data" },
        { { "serve" }, "no command serve" },
        { { "--listen" }, "--listen needs a value" },
        { { "--data-dir", "--allow-anonymous" }, "--data-dir needs a value" },
        { { "--max-top", "0" }, "from 1 to" },
        { { "--max-top", "-1" }, "whole number" },
        { { "--max-top", "1.5" }, "whole number" },
        { { "--max-top", "5K" }, "whole number" },
        { { "--max-cells", "1e30" }, "whole number" },
        { { "--max-json-bytes", "5 bananas" }, "K, M, G or T" },
        { { "--max-target-length", "4294967296" }, "to 4294967295" },
        { { "--kernel-family", "fpga" }, "auto, cpu or gpu" },
        { { "--allow-anonymous=maybe" }, "true or false" },
        { { "--cors-origin", "example.org" }, "https://example.org" },
    };
    struct config config;
    struct error err;

    reset_environment(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EXPECT(!read_config(&config, cases[i].flags, &err), "%s was accepted", cases[i].flags[0]);
        EXPECT(strstr(err.message, cases[i].words), "wanted \"%s\" in: %s", cases[i].words, err.message);
        config_clear(&config);
    }
    setenv("ALIGND_WORKERS", "many", 1);
    assert_false(read_config(&config, NULL, &err));
    assert_non_null(strstr(err.message, "ALIGND_WORKERS is \"many\""));
    config_clear(&config);
}

static void test_the_manual_lists_every_flag(void **state)
{
    struct bytes manual = read_file("docs/operating.md");
    size_t size, flags = 0;
    char *help, flag[64];
    FILE *out = open_memstream(&help, &size);

    (void)state;
    config_print_help(out);
    fclose(out);
    for (const char *line = help; (line = strstr(line, "\n  --")); flags++) {
        line += strlen("\n  ");
        snprintf(flag, sizeof flag, "`%.*s", (int)strcspn(line, " "), line);
        EXPECT(strstr(bytes_text(&manual), flag), "docs/operating.md lacks %s`", flag);
    }
    assert_true(flags > 30);
    free(help);
    bytes_free(&manual);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_defaults),
        cmocka_unit_test(test_threads_follow_affinity),
        cmocka_unit_test(test_flags_win_over_the_environment),
        cmocka_unit_test(test_ways_to_write_a_size),
        cmocka_unit_test(test_mistakes_are_named),
        cmocka_unit_test(test_the_manual_lists_every_flag),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
