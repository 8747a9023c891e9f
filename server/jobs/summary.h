/* What a job shows of its request. */
#pragma once

#include "kinds/kind.h"

/* Appends {"settings": {...}, "inputs": {...}}: the fields that were given, with each input's name and size in place of
 * its content. The kind has accepted `request`. */
void request_summarise(const struct request *request, const struct job_kind *kind, struct bytes *out);
