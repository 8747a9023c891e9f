/* Devices with small work-groups, and a kernel cache without room. */
#include <sys/resource.h>

#include "tests/support/folders.h"
#include "tests/support/new_kernel.h"
#include "tests/support/server.h"
#include "tests/support/waiting.h"

#define VECTOR_ADD "{\"a\":[1,2],\"b\":[10,20]}"
#define NBODY "{\"dt\":1,\"steps\":2,\"bodies\":[{\"mass\":1,\"position\":[0,0,0]}]}"
#define SMALL_FILE_BYTES (1 << 20)

static json_t *first_device(struct server *server)
{
    json_t *answer = expect_json(HTTP(server, .path = "/v1/devices"), 200);
    json_t *device = json_incref(json_array_get(json_object_get(answer, "devices"), 0));

    json_decref(answer);
    return device;
}

static bool has_failed(const json_t *device, const char *kind)
{
    const json_t *name;
    size_t index;

    json_array_foreach (json_object_get(device, "failed_kinds"), index, name)
        if (strcmp(json_string_value(name), kind) == 0)
            return true;
    return false;
}

static struct server *start_with_groups_of(const char *family, int size)
{
    return SERVER_START(.flags = LIST("--devices", "cpu", "--kernel-family", family),
                        .environment = LIST(path_of("POCL_MAX_WORK_GROUP_SIZE=%d", size).text));
}

static void test_every_kind_passes_its_self_test_in_small_groups(void **state)
{
    static const struct {
        const char *family;
        int size;
    } cases[] = { { "gpu", 64 }, { "cpu", 1 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct server *server = start_with_groups_of(cases[i].family, cases[i].size);
        json_t *device = first_device(server);

        EXPECT(json_is_null(json_object_get(device, "error")), "%s", json_dumps(device, 0));
        json_decref(device);
        server_stop(server);
    }
}

static void test_kinds_that_cannot_fit_leave_the_others_running(void **state)
{
    struct server *server = start_with_groups_of("gpu", 16);
    json_t *device = first_device(server);

    (void)state;
    assert_true(has_failed(device, "nbody") && !has_failed(device, "vector-add"));
    assert_string_equal(json_string_value(json_object_get(device, "health")), "ready");
    json_decref(device);
    expect_status(HTTP(server, .path = "/v1/vector-add", .body = VECTOR_ADD), 200);

    /* The first job may wait for the last of the three tests. */
    struct http_response first = HTTP(server, .path = "/v1/nbody", .body = NBODY);
    assert_true(first.status >= 500);
    http_response_free(&first);
    expect_problem(HTTP(server, .path = "/v1/nbody", .body = NBODY), 503, "unavailable",
                   "no device can run nbody jobs");
    expect_status(HTTP(server, .path = "/readyz"), 200);
    server_stop(server);
}

/* For POCL, a limit on the size of files is the same as a full disk, and it needs no privilege. 0 is this process. */
static void cap_files(pid_t process, rlim_t size)
{
    struct rlimit limit;

    assert_int_equal(prlimit(process, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    assert_int_equal(prlimit(process, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void test_a_full_kernel_cache_fails_only_the_jobs_that_need_a_new_kernel(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--devices", "cpu"));
    struct bytes large = job_with_new_kernel("");

    (void)state;
    cap_files(server->pid, SMALL_FILE_BYTES);
    expect_problem(HTTP(server, .path = "/v1/vector-add", .body = large.data), 507, "disk_full", "room in the cache");
    expect_status(HTTP(server, .path = "/v1/vector-add", .body = VECTOR_ADD), 200);
    expect_status(HTTP(server, .path = "/readyz"), 200);
    cap_files(server->pid, RLIM_INFINITY);
    expect_status(HTTP(server, .path = "/v1/vector-add", .body = large.data), 200);
    bytes_free(&large);
    server_stop(server);
}

static bool says_why_it_is_not_ready(struct server *server)
{
    struct http_response response = HTTP(server, .path = "/readyz");
    const bool says = response.status == 503 && strstr(bytes_text(&response.body), "room in the cache");

    http_response_free(&response);
    return says;
}

static void test_a_server_starts_with_a_full_kernel_cache_and_is_as_fast_once_there_is_room(void **state)
{
    struct server *usual = SERVER_START(.flags = LIST("--devices", "cpu"), .skips_ready = true);
    json_t *expected = first_device(usual);

    (void)state;
    server_stop(usual);
    cap_files(0, SMALL_FILE_BYTES);
    struct server *server = SERVER_START(.flags = LIST("--devices", "cpu"), .skips_ready = true);
    cap_files(0, RLIM_INFINITY);
    AWAIT(says_why_it_is_not_ready(server));
    expect_status(HTTP(server, .path = "/v1/datasets"), 200);

    cap_files(server->pid, RLIM_INFINITY);
    server_await_ready(server);
    expect_status(HTTP(server, .path = "/v1/vector-add", .body = VECTOR_ADD), 200);
    json_t *device = first_device(server);
    assert_true(json_equal(json_object_get(device, "instructions"), json_object_get(expected, "instructions")));
    json_decref(device);
    json_decref(expected);
    server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_kind_passes_its_self_test_in_small_groups),
        cmocka_unit_test(test_kinds_that_cannot_fit_leave_the_others_running),
        cmocka_unit_test(test_a_full_kernel_cache_fails_only_the_jobs_that_need_a_new_kernel),
        cmocka_unit_test(test_a_server_starts_with_a_full_kernel_cache_and_is_as_fast_once_there_is_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
