/* Self-tests, devices that fail, and jobs that break them. */
#include "sched/self_test.h"
#include "tests/support/fake_jobs.h"

#define DEFAULTS ((struct scheduler_options){ 0 })
#define FOR_GOOD 1000000

static const struct fake_spec tiny = { .units = 1 };

static void test_known_answers_compare_numbers_within_their_tolerance(void **state)
{
    static const struct {
        const char *results;
        double tolerance;
        bool is_accepted;
    } cases[] = {
        { "[-2.5,\"a\",0]", 0, true },        { "[-2.50,\"a\",0]", 0, false },    { "[-2.5,\"a\",0] ", 0, false },
        { "[-2.5001,\"a\",-0]", 1e-3, true }, { "[-2.51,\"a\",0]", 1e-3, false }, { "[2.5,\"a\",0]", 1e-3, false },
        { "[null,\"a\",0]", 1e-3, false },    { "[-2.5,\"b\",0]", 1e-3, false },  { "[-2.5", 1e-3, false },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct known_answer answer = { .results = cases[0].results, .tolerance = cases[i].tolerance };

        EXPECT(self_test_accepts(&answer, cases[i].results) == cases[i].is_accepted, "%s", cases[i].results);
    }
}

static void test_a_device_with_wrong_answers_gets_no_job(void **state)
{
    const struct device_list *devices = fake_devices(2);
    struct fake_probe probe = { 0 };
    const struct fake_spec spec = { .units = 50000, .probe = &probe };

    (void)state;
    fake_world.wrong_answers_to_come[0] = FOR_GOOD;
    struct scheduler *scheduler = fake_scheduler_on(devices, DEFAULTS);
    await_answer(fake_submit(scheduler, NULL, &spec), &spec);
    AWAIT(fake_device_status(scheduler, 0).health == DEVICE_FAILED);
    assert_int_equal(probe.units_run[0], 0);
    const struct device_status status = fake_device_status(scheduler, 0);
    assert_non_null(strstr(status.error, "self-test of fake failed: it gave the wrong answer 15"));
    AWAIT(!fake_device_status(scheduler, 1).is_warming);
    assert_int_equal(fake_world.warm_ups, 2);
    fake_scheduler_end(scheduler);
}

static void test_a_failed_devices_shards_finish_elsewhere_and_it_comes_back(void **state)
{
    struct scheduler *scheduler = fake_scheduler(2, DEFAULTS);
    struct fake_probe probe = { 0 };
    const struct fake_spec spec = { .units = 100000, .pauses = 3, .stretch = 4, .probe = &probe };

    (void)state;
    fake_world.units_per_second[0] = fake_world.units_per_second[1] = 1e5;
    probe.is_held = true;
    struct job *job = fake_submit(scheduler, NULL, &spec);
    AWAIT(probe.slices_running == 4);
    fake_world.failures_to_come[1] = FOR_GOOD;
    probe.is_held = false;
    await_answer(job, &spec);
    assert_int_equal(fake_device_status(scheduler, 1).health, DEVICE_FAILED);
    fake_world.failures_to_come[1] = 0;
    AWAIT(fake_device_status(scheduler, 1).health == DEVICE_READY);
    await_answer(fake_submit(scheduler, NULL, &spec), &spec);
    assert_true(probe.units_run[1] > 0);
    fake_scheduler_end(scheduler);
}

static void test_the_only_device_is_tested_again_and_the_job_goes_on(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, (struct scheduler_options){ .workers_per_device = 1 });

    (void)state;
    fake_world.failures_to_come[0] = 3; /* The job's shard, and two self-tests. */
    await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
    assert_int_equal(fake_device_status(scheduler, 0).failures, 3);
    fake_scheduler_end(scheduler);
}

static void test_jobs_do_not_wait_for_a_device_that_stays_broken(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, DEFAULTS);
    struct error err;

    (void)state;
    fake_world.failures_to_come[0] = FOR_GOOD;
    await_failure(fake_submit(scheduler, NULL, &tiny), ERROR_DEVICE, "the device broke");
    assert_true(!scheduler_check_ready(scheduler, &err) && strstr(err.message, "no device works"));
    assert_true(!fake_try(scheduler, NULL, &tiny, &err) && err.code == ERROR_UNAVAILABLE);
    fake_world.failures_to_come[0] = 0;
    AWAIT(scheduler_check_ready(scheduler, &err));
    await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
    fake_scheduler_end(scheduler);
}

static void test_a_job_that_breaks_every_device_fails_alone(void **state)
{
    const struct fake_spec bystander = { .units = 60000, .pauses = 1 };

    (void)state;
    for (size_t devices = 1; devices <= 2; devices++) {
        for (int is_memory = 0; is_memory <= 1; is_memory++) {
            struct scheduler *scheduler = fake_scheduler(devices, DEFAULTS);
            const enum error_code code = is_memory ? ERROR_NO_MEMORY : ERROR_DEVICE;
            const struct fake_spec poisoned = { .units = 3000, .pauses = 1, .poisoned_unit = 2000, .poison = code };

            fake_world.units_per_second[0] = fake_world.units_per_second[1] = 2e5;
            struct job *job = fake_submit(scheduler, NULL, &bystander);
            await_failure(fake_submit(scheduler, NULL, &poisoned), code, "poisoned");
            await_answer(job, &bystander);
            for (size_t i = 0; i < devices; i++) {
                AWAIT(fake_device_status(scheduler, i).health == DEVICE_READY);
                assert_int_equal(fake_device_status(scheduler, i).failures, is_memory ? 0 : 3);
            }
            fake_scheduler_end(scheduler);
        }
    }
}

