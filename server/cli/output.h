/* Standard output, and the options that choose a result's form. */
#pragma once

#include "cli/invocation.h"

extern const struct field_spec output_options[];

/* The strings are borrowed from `invocation`. What can be checked without the job is checked. */
enum outcome output_request_read(const struct invocation *invocation, struct output_request *asked);

/* Writes at once. A reader that has left, as `head` does, is reported by the status alone. A terminal gets no control
 * characters but tabs and line ends. */
enum outcome write_output(const void *data, size_t size);
