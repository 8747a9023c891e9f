/* Jobs from admission to their end, on a fake kind. */
#include <pthread.h>

#include "tests/support/fake_jobs.h"
#include "tests/support/random.h"

#define DEFAULTS ((struct scheduler_options){ 0 })
#define ENDLESS 20000000 /* Units that take minutes at 1e5 a second. */

static const struct fake_spec tiny = { .units = 1 };

static void cancel_and_release(struct job *job)
{
    job_cancel(job);
    await_failure(job, ERROR_CANCELLED, "cancelled");
}

static void expect_refusal(struct scheduler *scheduler, const char *owner, const struct fake_spec *spec,
                           enum error_code code, const char *words)
{
    struct error err;

    assert_null(fake_try(scheduler, owner, spec, &err));
    EXPECT(err.code == code && strstr(err.message, words), "%s: %s", error_code_name(err.code), err.message);
}

static void test_every_unit_is_merged_once_on_any_pool(void **state)
{
    static const struct fake_spec specs[] = {
        { .units = 0 },
        { .units = 1, .phases = 50 },
        { .units = 30000, .phases = 3 },
        { .units = 30000, .pauses = 3, .stretch = 4 },
        { .units = 10, .padding = 3 * RENDER_CHUNK_BYTES },
    };
    struct job *jobs[COUNT_OF(specs)];

    (void)state;
    for (size_t devices = 1; devices <= 3; devices++) {
        for (unsigned workers = 1; workers <= 3; workers++) {
            struct scheduler *scheduler =
                fake_scheduler(devices, (struct scheduler_options){ .workers_per_device = workers });

            for (size_t i = 0; i < devices; i++)
                fake_world.units_per_second[i] = 1e6 / (double)(1 + 3 * i);
            for (size_t i = 0; i < COUNT_OF(specs); i++)
                jobs[i] = fake_submit(scheduler, NULL, &specs[i]);
            for (size_t i = 0; i < COUNT_OF(specs); i++)
                await_answer(jobs[i], &specs[i]);
            assert_in_range(fake_world.most_paused_shards, 1, devices * workers);
            fake_scheduler_end(scheduler);
        }
    }
}

static void test_envelope_names_the_devices_that_took_part(void **state)
{
    struct scheduler *scheduler = fake_scheduler(3, (struct scheduler_options){ .node = "a \"node\"" });
    struct fake_probe probe = { .is_held = true };
    const struct fake_spec spec = { .units = 40000, .unfit_devices = 1 << 1, .probe = &probe };
    const char *kind, *nodes[2];
    json_int_t cells, shards[2];
    double seconds, gcups;

    (void)state;
    struct job *job = fake_submit(scheduler, NULL, &spec);
    AWAIT(probe.slices_running > 2); /* More than one device has workers for. */
    probe.is_held = false;
    json_t *envelope = await_envelope(job, &spec);
    assert_int_equal(json_unpack(envelope, "{ss sn s[!] s{sF sI sF s[{ss sI} {ss sI} !]}}", "kind", &kind, "scoring",
                                 "warnings", "stats", "seconds", &seconds, "cells", &cells, "gcups", &gcups, "devices",
                                 "node", &nodes[0], "shards", &shards[0], "node", &nodes[1], "shards", &shards[1]),
                     0);
    assert_string_equal(kind, "fake");
    assert_string_equal(nodes[1], "a \"node\"");
    assert_int_equal(cells, 400000000);
    assert_float_equal((gcups * seconds), 0.4, 1e-4);
    for (size_t i = 0; i < 3; i++) {
        struct device_status device;

        scheduler_device_status(scheduler, i, &device);
        assert_int_equal(device.shards, i == 1 ? 0 : shards[i / 2]);
        assert_int_equal(device.busy_seconds > 0, i != 1);
    }
    json_decref(envelope);
    expect_refusal(scheduler, NULL, &(struct fake_spec){ .units = 1, .unfit_devices = 7 }, ERROR_INVALID, "unfit");
    fake_scheduler_end(scheduler);
}

