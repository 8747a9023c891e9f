/* alignctl's commands and options, declared as data. */
#pragma once

#include "server/cli/alignctl/connection.h"

#define MOST_INPUTS 2

struct invocation;

struct command {
    const char *noun, *verb; /* `verb` is NULL for a command of one word. */
    const char *operands;    /* As the help shows them. */
    int least_operands, most_operands;
    unsigned option_groups;
    enum outcome (*run)(struct connection *connection, const struct invocation *invocation);
    const char *summary;
    const char *input_fields[MOST_INPUTS]; /* For a kind of job: the field that each operand fills. */
};

/* A field of the request, from the option of the same name. */
struct setting {
    char field[32];
    const char *value;
    bool is_path; /* `value` names the file that holds it. */
};

/* Strings are borrowed from the arguments and the environment. */
struct invocation {
    const struct command *command; /* NULL when the help or the version was printed instead. */
    char **operands;
    int operand_count;
    struct bytes settings; /* struct setting */
    struct bytes patterns; /* One a line, and a NUL after the last. */
    const char *url, *api_key, *ca_file, *format, *dataset_type;
    long retries;
    bool is_text, detaches, keeps, is_quiet;
};

/* Free `invocation` after a failure too. */
enum outcome invocation_parse(struct invocation *invocation, int count, char **arguments);
void invocation_free(struct invocation *invocation);
