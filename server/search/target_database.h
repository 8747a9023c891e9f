/* The targets as the kernels read them: a record for each target or for each of its frames, with circles unrolled. */
#pragma once

#include "score/statistics.h"
#include "search/frames.h"
#include "search/parameters.h"

/* Everything is borrowed. */
struct target_database {
    const struct sequence_set *targets, *records;
    struct reading reading;
};

/* No alignment covers more than `reach` letters of a record. */
MUST_USE bool target_database_init(struct target_database *database, const struct sequence_set *targets,
                                   const struct search_parameters *parameters, uint64_t reach, struct error *err);

static inline uint32_t target_record(const struct target_database *database, uint32_t target, unsigned frame_index)
{
    return target * database->reading.frames + frame_index;
}

/* 0 if the targets are not translated. */
static inline int8_t target_frame(const struct target_database *database, unsigned frame_index)
{
    return database->reading.genetic_code ? frame_at(frame_index) : 0;
}

/* A target's length as statistics count it: in codons if it is translated, and at least 1. */
uint64_t target_residues(const struct target_database *database, uint32_t target);

/* What a query with so many profiles is compared with. `shortest` is that of the records. */
struct database_size target_database_size(const struct target_database *database, unsigned profiles, uint64_t shortest);

/* A place in one of a target's records. */
struct record_place {
    unsigned frame_index;
    int64_t position;
};

#define MOST_TURNS 3

/* How many turns before and after a place may show the same letters: 0 unless the target is a circle. */
int target_turns(const struct target_database *database, uint32_t target);
/* Where the letter at `place` lies so many turns of the circle later. It may be outside the record. */
struct record_place target_turn(const struct target_database *database, uint32_t target, struct record_place place,
                                int turns);
/* Where it lies in the first turn. */
struct record_place target_first_turn(const struct target_database *database, uint32_t target,
                                      struct record_place place);
