#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"

const struct field_spec output_options[] = {
    { "format", FIELD_STRING, "FORMAT", "tsv (default), json, sam, pair or bed" },
    { "json", FIELD_BOOLEAN, NULL, "Print JSON" },
    { 0 },
};

enum outcome output_choose(const struct invocation *invocation, struct output_choice *choice)
{
    *choice = (struct output_choice){ .format = "tsv" };
    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];

        if (strcmp(option->name, "format") == 0)
            choice->format = option->value;
        else if (strcmp(option->name, "json") == 0 && strcmp(option->value, "true") == 0)
            choice->format = "json";
    }
    return OUTCOME_OK;
}

static bool write_to_terminal(const uint8_t *data, size_t size)
{
    static uint8_t previous; /* A character may be split between two writes. */

    for (size_t i = 0; i < size; previous = data[i++])
        if (putchar(data[i] == '\t' || data[i] == '\n' ? data[i] : printable_byte(previous, data[i])) == EOF)
            return false;
    return true;
}

enum outcome write_output(const void *data, size_t size)
{
    progress_clear();
    if (size == 0)
        return OUTCOME_OK;
    if ((isatty(STDOUT_FILENO) ? write_to_terminal(data, size) : fwrite(data, 1, size, stdout) == size) &&
        fflush(stdout) == 0)
        return OUTCOME_OK;
    if (errno == EPIPE)
        return OUTCOME_SIGNAL + SIGPIPE;
    if (interruption())
        return interruption();
    return fail(OUTCOME_OUTPUT_FAILED, "cannot write the output: %s", strerror(errno));
}
