#include <math.h>

#include "sched/self_test.h"
#include "tests/oracle/nbody.h"
#include "tests/support/kind_checks.h"
#include "tests/support/random.h"

#define KIND kind_find("nbody")

#define SOFTENED_PAIR "'softening':4,'bodies':[{'mass':1,'position':[0,0,0]},{'mass':4,'position':[3,0,0]"
#define EIGHT                                                                                                          \
    "[{'mass':1,'position':[0.97000436,-0.24308753,0],'velocity':[0.466203685,0.43236573,0]},"                         \
    "{'mass':1,'position':[-0.97000436,0.24308753,0],'velocity':[0.466203685,0.43236573,0]},"                          \
    "{'mass':1,'position':[0,0,0],'velocity':[-0.93240737,-0.86473146,0]}]"
#define KEPLER                                                                                                         \
    "[{'mass':0.5,'position':[-0.25,0,0],'velocity':[0,-0.8660254037844386,0]},"                                       \
    "{'mass':0.5,'position':[0.25,0,0],'velocity':[0,0.8660254037844386,0]}]"
#define EIGHT_PERIOD 6.32591398

static const char *const precisions[] = { "single", "double" };

static double number(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);

    EXPECT(json_is_number(value) || json_is_null(value), "%s is no number", name);
    return json_is_null(value) ? INFINITY : json_number_value(value);
}

static const json_t *body_at(const json_t *results, size_t index)
{
    return json_array_get(json_object_get(results, "bodies"), index);
}

static double component(const json_t *results, size_t body, const char *name, size_t axis)
{
    return json_number_value(json_array_get(json_object_get(body_at(results, body), name), axis));
}

static double energy(const json_t *results, const char *when)
{
    return number(json_object_get(results, "energy"), when);
}

#define EXPECT_NEAR(rig, value, wanted, error)                                                                         \
    EXPECT((value) == (wanted) || fabs((value) - (wanted)) <= (error), "%s: %s is %.12g, not %.12g", (rig)->name,      \
           #value, (double)(value), (double)(wanted))

/* Releases `fields`. */
static json_t *results_of(struct rig *rig, json_t *fields)
{
    json_t *results = rig_results(rig, KIND, fields, UNCUT);

    json_decref(fields);
    return results;
}

static void check_softened_pair(struct rig *rig, const char *precision, double error)
{
    json_t *moving =
        results_of(rig, json_of("{" SOFTENED_PAIR ",'velocity':[0,2,0]}],'steps':0,'precision':'%s'}", precision));
    json_t *resting = results_of(rig, json_of("{" SOFTENED_PAIR "}],'steps':0,'precision':'%s'}", precision));
    /* From rest, one step of length 1 turns the acceleration into the velocity. */
    json_t *kicked = results_of(
        rig, json_of("{" SOFTENED_PAIR "}],'steps':1,'dt':1,'integrator':'single-step','precision':'%s'}", precision));

    EXPECT_NEAR(rig, energy(moving, "initial"), 7.2, error);
    EXPECT_NEAR(rig, energy(moving, "final"), 7.2, error);
    EXPECT_NEAR(rig, energy(resting, "initial"), -0.8, error);
    for (size_t body = 0; body < 2; body++) {
        EXPECT_NEAR(rig, number(body_at(moving, body), "collision_time"), 2.5, error);
        EXPECT_NEAR(rig, number(body_at(resting, body), "collision_time"), 5, error);
    }
    EXPECT_NEAR(rig, component(kicked, 0, "velocity", 0), 0.096, error);
    EXPECT_NEAR(rig, component(kicked, 1, "velocity", 0), -0.024, error);
    EXPECT_NEAR(rig, component(kicked, 0, "position", 0), 0.048, error);
    json_decref(moving);
    json_decref(resting);
    json_decref(kicked);
}

static void test_softened_pair(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig) {
        check_softened_pair(rig, "single", 2e-6);
        check_softened_pair(rig, "double", 1e-14);
    }
}

