/* The device layer: selection, named errors, reuse of buffers, the budget of resident copies, and concurrent launches.
 */
#include <pthread.h>

#include "device/opencl.h"
#include "device/resident.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

static const struct kernel_name find_maxima = { "scan/select.cl", "find_maxima", NULL };

static void expect_error(bool ok, const struct error *err, enum error_code code, const char *words)
{
    EXPECT(!ok, "no error, where one with \"%s\" was due", words);
    EXPECT(err->code == code && strstr(err->message, words), "%s: %s", error_code_name(err->code), err->message);
}

static void test_a_bad_selection_says_what_is_accepted(void **state)
{
    static const char *const selections[] = { "", "fast", "0,", "99", "0;1", "-1" };
    struct device_list list;
    struct error err;

    (void)state;
    rigs_all();
    for (size_t i = 0; i < COUNT_OF(selections); i++)
        expect_error(device_list_open(&list, &(struct device_options){ .selection = selections[i] }, &err), &err,
                     ERROR_INVALID, "all, cpu, gpu, or indexes from 0");
}

static void test_failed_launches_name_their_cause(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig) {
        const struct argument arguments[] = { ARG_BUFFER(NULL), ARG_VALUE(uint32_t, 0), ARG_VALUE(uint32_t, 4),
                                              ARG_BUFFER(NULL), ARG_VALUE(uint32_t, 0) };
        const struct device *device = worker_device(rig->worker);
        struct error err;

        expect_error(worker_launch(rig->worker, &find_maxima, 1, device->max_group_size + 1, arguments, 4, &err), &err,
                     ERROR_DEVICE, "do not fit");
        expect_error(worker_launch(rig->worker, &find_maxima, 1, 1, arguments, 5, &err), &err, ERROR_DEVICE,
                     "CL_INVALID_ARG_INDEX (-49) for argument 4");
        expect_error(worker_build(rig->worker, &(struct kernel_name){ "scan/select.cl", "absent", NULL }, &err), &err,
                     ERROR_DEVICE, "CL_INVALID_KERNEL_NAME");
        expect_error(worker_build(rig->worker, &(struct kernel_name){ "match/match.cl", "quick_search", NULL }, &err),
                     &err, ERROR_DEVICE, "CL_BUILD_PROGRAM_FAILURE");
        expect_error(worker_build(rig->worker, &(struct kernel_name){ "absent.cl", "absent", NULL }, &err), &err,
                     ERROR_INTERNAL, "kernels/absent.cl is missing");
        expect_error(scratch_take(rig->worker, device->max_buffer_bytes + 1, &err), &err, ERROR_NO_MEMORY,
                     "is larger than");
    }
}

static void test_scratch_buffers_are_reused_only_after_a_rewind(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig) {
        struct error err;
        struct buffer *kept = scratch_upload(rig->worker, "kept", 5, &err);
        const size_t mark = worker_mark(rig->worker);
        struct buffer *first = scratch_upload(rig->worker, "first", 6, &err);

        assert_ptr_not_equal(first, kept);
        worker_rewind(rig->worker, mark);
        assert_ptr_equal(scratch_zeroed(rig->worker, 7, &err), first);
        assert_memory_equal(buffer_fetch(rig->worker, first, 7, &err), "\0\0\0\0\0\0", 7);
        assert_string_equal(buffer_fetch(rig->worker, kept, 5, &err), "kept");
        worker_rewind(rig->worker, 0);
    }
}

/* The first byte of the device's copy of a block. The test changes the blocks, so an old value shows a kept copy. */
static uint8_t resident_value(struct worker *worker, struct resident_owner *owner, const uint8_t *block)
{
    struct error err;
    struct buffer *buffer = resident_bytes(worker, owner, block, 100, &err);
    const uint8_t *copy = buffer ? buffer_fetch(worker, buffer, 1, &err) : NULL;

    EXPECT_OK(copy, err);
    const uint8_t value = *copy;
    worker_rewind(worker, 0);
    return value;
}