/* A second kind, whose self-test waits on the devices of `slow_devices` and fails on those of `broken_devices`. */
static _Atomic unsigned slow_devices, broken_devices;
static struct job_kind other_kind;

static enum step run_other(const struct task *task, struct shard *shard, struct error *err)
{
    const unsigned device = worker_device(shard->worker)->index;

    AWAIT(!(slow_devices >> device & 1));
    if (!(broken_devices >> device & 1))
        return fake_kind.run(task, shard, err);
    error_fill(err, ERROR_DEVICE, "", "its kernel does not fit");
    return STEP_FAILED;
}

static struct scheduler *two_kinds_on(size_t device_count, struct scheduler_options options)
{
    static const struct job_kind *const kinds[] = { &other_kind, &fake_kind, NULL };

    other_kind = fake_kind;
    other_kind.name = "other";
    other_kind.run = run_other;
    options.kinds = kinds;
    return fake_scheduler_on(fake_devices(device_count), options);
}

static struct job *try_other(struct scheduler *scheduler, const struct fake_spec *spec, struct error *err)
{
    struct submission submission = { .task = fake_task(spec) };

    submission.task->kind = &other_kind;
    return scheduler_submit(scheduler, &submission, err);
}

static void test_a_kind_that_fails_takes_only_itself_off_the_device(void **state)
{
    struct error err;

    (void)state;
    for (unsigned workers = 1; workers <= 2; workers++) {
        slow_devices = broken_devices = 1;
        struct scheduler *scheduler = two_kinds_on(1, (struct scheduler_options){ .workers_per_device = workers });
        struct job *waiting = try_other(scheduler, &tiny, &err);

        slow_devices = 0;
        await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
        await_failure(waiting, ERROR_DEVICE, "the self-test of other failed: its kernel does not fit");
        assert_true(!try_other(scheduler, &tiny, &err) && err.code == ERROR_UNAVAILABLE);
        EXPECT(strstr(err.message, "no device can run other jobs") && strstr(err.message, "does not fit"), "%s",
               err.message);
        assert_true(scheduler_check_ready(scheduler, &err));
        assert_int_equal(fake_device_status(scheduler, 0).failed_kinds, 1);
        await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);

        broken_devices = 0;
        AWAIT(!fake_device_status(scheduler, 0).failed_kinds);
        await_answer(try_other(scheduler, &tiny, &err), &tiny);
        fake_scheduler_end(scheduler);
    }
}

static void test_a_kind_runs_on_the_devices_where_it_passed(void **state)
{
    struct fake_probe probe = { 0 };
    const struct fake_spec spec = { .units = 50000, .probe = &probe };
    struct error err;

    (void)state;
    broken_devices = 1;
    struct scheduler *scheduler = two_kinds_on(2, DEFAULTS);
    AWAIT(fake_device_status(scheduler, 0).failures > 3);
    await_answer(try_other(scheduler, &spec, &err), &spec);
    assert_int_equal(probe.units_run[0], 0);
    assert_int_equal(fake_device_status(scheduler, 0).health, DEVICE_READY);
    fake_scheduler_end(scheduler);
    broken_devices = 0;
}

static void test_one_device_is_enough_to_be_ready(void **state)
{
    struct error err;

    (void)state;
    slow_devices = 3;
    struct scheduler *scheduler = two_kinds_on(2, DEFAULTS);
    assert_true(!scheduler_check_ready(scheduler, &err) && strstr(err.message, "running their self-tests"));
    slow_devices = 1;
    AWAIT(scheduler_check_ready(scheduler, &err));
    await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
    assert_int_equal(fake_device_status(scheduler, 0).health, DEVICE_TESTING);
    slow_devices = 0;
    fake_scheduler_end(scheduler);
}

static void test_a_scheduler_for_one_job_neither_warms_up_nor_waits_for_a_second_test(void **state)
{
    const struct scheduler_options options = { .is_for_one_job = true, .retry_seconds = 1e6 };
    struct scheduler *scheduler = fake_scheduler(1, options);
    struct error err;

    (void)state;
    assert_false(fake_device_status(scheduler, 0).is_warming);
    await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
    fake_scheduler_end(scheduler);
    assert_int_equal(fake_world.warm_ups, 0);

    slow_devices = broken_devices = 1;
    scheduler = two_kinds_on(1, options);
    struct job *job = try_other(scheduler, &tiny, &err);
    slow_devices = 0;
    await_failure(job, ERROR_DEVICE, "does not fit");
    fake_scheduler_end(scheduler);
    broken_devices = 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_known_answers_compare_numbers_within_their_tolerance),
        cmocka_unit_test(test_a_device_with_wrong_answers_gets_no_job),
        cmocka_unit_test(test_a_failed_devices_shards_finish_elsewhere_and_it_comes_back),
        cmocka_unit_test(test_the_only_device_is_tested_again_and_the_job_goes_on),
        cmocka_unit_test(test_jobs_do_not_wait_for_a_device_that_stays_broken),
        cmocka_unit_test(test_a_job_that_breaks_every_device_fails_alone),
        cmocka_unit_test(test_a_kind_that_fails_takes_only_itself_off_the_device),
        cmocka_unit_test(test_a_kind_runs_on_the_devices_where_it_passed),
        cmocka_unit_test(test_one_device_is_enough_to_be_ready),
        cmocka_unit_test(test_a_scheduler_for_one_job_neither_warms_up_nor_waits_for_a_second_test),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
