/* Standard output, and the options that choose a result's form. */
#pragma once

#include "cli/invocation.h"

extern const struct field_spec output_options[];

/* The query parameters of a result, as the API names them. */
struct output_choice {
    const char *format;
};

enum outcome output_choose(const struct invocation *invocation, struct output_choice *choice);

/* Writes at once. A reader that has left, as `head` does, is reported by the status alone. A terminal gets no control
 * characters but tabs and line ends. */
enum outcome write_output(const void *data, size_t size);