static void test_the_least_recently_used_copy_leaves_first(void **state)
{
    uint8_t blocks[3][100] = { { 1 }, { 1 }, { 1 } };
    struct device_list list;
    struct error err;

    (void)state;
    EXPECT_OK(device_list_open(&list, &(struct device_options){ .family = FAMILY_GPU, .resident_budget = 250 }, &err),
              err);
    struct worker *worker = worker_create(list.devices[0], &err);
    struct resident_owner *owner = resident_owner_create(&err);
    EXPECT_OK(worker && owner, err);

    for (const char *use = "0102"; *use; use++)
        assert_int_equal(resident_value(worker, owner, blocks[*use - '0']), 1);
    memset(blocks, 2, sizeof blocks);
    assert_int_equal(resident_value(worker, owner, blocks[0]), 1);
    assert_int_equal(resident_value(worker, owner, blocks[2]), 1);
    assert_int_equal(resident_value(worker, owner, blocks[1]), 2);
    resident_owner_destroy(owner);
    worker_destroy(worker);
    device_list_close(&list);
}

static void test_a_cpu_gives_its_spare_buffers_back(void **state)
{
    struct device_list list;
    struct error err;

    (void)state;
    EXPECT_OK(device_list_open(&list, &(struct device_options){ .selection = "cpu" }, &err), err);
    const struct open_device *device = (struct open_device *)list.devices[0];
    struct worker *worker = worker_create(list.devices[0], &err);
    EXPECT_OK(worker && scratch_zeroed(worker, 1 << 20, &err), err);
    worker_rewind(worker, 0);
    assert_true(device->spare_bytes >= 1 << 20);
    device_return_memory(list.devices[0]);
    assert_int_equal(device->spare_bytes, 0);
    worker_destroy(worker);
    device_list_close(&list);
}

enum { LAUNCHERS = 6, LAUNCHES = 150 };

struct launcher {
    pthread_t thread;
    size_t index, right_answers;
};

static void *launch_ever_larger(void *context)
{
    struct launcher *launcher = context;
    uint32_t scores[4 * LAUNCHERS * LAUNCHES];
    struct error err;
    struct worker *worker = worker_create(rigs_all()->devices.devices[0], &err);

    for (uint32_t i = 0; i < COUNT_OF(scores); i++)
        scores[i] = i;
    for (size_t launch = 0; worker && launch < LAUNCHES; launch++) {
        const size_t items = 4 * (launch * LAUNCHERS + launcher->index + 1);
        struct buffer *maxima = scratch_take(worker, items * sizeof *scores, &err);
        const struct argument arguments[] = { ARG_BUFFER(scratch_upload(worker, scores, sizeof scores, &err)),
                                              ARG_VALUE(uint32_t, 4), ARG_VALUE(uint32_t, 4), ARG_BUFFER(maxima) };
        const void *found = worker_launch(worker, &find_maxima, items, 1, arguments, COUNT_OF(arguments), &err)
                                ? buffer_fetch(worker, maxima, items * sizeof *scores, &err)
                                : NULL;

        launcher->right_answers += found && memcmp(found, scores, items * sizeof *scores) == 0;
        worker_rewind(worker, 0);
    }
    worker_destroy(worker);
    return NULL;
}

/* Unguarded, this makes POCL abort the process. */
static void test_concurrent_launches_of_growing_size(void **state)
{
    struct launcher launchers[LAUNCHERS];

    (void)state;
    rigs_all();
    for (size_t i = 0; i < LAUNCHERS; i++) {
        launchers[i] = (struct launcher){ .index = i };
        assert_int_equal(pthread_create(&launchers[i].thread, NULL, launch_ever_larger, &launchers[i]), 0);
    }
    for (size_t i = 0; i < LAUNCHERS; i++)
        pthread_join(launchers[i].thread, NULL);
    for (size_t i = 0; i < LAUNCHERS; i++)
        assert_int_equal(launchers[i].right_answers, LAUNCHES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_bad_selection_says_what_is_accepted),
        cmocka_unit_test(test_failed_launches_name_their_cause),
        cmocka_unit_test(test_scratch_buffers_are_reused_only_after_a_rewind),
        cmocka_unit_test(test_a_cpu_gives_its_spare_buffers_back),
        cmocka_unit_test(test_the_least_recently_used_copy_leaves_first),
        cmocka_unit_test(test_concurrent_launches_of_growing_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
