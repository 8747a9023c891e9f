/* The commands that run a job or wait for one. */
#pragma once

#include "server/cli/alignctl/command_line.h"

/* Sends the command's inputs and settings as a stored job, follows it, prints its result and deletes it. */
enum outcome job_submit(struct connection *connection, const struct invocation *invocation);
/* Follows a job that was submitted earlier and prints its result. An interruption leaves that job alone. */
enum outcome job_result(struct connection *connection, const struct invocation *invocation);
