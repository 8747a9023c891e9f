/* The parser and the help of both programs' commands, which are declared as data. */
#pragma once

#include "cli/invocation.h"

#define MOST_OPTION_TABLES 3

struct command {
    const char *words; /* Such as "dataset put". */
    /* The row stands for one command for each kind of job. The kind's name follows `words`, and its table of fields
     * gives the operands, the summary and more options. */
    bool runs_job;
    const char *operands; /* As the help shows them. */
    size_t least_operands, most_operands;
    const char *summary;
    const struct field_spec *options[MOST_OPTION_TABLES]; /* Each ends in a NULL name. */
    enum outcome (*run)(const struct invocation *invocation, void *context);
};

struct command_line {
    const struct command *commands;   /* Ends in NULL `words`. */
    const struct field_spec *options; /* Those of every command, besides --help and --version. */
    const char *input_note;           /* For the help: what a job's inputs may be. */
    const char *closing_note;
};

/* Options may stand anywhere. Free `invocation` after a failure too. */
enum outcome command_line_read(const struct command_line *line, int count, char **arguments,
                               struct invocation *invocation);
void invocation_free(struct invocation *invocation);

/* A line for each command, on standard output. */
void command_line_list_commands(const struct command_line *line);
