/* Two POCL devices on one job, and a failure of each OpenCL call in turn. */
#include <CL/cl.h>

#include "tests/support/faults.h"
#include "tests/support/new_kernel.h"
#include "tests/support/waiting.h"
#include "tests/support/workloads.h"

#define TWO_DEVICES "POCL_DEVICES=pthread basic"
#define CALL_TEXT(call) #call,

static const char *const call_names[] = { FALLIBLE_CALLS(CALL_TEXT) };

static const struct {
    const char *path, *body;
} jobs[] = {
    { "/v1/search", "{\"query\":\"HEAGAWGHEE\",\"target\":[\"PAWHEAE\",\"HEAGAWGHEEKL\"]}" },
    { "/v1/align", "{\"query\":\"ACGTACGTTA\",\"target\":\"TTACGTCGTTAC\"}" },
    { "/v1/gapmis", "{\"query\":\"ACGTACGTTA\",\"target\":\"ACGTAGGCGTTAC\"}" },
    { "/v1/match", "{\"patterns\":[\"ab\",\"bra\"],\"text\":\"abracadabra\",\"max_positions\":5}" },
    { "/v1/nbody", "{\"dt\":1,\"steps\":2,\"bodies\":[{\"mass\":1,\"position\":[0,0,0],\"velocity\":[1,0,0]}]}" },
    { "/v1/vector-add", "{\"a\":[1,2],\"b\":[10,20]}" },
};

static json_t *answers[COUNT_OF(jobs)];

static json_t *results_of(struct server *server, size_t job)
{
    json_t *answer = expect_json(HTTP(server, .path = jobs[job].path, .body = jobs[job].body), 200);
    json_t *results = json_incref(json_object_get(answer, "results"));

    json_decref(answer);
    return results;
}

static void expect_answer(struct server *server, size_t job, enum fault fault)
{
    json_t *results = results_of(server, job);

    EXPECT(json_equal(results, answers[job]), "%s is wrong after a failure of %s", jobs[job].path, call_names[fault]);
    json_decref(results);
}

static int set_up(void **state)
{
    struct server *server = SERVER_START(.flags = LIST("--devices", "cpu"));

    (void)state;
    for (size_t job = 0; job < COUNT_OF(jobs); job++)
        answers[job] = results_of(server, job);
    server_stop(server);
    faults_open();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t job = 0; job < COUNT_OF(jobs); job++)
        json_decref(answers[job]);
    faults_close();
    return 0;
}

/* With a fault, its first call fails. */
static void reset_faults(enum fault fault)
{
    memset(faults, 0, sizeof *faults);
    faults->status = CL_INVALID_OPERATION;
    if (fault < FAULT_COUNT)
        faults->countdowns[fault] = 1;
}

#define FAULTY(devices, family)                                                                                        \
    (&(struct server_options){ .flags = LIST("--devices", "cpu", "--kernel-family", family),                           \
                               .environment = LIST(FAULT_VARIABLES, devices) })

static void stop_without_leaks(struct server *server, const char *after)
{
    AWAIT(server_metric(server, "alignd_memory_held_bytes") == 0);
    server_await_warm(server); /* A stop that meets a compile releases nothing. */
    server_stop(server);
    EXPECT(faults->created && faults->created == faults->released,
           "%d OpenCL objects were made and %d released, after %s", faults->created, faults->released, after);
}

static size_t count_devices_that_worked(struct http_response *result)
{
    return json_array_size(json_object_get(json_object_get(http_json(result), "stats"), "devices"));
}

static struct server *start_two_devices(void)
{
    reset_faults(FAULT_COUNT);
    struct server *server = server_start(FAULTY(TWO_DEVICES, "cpu"));

    server_await_metric(server, "alignd_device_ready", 2);
    workload_put_datasets(server);
    return server;
}

static void test_two_devices_share_a_job_and_give_one_devices_answer(void **state)
{
    struct server *one = SERVER_START(.flags = LIST("--devices", "cpu")), *two = start_two_devices();

    (void)state;
    workload_put_datasets(one);
    server_await_warm(two);
    for (const char *const *kind = WORKLOAD_KINDS; *kind; kind++) {
        const size_t scale = workload_scale(one, *kind, 0.2);

        faults_gather_devices(2);
        struct http_response shared = workload_run(two, *kind, scale);
        EXPECT(count_devices_that_worked(&shared) == 2, "%s ran on one device only", *kind);
        expect_same_result(shared, workload_run(one, *kind, scale));
    }
    server_stop(one);
    server_stop(two);
}

static void test_a_failed_device_is_shown_and_its_shards_finish_elsewhere(void **state)
{
    struct server *server = start_two_devices();

    (void)state;
    const size_t scale = workload_scale(server, "match", 0.4);
    const struct http_response expected = workload_run(server, "match", scale);
    faults->countdowns[FAULT_clEnqueueNDRangeKernel] = 3;
    expect_same_result(workload_run(server, "match", scale), expected);

    struct http_response devices = HTTP(server, .path = "/v1/devices");
    const char *text = (const char *)devices.body.data;
    EXPECT(strstr(text, "clEnqueueNDRangeKernel") && strstr(text, "\"failures\":1") && strstr(text, "\"failures\":0"),
           "%s", text);
    http_response_free(&devices);
    assert_true(server_metric(server, "alignd_device_failures_total") == 1);
    stop_without_leaks(server, "a failed launch");
}

