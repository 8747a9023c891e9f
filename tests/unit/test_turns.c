/* Whose turn it is: the scheduler's shares of time, on a controlled clock. */
#include <math.h>

#include "tests/support/controlled_clock.h"
#include "tests/support/fake_jobs.h"

#define UNITS_A_SECOND 1e5
#define ENDLESS 20000000

static const struct fake_spec tiny = { .units = 1 };

static struct scheduler *start(unsigned workers)
{
    struct scheduler *scheduler = fake_scheduler(1, (struct scheduler_options){ .workers_per_device = workers });

    controlled_clock_start();
    fake_world.units_per_second[0] = UNITS_A_SECOND;
    fake_world.spend = controlled_clock_spend;
    return scheduler;
}

static struct job *submit_endless(struct scheduler *scheduler, const char *owner, struct fake_probe *probe)
{
    return fake_submit(scheduler, owner, &(struct fake_spec){ .units = ENDLESS, .probe = probe });
}

static void cancel_and_end(struct scheduler *scheduler, struct job **jobs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        job_cancel(jobs[i]);
    controlled_clock_allow(INFINITY);
    for (size_t i = 0; i < count; i++)
        await_failure(jobs[i], ERROR_CANCELLED, "cancelled");
    fake_scheduler_end(scheduler);
    controlled_clock_end();
}

static void test_keys_get_equal_shares_however_many_jobs_they_have(void **state)
{
    struct scheduler *scheduler = start(1);
    struct fake_probe many = { 0 }, one = { 0 };
    struct job *jobs[9];

    (void)state;
    for (size_t i = 0; i < 8; i++)
        jobs[i] = fake_submit(scheduler, "many", &(struct fake_spec){ .units = ENDLESS >> i, .probe = &many });
    controlled_clock_run(1); /* A head start must earn the late key no credit, and cost it nothing. */
    jobs[8] = submit_endless(scheduler, "one", &one);
    const uint64_t head_start = many.units_run[0];
    controlled_clock_run(2);
    assert_in_range(one.units_run[0], 0.98 * UNITS_A_SECOND, 1.02 * UNITS_A_SECOND);
    assert_in_range(many.units_run[0] - head_start, 0.98 * UNITS_A_SECOND, 1.02 * UNITS_A_SECOND);
    cancel_and_end(scheduler, jobs, COUNT_OF(jobs));
}

static void test_small_jobs_pass_large_ones_without_starving_them(void **state)
{
    struct scheduler *scheduler = start(1);
    struct fake_probe first = { 0 }, second = { 0 };
    const struct fake_spec small = { .units = 40 };
    struct job *larges[2] = { submit_endless(scheduler, NULL, &first) }, *smalls[400];

    (void)state;
    controlled_clock_run(0.2);
    larges[1] = submit_endless(scheduler, NULL, &second);
    for (size_t i = 0; i < COUNT_OF(smalls); i++)
        smalls[i] = fake_submit(scheduler, NULL, &small);

    /* The small jobs add up to 0.16 s. In turn with the large ones they would take 1.8 s. */
    controlled_clock_run(0.02);
    const uint64_t before = first.units_run[0] + second.units_run[0];
    controlled_clock_run(0.12);
    assert_true(first.units_run[0] + second.units_run[0] > before);
    controlled_clock_run(0.08);
    for (size_t i = 0; i < COUNT_OF(smalls); i++) {
        assert_int_equal(job_state(smalls[i]), JOB_SUCCEEDED);
        await_answer(smalls[i], &small);
    }
    cancel_and_end(scheduler, larges, COUNT_OF(larges));
}

static void test_a_long_job_leaves_a_worker_free_for_two_seconds_after_a_tiny_one(void **state)
{
    struct scheduler *scheduler = start(2);
    struct fake_probe probe = { 0 };
    struct job *job = submit_endless(scheduler, NULL, &probe);

    (void)state;
    controlled_clock_run(0.1);
    AWAIT(probe.slices_running == 2);
    struct job *first = fake_submit(scheduler, NULL, &tiny);
    while (job_state(first) != JOB_SUCCEEDED)
        controlled_clock_run(0.001);
    await_answer(first, &tiny);
    controlled_clock_run(1.5);
    AWAIT(probe.slices_running == 1);

    /* With the long job stuck in a slice, only a free worker can run this one. */
    const int begun = probe.slices_begun;
    probe.is_held = true;
    controlled_clock_allow(0.1);
    AWAIT(probe.slices_begun > begun);
    await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
    assert_int_equal(probe.slices_begun, begun + 1);
    probe.is_held = false;

    controlled_clock_run(2.1);
    AWAIT(probe.slices_running == 2);
    cancel_and_end(scheduler, &job, 1);
}

static void test_long_jobs_hurry_for_a_minute_after_a_tiny_one(void **state)
{
    struct scheduler *scheduler = start(1);
    struct fake_probe probe = { 0 };
    struct job *job = submit_endless(scheduler, NULL, &probe);

    (void)state;
    controlled_clock_run(0.1);
    assert_false(probe.is_hurried);
    struct job *first = fake_submit(scheduler, NULL, &tiny);
    controlled_clock_run(59);
    await_answer(first, &tiny);
    assert_true(probe.is_hurried);
    controlled_clock_run(2);
    assert_false(probe.is_hurried);
    cancel_and_end(scheduler, &job, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_keys_get_equal_shares_however_many_jobs_they_have),
        cmocka_unit_test(test_small_jobs_pass_large_ones_without_starving_them),
        cmocka_unit_test(test_a_long_job_leaves_a_worker_free_for_two_seconds_after_a_tiny_one),
        cmocka_unit_test(test_long_jobs_hurry_for_a_minute_after_a_tiny_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
