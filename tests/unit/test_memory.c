/* The budget of memory: results that grow, shares of keys, and what is cached for stored sets. */
#include "base/fair_share.h"
#include "tests/support/fake_jobs.h"
#include "tests/support/stores.h"

#define MIB ((uint64_t)1 << 20)

/* The fake kind, with a state and open shards as large as the test says. */
static struct job_kind growing_kind;
static _Atomic uint64_t result_bytes, shard_bytes;

static uint64_t state_memory(const struct task *task, const void *state)
{
    (void)task, (void)state;
    return result_bytes;
}

static enum step run_with_memory(const struct task *task, struct shard *shard, struct error *err)
{
    shard->memory = shard_bytes;
    return fake_kind.run(task, shard, err);
}

static const struct fake_spec growing = { .units = 3, .phases = 2, .pauses = 1, .memory = 10 * MIB };

static struct job *submit_growing(struct scheduler *scheduler, struct submission submission)
{
    struct error err;

    growing_kind = fake_kind;
    growing_kind.state_memory = state_memory;
    growing_kind.run = run_with_memory;
    submission.task = fake_task(&growing);
    submission.task->kind = &growing_kind;
    struct job *job = scheduler_submit(scheduler, &submission, &err);
    EXPECT_OK(job, err);
    return job;
}

static uint64_t held(struct scheduler *scheduler)
{
    struct scheduler_status status;

    scheduler_status(scheduler, &status);
    return status.memory_held;
}

static void test_results_reserve_what_they_come_to_hold(void **state)
{
    struct scheduler *scheduler = fake_scheduler(1, (struct scheduler_options){ .max_memory = 100 * MIB });
    struct error err;
    struct reservation other = { .budget = scheduler_memory(scheduler, NULL, &err) };

    (void)state;
    result_bytes = 30 * MIB;
    shard_bytes = 5 * MIB;
    struct job *job = submit_growing(scheduler, (struct submission){ 0 });
    assert_int_equal(await_end(job), JOB_SUCCEEDED);
    assert_int_equal(held(scheduler), 40 * MIB);
    await_answer(job, &growing);

    shard_bytes = 46 * MIB;
    await_failure(submit_growing(scheduler, (struct submission){ 0 }), ERROR_LIMIT, "max_job_memory");
    shard_bytes = 0;
    result_bytes = 61 * MIB;
    await_failure(submit_growing(scheduler, (struct submission){ 0 }), ERROR_LIMIT, "max_job_memory");

    /* A run that lacked room says how much the next should wait for. */
    AWAIT(held(scheduler) == 0);
    EXPECT_OK(reservation_add(&other, 70 * MIB, &err), err);
    result_bytes = 30 * MIB;
    job = submit_growing(scheduler, (struct submission){ 0 });
    await_end(job);
    const uint64_t wanted = job_memory_wanted(job);
    assert_in_range(wanted, 40 * MIB, 100 * MIB);
    await_failure(job, ERROR_BUSY, "max_job_memory");
    job = submit_growing(scheduler, (struct submission){ .is_recovered = true, .least_memory = wanted });
    await_answer(fake_submit(scheduler, NULL, &growing), &growing);
    assert_int_equal(job_state(job), JOB_QUEUED);
    reservation_clear(&other);
    await_answer(job, &growing);
    fake_scheduler_end(scheduler);
}

static void test_each_greedy_key_leaves_room_for_the_next(void **state)
{
    struct scheduler *scheduler =
        fake_scheduler(1, (struct scheduler_options){ .max_memory = 512 * MIB, .is_shared = true });
    static const char *const names[] = { "first", "second", "third" };
    static const uint64_t shares[] = { 448 * MIB, 56 * MIB, 7 * MIB };
    struct reservation taken[COUNT_OF(names)] = { 0 };
    struct error err;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        taken[i].budget = scheduler_memory(scheduler, names[i], &err);
        while (reservation_add(&taken[i], MIB, &err))
            continue;
        assert_int_equal(taken[i].bytes, shares[i]);
        assert_int_equal(err.code, i ? ERROR_BUSY : ERROR_LIMIT);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        reservation_clear(&taken[i]);
    fake_scheduler_end(scheduler);
    for (uint64_t limit = 1; limit < 100; limit++) {
        const uint64_t most = fair_share_most(limit);

        assert_true(fair_share_allows(most, most, limit) && !fair_share_allows(most + 1, most + 1, limit));
    }
}

static int builds;

static void *build_memo(const struct sequence_set *set, uint64_t bytes, struct error *err)
{
    builds++;
    return sequence_set_reserve(set, bytes, err) ? &builds : NULL;
}

static void destroy_memo(void *value)
{
    (void)value;
}

/* NULL if the memo does not fit. */
static struct sequence_set *open_with_memo(struct store *store, const char *name, uint64_t bytes, struct error *err)
{
    static const struct set_memo memo = { build_memo, destroy_memo };
    struct sequence_set *set = dataset_open(store, name, "", err);

    EXPECT_OK(set, *err);
    if (sequence_set_memo(set, &memo, bytes, err))
        return set;
    sequence_set_release(set);
    return NULL;
}

static void test_idle_sets_give_up_their_memos_oldest_first(void **state)
{
    struct store *store = ((struct store_rig *)*state)->store;
    struct scheduler *scheduler = fake_scheduler(1, (struct scheduler_options){ .max_memory = 100 * MIB });
    const struct fake_spec large = { .units = 1, .memory = 70 * MIB };
    struct error err;

    store_count_memory(store, scheduler);
    upload_text(store, "a", "AAAA");
    upload_text(store, "b", "CCCC");
    upload_text(store, "c", "GGGG");
    for (const char *name = "abacacb"; *name; name++)
        sequence_set_release(open_with_memo(store, (char[]){ *name, 0 }, 40 * MIB, &err));
    assert_int_equal(builds, 4); /* a, b, c in place of b, and b in place of a. */
    assert_int_equal(held(scheduler), 80 * MIB);
    assert_true(!open_with_memo(store, "a", 101 * MIB, &err) && err.code == ERROR_LIMIT);

    /* What is in use stays, and a job that could never fit beside it does not wait for ever. */
    struct sequence_set *in_use = open_with_memo(store, "c", 40 * MIB, &err);
    assert_true(!open_with_memo(store, "a", 70 * MIB, &err) && err.code == ERROR_BUSY);
    assert_true(!fake_try(scheduler, NULL, &large, &err) && err.code == ERROR_LIMIT);
    await_failure(
        scheduler_submit(scheduler, &(struct submission){ .task = fake_task(&large), .is_recovered = true }, &err),
        ERROR_LIMIT, "its datasets");
    assert_int_equal(held(scheduler), 40 * MIB);
    sequence_set_release(in_use);
    await_answer(fake_submit(scheduler, NULL, &large), &large);
    fake_scheduler_end(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_results_reserve_what_they_come_to_hold),
        cmocka_unit_test(test_each_greedy_key_leaves_room_for_the_next),
        cmocka_unit_test_setup_teardown(test_idle_sets_give_up_their_memos_oldest_first, store_rig_setup,
                                        store_rig_teardown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
