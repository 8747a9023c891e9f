#pragma once

#include "cli/invocation.h"

/* Fills the zeroed `request` from the command line: files are read as a form's would be, and packed databases mapped.
 * `*memory` is what the request holds on the heap. Clear `request` whether or not this succeeds. */
enum outcome local_request_read(const struct invocation *invocation, const struct limits *limits,
                                struct request *request, uint64_t *memory);
