/* A set's targets as spans of letters, sorted longest first so that those scanned side by side end together.
 *
 * Short targets are one span each. Long ones are cut into windows that overlap, so that they too fill many lanes. A
 * layout is built once and lives as long as its set. It does not depend on the device. */
#pragma once

#include "seq/sequence_set.h"

/* Layouts are counted in units of this many spans; the last unit of a part may have fewer. */
#define UNIT_SPANS 64

/* As kernels read it. */
struct span {
    uint32_t offset; /* From the start of its part's piece of the set; see device/resident.h. */
    uint32_t length;
};

/* The spans that start in one piece of the set. */
struct span_part {
    uint64_t piece, first_unit;
    const uint8_t *letters;         /* What the offsets of its spans count from. */
    const uint64_t *letters_before; /* The layout's, from its first unit. */
    size_t count;
    bool has_windows;
    struct span *spans;
    uint32_t *targets; /* Whose letters each span holds. */
};

struct span_layout {
    struct span_part *parts;
    size_t part_count;
    uint64_t units;
    uint64_t *letters_before; /* For each unit, and for the end. */
    uint64_t shortest;        /* Of all the set's sequences. */
};

/* Whether a target of that length is a short one. */
bool spans_keep_whole(const struct sequence_set *set, uint64_t length);

const struct span_layout *spans_of_short_targets(const struct sequence_set *set, struct error *err);

/* Windows such that every run of `reach` letters lies whole in one of them, and touches at most three. When `reach` is
 * too long for windows to pay, each long target is one span. A small set has short windows, so as to fill the lanes,
 * unless there are enough queries for that. */
const struct span_layout *spans_of_long_targets(const struct sequence_set *set, uint64_t reach, bool has_many_queries,
                                                struct error *err);

/* The part that holds `unit`. */
const struct span_part *span_layout_part(const struct span_layout *layout, uint64_t unit);

/* The letters of the part's first `count` spans. */
uint64_t span_part_letters_before(const struct span_part *part, size_t count);

/* At least the letters of spans that come longest first, and usually about that many, from one span of each unit. */
uint64_t spans_estimate_letters(const struct span *spans, size_t count);

/* Where the span starts in its target. */
uint32_t span_begin(const struct sequence_set *set, const struct span_part *part, size_t index);
