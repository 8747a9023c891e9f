/* Packed databases: a set's file, as the store keeps it, followed by a trailer with the key that vouches for it. */
#pragma once

#include "cli/input.h"
#include "store/datasets/set_writer.h"

/* Whether a file starts or ends as a packed database does, so that one with a damaged end is still taken for one. */
bool packed_is_recognized(const struct input *input);
/* Maps the file; the set outlives `input`. The first run of a user that meets this very file checks all of it, and
 * later ones its header and size. NULL on failure. */
struct sequence_set *packed_open(const struct input *input, struct error *err);

/* As set_writer_finish(), with the trailer. */
struct draft *packed_finish(struct set_writer *writer, const struct sequence_set *summary, struct error *err);