static void test_start_of_the_orbits(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig) {
        json_t *eight = results_of(rig, json_of("{'bodies':" EIGHT ",'steps':0}"));
        json_t *kepler = results_of(rig, json_of("{'bodies':" KEPLER ",'steps':0}"));

        EXPECT_NEAR(rig, energy(eight, "initial"), -1.28714199, 1e-8);
        for (size_t body = 0; body < 3; body++)
            EXPECT_NEAR(rig, number(body_at(eight, body), "collision_time"), 0.52424512, 1e-8);
        EXPECT_NEAR(rig, energy(kepler, "initial"), -0.125, 1e-14);
        EXPECT_NEAR(rig, number(kepler, "collision_time"), 0.28867513, 1e-8);
        json_decref(eight);
        json_decref(kepler);
    }
}

static const struct orbit {
    const char *bodies, *integrator;
    double period;
    int steps;
    double energy_error[2], return_error[2]; /* In single and in double precision. */
} orbits[] = {
    { EIGHT, "leapfrog", EIGHT_PERIOD, 1000, { 2.3e-5, 2.36e-5 }, { 9.3e-5, 8.13e-5 } },
    { EIGHT, "leapfrog", EIGHT_PERIOD, 10000, { 1.0e-5, 2.36e-7 }, { 6.9e-5, 8.55e-7 } },
    { KEPLER, "leapfrog", 2 * M_PI, 1000, { 1.1e-4, 1.07e-4 }, { 8.9e-4, 8.85e-4 } },
    { KEPLER, "leapfrog", 2 * M_PI, 10000, { 1.7e-5, 1.07e-6 }, { 8.2e-5, 8.85e-6 } },
    { EIGHT, "single-step", EIGHT_PERIOD, 1000, { 8.6e-2, 8.60e-2 }, { 0.53, 0.533 } },
};

/* The period is run in 100 legs, each starting from the last one's bodies, so that the energy is seen all the way. */
static void check_orbit(struct rig *rig, const struct orbit *orbit, bool is_double)
{
    json_t *fields =
        json_of("{'bodies':%s,'dt':%.17g,'steps':%d,'integrator':'%s','precision':'%s'}", orbit->bodies,
                orbit->period / orbit->steps, orbit->steps / 100, orbit->integrator, precisions[is_double]);
    json_t *start = json_copy(fields);
    double first_energy = 0, energy_error = 0, return_error = 0;

    for (int leg = 0; leg < 100; leg++) {
        json_t *results = rig_results(rig, KIND, fields, UNCUT);

        first_energy = leg ? first_energy : energy(results, "initial");
        energy_error = fmax(energy_error, fabs(energy(results, "final") / first_energy - 1));
        json_object_set(fields, "bodies", json_object_get(results, "bodies"));
        json_decref(results);
    }
    for (size_t body = 0; body_at(start, body); body++)
        return_error =
            fmax(return_error, hypot(component(fields, body, "position", 0) - component(start, body, "position", 0),
                                     component(fields, body, "position", 1) - component(start, body, "position", 1)));
    /* Double precision must give the table's figures; in single they depend on the order of operations. */
    EXPECT_NEAR(rig, energy_error, orbit->energy_error[is_double],
                orbit->energy_error[is_double] * (is_double ? 0.02 : 2));
    EXPECT_NEAR(rig, return_error, orbit->return_error[is_double],
                orbit->return_error[is_double] * (is_double ? 0.01 : 2));
    json_decref(start);
    json_decref(fields);
}

static void test_orbits(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig)
        for (size_t i = 0; i < 2 * COUNT_OF(orbits); i++)
            check_orbit(rig, &orbits[i / 2], i % 2);
}

/* From -1 to 1, and exact in single precision. */
static double random_real(struct random *random)
{
    return (double)random_between(random, -65536, 65536) / 65536;
}

