/* alignctl: alignd from a shell. It reaches the server through the public API alone. */
#include <signal.h>
#include <stdlib.h>

#include "cli/alignctl/jobs.h"
#include "cli/alignctl/resources.h"
#include "cli/command_line.h"
#include "cli/output.h"

#define DEFAULT_URL "http://127.0.0.1:8080"
#define DEFAULT_RETRIES "30"

static const struct field_spec common_options[] = {
    { "url", FIELD_STRING, "URL", "The server (ALIGND_URL, else " DEFAULT_URL ")" },
    { "ca_file", FIELD_STRING, "FILE", "Certificates to trust (ALIGND_CA_FILE)" },
    { "retries", FIELD_NUMBER, "N", "Further tries while the server is busy (" DEFAULT_RETRIES ")" },
    { "quiet", FIELD_BOOLEAN, NULL, "No progress bar and no warnings" },
    { 0 },
};

static const struct field_spec submit_options[] = {
    { "detach", FIELD_BOOLEAN, NULL, "Print the job's id and leave it running" },
    { "keep", FIELD_BOOLEAN, NULL, "Leave the finished job on the server" },
    { 0 },
};

#define READERS_OPTION                                                                                                 \
    {                                                                                                                  \
        "readers", FIELD_WORDS, "LIST", "Who may read it besides its owner: all, or keys' names"                       \
    }

static const struct field_spec put_options[] = {
    READERS_OPTION,
    { "replace", FIELD_BOOLEAN, NULL, "Replace a dataset of that name (true)" },
    { 0 },
};

static const struct field_spec share_options[] = { READERS_OPTION, { 0 } };

static const struct field_spec get_options[] = {
    { "ids", FIELD_STRING, "FILE", "More IDs, one a line; - is standard input" },
    { "skip_missing", FIELD_BOOLEAN, NULL, "Print the sequences that exist, and warn of the rest" },
    { 0 },
};

static const struct field_spec list_options[] = { { "json", FIELD_BOOLEAN, NULL, "Print JSON" }, { 0 } };

/* clang-format off */
static const struct command commands[] = {
    { "", .runs_job = true, .options = { output_options, submit_options }, .run = job_submit },
    { "dataset put", false, "NAME FILE", 2, 2, "Store a file as @NAME",
      { reading_options, put_options, list_options }, dataset_put },
    { "dataset get", false, "NAME [ID...]", 1, SIZE_MAX, "Print sequences, or all, as FASTA; an ID may end in :100-200:-",
      { get_options }, dataset_get },
    { "dataset share", false, "NAME...", 1, SIZE_MAX, "Set who may read datasets", { share_options }, dataset_share },
    { "dataset list", false, "", 0, 0, "List the stored datasets", { list_options }, dataset_list },
    { "dataset rm", false, "NAME...", 1, SIZE_MAX, "Delete datasets", { 0 }, dataset_remove },
    { "job list", false, "", 0, 0, "List the stored jobs", { list_options }, job_list },
    { "job get", false, "ID", 1, 1, "Show a job's state", { list_options }, job_get },
    { "job result", false, "ID", 1, 1, "Wait for a job and print its result", { output_options }, job_await },
    { "job cancel", false, "ID...", 1, SIZE_MAX, "Stop jobs", { 0 }, job_cancel },
    { "job rm", false, "ID...", 1, SIZE_MAX, "Stop jobs and delete them", { 0 }, job_remove },
    { "devices", false, "", 0, 0, "List the server's devices", { list_options }, device_list },
    { 0 },
};
/* clang-format on */

static const struct command_line command_line = {
    .commands = commands,
    .options = common_options,
    .input_note =
        "An input is a file (sequences may be compressed), - for standard input, or @NAME for a stored dataset.",
    .closing_note = "The API key, if the server wants one, comes from ALIGND_API_KEY.",
};

/* The option if it is given, else the variable if it is set, else `otherwise`. */
static const char *setting(const char *option, const char *variable, const char *otherwise)
{
    const char *value = variable ? getenv(variable) : NULL;

    return option ? option : value && *value ? value : otherwise;
}

static enum outcome run(const struct invocation *invocation)
{
    const char *retries = setting(invocation_option(invocation, "retries"), NULL, DEFAULT_RETRIES);
    char *end;
    struct connection connection = { .url = setting(invocation_option(invocation, "url"), "ALIGND_URL", DEFAULT_URL),
                                     .ca_file =
                                         setting(invocation_option(invocation, "ca_file"), "ALIGND_CA_FILE", NULL),
                                     .api_key = setting(NULL, "ALIGND_API_KEY", NULL),
                                     .retries = strtol(retries, &end, 10) };
    enum outcome outcome;

    if (end == retries || *end || connection.retries < 0)
        return fail(OUTCOME_USAGE, "--retries takes a whole number, 0 or more, not \"%s\"", retries);
    if (!(connection.curl = curl_easy_init()))
        return fail(OUTCOME_UNAVAILABLE, "libcurl did not start");
    signal(SIGPIPE, SIG_IGN);
    set_quiet(invocation_switch(invocation, "quiet"));
    outcome = invocation->command->run(invocation, &connection);
    curl_easy_cleanup(connection.curl);
    return outcome;
}

int main(int count, char **arguments)
{
    struct invocation invocation;
    enum outcome outcome;

    program_name = "alignctl";
    outcome = command_line_read(&command_line, count, arguments, &invocation);
    if (outcome == OUTCOME_OK && invocation.command)
        outcome = run(&invocation);
    invocation_free(&invocation);
    return exit_status(outcome);
}
