/* The commands that list, add and remove what a server holds. */
#pragma once

#include "server/cli/alignctl/command_line.h"

enum outcome dataset_put(struct connection *connection, const struct invocation *invocation);
enum outcome dataset_list(struct connection *connection, const struct invocation *invocation);
enum outcome dataset_remove(struct connection *connection, const struct invocation *invocation);
enum outcome job_list(struct connection *connection, const struct invocation *invocation);
enum outcome job_get(struct connection *connection, const struct invocation *invocation);
enum outcome job_cancel(struct connection *connection, const struct invocation *invocation);
enum outcome job_remove(struct connection *connection, const struct invocation *invocation);
enum outcome device_list(struct connection *connection, const struct invocation *invocation);
