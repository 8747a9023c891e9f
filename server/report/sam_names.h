/* Ids as SAM allows them: each character that it forbids becomes _. */
#pragma once

#include "seq/sequence_set.h"

/* Cut to the 254 characters that QNAME may have. */
void sam_write_query_name(const struct sequence_set *queries, uint64_t index, struct bytes *out);
/* References must differ in name, so one whose name an earlier one has gets ~ and its record's number after it. */
void sam_write_reference_name(const struct sequence_set *targets, uint64_t index, struct bytes *out);