/* Fills `system->bodies`, and returns them as JSON. Every seventh has no mass. */
static json_t *random_bodies(struct random *random, struct oracle_system *system)
{
    json_t *bodies = json_array();

    system->bodies = calloc(system->count, sizeof *system->bodies);
    assert_non_null(system->bodies);
    for (size_t i = 0; i < system->count; i++) {
        struct oracle_body *body = &system->bodies[i];
        double *x = body->position, *v = body->velocity;

        body->mass = i % 7 == 6 ? 0 : (random_real(random) + 1) / (double)system->count;
        for (int axis = 0; axis < 3; axis++) {
            x[axis] = random_real(random);
            v[axis] = random_real(random) / 2;
        }
        json_array_append_new(bodies, json_pack("{s:f,s:[f,f,f],s:[f,f,f]}", "mass", body->mass, "position", x[0], x[1],
                                                x[2], "velocity", v[0], v[1], v[2]));
    }
    return bodies;
}

struct trial {
    size_t count;
    int steps, sample_every;
    double softening;
    bool is_leapfrog;
    uint64_t shard_units;
};

#define TRIAL_DT 0x1p-9

static void check_sample(struct rig *rig, const json_t *results, const struct trial *trial, int step,
                         const struct oracle_system *system, double error)
{
    const json_t *sample = json_array_get(json_object_get(results, "trajectory"), step / trial->sample_every);
    const json_t *positions = json_object_get(sample, "positions");

    EXPECT_NEAR(rig, number(sample, "step"), step, 0);
    EXPECT_NEAR(rig, number(sample, "time"), step * TRIAL_DT, 0);
    assert_int_equal(json_array_size(positions), system->count);
    for (size_t i = 0; i < 3 * system->count; i++)
        EXPECT_NEAR(rig, json_number_value(json_array_get(json_array_get(positions, i / 3), i % 3)),
                    system->bodies[i / 3].position[i % 3], error);
}

static void check_end(struct rig *rig, const json_t *results, const struct oracle_system *system, double error)
{
    const double final_energy = oracle_nbody_energy(system);
    double soonest = INFINITY;

    assert_int_equal(json_array_size(json_object_get(results, "bodies")), system->count);
    for (size_t i = 0; i < system->count; i++) {
        const double tau = oracle_nbody_collision_time(system, i);

        EXPECT_NEAR(rig, number(body_at(results, i), "mass"), system->bodies[i].mass, 0);
        EXPECT_NEAR(rig, number(body_at(results, i), "collision_time"), tau, isfinite(tau) ? 10 * error : 0);
        for (size_t axis = 0; axis < 3; axis++) {
            EXPECT_NEAR(rig, component(results, i, "position", axis), system->bodies[i].position[axis], error);
            EXPECT_NEAR(rig, component(results, i, "velocity", axis), system->bodies[i].velocity[axis], error);
        }
        soonest = fmin(soonest, number(body_at(results, i), "collision_time"));
    }
    EXPECT_NEAR(rig, number(results, "collision_time"), soonest, 0);
    EXPECT_NEAR(rig, energy(results, "final"), final_energy, error);
}

static void check_trial(struct rig *rig, const struct trial *trial, bool is_double)
{
    struct oracle_system system = { .count = trial->count, .softening = trial->softening };
    json_t *fields =
        json_of("{'dt':%.17g,'steps':%d,'sample_every':%d,'softening':%g,'integrator':'%s','precision':'%s'}", TRIAL_DT,
                trial->steps, trial->sample_every, trial->softening, trial->is_leapfrog ? "leapfrog" : "single-step",
                precisions[is_double]);
    const double error = (is_double ? 1e-14 : 5e-7) * (trial->steps + 1);

    json_object_set_new(fields, "bodies", random_bodies(&(struct random){ trial->count }, &system));

    json_t *results = rig_results(rig, KIND, fields, (struct cut){ trial->shard_units, 0 });
    const double initial_energy = oracle_nbody_energy(&system);
    EXPECT_NEAR(rig, energy(results, "initial"), initial_energy, error);
    assert_int_equal(json_array_size(json_object_get(results, "trajectory")),
                     trial->sample_every ? trial->steps / trial->sample_every + 1 : 0);
    for (int step = 0; step <= trial->steps; step++) {
        if (step)
            oracle_nbody_step(&system, TRIAL_DT, trial->is_leapfrog);
        if (trial->sample_every && step % trial->sample_every == 0)
            check_sample(rig, results, trial, step, &system, error);
    }
    check_end(rig, results, &system, error);
    free(system.bodies);
    json_decref(results);
    json_decref(fields);
}

