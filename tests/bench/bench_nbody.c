/* Leapfrog in single precision against the same steps in plain scalar C. The peer is spared the energies and the
 * collision times, which take the server two more passes. */
#include <math.h>

#include "tests/bench/harness.h"
#include "tests/support/random.h"

#define DT 0.001f
#define SOFTENING 0.05f

struct body {
    float position[3], mass, velocity[3], acceleration[3];
};

struct workload {
    size_t count;
    int steps;
    struct body *start, *bodies; /* The second are the peer's. */
    struct server *server;
    struct bytes request;
    json_t *results; /* The server's latest. */
};

static void accelerate(void *context, size_t index)
{
    const struct workload *work = context;
    struct body *own = &work->bodies[index];
    float ax = 0, ay = 0, az = 0;

    /* With softening, a body's pull on itself is 0. */
    for (const struct body *other = work->bodies; other < work->bodies + work->count; other++) {
        const float x = other->position[0] - own->position[0], y = other->position[1] - own->position[1];
        const float z = other->position[2] - own->position[2];
        const float square = x * x + y * y + z * z + SOFTENING * SOFTENING,
                    pull = other->mass / (square * sqrtf(square));

        ax += pull * x;
        ay += pull * y;
        az += pull * z;
    }
    memcpy(own->acceleration, (float[]){ ax, ay, az }, sizeof own->acceleration);
}

static void kick_and_drift(struct workload *work, float drift)
{
    for (struct body *body = work->bodies; body < work->bodies + work->count; body++) {
        for (int axis = 0; axis < 3; axis++) {
            body->velocity[axis] += body->acceleration[axis] * (DT / 2);
            body->position[axis] += body->velocity[axis] * drift;
        }
    }
}

static double component(const json_t *results, size_t body, const char *name, size_t axis)
{
    const json_t *vector = json_object_get(json_array_get(json_object_get(results, "bodies"), body), name);

    EXPECT(json_is_number(json_array_get(vector, axis)), "body %zu has no %s", body, name);
    return json_number_value(json_array_get(vector, axis));
}

static void expect_peers_bodies(const struct workload *work)
{
    for (size_t i = 0; i < work->count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            EXPECT(fabs(component(work->results, i, "position", axis) - work->bodies[i].position[axis]) < 5e-6 &&
                       fabs(component(work->results, i, "velocity", axis) - work->bodies[i].velocity[axis]) < 5e-6,
                   "the answers differ for body %zu", i);
}

static double run_peer(void *context)
{
    struct workload *work = context;

    memcpy(work->bodies, work->start, work->count * sizeof *work->bodies);

    double seconds = bench_parallel(BENCH_THREADS, work->count, accelerate, work);
    for (int step = 0; step < work->steps; step++) {
        kick_and_drift(work, DT);
        seconds += bench_parallel(BENCH_THREADS, work->count, accelerate, work);
        kick_and_drift(work, 0);
    }
    expect_peers_bodies(work);
    return seconds;
}

static double run_server(void *context)
{
    struct workload *work = context;
    struct http_response response = BENCH_SEND(work->server, .path = "/v1/nbody", .body = bytes_text(&work->request));
    const double seconds = response.seconds;

    json_decref(work->results);
    work->results = json_incref(json_object_get(http_json(&response), "results"));
    http_response_free(&response);
    return seconds;
}

static float random_real(struct random *random)
{
    return (float)random_between(random, -1000000, 1000000) / 1000000;
}

/* A cube of total mass 1. Borrows `server`. */
static void open_workload(struct workload *work, size_t count, int steps, struct server *server)
{
    struct random random = { 1 };

    *work = (struct workload){ count, steps, calloc(count, sizeof(struct body)), calloc(count, sizeof(struct body)),
                               .server = server };
    EXPECT(work->start && work->bodies, "out of memory");
    bytes_printf(&work->request, "{\"precision\":\"single\",\"dt\":%g,\"softening\":%g,\"steps\":%d,\"bodies\":[", DT,
                 SOFTENING, steps);
    for (struct body *body = work->start; body < work->start + count; body++) {
        float *x = body->position, *v = body->velocity;

        body->mass = (1 + random_real(&random) / 2) / (float)count;
        for (int axis = 0; axis < 3; axis++) {
            x[axis] = random_real(&random);
            v[axis] = random_real(&random) / 2;
        }
        bytes_printf(&work->request, "%s{\"mass\":%.9g,\"position\":[%.9g,%.9g,%.9g],\"velocity\":[%.9g,%.9g,%.9g]}",
                     body == work->start ? "" : ",", body->mass, x[0], x[1], x[2], v[0], v[1], v[2]);
    }
    bytes_append_text(&work->request, "]}");
}

static void close_workload(struct workload *work)
{
    json_decref(work->results);
    bytes_free(&work->request);
    free(work->start);
    free(work->bodies);
}

static double giga_interactions(const struct workload *work)
{
    return (double)work->count * (double)(work->count - 1) * work->steps / 1e9;
}

static void on_cpu(void)
{
    struct workload work;

    open_workload(&work, 16384, 20, bench_cpu_server(NULL));

    const struct bench_comparison times = bench_compare(run_server, run_peer, &work, 3);
    bench_report("N-body, 16,384 bodies, 20 steps", giga_interactions(&work) / times.seconds, "G interactions/s",
                 NO_TARGET, 0);
    bench_report("N-body, 16,384 bodies, 20 steps", times.ratio, "x scalar C", AT_LEAST, 4);
    server_stop(work.server);
    close_workload(&work);
}

/* G interactions a second on a server with these flags. The scalar peer would need hours for the timed run, so it
 * checks the short one that warms the server up, and the timed run must keep its energy. */
static double gpu_rate(const char *const *flags)
{
    struct server *server = bench_gpu_server(&(struct server_options){ .flags = flags });
    struct workload work;

    open_workload(&work, 8192, 2, server);
    run_server(&work);
    run_peer(&work);
    close_workload(&work);
    open_workload(&work, 131072, 500, server);

    const double rate = giga_interactions(&work) / run_server(&work);
    const json_t *energy = json_object_get(work.results, "energy");
    const double initial = json_number_value(json_object_get(energy, "initial"));
    const double drift = json_number_value(json_object_get(energy, "final")) / initial - 1;
    EXPECT(fabs(drift) < 1e-4, "the energy changes by %g of itself", drift);
    close_workload(&work);
    server_stop(server);
    return rate;
}

static void on_gpu(void)
{
    const double rate = gpu_rate(NULL);

    bench_report("N-body, 131,072 bodies, 500 steps, GPU", rate, "G interactions/s", AT_LEAST, 1000);
    bench_report("N-body, 131,072 bodies, with the CPU too", gpu_rate(LIST("--devices", "all")) / rate, "x GPU alone",
                 AT_LEAST, 0.97);
    bench_report("The same on the GPU in standard OpenCL C", gpu_rate(LIST("--portable-kernels")), "G interactions/s",
                 NO_TARGET, 0);
}

int main(int argument_count, char **arguments)
{
    static const struct bench_case cases[] = { { "cpu", on_cpu, false }, { "gpu", on_gpu, true }, { 0 } };

    return bench_main(argument_count, arguments, cases);
}
