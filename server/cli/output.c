#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/progress.h"

#define SPACED_FORMAT_NAME(constant, name, media_type, writer) " " name

const struct field_spec output_options[] = {
    { "format", FIELD_STRING, "FORMAT", "As far as the job has them (tsv):" FORMATS(SPACED_FORMAT_NAME) },
    { "json", FIELD_BOOLEAN, NULL, "Print JSON" },
    { "columns", FIELD_STRING, "NAMES", "The table's columns, by BLAST's names, as in \"std qcovs stitle\"" },
    { "header", FIELD_BOOLEAN, NULL, "Name the table's columns in a first line" },
    { "outfmt", FIELD_STRING, "N", "As in BLAST: 0, 5, 17, or 6 and perhaps columns" },
    { 0 },
};

static enum outcome read_outfmt(const char *text, struct output_request *asked)
{
    static const struct {
        long number;
        const char *format;
    } numbers[] = { { 0, "blast-text" }, { 5, "blast-xml" }, { 6, "tsv" }, { 17, "sam" } };
    char *rest;
    const long number = strtol(text, &rest, 10);
    const char *columns = rest + strspn(rest, " \t");

    for (size_t i = 0; rest != text && i < COUNT_OF(numbers); i++) {
        if (numbers[i].number == number) {
            asked->format = numbers[i].format;
            asked->columns = *columns ? columns : asked->columns;
            return OUTCOME_OK;
        }
    }
    return fail(OUTCOME_USAGE, "--outfmt is \"%s\"; it must be 0, 5, 6 or 17%s", text,
                number == 7 ? ", and --outfmt 6 --header names the columns" : "");
}

enum outcome output_request_read(const struct invocation *invocation, struct output_request *asked)
{
    enum outcome outcome = OUTCOME_OK;
    struct output unused;
    struct error err;

    *asked =
        (struct output_request){ .format = "tsv", .header = invocation_switch(invocation, "header") ? "true" : NULL };
    for (size_t i = 0; !outcome && i < invocation->option_count; i++) {
        const struct given_option *option = &invocation->options[i];

        if (strcmp(option->name, "format") == 0)
            asked->format = option->value;
        else if (strcmp(option->name, "json") == 0 && strcmp(option->value, "true") == 0)
            asked->format = "json";
        else if (strcmp(option->name, "columns") == 0)
            asked->columns = option->value;
        else if (strcmp(option->name, "outfmt") == 0)
            outcome = read_outfmt(option->value, asked);
    }
    if (!outcome && !output_choose(asked, &(struct output_offer){ FORMAT_BIT(FORMAT_COUNT) - 1, .has_columns = true },
                                   &unused, &err))
        outcome = report_error(&err);
    return outcome;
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