static void test_tiny_system(void **state)
{
    struct error err;

    (void)state;
    FOR_EACH_RIG (rig) {
        EXPECT_OK(self_test_run(KIND, rig->worker, &err), err);
        check_trial(rig, &(struct trial){ 67, 2, 1, 0, true, 40 }, true);
    }
}

static void test_random_systems(void **state)
{
    static const struct trial trials[] = {
        { 1, 3, 1, 0, true, 1 },           { 2, 0, 1, 0, true, 1 },     { 3, 5000, 700, 0.5, true, 2 },
        { 15, 7, 2, 0, false, 4 },         { 16, 4, 9, 0, true, 16 },   { 17, 5, 5, 0.125, true, 5 },
        { 33, 6, 0, 0, false, 32 },        { 127, 3, 1, 0, true, 50 },  { 129, 4, 3, 0.125, false, 128 },
        { 256, 3, 2, 0, true, 999 },       { 257, 6, 2, 0, true, 100 }, { 700, 5, 1, 0.125, false, 333 },
        { 1100, 2, 0, 0.125, true, 1100 },
    };

    (void)state;
    FOR_EACH_RIG (rig)
        for (size_t i = 0; i < 2 * COUNT_OF(trials); i++)
            check_trial(rig, &trials[i / 2], i % 2);
}

/* The softened pair among massless bodies, which take up time and change nothing. */
static json_t *crowded_pair(size_t count, const char *more)
{
    json_t *fields = json_of("{" SOFTENED_PAIR "}],'dt':0.25,%s}", more);

    for (size_t i = 2; i < count; i++)
        json_array_insert_new(json_object_get(fields, "bodies"), i - 1, json_of("{'mass':0,'position':[1,2,3]}"));
    return fields;
}

/* Launches are sized by the device's compute units. With one, a pass of this many bodies takes several, and
 * the first batch has an odd number of passes. */
static size_t shrink_device(struct rig *rig, unsigned *compute_units)
{
    struct device *device = rig->devices.devices[0];

    *compute_units = device->compute_units;
    device->compute_units = 1;
    return device->is_cpu ? 9100 : 33000;
}

/* Jobs so long that they are cut within a pass, between batches, and where the samples fill the device's buffer. */
static void test_cuts_change_nothing(void **state)
{
    struct rig *rig = rigs_all();
    unsigned compute_units;
    const struct {
        size_t count;
        const char *more;
    } cases[] = { { shrink_device(rig, &compute_units), "'steps':14,'sample_every':7,'precision':'single'" },
                  { 300, "'steps':230,'sample_every':1,'precision':'single'" } };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *crowded = results_of(rig, crowded_pair(cases[i].count, cases[i].more));
        json_t *alone = results_of(rig, crowded_pair(3, cases[i].more)), *sample;
        size_t index;

        assert_true(json_equal(json_object_get(body_at(crowded, 0), "velocity"),
                               json_object_get(body_at(alone, 0), "velocity")));
        json_array_foreach (json_object_get(alone, "trajectory"), index, sample) {
            const json_t *few = json_object_get(sample, "positions");
            const json_t *many =
                json_object_get(json_array_get(json_object_get(crowded, "trajectory"), index), "positions");

            assert_true(json_equal(json_array_get(few, 0), json_array_get(many, 0)));
            assert_true(json_equal(json_array_get(few, 2), json_array_get(many, cases[i].count - 1)));
        }
        json_decref(crowded);
        json_decref(alone);
    }
    rig->devices.devices[0]->compute_units = compute_units;
}

/* The step and both measurements each take three launches or more. */
static void test_one_long_step_pauses(void **state)
{
    struct rig *rig = rigs_all();
    unsigned compute_units;
    json_t *fields =
        crowded_pair(shrink_device(rig, &compute_units), "'steps':1,'integrator':'single-step','precision':'single'");
    struct task *task = expect_task(KIND, fields);

    (void)state;
    assert_true(expect_steady_progress(rig, task, UINT64_MAX) >= 6);
    rig->devices.devices[0]->compute_units = compute_units;
    task_destroy(task);
    json_decref(fields);
}

