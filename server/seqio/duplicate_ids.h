/* Finds repeated ids among any number of records in linear time and bounded memory.
 *
 * Each id becomes a 96-bit fingerprint. Full runs of them go to the sink's scratch section, grouped into parts by
 * their top bits, so that equal ids meet when one part of every run is read back. Starts as { 0 }. */
#pragma once

#include "base/bytes.h"
#include "seqio/set_sink.h"

struct duplicate_ids {
    uint64_t seed, count;
    struct bytes run;         /* Fingerprints that are not in the scratch section. */
    struct bytes part_starts; /* uint32_t: for each written run, where each of its parts starts and the last ends. */
};

struct repeats {
    uint64_t count; /* Records whose id an earlier record has. */
    uint64_t first; /* The index of the first of them. */
};

/* Without a `sink`, every fingerprint stays in memory. */
MUST_USE bool duplicate_ids_add(struct duplicate_ids *ids, const char *id, size_t size, const struct set_sink *sink,
                                struct error *err);
/* Once, after the last id. */
MUST_USE bool duplicate_ids_find(struct duplicate_ids *ids, const struct set_sink *sink, struct repeats *repeats,
                                 struct error *err);
void duplicate_ids_free(struct duplicate_ids *ids);