/* Fails the first such call of a job, then the second, and so on until the job makes no more. Returns how many. */
static int fail_each_call(struct server *server, size_t job, enum fault fault)
{
    for (int nth = 1;; nth++) {
        faults->status = nth % 2 ? CL_INVALID_OPERATION : CL_MEM_OBJECT_ALLOCATION_FAILURE;
        faults->countdowns[fault] = nth;
        expect_answer(server, job, fault);
        if (atomic_exchange(&faults->countdowns[fault], 0))
            return nth - 1;
    }
}

static void test_no_job_is_lost_whichever_of_its_calls_fails(void **state)
{
    int injected[FAULT_COUNT] = { 0 };

    (void)state;
    /* The GPU family copies to and from the device, and the CPU family wraps the host's memory. */
    for (const char *const *family = LIST("cpu", "gpu"); *family; family++) {
        reset_faults(FAULT_COUNT);
        struct server *server = server_start(FAULTY("POCL_DEVICES=pthread", *family));

        for (size_t job = 0; job < COUNT_OF(jobs); job++)
            for (enum fault fault = FAULT_clCreateBuffer; fault < FAULT_COUNT; fault++)
                injected[fault] += fail_each_call(server, job, fault);
        stop_without_leaks(server, *family);
    }
    for (enum fault fault = FAULT_clCreateBuffer; fault < FAULT_COUNT; fault++)
        EXPECT(injected[fault], "no job called %s", call_names[fault]);
}

static void test_the_server_outlives_a_failure_of_any_call_at_its_start(void **state)
{
    (void)state;
    for (enum fault fault = FAULT_clGetDeviceInfo; fault <= FAULT_clCreateBuffer; fault++) {
        reset_faults(fault);
        /* A device that cannot be opened is left out for good, so another must be there. */
        const char *devices = fault <= FAULT_clCreateCommandQueue ? TWO_DEVICES : "POCL_DEVICES=pthread";
        struct server *server = server_start(FAULTY(devices, fault == FAULT_clEnqueueMapBuffer ? "gpu" : "cpu"));

        EXPECT(!faults->countdowns[fault], "nothing called %s", call_names[fault]);
        for (size_t job = 0; job < COUNT_OF(jobs); job++)
            expect_answer(server, job, fault);
        stop_without_leaks(server, call_names[fault]);
    }
}

static void test_without_any_device_the_start_is_refused(void **state)
{
    (void)state;
    for (enum fault fault = FAULT_clGetPlatformIDs; fault <= FAULT_clGetDeviceIDs; fault++) {
        reset_faults(fault);
        struct server_options options = *FAULTY("OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd", "cpu");
        struct bytes said = server_refusal(&options);

        EXPECT(strstr(bytes_text(&said), "no OpenCL device"), "%s", bytes_text(&said));
        if (fault == FAULT_clGetDeviceIDs)
            EXPECT(strstr(bytes_text(&said), "Portable Computing Language\\\" has no device"), "%s", bytes_text(&said));
        bytes_free(&said);
    }
}

/* POCL compiles in a build, and again in a kernel's first launch. */
static void test_stopping_does_not_wait_for_a_compiler(void **state)
{
    static const enum fault compiling_calls[] = { FAULT_clBuildProgram, FAULT_clEnqueueNDRangeKernel };
    struct server_options options = *FAULTY("POCL_DEVICES=pthread", "gpu");

    (void)state;
    options.skips_ready = true;
    for (size_t i = 0; i < COUNT_OF(compiling_calls); i++) {
        reset_faults(FAULT_COUNT);
        faults->stalled_call = (int)compiling_calls[i] + 1;
        struct server *server = server_start(&options);

        AWAIT(faults->stalls);
        server_stop(server);
    }
}

static void test_a_stored_job_whose_compile_is_cut_short_runs_after_the_next_start(void **state)
{
    (void)state;
    reset_faults(FAULT_COUNT);
    struct server *server = server_start(FAULTY("POCL_DEVICES=pthread", "cpu"));
    struct bytes body = job_with_new_kernel("\"kind\":\"vector-add\",");

    server_await_warm(server);
    faults->stalled_call = FAULT_clEnqueueNDRangeKernel + 1;
    const struct job_id job = SUBMIT(server, .body = body.data);
    bytes_free(&body);
    AWAIT(faults->stalls);
    server_halt(server);
    reset_faults(FAULT_COUNT);
    server_restart(server, NULL);
    await_job(server, job, "succeeded");
    server_stop(server);
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_two_devices_share_a_job_and_give_one_devices_answer),
        cmocka_unit_test(test_a_failed_device_is_shown_and_its_shards_finish_elsewhere),
        cmocka_unit_test(test_no_job_is_lost_whichever_of_its_calls_fails),
        cmocka_unit_test(test_the_server_outlives_a_failure_of_any_call_at_its_start),
        cmocka_unit_test(test_without_any_device_the_start_is_refused),
        cmocka_unit_test(test_stopping_does_not_wait_for_a_compiler),
        cmocka_unit_test(test_a_stored_job_whose_compile_is_cut_short_runs_after_the_next_start),
    };

    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