static void test_double_needs_a_device_with_it(void **state)
{
    const struct device without = { .name = "A phone" }, with = { .has_double = true };
    struct error err;

    (void)state;
    for (int is_double = 0; is_double < 2; is_double++) {
        json_t *fields = json_of("{'bodies':" KEPLER ",'steps':0,'precision':'%s'}", precisions[is_double]);
        struct task *task = expect_task(KIND, fields);

        assert_true(KIND->runs_on(task, &with, &err));
        assert_int_equal(KIND->runs_on(task, &without, &err), !is_double);
        task_destroy(task);
        json_decref(fields);
    }
    assert_string_equal(err.pointer, "/precision");
    assert_non_null(strstr(KIND->self_test.request, "\"precision\":\"single\""));
    assert_true(KIND->warm_up(rigs_all()->worker, 0));
    assert_false(KIND->warm_up(rigs_all()->worker, 1));
}

static void test_formats(void **state)
{
    static const char fields[] =
        "{'bodies':[{'mass':0.1,'position':[1,2,3],'velocity':[1,0,-1]}],'dt':-0.25,'steps':3,'sample_every':2}";

    (void)state;
    expect_rendered(
        rigs_all(), KIND, fields, FORMAT_JSON,
        "{\"bodies\":[{\"mass\":0.1,\"position\":[0.25,2,3.75],\"velocity\":[1,0,-1],\"collision_time\":null}],"
        "\"energy\":{\"initial\":0.10000000000000001,\"final\":0.10000000000000001},\"collision_time\":null,"
        "\"trajectory\":[{\"step\":0,\"time\":0,\"positions\":[[1,2,3]]},"
        "{\"step\":2,\"time\":-0.5,\"positions\":[[0.5,2,3.5]]}]}");
    expect_rendered(rigs_all(), KIND, fields, FORMAT_TSV,
                    "mass\tx\ty\tz\tvx\tvy\tvz\tcollision_time\n0.1\t0.25\t2\t3.75\t1\t0\t-1\tNA\n");
}

#define ONE_STEP "'dt':1,'steps':1,'bodies':[{'mass':1,'position':[0,0,0]},"

static void test_refusals(void **state)
{
    static const struct refusal refusals[] = {
        { "{" ONE_STEP "{'mass':-1,'position':[1,0,0]}]}", ERROR_INVALID, "/bodies/1/mass", "cannot be negative" },
        { "{" ONE_STEP "{'position':[1,0,0]}]}", ERROR_INVALID, "/bodies/1/mass", "bodies[1].mass must be a number" },
        { "{" ONE_STEP "{'mass':1,'position':[1,0]}]}", ERROR_INVALID, "/bodies/1/position", "three numbers" },
        { "{" ONE_STEP "{'mass':1,'position':[1,0,0],'velocity':[0,0,'0']}]}", ERROR_INVALID, "/bodies/1/velocity",
          "three numbers" },
        { "{" ONE_STEP "{'mass':1,'position':[1,0,0],'velocty':[0,0,0]}]}", ERROR_UNKNOWN_FIELD, "/bodies/1/velocty",
          "\"velocity\"" },
        { "{" ONE_STEP "7]}", ERROR_INVALID, "/bodies/1", "must be an object" },
        { "{" ONE_STEP "{'mass':1,'position':[1,0,0]},{'mass':0,'position':[-0.0,0,0]}]}", ERROR_INVALID,
          "/bodies/2/position", "same point as that of bodies[0]" },
        { "{" ONE_STEP "{'mass':1,'position':[1e-60,0,0]}],'precision':'single'}", ERROR_INVALID, "/bodies/1/position",
          "in single precision" },
        { "{" ONE_STEP "{'mass':1e39,'position':[1,0,0]}],'precision':'single'}", ERROR_INVALID, "/bodies/1/mass",
          "overflows" },
        { "{" ONE_STEP "{'mass':1,'position':[1e20,0,0]}],'precision':'single'}", ERROR_INVALID, "/bodies/1/position",
          "overflow" },
        { "{'bodies':[],'steps':0}", ERROR_INVALID, "/bodies", "array of 1 to" },
        { "{'bodies':" KEPLER ",'dt':1}", ERROR_INVALID, "/steps", "required" },
        { "{'bodies':" KEPLER ",'steps':1}", ERROR_INVALID, "/dt", "required" },
        { "{'bodies':" KEPLER ",'steps':-1}", ERROR_INVALID, "/steps", "whole number" },
        { "{'bodies':" KEPLER ",'steps':0,'softening':-1}", ERROR_INVALID, "/softening", "from 0" },
        { "{'bodies':" KEPLER ",'steps':1,'dt':1e39,'precision':'single'}", ERROR_INVALID, "/dt", "overflows" },
        { "{'bodies':" KEPLER ",'steps':5000000,'dt':1,'sample_every':1}", ERROR_LIMIT, "/sample_every",
          "max_result_rows" },
    };

    (void)state;
    expect_refusals(rigs_all(), KIND, refusals, COUNT_OF(refusals));
}

