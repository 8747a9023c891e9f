#include "api/routes/metrics.h"

#include <inttypes.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/routes/cluster.h"
#include "sched/scheduler.h"

void metric_describe(struct bytes *out, const char *name, const char *type, const char *help)
{
    bytes_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metric_write(struct bytes *out, const char *name, const char *type, const char *help, double value)
{
    metric_describe(out, name, type, help);
    bytes_printf(out, "%s %.15g\n", name, value);
}

static void write_jobs(const struct service *service, const struct scheduler_status *status, struct bytes *out)
{
    metric_describe(out, "alignd_jobs", "gauge", "Admitted jobs that have not ended.");
    bytes_printf(out, "alignd_jobs{state=\"queued\"} %" PRIu64 "\nalignd_jobs{state=\"running\"} %" PRIu64 "\n",
                 status->jobs_queued, status->jobs_running);
    metric_write(out, "alignd_jobs_limit", "gauge", "The most jobs that may be admitted at once.",
                 (double)service->limits->max_waiting_jobs);

    const struct {
        const char *name;
        uint64_t count;
    } outcomes[] = { { "succeeded", status->jobs_succeeded },
                     { "failed", status->jobs_failed },
                     { "cancelled", status->jobs_cancelled },
                     { "refused", status->jobs_refused } };
    metric_describe(out, "alignd_job_outcomes_total", "counter", "Jobs by how they ended.");
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        bytes_printf(out, "alignd_job_outcomes_total{outcome=\"%s\"} %" PRIu64 "\n", outcomes[i].name,
                     outcomes[i].count);
    metric_write(out, "alignd_jobs_joined_total", "counter", "Short jobs that ran together with others.",
                 (double)status->jobs_joined);
    metric_write(out, "alignd_memory_held_bytes", "gauge", "Memory counted for jobs and for bodies in flight.",
                 (double)(status->memory_held - MIN(status->memory_cached, status->memory_held)));
    metric_write(out, "alignd_memory_cached_bytes", "gauge", "Memory counted for what is worked out from datasets.",
                 (double)status->memory_cached);
    metric_write(out, "alignd_memory_budget_bytes", "gauge", "The most memory that those two may add up to.",
                 (double)status->memory_budget);
}

static void write_label_value(struct bytes *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            bytes_append_byte(out, '\\');
        bytes_append_byte(out, *text < ' ' || *text > '~' ? '?' : (uint8_t)*text);
    }
}

static void write_devices(struct scheduler *scheduler, size_t device_count, struct bytes *out)
{
    static const struct {
        const char *name, *type, *help;
    } metrics[] = {
        { "alignd_device_ready", "gauge", "1 while the device takes jobs." },
        { "alignd_device_cells_total", "counter", "Cells computed, or what stands for them in the job's kind." },
        { "alignd_device_busy_seconds_total", "counter", "Time during which the device ran a shard." },
        { "alignd_device_shards_total", "counter", "Shards finished." },
        { "alignd_device_failures_total", "counter", "Failures of the device." },
    };

    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        metric_describe(out, metrics[metric].name, metrics[metric].type, metrics[metric].help);
        for (size_t i = 0; i < device_count; i++) {
            struct device_status status;

            scheduler_device_status(scheduler, i, &status);
            const double values[COUNT_OF(metrics)] = { status.health == DEVICE_READY, status.cells, status.busy_seconds,
                                                       (double)status.shards, (double)status.failures };
            bytes_printf(out, "%s{device=\"%u\",name=\"", metrics[metric].name, status.device->index);
            write_label_value(out, status.device->name);
            bytes_printf(out, "\"} %.15g\n", values[metric]);
        }
    }
}

static void write_process(struct bytes *out)
{
    FILE *sizes = fopen("/proc/self/statm", "re");
    struct rusage usage;
    double pages;

    if (sizes && fscanf(sizes, "%*s %lf", &pages) == 1)
        metric_write(out, "process_resident_memory_bytes", "gauge", "Resident memory, mapped datasets included.",
                     pages * (double)sysconf(_SC_PAGESIZE));
    if (sizes)
        fclose(sizes);
    const struct mallinfo2 heap = mallinfo2();
    metric_write(out, "alignd_heap_bytes", "gauge", "Allocated and not yet freed.",
                 (double)(heap.uordblks + heap.hblkhd));
    getrusage(RUSAGE_SELF, &usage);
    metric_write(out, "process_cpu_seconds_total", "counter", "User and system time.",
                 (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6);
}

void metrics_write_all(const struct exchange *exchange, struct bytes *out)
{
    const struct service *service = exchange_service(exchange);
    struct scheduler_status status;

    scheduler_status(service->scheduler, &status);
    metric_describe(out, "alignd_build_info", "gauge", "Always 1; the label holds the version.");
    bytes_append_text(out, "alignd_build_info{version=\"" ALIGND_VERSION "\"} 1\n");
    exchange_write_http_metrics(exchange, out);
    write_jobs(service, &status, out);
    write_devices(service->scheduler, status.device_count, out);
    cluster_write_metrics(service->cluster, out);
    write_process(out);
}
