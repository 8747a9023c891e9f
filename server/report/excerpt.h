/* What a saved result keeps of its targets, so that it needs them no more: the names of those with hits, the letters
 * that lie in hits, and if they are few enough, the ids and lengths of all. */
#pragma once

#include "base/text_view.h"
#include "report/targets.h"

/* The ids and lengths of all targets are kept if they compress to this. */
#define EXCERPT_MOST_REFERENCE_BYTES ((size_t)2 << 20)

/* These two are stored as they are, in the order of their first member. */
struct excerpt_target {
    uint64_t index, length;
    uint64_t names; /* Where its id, its description and its name in SAM start, each with a NUL. */
};

struct excerpt_stretch {
    uint64_t place;
    uint64_t letters; /* Where they start. */
};

enum excerpt_part {
    EXCERPT_TARGETS,
    EXCERPT_NAMES,
    EXCERPT_STRETCHES,
    EXCERPT_LETTERS,
    EXCERPT_REFERENCES,
    EXCERPT_PARTS
};

struct excerpt {
    struct target_summary summary;
    struct text_view parts[EXCERPT_PARTS]; /* The references are empty if only targets with hits are kept. */
};

/* As their namesakes in targets.h. */
struct named_sequence excerpt_target(const struct excerpt *excerpt, uint32_t index);
const uint8_t *excerpt_letters(const struct excerpt *excerpt, uint32_t index, uint64_t position);
const char *excerpt_reference_name(const struct excerpt *excerpt, uint32_t index);
bool excerpt_list_references(const struct excerpt *excerpt, uint64_t *place, reference_writer *write,
                             struct bytes *out);

/* The part EXCERPT_REFERENCES for a report with whole targets. It stays empty if it would be too large. */
void excerpt_pack_references(const struct report *report, struct bytes *out);
