/* A set's sequences as a search reads them: translated, or with their circles unrolled. */
#pragma once

#include "seq/sequence_set.h"
#include "seq/translation.h"

struct reading {
    unsigned genetic_code; /* 0: the letters stay as they are. */
    unsigned frames;       /* Records for each sequence, in the order of frame_at(): 1 untranslated, else 3 or 6. */
    /* A circle goes on past its end for at least this many letters or codons, but no further than two more turns. */
    uint32_t unrolled;
    bool is_all_circular; /* Otherwise the set says which are. */
};

/* A set without names, in which a record may be empty. It is made on first use and lives as long as `set`, which it is
 * itself when the reading changes nothing. */
const struct sequence_set *frames_of(const struct sequence_set *set, struct reading reading, struct error *err);

/* The bytes that this takes, unless the set's own budget counts them. */
uint64_t frames_memory(const struct sequence_set *set, struct reading reading);
