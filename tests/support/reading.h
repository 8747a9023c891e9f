/* What the sequence reader makes of an input, as text that is easy to compare. */
#pragma once

#include "base/text_view.h"
#include "seqio/reader.h"

/* Appends `TYPE [id|description|letters|qualities]... WARNINGS`, the last as JSON. */
void describe_set(const struct sequence_set *set, struct bytes *out);
/* Feeds the input in chunks of `chunk` bytes. Gives the set's description, or `CODE: MESSAGE`. */
struct bytes reading_outcome(const uint8_t *data, size_t size, size_t chunk, const struct read_options *options);

/* "[name|content]" for each part of a form fed in chunks of that size, with * after a file's name; or "code: message".
 */
struct bytes form_outcome(const char *media_type, struct text_view body, size_t chunk);
