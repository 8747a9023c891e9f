/* A kind's known-answer test. */
#pragma once

#include "kinds/kind.h"

bool self_test_accepts(const struct known_answer *answer, const char *results);
/* Every failure is ERROR_DEVICE and names the kind. A device that the kind does not run on passes. */
MUST_USE bool self_test_run(const struct job_kind *kind, struct worker *worker, struct error *err);
