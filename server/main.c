/* alignd: wires the layers together, serves until a signal comes, and takes them apart again. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "api/listener.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text_out.h"
#include "cli/alignd/commands.h"
#include "cli/outcome.h"
#include "cluster/cluster.h"
#include "device/compiler.h"
#include "jobs/jobs.h"
#include "sched/scheduler.h"

struct program {
    struct config config;
    struct device_list devices;
    struct service service;
    struct listener *listener;
};

static bool open_devices(struct program *program, struct error *err)
{
    device_prepare_environment((unsigned)program->config.threads, program->config.data_dir);
    return device_list_open(&program->devices, &program->config.devices, err);
}

static bool list_devices(struct program *program, struct error *err)
{
    if (!open_devices(program, err))
        return false;
    for (size_t i = 0; i < program->devices.count; i++) {
        const struct device *device = program->devices.devices[i];

        printf("%u: %s (%s, %u compute units, %" PRIu64 " MiB, %s kernels; %s %s)\n", device->index, device->name,
               device->is_cpu ? "cpu" : "gpu", device->compute_units, device->memory_bytes >> 20,
               config_device_instructions(device), device->platform, device->driver);
    }
    device_list_close(&program->devices);
    return true;
}

/* NULL for a node on its own that was given none. */
static const char *node_url(const struct program *program)
{
    const struct config *config = &program->config;

    return config->advertise || !config->broker ? config->advertise : listener_url(program->listener);
}

static bool start_scheduler(struct program *program, struct error *err)
{
    const struct config *config = &program->config;
    const struct scheduler_options options = {
        .workers_per_device = (unsigned)config->workers,
        .max_waiting_jobs = config->limits.max_waiting_jobs,
        .max_memory = config->limits.max_job_memory,
        .is_shared = listener_has_several_keys(program->listener),
        .node = node_url(program),
    };

    program->service.scheduler = scheduler_create(&program->devices, &options, err);
    if (program->service.scheduler)
        store_count_memory(program->service.store, program->service.scheduler);
    return program->service.scheduler != NULL;
}

static bool join_cluster(struct program *program, struct error *err)
{
    const struct config *config = &program->config;
    const struct cluster_options options = {
        .broker = config->broker,
        .url = node_url(program),
        .secret_file = config->cluster_secret_file,
        .lease_seconds = (double)config->cluster_lease_seconds,
        .limits = &config->limits,
    };
    struct service *service = &program->service;

    return !config->broker || (service->cluster = cluster_create(&options, service->store, service->scheduler, err));
}

static bool start(struct program *program, struct error *err)
{
    struct service *service = &program->service;

    service->config = &program->config;
    service->limits = &program->config.limits;
    service->devices = &program->devices;
    if (!(program->listener = listener_create(service, err)) ||
        !(service->store = store_open(program->config.data_dir, err)))
        return false;
    if (!open_devices(program, err) || !start_scheduler(program, err) || !join_cluster(program, err))
        return false;
    if (!(service->jobs = job_runner_create(service->store, service->scheduler, service->limits, err)))
        return false;

    return listener_start(program->listener, err);
}

static void log_listening(const struct program *program)
{
    struct bytes members = { 0 };

    bytes_printf(&members,
                 "\"message\":\"listening on %s\",\"url\":\"%s\",\"version\":\"" ALIGND_VERSION "\",\"data_dir\":",
                 listener_url(program->listener), listener_url(program->listener));
    json_write_string(&members, program->config.data_dir);
    log_members("info", &members);
    bytes_free(&members);
}

/* A second signal cuts the wait short. */
static void drain(struct program *program, const sigset_t *stopping)
{
    const double deadline = clock_seconds() + (double)program->config.drain_seconds;

    listener_drain(program->listener);
    log_info("stopping; requests in flight have %" PRIu64 " seconds", program->config.drain_seconds);
    while (!listener_is_idle(program->listener) && clock_seconds() < deadline)
        if (sigtimedwait(stopping, NULL, &(struct timespec){ .tv_nsec = 10000000 }) > 0)
            break;
}

/* Undoes as much of start() as was done. */
static void stop(struct program *program)
{
    cluster_stop(program->service.cluster); /* First, since requests may be waiting for other nodes. */
    listener_stop(program->listener);
    job_runner_stop(program->service.jobs);

    scheduler_destroy(program->service.scheduler);

    listener_destroy(program->listener);
    job_runner_destroy(program->service.jobs);
    cluster_destroy(program->service.cluster);
    store_close(program->service.store);
    device_list_close(&program->devices);
}

static bool serve(struct program *program, struct error *err)
{
    const sigset_t stopping = block_stopping_signals();
    const bool has_started = start(program, err);
    int received;

    if (has_started) {
        log_listening(program);
        sigwait(&stopping, &received);
        drain(program, &stopping);
        compiler_cut_short_at_exit(EXIT_SUCCESS);
    }
    stop(program);
    if (has_started)
        log_info("stopped");
    return has_started;
}

static void print_help(void)
{
    puts("Usage: alignd [FLAG...]          Serve exact sequence search, alignment and pattern matching over HTTP\n"
         "       alignd COMMAND [OPTIONS]  Work without a server; `alignd COMMAND --help` lists the "
         "options\n\nCommands:");
    alignd_list_commands();
    putchar('\n');
    config_print_help(stdout);
}

int main(int argument_count, char **arguments)
{
    struct program program = { 0 };
    struct error err;
    int status = EXIT_SUCCESS;

    if (argument_count > 1 && alignd_is_command(arguments[1]))
        return alignd_run_command(argument_count, arguments);
    if (!config_read(&program.config, argument_count, arguments, &err))
        status = OUTCOME_USAGE;
    else if (program.config.wants_help)
        print_help();
    else if (program.config.wants_version)
        puts("alignd " ALIGND_VERSION);
    else if (!(program.config.wants_device_list ? list_devices(&program, &err) : serve(&program, &err)))
        status = EXIT_FAILURE;
    if (status != EXIT_SUCCESS)
        fprintf(stderr, "alignd: %s\n", err.message);
    config_clear(&program.config);
    return status;
}
