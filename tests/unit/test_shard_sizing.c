/* The pace that is learnt and the ranges that follow from it, on a simulated clock. */
#include <math.h>

#include "sched/internal.h"
#include "tests/support/fake_kind.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

#define SLICE 0.02

static void learn(struct pace *pace, double cost, double seconds, double *now)
{
    pace_learn(pace, &(struct pace_sample){ cost, seconds, SLICE, *now, *now + seconds });
    *now += seconds;
}

/* Runs `count` full shards on a device with that true pace, and returns the seconds of the last. */
static double run_full_shards(struct pace *pace, double rate, double overhead, int count, double *now)
{
    double seconds = 0;

    while (count--) {
        seconds = overhead + pace_cost(pace, SLICE) / rate;
        learn(pace, pace_cost(pace, SLICE), seconds, now);
    }
    return seconds;
}

static void test_a_wrong_guess_is_mended_within_a_few_shards(void **state)
{
    (void)state;
    for (int power = -3; power <= 3; power++) {
        struct pace pace = { .rate = 1e9, .overhead = 50e-6 };
        double now = 1;
        const double seconds = run_full_shards(&pace, 1e9 * pow(10, power), 1e-4, 7, &now);

        EXPECT(fabs(seconds - SLICE) < SLICE / 4, "wrong by 10^%d: %g s", power, seconds);
    }
}

static void test_tiny_shards_and_compiles_leave_the_rate_alone(void **state)
{
    struct pace pace = { .rate = 1e10, .overhead = 50e-6 };
    double now = 1;

    (void)state;
    for (int i = 0; i < 200; i++)
        learn(&pace, 1e4, i % 10 ? 200e-6 : SLICE, &now);
    const struct pace_sample compile = { 1e4, 0.8, SLICE, now, now + 0.8 };
    pace_learn(&pace, &compile);
    pace_learn(&pace, &compile); /* The other worker waited for the same build. */
    assert_true(pace.rate == 1e10);
    assert_true(fabs(pace.overhead - 200e-6) < 70e-6);
    run_full_shards(&pace, 1e10, 0, 1, &now);
    learn(&pace, 1e10 * SLICE, 0.8, &now);
    assert_true(pace.rate >= 0.7e10);
}

static void test_a_large_fixed_cost_does_not_shrink_shards_to_nothing(void **state)
{
    (void)state;
    for (int doublings = 0; doublings < 4; doublings++) {
        const double overhead = ldexp(SLICE, doublings);
        struct pace pace = { .rate = 1e10, .overhead = 50e-6 };
        double now = 1;

        run_full_shards(&pace, 1e10, overhead, 500, &now);
        const double useful = 1 - 500 * overhead / (now - 1);
        EXPECT(useful > 0.4 && useful < 0.9, "%g of the time went into work, at %g s a shard", useful, overhead);
    }
}

/* Mistaking these for a fixed cost would make shards several times too long, and a phase's end uneven. */
static void test_shards_rounded_up_to_blocks_are_not_taken_for_a_fixed_cost(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct pace pace = { .rate = 1e10, .overhead = 50e-6 };
        struct random random = { seed };
        double now = 1;

        for (int i = 0; i < 100; i++) {
            const double cost = 1e10 * SLICE * (double)random_between(&random, 130, 300) / 100;
            struct pace_sample sample = pace_sample_start(&pace, cost, SLICE, now);

            sample.seconds = cost / 1e10 * (double)random_between(&random, 90, 125) / 100;
            sample.ended = now += sample.seconds;
            pace_learn(&pace, &sample);
            EXPECT(pace.least_cost == 0, "seed %u, shard %d", (unsigned)seed, i);
        }
    }
}

/* Idle devices of the given rates, and a job at the start of its phase. */
struct scene {
    struct scheduler scheduler;
    struct executor executors[2];
    struct device devices[2];
    struct worker_thread threads[2][2];
    struct job *job;
    struct job_kind kind; /* The fake one, without blocks. */
};

static struct scene *scene_create(double fast_rate, double slow_rate, uint64_t units)
{
    struct scene *scene = calloc(1, sizeof *scene);

    EXPECT(scene, "out of memory");
    scene->scheduler.executors = scene->executors;
    scene->scheduler.executor_count = slow_rate > 0 ? 2 : 1;
    scene->scheduler.options.slice_seconds = SLICE;
    for (size_t i = 0; i < 2; i++) {
        scene->executors[i] = (struct executor){ &scene->scheduler,
                                                 &scene->devices[i],
                                                 i,
                                                 .threads = scene->threads[i],
                                                 .status = { .health = DEVICE_READY, .workers = 2 },
                                                 .idle_workers = 1 };
        scene->executors[i].paces[0][0] =
            (struct pace){ .rate = i ? slow_rate : fast_rate, .overhead = 50e-6, .trusted_until = 1 };
    }
    scene->job = calloc(1, sizeof *scene->job + 2 * sizeof scene->job->executors[0]);
    EXPECT(scene->job, "out of memory");
    scene->job->scheduler = &scene->scheduler;
    struct task *task = fake_task(&(struct fake_spec){ .units = units });