static void test_a_kinds_own_error_ends_the_job_and_spares_the_device(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, DEFAULTS);
    const struct fake_spec poisoned = { .units = 9000, .pauses = 1, .poisoned_unit = 5000, .poison = ERROR_LIMIT };
    struct device_status device;

    (void)state;
    await_failure(fake_submit(scheduler, NULL, &poisoned), ERROR_LIMIT, "poisoned");
    await_failure(fake_submit(scheduler, NULL, &(struct fake_spec){ .units = 9, .fails_to_merge = true }),
                  ERROR_NO_MEMORY, "merge");
    await_failure(fake_submit(scheduler, NULL, &(struct fake_spec){ .units = 9, .fails_to_plan = true }), ERROR_LIMIT,
                  "plan");
    scheduler_device_status(scheduler, 0, &device);
    assert_int_equal(device.failures, 0);
    fake_scheduler_end(scheduler);
}

struct calls {
    struct fake_probe probe;
    _Atomic int starts, finishes, running_at_finish;
};

static void count_start(struct job *job, void *calls)
{
    (void)job;
    ((struct calls *)calls)->starts++;
}

static void count_finish(struct job *job, void *context)
{
    struct calls *calls = context;

    (void)job;
    calls->running_at_finish += calls->probe.slices_running;
    calls->finishes++;
}

static struct job *admit_counted(struct scheduler *scheduler, struct calls *calls, uint64_t tag)
{
    const struct fake_spec spec = { .units = ENDLESS, .pauses = 5, .probe = &calls->probe };
    struct submission submission = {
        .task = fake_task(&spec), .tag = tag, .on_start = count_start, .on_finish = count_finish, .context = calls
    };
    struct error err;
    struct job *job = scheduler_admit(scheduler, &submission, &err);

    EXPECT_OK(job, err);
    return job;
}

static void test_cancelling_waits_for_running_slices_and_calls_back_once(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, DEFAULTS);
    struct calls running = { .probe.is_held = true }, unstarted = { 0 };
    struct job *job = admit_counted(scheduler, &running, 77), *other = admit_counted(scheduler, &unstarted, 88);

    (void)state;
    assert_int_equal(scheduler_sole_tag(scheduler), 0);
    job_start(job);
    AWAIT(running.probe.slices_running == 2);
    assert_int_equal(scheduler_sole_tag(scheduler), 77);
    job_cancel(other);
    job_start(other);
    assert_int_equal(unstarted.finishes, 1);
    job_cancel(job);
    assert_int_equal(job_state(job), JOB_RUNNING);
    running.probe.is_held = false;
    cancel_and_release(job);
    cancel_and_release(other);
    AWAIT(scheduler_sole_tag(scheduler) == 0);
    fake_scheduler_end(scheduler);
    assert_int_equal(running.probe.slices_begun, 2);
    assert_true(running.starts == 1 && running.finishes == 1 && running.running_at_finish == 0);
    assert_true(unstarted.starts == 0 && unstarted.finishes == 1);
}

static void test_stopping_ends_jobs_which_outlive_the_scheduler(void **state)
{
    struct scheduler *scheduler = fake_scheduler(2, DEFAULTS);
    struct job *done = fake_submit(scheduler, NULL, &tiny);
    struct calls calls = { 0 };
    struct error err;

    (void)state;
    await_end(done);
    fake_world.units_per_second[0] = fake_world.units_per_second[1] = 1e5;
    struct job *endless = admit_counted(scheduler, &calls, 0);
    job_start(endless);
    struct reservation body = { .budget = scheduler_memory(scheduler, NULL, &err) };
    EXPECT_OK(reservation_add(&body, 100, &err), err);
    assert_false(scheduler_drain(scheduler, 0.02));
    assert_false(scheduler_check_ready(scheduler, &err));
    expect_refusal(scheduler, NULL, &tiny, ERROR_UNAVAILABLE, "stopping");
    scheduler_destroy(scheduler);
    assert_int_equal(calls.finishes, 1);
    await_failure(endless, ERROR_UNAVAILABLE, "stopping");
    await_answer(done, &tiny);
    reservation_clear(&body);
    assert_int_equal(fake_world.live_tasks + fake_world.paused_shards, 0);
}

