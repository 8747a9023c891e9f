#include "sched/self_test.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static bool starts_number(const char *text)
{
    return isdigit((unsigned char)text[text[0] == '-']);
}

bool self_test_accepts(const struct known_answer *answer, const char *results)
{
    const char *expected = answer->results;

    while (*expected) {
        if (answer->tolerance > 0 && starts_number(expected) && starts_number(results)) {
            char *expected_end, *results_end;
            const double wanted = strtod(expected, &expected_end), found = strtod(results, &results_end);

            if (fabs(found - wanted) > answer->tolerance * fabs(wanted))
                return false;
            expected = expected_end;
            results = results_end;
        } else if (*expected++ != *results++) {
            return false;
        }
    }
    return !*results;
}

static bool gives_known_answer(const struct task *task, struct worker *worker, struct error *err)
{
    void *state = task_run_alone(task, worker, UINT64_MAX, 3600, err);
    struct bytes results = { 0 };

    if (!state)
        return false;
    task_render_whole(task, state, FORMAT_JSON, &results);
    const char *text = bytes_text(&results);
    const bool ok = bytes_check(&results, err) && (self_test_accepts(&task->kind->self_test, text) ||
                                                   error_set(err, ERROR_DEVICE, "it gave the wrong answer %s", text));
    bytes_free(&results);
    task_state_destroy(task, state);
    return ok;
}

bool self_test_run(const struct job_kind *kind, struct worker *worker, struct error *err)
{
    struct request request = { .fields = json_loads(kind->self_test.request, 0, NULL) };
    struct limits limits = LIMITS_DEFAULT;

    limits.max_job_memory = UINT64_MAX;
    struct task *task = request.fields ? task_parse(kind, &request, &limits, err) : NULL;
    if (!request.fields)
        error_fill(err, ERROR_INTERNAL, "", "its request cannot be read");
    const bool is_exempt = task && kind->runs_on && !kind->runs_on(task, worker_device(worker), err);
    const bool ok = is_exempt || (task && gives_known_answer(task, worker, err));

    task_destroy(task);
    request_clear(&request);
    return ok || error_set(err, ERROR_DEVICE, "the self-test of %s failed: %s", kind->name, err->message);
}
