#include "cli/alignd/commands.h"

#include "base/log.h"
#include "cli/alignd/pack.h"
#include "cli/alignd/run.h"
#include "cli/command_line.h"
#include "cli/input.h"
#include "cli/output.h"
#include "config.h"

/* clang-format off */
static const struct command_line *command_line(void)
{
    static const struct field_spec common_options[] = {
        { "quiet", FIELD_BOOLEAN, NULL, "No progress bar and no warnings" },
        { 0 },
    };
    static struct field_spec settings[CONFIG_JOB_SETTINGS + 1];
    static const struct command commands[] = {
        { "run", .runs_job = true, .options = { output_options, settings }, .run = run_job },
        { "pack", false, "FILE OUT", 2, 2, "Write a database that any number of runs share", { reading_options }, pack },
        { 0 },
    };
    static const struct command_line line = {
        .commands = commands,
        .options = common_options,
        .input_note = "An input is a file (sequences may be compressed), - for standard input, or a packed database.",
        .closing_note = "Devices and limits have the server's defaults and variables; `alignd --help` lists them.",
    };

    config_describe_job_settings(settings);
    return &line;
}
/* clang-format on */

bool alignd_is_command(const char *word)
{
    for (const struct command *command = command_line()->commands; command->words; command++)
        if (strcmp(command->words, word) == 0)
            return true;
    return false;
}

void alignd_list_commands(void)
{
    command_line_list_commands(command_line());
}

static void say_logged(const char *level, const char *message)
{
    if (strcmp(level, "info") != 0)
        warn("%s", message);
}

int alignd_run_command(int count, char **arguments)
{
    struct invocation invocation;
    enum outcome outcome = command_line_read(command_line(), count, arguments, &invocation);

    if (outcome == OUTCOME_OK && invocation.command) {
        log_divert(say_logged);
        set_quiet(invocation_switch(&invocation, "quiet"));
        outcome = invocation.command->run(&invocation, NULL);
    }
    invocation_free(&invocation);
    return exit_status(outcome);
}