static void test_queue_is_bounded_and_keeps_room_for_other_keys(void **state)
{
    struct scheduler *scheduler =
        fake_scheduler(1, (struct scheduler_options){ .max_waiting_jobs = 16, .is_shared = true });
    struct fake_probe probe = { .is_held = true };
    const struct fake_spec held = { .units = 1, .probe = &probe };
    struct job *jobs[16];
    struct error err;

    (void)state;
    for (size_t i = 0; i < 14; i++)
        jobs[i] = fake_submit(scheduler, "greedy", &held);
    expect_refusal(scheduler, "greedy", &held, ERROR_BUSY, "other keys");
    jobs[14] = fake_submit(scheduler, "modest", &held);
    jobs[15] = fake_submit(scheduler, "late", &held);
    assert_false(scheduler_check_room(scheduler, "later", &err));
    probe.is_held = false;
    for (size_t i = 0; i < 16; i++)
        await_answer(jobs[i], &held);
    fake_scheduler_end(scheduler);
}

static void test_memory_is_bounded_and_recovered_jobs_wait_for_it(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, (struct scheduler_options){ .max_memory = 1000 });
    const struct fake_spec large = { .units = 1, .memory = 600 };
    struct job *first = fake_submit(scheduler, NULL, &large);
    struct error err;

    (void)state;
    await_end(first); /* Its result holds the memory until it is released. */
    expect_refusal(scheduler, NULL, &large, ERROR_BUSY, "max_job_memory");
    expect_refusal(scheduler, NULL, &(struct fake_spec){ .memory = 1001 }, ERROR_LIMIT, "max_job_memory");
    struct reservation body = { .budget = scheduler_memory(scheduler, NULL, &err) };
    assert_true(!reservation_add(&body, 1001, &err) && err.code == ERROR_LIMIT);
    assert_true(!reservation_add(&body, 401, &err) && err.code == ERROR_BUSY);
    EXPECT_OK(reservation_add(&body, 400, &err), err);

    struct submission submission = { .task = fake_task(&large), .input_memory = 400, .is_recovered = true };
    struct job *recovered = scheduler_submit(scheduler, &submission, &err);
    EXPECT_OK(recovered, err);
    await_answer(first, &large);
    await_answer(fake_submit(scheduler, NULL, &tiny), &tiny);
    assert_int_equal(job_state(recovered), JOB_QUEUED);
    reservation_clear(&body);
    await_answer(recovered, &large);
    fake_scheduler_end(scheduler);
}

/* Keeps the only worker busy, so that what is submitted next waits together. */
static struct job *occupy(struct scheduler *scheduler, struct fake_probe *probe)
{
    probe->is_held = true;
    struct job *job = fake_submit(scheduler, NULL, &(struct fake_spec){ .units = 1, .probe = probe });

    AWAIT(probe->slices_running);
    return job;
}

static void test_short_jobs_that_wait_together_run_as_one(void **state)
{
    static const struct {
        const char *owner;
        struct fake_spec spec;
    } cases[] = {
        { "a", { .units = 1, .team = 1 } },
        { "a", { .units = 2, .team = 2, .fails_when_joined = true } },
        { "a", { .units = 3, .team = 1, .fails_to_split = true } },
        { "a", { .units = 4, .team = 2 } },
        { "a", { .units = 5, .team = 1, .phases = 2 } },
        { "b", { .units = 6, .team = 1 } },
        { "a", { .units = 7 } },
        { "a", { .units = 2000000, .team = 3 } },
        { "a", { .units = 2000000, .team = 3 } },
    };
    struct scheduler *scheduler =
        fake_scheduler(1, (struct scheduler_options){ .workers_per_device = 1, .slice_seconds = 0.05 });
    struct fake_probe probe = { 0 };
    struct job *blocker = occupy(scheduler, &probe), *jobs[COUNT_OF(cases)];
    struct scheduler_status status;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        jobs[i] = fake_submit(scheduler, cases[i].owner, &cases[i].spec);
    probe.is_held = false;
    await_answer(blocker, &tiny);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *envelope = await_envelope(jobs[i], &cases[i].spec);

        assert_int_equal(json_array_size(json_object_get(json_object_get(envelope, "stats"), "devices")), 1);
        json_decref(envelope);
    }
    scheduler_status(scheduler, &status);
    assert_int_equal(fake_world.joints, 2);
    assert_int_equal(status.jobs_joined, 2);
    assert_int_equal(status.jobs_succeeded, 1 + COUNT_OF(cases));
    fake_scheduler_end(scheduler);
}

