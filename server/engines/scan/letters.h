/* How a pass's letters reach the device: in the set's resident pieces, or, when the set is larger than the device may
 * keep, sent for that pass alone. While one worker sends, the device runs another's pass. */
#pragma once

#include "engines/scan/pass.h"

/* The most letters that one pass may copy; 0 if the set stays resident. */
uint64_t scan_streamed_letters(const struct device *device, const struct sequence_set *targets);
/* Whether a streamed set is kept in pinned memory in its spans' order. If not, each pass gathers its letters anew,
 * which takes a core about as long as a GPU takes for a thousand rows. */
bool scan_streams_from_pinned(const struct device *device, const struct sequence_set *targets);

/* Buffers that last for the pass. Starts as { 0 }. */
struct pass_letters {
    struct buffer *letters, *spans;
};

/* Sets the pass's `letters`, `span_buffer` and `first_span` for one launch. Its spans are a list of their own if
 * `is_listed`, and otherwise lie among the part's. */
MUST_USE bool pass_letters_bind(struct pass_letters *own, struct scan_pass *pass, const struct scan_job *job,
                                bool is_listed, struct worker *worker, struct error *err);
void pass_letters_clear(struct pass_letters *own);
