#pragma once

#include "cli/invocation.h"

/* `alignd pack FILE OUT`. OUT appears whole or not at all, and runs that have mapped an earlier OUT go on with that. */
enum outcome pack(const struct invocation *invocation, void *unused);
