/* The command line's own actions, addresses, and starts that must fail. */
#include <limits.h>
#include <stdio.h>

#include "tests/bench/harness.h"
#include "tests/support/clients.h"

static void expect_output(const char *flag, const char *words)
{
    struct bytes output = { 0 };
    char program[PATH_MAX];

    server_program(program, sizeof program);
    bench_command(LIST(program, flag), &output);
    EXPECT(strstr(bytes_text(&output), words), "%s did not print \"%s\": %s", flag, words, bytes_text(&output));
    bytes_free(&output);
}

static void test_help_version_and_devices(void **state)
{
    (void)state;
    expect_output("--help", "--max-json-bytes N");
    expect_output("--version", "alignd " ALIGND_VERSION "\n");
    expect_output("--list-devices", " compute units, ");
}

static void test_bad_addresses(void **state)
{
    struct server *server = SERVER_START(.skips_ready = true);

    (void)state;
    for (const char *const *text = LIST("8080", ":8080", "localhost", "127.0.0.1:65536", "127.0.0.1:http"); *text;
         text++)
        expect_no_start(&(struct server_options){ .flags = LIST("--listen", *text) }, "must be HOST:PORT");
    expect_no_start(&(struct server_options){ .flags = LIST("--listen", server->url + strlen("http://")) },
                    "already in use");
    server_stop(server);
}

static void test_no_device_says_what_to_install(void **state)
{
    (void)state;
    expect_no_start(&(struct server_options){ .environment = LIST("OCL_ICD_VENDORS=tests/http", "OCL_ICD_FILENAMES=") },
                    "pocl-opencl-icd");
}

static bool has_ipv6_loopback(void)
{
    FILE *addresses = fopen("/proc/net/if_inet6", "re");
    bool is_there = false;

    for (char line[128]; addresses && fgets(line, sizeof line, addresses);)
        is_there |= strncmp(line, "00000000000000000000000000000001", 32) == 0;
    if (addresses)
        fclose(addresses);
    return is_there;
}

static void test_ipv6(void **state)
{
    (void)state;
    if (!has_ipv6_loopback()) {
        print_message("this machine has no ::1\n");
        skip();
    }
    struct server *server = SERVER_START(.flags = LIST("--listen", "[::1]:0"));
    assert_memory_equal(server->url, "http://[::1]:", 13);
    expect_served(server);
    server_stop(server);
}

static void test_settings_reach_the_devices(void **state)
{
    struct server *server =
        SERVER_START(.flags = LIST("--devices", "cpu", "--threads", "1", "--workers", "3", "--portable-kernels"),
                     .skips_ready = true);
    json_t *answer = expect_json(HTTP(server, .path = "/v1/devices"), 200);
    const char *instructions;
    int units, workers;

    (void)state;
    assert_int_equal(json_unpack(answer, "{s[{si si ss}]}", "devices", "compute_units", &units, "workers", &workers,
                                 "instructions", &instructions),
                     0);
    assert_int_equal(units, 1);
    assert_int_equal(workers, 3);
    assert_string_equal(instructions, "portable");
    json_decref(answer);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_help_version_and_devices),       cmocka_unit_test(test_bad_addresses),
        cmocka_unit_test(test_no_device_says_what_to_install), cmocka_unit_test(test_ipv6),
        cmocka_unit_test(test_settings_reach_the_devices),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