#define HEAD_ON "'dt':1,'bodies':[{'mass':0,'position':[-3,0,0],'velocity':[1,0,0]},{'mass':0,'position':[0,0,0]}]"

static void test_no_overflow_reaches_a_result(void **state)
{
    static const struct refusal refusals[] = {
        { "{" HEAD_ON ",'steps':9}", ERROR_INVALID, "/softening", "after step 3: the force on bodies[0]" },
        { "{" HEAD_ON ",'steps':9,'precision':'single'}", ERROR_INVALID, "/softening", "after step 3" },
        { "{" HEAD_ON ",'steps':3,'integrator':'single-step'}", ERROR_INVALID, "/bodies", "at step 3" },
        { "{'bodies':" KEPLER ",'steps':5,'dt':1e200}", ERROR_INVALID, "/dt", "overflows in step 1" },
        { "{'bodies':[{'mass':1,'position':[0,0,0],'velocity':[0,0,1.5e14]}],'steps':9000,'dt':1,'precision':'single'}",
          ERROR_INVALID, "/dt", "overflows in step 666" },
        { "{" ONE_STEP "{'mass':1e300,'position':[1,0,0],'velocity':[1e9,0,0]}]}", ERROR_INVALID, "/bodies",
          "bodies[1] overflows double precision at step 0" },
        { "{" ONE_STEP "{'mass':1,'position':[0,0,0]}],'softening':1e-30,'precision':'single'}", ERROR_INVALID,
          "/bodies", "use more softening" },
    };

    (void)state;
    FOR_EACH_RIG (rig)
        expect_refusals(rig, KIND, refusals, COUNT_OF(refusals));
}

/* At a parsec in metres, 1 / s^3 is too small for single precision, and the force is not. */
static void test_astronomical_units(void **state)
{
    (void)state;
    FOR_EACH_RIG (rig) {
        json_t *results =
            results_of(rig, json_of("{" ONE_STEP "{'mass':9e20,'position':[3e16,0,0]}],'precision':'single'}"));

        EXPECT_NEAR(rig, component(results, 0, "velocity", 0), 1e-12, 1e-18);
        json_decref(results);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiny_system),
        cmocka_unit_test(test_softened_pair),
        cmocka_unit_test(test_start_of_the_orbits),
        cmocka_unit_test(test_orbits),
        cmocka_unit_test(test_random_systems),
        cmocka_unit_test(test_cuts_change_nothing),
        cmocka_unit_test(test_one_long_step_pauses),
        cmocka_unit_test(test_double_needs_a_device_with_it),
        cmocka_unit_test(test_formats),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_no_overflow_reaches_a_result),
        cmocka_unit_test(test_astronomical_units),
    };

    if (getenv("ALIGND_TEST_TINY"))
        cmocka_set_test_filter("test_tiny*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
