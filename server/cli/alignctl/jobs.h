/* The commands that run a job or wait for one. */
#pragma once

#include "cli/alignctl/connection.h"

/* Sends the command's inputs and settings as a stored job, follows it, prints its result and deletes it. */
enum outcome job_submit(const struct invocation *invocation, void *connection);
/* Follows a job that was submitted earlier and prints its result. An interruption leaves that job alone. */
enum outcome job_await(const struct invocation *invocation, void *connection);
