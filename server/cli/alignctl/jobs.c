#include "cli/alignctl/jobs.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "report/report.h"

static enum outcome send_job(struct connection *connection, const struct invocation *invocation,
                             const struct output_request *output, json_t **job)
{
    struct form form = { 0 };
    enum outcome outcome = form_fill(&form, invocation, format_find(output->format));

    if (outcome == OUTCOME_OK) {
        interruption_catch();
        outcome = connection_call(connection, &(struct call){ .collection = "jobs", .form = &form }, job);
    }
    form_free(&form);
    return outcome;
}

static bool is_in_state(const json_t *job, const char *state)
{
    return strcmp(text_member(job, "state"), state) == 0;
}

static bool is_unfinished(const json_t *job)
{
    return is_in_state(job, "queued") || is_in_state(job, "running");
}

/* Replaces `*job` with its latest state until it has ended. */
static enum outcome follow(struct connection *connection, const char *id, json_t **job)
{
    const struct call poll = {
        .collection = "jobs", .item = id, .parameters = { { "wait", "1" } }, .outlasts_restart = true
    };

    while (is_unfinished(*job)) {
        json_t *latest;
        enum outcome outcome;

        progress_show(text_member(*job, "state"), json_number_value(json_object_get(*job, "progress")));
        if ((outcome = interruption()) || (outcome = connection_call(connection, &poll, &latest)))
            return outcome;
        json_decref(*job);
        *job = latest;
    }
    return OUTCOME_OK;
}

/* The formats of a job that aligns show what its hits are like, and so why the writers of the others refuse them. */
static void explain_missing_formats(struct output_offer *offer)
{
    const bool is_traced = offer->formats & FORMAT_BIT(FORMAT_FASTA), has_sam = offer->formats & FORMAT_BIT(FORMAT_SAM);
    const struct scoring scoring = { .alphabet = has_sam ? SEQUENCE_PROTEIN : SEQUENCE_DNA };
    const struct report alike = { .detail = is_traced ? DETAIL_CIGAR : DETAIL_SCORE,
                                  .has_evalues = !is_traced,
                                  .translation.of_query = is_traced && !has_sam,
                                  .scoring = &scoring };

    memcpy((void *)offer->reasons, (const void *)report_offer(&alike).reasons, sizeof offer->reasons);
}

/* Before the job runs, so that hours are not spent on a result that cannot be printed. */
static enum outcome check_format(const json_t *job, const struct output_request *asked)
{
    const struct job_kind *kind = kind_find(text_member(job, "kind"));
    const json_t *formats = json_object_get(job, "formats");
    struct output_offer offer = { .has_columns = !kind || kind->report };
    struct output unused;
    struct error err;

    for (size_t i = 0; i < json_array_size(formats); i++)
        offer.formats |= FORMAT_BIT(format_find(json_string_value(json_array_get(formats, i))));
    if (kind && kind->report && json_is_object(json_object_get(job, "request")))
        explain_missing_formats(&offer);
    else if (kind)
        memcpy((void *)offer.reasons, (const void *)kind->format_reasons, sizeof offer.reasons);
    return output_choose(asked, &offer, &unused, &err) ? OUTCOME_OK : report_error(&err);
}

static enum outcome print_result(struct connection *connection, const struct output_request *output, const char *id,
                                 json_t **job)
{
    const struct call fetch = {
        .collection = "jobs",
        .item = id,
        .action = "result",
        .parameters = { { "format", output->format }, { "columns", output->columns }, { "header", output->header } },
        .prints_reply = true,
        .outlasts_restart = true
    };
    enum outcome outcome;

    if ((outcome = follow(connection, id, job)))
        return outcome;
    if (is_in_state(*job, "cancelled"))
        return fail(OUTCOME_CANCELLED, "job %s was cancelled", id);
    if (is_in_state(*job, "failed"))
        return report_problem(json_object_get(*job, "error"));
    return connection_call(connection, &fetch, NULL);
}

static void delete_job(struct connection *connection, const char *id)
{
    connection_call(connection,
                    &(struct call){ .method = "DELETE", .collection = "jobs", .item = id, .is_cleanup = true }, NULL);
}

/* A result that the user has not got stays on the server. */
static void leave_job(struct connection *connection, const struct invocation *invocation, const char *id,
                      const json_t *job, enum outcome outcome)
{
    const struct call cancel = {
        .method = "POST", .collection = "jobs", .item = id, .action = "cancel", .is_cleanup = true
    };

    if (interruption() && is_unfinished(job)) {
        if (connection_call(connection, &cancel, NULL) == OUTCOME_OK)
            say("cancelled job %s", id);
    } else if (is_in_state(job, "failed") || is_in_state(job, "cancelled")) {
        return;
    } else if (invocation_switch(invocation, "keep") || (outcome != OUTCOME_OK && outcome < OUTCOME_SIGNAL)) {
        say("the job is kept: alignctl job result %s", id);
    } else {
        delete_job(connection, id);
    }
}

enum outcome job_submit(const struct invocation *invocation, void *connection)
{
    json_t *job = NULL;
    struct output_request output;
    enum outcome outcome;
    char id[128];

    if ((outcome = output_request_read(invocation, &output)) ||
        (outcome = send_job(connection, invocation, &output, &job)))
        return outcome;
    snprintf(id, sizeof id, "%s", text_member(job, "id"));
    report_warnings(job);
    if (invocation_switch(invocation, "detach") && !interruption()) {
        if (!(outcome = write_output(id, strlen(id))))
            outcome = write_output("\n", 1);
    } else if ((outcome = check_format(job, &output))) {
        delete_job(connection, id);
    } else {
        outcome = print_result(connection, &output, id, &job);
        leave_job(connection, invocation, id, job, outcome);
    }
    json_decref(job);
    return outcome;
}

enum outcome job_await(const struct invocation *invocation, void *connection)
{
    const char *id = invocation->operands[0];
    json_t *job = NULL;
    struct output_request output;
    enum outcome outcome = output_request_read(invocation, &output);

    if (!outcome)
        outcome = connection_call(connection, &(struct call){ .collection = "jobs", .item = id }, &job);
    report_warnings(job);
    if (!outcome && !(outcome = check_format(job, &output)))
        outcome = print_result(connection, &output, id, &job);
    json_decref(job);
    return outcome;
}
