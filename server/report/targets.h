/* A report's targets, whether it has them whole or only an excerpt. */
#pragma once

#include "report/report.h"

struct named_sequence {
    const char *id; /* Its description follows its NUL. */
    uint64_t length;
    const char *names_end; /* Of all the names that lie together, so that `id` can be read a word at a time. */
};

static inline struct named_sequence named_sequence_of(const struct sequence_set *set, uint64_t index)
{
    return (struct named_sequence){ sequence_id(set, index), sequence_length(set, index),
                                    set->names + set->name_starts[set->count] };
}

static inline const char *description_of(const struct named_sequence *sequence)
{
    return sequence->id + strlen(sequence->id) + 1;
}

static inline bool set_is_rna(const struct sequence_set *set)
{
    return !(set->histogram['T'] + set->histogram['t']) && set->histogram['U'] + set->histogram['u'];
}

/* A target's index above a position in it, from 0. */
#define PLACE(target, position) ((uint64_t)(target) << 32 | (position))

/* Of all the targets. */
struct target_summary {
    uint64_t count, letters;
    bool is_rna;
};

struct target_summary report_target_summary(const struct report *report);
/* Of a report that has datasets. */
const char *report_dataset_of(const struct report *report, uint32_t index);

/* These three are for targets with hits. */
struct named_sequence report_target(const struct report *report, uint32_t index);
/* From `position` in a hit, as far as that hit or the target goes. */
const uint8_t *report_target_letters(const struct report *report, uint32_t index, uint64_t position);
/* As sam_names.h gives it. */
void report_write_reference_name(const struct report *report, uint32_t index, struct bytes *out);

#define REFERENCES_AT_ONCE 2048

typedef void reference_writer(const char *name, uint64_t length, struct bytes *out);

/* Writes the next REFERENCES_AT_ONCE targets for the header of SAM or VCF, and advances `place`, which starts at 0.
 * True after the last. */
bool report_list_references(const struct report *report, uint64_t *place, reference_writer *write, struct bytes *out);
