/* A command line, once it has been read. Its strings are borrowed from the arguments. */
#pragma once

#include "cli/outcome.h"
#include "kinds/kind.h"

/* Options are declared as fields are, and named with underscores: "gap_open" is --gap-open. One without a `value` is a
 * switch, whose value here is "true" or "false". */
struct given_option {
    const char *name, *value;
};

struct invocation {
    const struct command *command; /* NULL when the help or the version was printed instead. */
    const struct job_kind *kind;   /* NULL unless the command runs a job. */
    const char **operands;
    size_t operand_count;
    struct given_option *options; /* In the order given. */
    size_t option_count;
};

/* The last of two wins, as in other programs. NULL if the option was not given. */
static inline const char *invocation_option(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->option_count; i--;)
        if (strcmp(invocation->options[i].name, name) == 0)
            return invocation->options[i].value;
    return NULL;
}

static inline bool invocation_switch(const struct invocation *invocation, const char *name)
{
    const char *value = invocation_option(invocation, name);

    return value && strcmp(value, "true") == 0;
}