    scene->kind = *task->kind;
    scene->kind.block = NULL;
    task->kind = &scene->kind;
    scene->job->task = task;
    scene->job->stage = STAGE_SHARDS;
    scene->job->phase.units = units;
    job_put_back(scene->job, (struct range){ 0, units });
    return scene;
}

static void scene_destroy(struct scene *scene)
{
    task_destroy((struct task *)scene->job->task);
    bytes_free(&scene->job->pending);
    free(scene->job);
    free(scene);
}

/* The units that the device would take now; 0 if it declines. */
static uint64_t units_taken(struct scene *scene, size_t index, double aim)
{
    struct executor *executor = &scene->executors[index];

    if (!job_has_step_for(scene->job, executor, 0))
        return 0;
    const struct range range = job_take_shard(scene->job, executor, aim, 0);
    job_put_back(scene->job, range);
    return range.count;
}

static void test_ranges_follow_the_rates(void **state)
{
    /* At a rate of 1e9, a slice is 2,000 units. */
    static const struct {
        const char *name;
        double fast, slow, aim;
        uint64_t units, fast_units, slow_units;
    } cases[] = {
        { "a slice each", 1e9, 1e8, SLICE, 1000000, 2000, 200 },
        { "stretched", 1e9, 1e8, 10 * SLICE, 1000000, 20000, 2000 },
        { "equals halve the tail", 1e9, 1e9, SLICE, 3000, 1500, 1500 },
        { "a slow device takes half of a discounted share", 1e9, 2e8, 10 * SLICE, 11485, 10000, 742 },
        { "a unit that would hold up the end", 1e9, 1e5, SLICE, 1500, 1500, 0 },
        { "a tiny job goes whole to the faster", 1e9, 5e8, SLICE, 50, 50, 0 },
        { "no crumb is left", 1e9, 0, SLICE, 2300, 2300, 0 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scene *scene = scene_create(cases[i].fast, cases[i].slow, cases[i].units);
        const double fast = (double)units_taken(scene, 0, cases[i].aim);
        const double slow = cases[i].slow > 0 ? (double)units_taken(scene, 1, cases[i].aim) : 0;

        EXPECT(fabs(fast - (double)cases[i].fast_units) <= fast / 500 + 0.5 &&
                   fabs(slow - (double)cases[i].slow_units) <= slow / 100,
               "%s: %g and %g", cases[i].name, fast, slow);
        scene_destroy(scene);
    }
}

static void test_a_node_takes_no_more_than_its_share_of_a_cluster(void **state)
{
    (void)state;
    for (uint64_t units = 12000; units < 1000000; units *= 3) {
        for (int slices = 0; slices <= 300; slices += 30) {
            struct scene *scene = scene_create(1e9, 0, units);

            scene->job->remote_rate = 3e9;
            scene->executors[0].paces[0][0].least_cost = 1e9 * SLICE * slices;
            assert_in_range(units_taken(scene, 0, SLICE), 1, units / 4);
            scene_destroy(scene);
        }
    }
}

/* Opens the device's next shard in `active`, as a worker would. */
static void open_shard(struct scene *scene, size_t index, struct active_shard *active)
{
    struct executor *executor = &scene->executors[index];
    struct job *job = scene->job;

    assert_true(job_has_step_for(job, executor, 0));
    *active = (struct active_shard){ .shard.range = job_take_shard(job, executor, 100 * SLICE, 0),
                                     .job = job,
                                     .executor = executor,
                                     .is_running = true };
    active->sample.cost = task_range_cost(job->task, &job->phase, active->shard.range);
    LIST_INSERT_HEAD(&job->active_shards, active, link);
}

/* A device whose share is too small to bother with gets one all the same while its rate is a guess, or stale. */
static void test_a_slow_device_gets_the_far_end(void **state)
{
    static const struct {
        double slow_rate, trusted_until;
        uint64_t least, most;
    } cases[] = { { 2e6, 1, 0, 0 }, { 2e6, 0, 2, 6 }, { 4e7, 1, 80, 90 }, { 1e8, 1, 190, 210 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scene *scene = scene_create(1e9, cases[i].slow_rate, 3000);
        struct active_shard fast, slow;

        scene->executors[1].paces[0][0].trusted_until = cases[i].trusted_until;
        open_shard(scene, 0, &fast);
        const uint64_t left = 3000 - fast.shard.range.count;
        EXPECT(left >= cases[i].least && left <= cases[i].most, "case %zu leaves %u", i, (unsigned)left);
        if (left) {
            assert_false(job_has_step_for(scene->job, &scene->executors[0], 0));
            open_shard(scene, 1, &slow);
            assert_int_equal(slow.shard.range.first + slow.shard.range.count, 3000);
            assert_in_range(slow.shard.range.count, left / 2, left);
        }
        scene_destroy(scene);
    }
}

/* A long job that passed for a tiny one would shorten every slice on its device for a minute. */
static void test_a_job_is_no_smaller_for_having_all_of_its_work_under_way(void **state)
{
    (void)state;
    for (int is_part = 0; is_part < 2; is_part++) {
        struct scene *scene = scene_create(1e9, 0, 30000);
        struct job *job = scene->job;
        struct owner owner = { 0 };
        struct active_shard active;

        for (size_t i = 0; i < BAND_COUNT; i++)
            TAILQ_INIT(&owner.bands[i].jobs);
        job->owner = &owner;
        job->is_part = is_part;
        job->part_seconds = 10;
        job->part_cost = job->pending_cost;
        open_shard(scene, 0, &active);
        queue_place(job);
        assert_true(job->pending_cost == 0 && job_is_long(job));
        scene_destroy(scene);
    }
}

static void test_a_rate_is_trusted_for_a_while_once_it_stops_rising(void **state)
{
    struct pace pace = { .rate = 1e9, .overhead = 50e-6 };
    double now = 1;

    (void)state;
    run_full_shards(&pace, 3e10, 0, 1, &now);
    assert_true(pace.trusted_until <= now);
    run_full_shards(&pace, 3e10, 0, 4, &now);
    assert_true(pace.trusted_until > now && pace.trusted_until < now + 60);
}

static void test_a_tiny_job_goes_where_it_finishes_soonest(void **state)
{
    struct scene *scene = scene_create(1e12, 1e9, 1);

    (void)state;
    assert_true(units_taken(scene, 0, SLICE) == 1 && units_taken(scene, 1, SLICE) == 0);
    scene->threads[0][0].slice_expected = SLICE;
    assert_true(units_taken(scene, 0, SLICE) == 0 && units_taken(scene, 1, SLICE) == 1);
    scene->threads[0][0].slice_expected = 0;
    scene->executors[0].paces[0][0].overhead = 200e-6;
    assert_true(units_taken(scene, 0, SLICE) == 0 && units_taken(scene, 1, SLICE) == 1);
    scene_destroy(scene);
}

static void test_a_cpu_leaves_half_for_its_other_worker(void **state)
{
    struct scene *scene = scene_create(1e9, 0, 1000);

    (void)state;
    scene->devices[0].compute_units = 8;
    assert_int_equal(units_taken(scene, 0, SLICE), 1000);
    scene->devices[0].is_cpu = true;
    assert_int_equal(units_taken(scene, 0, SLICE), 500);
    scene->executors[0].running_slices = 1;
    assert_int_equal(units_taken(scene, 0, SLICE), 1000);
    scene_destroy(scene);
}

static void test_a_gpu_leaves_whole_blocks_for_its_other_worker(void **state)
{
    (void)state;
    for (uint64_t block_units = 250; block_units <= 1000; block_units += 250) {
        struct scene *scene = scene_create(1e9, 0, 1000);

        task_destroy((struct task *)scene->job->task);
        scene->job->task = fake_task(&(struct fake_spec){ .units = 1000, .block_units = block_units });
        assert_int_equal(units_taken(scene, 0, SLICE), block_units <= 500 ? 500 : 1000);
        scene_destroy(scene);
    }
}

static void test_ranges_end_between_blocks_where_the_budget_allows(void **state)
{
    static const struct {
        uint64_t wanted, most, taken;
    } cases[] = { { 100, 300, 100 }, { 140, 300, 100 }, { 160, 300, 200 }, { 160, 199, 100 },
                  { 40, 120, 100 },  { 40, 99, 40 },    { 940, 2000, 950 } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct budget budget = { FAKE_UNIT_COST * (double)cases[i].wanted,
                                       FAKE_UNIT_COST * (double)cases[i].most };
        struct scene *scene = scene_create(1e9, 0, 950);

        task_destroy((struct task *)scene->job->task);
        scene->job->task = fake_task(&(struct fake_spec){ .units = 950, .block_units = 100 });
        assert_int_equal(job_take_range(scene->job, budget).count, cases[i].taken);
        scene_destroy(scene);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_wrong_guess_is_mended_within_a_few_shards),
        cmocka_unit_test(test_tiny_shards_and_compiles_leave_the_rate_alone),
        cmocka_unit_test(test_a_large_fixed_cost_does_not_shrink_shards_to_nothing),
        cmocka_unit_test(test_shards_rounded_up_to_blocks_are_not_taken_for_a_fixed_cost),
        cmocka_unit_test(test_ranges_follow_the_rates),
        cmocka_unit_test(test_a_node_takes_no_more_than_its_share_of_a_cluster),
        cmocka_unit_test(test_a_slow_device_gets_the_far_end),
        cmocka_unit_test(test_a_job_is_no_smaller_for_having_all_of_its_work_under_way),
        cmocka_unit_test(test_a_rate_is_trusted_for_a_while_once_it_stops_rising),
        cmocka_unit_test(test_a_tiny_job_goes_where_it_finishes_soonest),
        cmocka_unit_test(test_a_gpu_leaves_whole_blocks_for_its_other_worker),
        cmocka_unit_test(test_ranges_end_between_blocks_where_the_budget_allows),
        cmocka_unit_test(test_a_cpu_leaves_half_for_its_other_worker),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
