#pragma once

#include "cli/invocation.h"

/* `alignd run KIND INPUT...`: one job on this machine's devices, with its result on standard output. */
enum outcome run_job(const struct invocation *invocation, void *unused);