static void test_a_cancelled_member_drops_out_of_a_joint_job(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, (struct scheduler_options){ .workers_per_device = 1 });
    struct fake_probe before = { 0 }, joint = { .is_held = true };
    const struct fake_spec spec = { .units = 2, .team = 1, .probe = &joint };
    struct job *blocker = occupy(scheduler, &before);
    struct job *first = fake_submit(scheduler, NULL, &spec), *second = fake_submit(scheduler, NULL, &spec);

    (void)state;
    before.is_held = false;
    await_answer(blocker, &tiny);
    AWAIT(joint.slices_running);
    assert_int_equal(job_state(second), JOB_RUNNING);
    cancel_and_release(first);
    joint.is_held = false;
    await_answer(second, &spec);
    assert_int_equal(fake_world.joints, 1);
    fake_scheduler_end(scheduler);
}

struct client {
    struct scheduler *scheduler;
    struct random random;
};

static void *submit_at_random(void *context)
{
    struct client *client = context;
    struct random *random = &client->random;

    for (int round = 0; round < 150; round++) {
        const struct fake_spec spec = { .units = (uint64_t)1 << random_between(random, 0, 13),
                                        .phases = (unsigned)random_between(random, 1, 3),
                                        .pauses = (unsigned)random_between(random, 0, 2),
                                        .team = round % 3,
                                        .memory = 10 };
        struct job *job = fake_submit(client->scheduler, round % 2 ? "odd" : "even", &spec);

        if (random_between(random, 0, 3) == 0) {
            sleep_seconds((double)random_between(random, 0, 2000) * 1e-6);
            job_cancel(job);
        }
        if (random_between(random, 0, 60) == 0)
            fake_world.failures_to_come[random_between(random, 1, 2)] = 1;
        if (await_end(job) == JOB_CANCELLED)
            job_release(job);
        else
            await_answer(job, &spec);
    }
    return NULL;
}

static void test_concurrent_clients_with_cancels_and_failures(void **state)
{
    struct scheduler *scheduler = fake_scheduler(3, DEFAULTS);
    struct client clients[8];
    pthread_t threads[COUNT_OF(clients)];
    struct scheduler_status status;

    (void)state;
    for (size_t i = 0; i < 3; i++)
        fake_world.units_per_second[i] = 2e6 / (double)(i + 1);
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = (struct client){ scheduler, { i + 1 } };
        assert_int_equal(pthread_create(&threads[i], NULL, submit_at_random, &clients[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        pthread_join(threads[i], NULL);
    scheduler_status(scheduler, &status);
    assert_int_equal(status.jobs_succeeded + status.jobs_cancelled, 150 * COUNT_OF(clients));
    fake_scheduler_end(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_unit_is_merged_once_on_any_pool),
        cmocka_unit_test(test_envelope_names_the_devices_that_took_part),
        cmocka_unit_test(test_a_kinds_own_error_ends_the_job_and_spares_the_device),
        cmocka_unit_test(test_cancelling_waits_for_running_slices_and_calls_back_once),
        cmocka_unit_test(test_stopping_ends_jobs_which_outlive_the_scheduler),
        cmocka_unit_test(test_queue_is_bounded_and_keeps_room_for_other_keys),
        cmocka_unit_test(test_memory_is_bounded_and_recovered_jobs_wait_for_it),
        cmocka_unit_test(test_short_jobs_that_wait_together_run_as_one),
        cmocka_unit_test(test_a_cancelled_member_drops_out_of_a_joint_job),
        cmocka_unit_test(test_concurrent_clients_with_cancels_and_failures),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
