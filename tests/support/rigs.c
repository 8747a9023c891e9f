#include "tests/support/rigs.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/testing.h"

static const struct form {
    const char *name;
    struct device_options options;
} forms[] = {
    { "cpu", { .selection = "cpu" } },
    { "cpu-standard", { .selection = "cpu", .portable_kernels = true } },
    { "gpu-family-on-cpu", { .selection = "cpu", .family = FAMILY_GPU } },
    { "gpu", { .selection = "gpu" } },
    { "gpu-portable", { .selection = "gpu", .portable_kernels = true } },
};

static struct rig rigs[COUNT_OF(forms) + 1];

static void *close_rigs(void *unused)
{
    for (struct rig *rig = rigs; rig->name; rig++) {
        worker_destroy(rig->worker);
        device_list_close(&rig->devices);
    }
    return unused;
}

/* By the time exit handlers run, oclgrind has freed what it keeps for the main thread. */
static void close_rigs_on_new_thread(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, close_rigs, NULL) == 0)
        pthread_join(thread, NULL);
}

static bool is_wanted(const char *name)
{
    const char *wanted = getenv("ALIGND_TEST_RIGS");
    char list[256], item[64];

    if (!wanted)
        return true;
    snprintf(list, sizeof list, ",%s,", wanted);
    snprintf(item, sizeof item, ",%s,", name);
    return strstr(list, item) != NULL;
}

static size_t count_names(const char *list)
{
    size_t count = 1;

    for (; *list; list++)
        count += *list == ',';
    return count;
}

struct rig *rigs_all(void)
{
    struct rig *rig = rigs;
    struct error err;

    if (rigs[0].name)
        return rigs;
    device_prepare_environment((unsigned)sysconf(_SC_NPROCESSORS_ONLN), "build");
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (!is_wanted(form->name))
            continue;
        if (!device_list_open(&rig->devices, &form->options, &err)) {
            /* A GPU that is there and cannot be opened has another code. */
            const bool has_no_gpu = strcmp(form->options.selection, "gpu") == 0 && err.code == ERROR_UNAVAILABLE;

            EXPECT(has_no_gpu && !getenv("ALIGND_TEST_RIGS"), "%s: %s", form->name, err.message);
            report_skip(form->name, "this machine has no GPU");
            continue;
        }
        EXPECT_OK(rig->worker = worker_create(rig->devices.devices[0], &err), err);
        rig->name = form->name;
        print_message("# %s: %s\n", rig->name, rig->devices.devices[0]->name);
        rig++;
    }
    EXPECT(!getenv("ALIGND_TEST_RIGS") || (size_t)(rig - rigs) == count_names(getenv("ALIGND_TEST_RIGS")),
           "ALIGND_TEST_RIGS names an unknown form");
    atexit(close_rigs_on_new_thread);
    return rigs;
}

bool rig_render(struct rig *rig, const struct job_kind *kind, const json_t *fields, struct cut cut,
                enum result_format format, struct bytes *out, struct error *err)
{
    const struct request request = { .fields = (json_t *)fields };
    struct task *task = task_parse(kind, &request, &LIMITS_DEFAULT, err);
    worker_set_hurried(rig->worker, cut.slice_seconds == 0);
    void *state = task ? task_run_alone(task, rig->worker, cut.shard_units, cut.slice_seconds, err) : NULL;
    const bool ok = state != NULL;

    if (ok)
        task_render_whole(task, state, format, out);
    task_state_destroy(task, state);
    task_destroy(task);
    return ok;
}

json_t *rig_results(struct rig *rig, const struct job_kind *kind, const json_t *fields, struct cut cut)
{
    struct bytes text = { 0 };
    struct error err;
    json_error_t problem;

    EXPECT(rig_render(rig, kind, fields, cut, FORMAT_JSON, &text, &err), "%s: %s", rig->name, err.message);
    json_t *results = json_loads(bytes_text(&text), JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &problem);
    EXPECT(results, "%s: the results are not JSON: %s", rig->name, problem.text);
    bytes_free(&text);
    return results;
}
