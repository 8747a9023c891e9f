/* The scheduler's seam for other nodes, with two schedulers in one process. */
#include "sched/remote.h"
#include "tests/support/fake_jobs.h"

#define LENT_UNITS 20000

#define LENT_COST (LENT_UNITS * FAKE_UNIT_COST)

static const struct budget lent = { LENT_COST, LENT_COST };

/* A job whose own workers are held back, and a second node. */
struct pair_of_nodes {
    struct scheduler *owner, *helper;
    struct fake_probe probe;
    struct fake_spec spec;
    struct job *job;
    struct task *helpers_task;
    struct loan loan;
};

static int lend(void **state)
{
    static struct pair_of_nodes nodes;

    nodes = (struct pair_of_nodes){ .probe.is_held = true, .spec = { .units = 100000, .phases = 2 } };
    nodes.owner = fake_scheduler(1, (struct scheduler_options){ .node = "owner" });
    nodes.helper = fake_scheduler(2, (struct scheduler_options){ 0 });
    nodes.helpers_task = fake_task(&nodes.spec);
    nodes.spec.probe = &nodes.probe;
    nodes.job = fake_submit(nodes.owner, NULL, &nodes.spec);
    AWAIT(nodes.probe.slices_running);
    assert_false(job_lend(nodes.job, lent, FAKE_UNIT_COST / 2, &nodes.loan));
    assert_true(job_lend(nodes.job, lent, FAKE_UNIT_COST, &nodes.loan));
    assert_int_equal(nodes.loan.range.count, LENT_UNITS);
    *state = &nodes;
    return 0;
}

static int end(void **state)
{
    struct pair_of_nodes *nodes = *state;

    scheduler_destroy(nodes->helper);
    task_destroy(nodes->helpers_task);
    fake_scheduler_end(nodes->owner);
    return 0;
}

static struct bytes run_part(struct pair_of_nodes *nodes, struct range range, double seconds)
{
    const struct part part = { nodes->helpers_task, nodes->loan.phase, range, .seconds = seconds };
    struct bytes report = { 0 };
    struct error err;
    struct job *job = scheduler_run_part(nodes->helper, &part, &err);

    EXPECT_OK(job, err);
    assert_int_equal(await_end(job), JOB_SUCCEEDED);
    bytes_append(&report, part_report(job)->data, part_report(job)->size);
    job_release(job);
    return report;
}

/* Returns the units that the report gave. The fake kind fails the job if any unit is lost or merged twice. */
static uint64_t settle_and_finish(struct pair_of_nodes *nodes, struct bytes report, bool is_helper_named)
{
    const double merged = loan_settle(&nodes->loan, "helper", report.data, report.size);

    bytes_free(&report);
    nodes->probe.is_held = false;
    json_t *envelope = await_envelope(nodes->job, &nodes->spec);
    assert_int_equal(json_array_size(json_object_get(json_object_get(envelope, "stats"), "devices")) > 1,
                     is_helper_named);
    json_decref(envelope);
    return (uint64_t)(merged / FAKE_UNIT_COST);
}

static void test_a_phase_waits_for_its_loan(void **state)
{
    struct pair_of_nodes *nodes = *state;

    nodes->probe.is_held = false;
    AWAIT(nodes->probe.units_run[0] == nodes->spec.units - LENT_UNITS);
    assert_int_equal(settle_and_finish(nodes, run_part(nodes, nodes->loan.range, 3600), true), LENT_UNITS);
}

static void test_a_part_that_runs_out_of_time_reports_what_it_has(void **state)
{
    struct pair_of_nodes *nodes = *state;

    assert_in_range(settle_and_finish(nodes, run_part(nodes, nodes->loan.range, 0), true), 1, LENT_UNITS - 1);
}

static void test_gaps_in_a_report_go_back_to_the_job(void **state)
{
    struct pair_of_nodes *nodes = *state;
    struct bytes report = run_part(nodes, (struct range){ nodes->loan.range.first + 500, 10 }, 3600);
    struct bytes earlier = run_part(nodes, (struct range){ nodes->loan.range.first + 100, 7 }, 3600);

    bytes_append(&report, earlier.data, earlier.size);
    bytes_free(&earlier);
    assert_int_equal(settle_and_finish(nodes, report, true), 17);
}

static void test_a_cut_off_report_is_a_recall(void **state)
{
    struct pair_of_nodes *nodes = *state;
    struct bytes report = run_part(nodes, nodes->loan.range, 3600);

    report.size--;
    assert_int_equal(settle_and_finish(nodes, report, false), 0);
}

static void test_a_report_with_a_range_twice_is_a_recall(void **state)
{
    struct pair_of_nodes *nodes = *state;
    struct bytes report = run_part(nodes, nodes->loan.range, 3600);
    struct bytes again = run_part(nodes, (struct range){ nodes->loan.range.first + 1, 1 }, 3600);

    bytes_append(&report, again.data, again.size);
    bytes_free(&again);
    assert_int_equal(settle_and_finish(nodes, report, false), 0);
}

static void test_a_report_beyond_the_loan_is_a_recall(void **state)
{
    struct pair_of_nodes *nodes = *state;
    const struct range across_the_end = { nodes->loan.range.first + LENT_UNITS - 1, 2 };

    assert_int_equal(settle_and_finish(nodes, run_part(nodes, across_the_end, 3600), false), 0);
}

static void test_a_cancelled_job_does_not_wait_for_its_loan(void **state)
{
    struct pair_of_nodes *nodes = *state;

    job_cancel(nodes->job);
    nodes->probe.is_held = false;
    await_end(nodes->job);
    struct bytes report = run_part(nodes, nodes->loan.range, 3600);
    assert_true(loan_settle(&nodes->loan, "helper", report.data, report.size) == 0);
    bytes_free(&report);
    await_failure(nodes->job, ERROR_CANCELLED, "cancelled");
}

#define LOAN_TEST(test) cmocka_unit_test_setup_teardown(test, lend, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        LOAN_TEST(test_a_phase_waits_for_its_loan),
        LOAN_TEST(test_a_part_that_runs_out_of_time_reports_what_it_has),
        LOAN_TEST(test_gaps_in_a_report_go_back_to_the_job),
        LOAN_TEST(test_a_cut_off_report_is_a_recall),
        LOAN_TEST(test_a_report_with_a_range_twice_is_a_recall),
        LOAN_TEST(test_a_report_beyond_the_loan_is_a_recall),
        LOAN_TEST(test_a_cancelled_job_does_not_wait_for_its_loan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
