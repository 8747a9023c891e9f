/* What the targets for JSON bodies and forms share. */
#pragma once

#include "kinds/kind.h"

/* Low enough that an accepted job is planned in a moment. */
struct limits fuzzing_limits(void);
/* Parses `request`, plans its first phase, and checks whichever comes of it: a task or an error. */
void try_request(const struct job_kind *kind, const struct request *request);
