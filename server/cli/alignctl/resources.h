/* The commands that list, add and remove what a server holds. */
#pragma once

#include "cli/alignctl/connection.h"

enum outcome dataset_put(const struct invocation *invocation, void *connection);
enum outcome dataset_get(const struct invocation *invocation, void *connection);
enum outcome dataset_share(const struct invocation *invocation, void *connection);
enum outcome dataset_list(const struct invocation *invocation, void *connection);
enum outcome dataset_remove(const struct invocation *invocation, void *connection);
enum outcome job_list(const struct invocation *invocation, void *connection);
enum outcome job_get(const struct invocation *invocation, void *connection);
enum outcome job_cancel(const struct invocation *invocation, void *connection);
enum outcome job_remove(const struct invocation *invocation, void *connection);
enum outcome device_list(const struct invocation *invocation, void *connection);
