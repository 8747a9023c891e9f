/* Counts and first positions, gathered in any order. */
#pragma once

#include "base/bytes.h"

struct match_row {
    uint64_t start; /* Among all letters of the set. */
    uint32_t needle;
    uint16_t differences;  /* Mismatches or edits. */
    int16_t length_change; /* The match's length less the needle's. */
};

struct row_bounds {
    uint64_t per_needle; /* Later positions are dropped. */
    uint64_t total;      /* Needing more is an error. */
};

struct findings {
    uint32_t needle_count;
    uint32_t methods; /* A bit for each enum match_method that took part. */
    struct row_bounds bounds;
    uint64_t *counts;
    uint64_t needed_rows; /* The sum over the needles of their counts, each up to the bound. */
    struct bytes rows;
};

/* What findings hold for their counts, packed and not. */
uint64_t findings_fixed_bytes(uint64_t needle_count);

/* What they hold for their rows, and will need to sort or pack them. */
static inline uint64_t findings_row_bytes(const struct findings *findings)
{
    return findings->rows.capacity + findings->rows.size;
}

MUST_USE bool findings_start(struct findings *findings, uint32_t needle_count, struct row_bounds bounds,
                             struct error *err);
void findings_clear(struct findings *findings);

static inline bool findings_are_full(const struct findings *findings, uint32_t needle)
{
    return findings->counts[needle] >= findings->bounds.per_needle;
}

static inline void findings_count(struct findings *findings, uint32_t needle, uint64_t count)
{
    if (!findings_are_full(findings, needle))
        findings->needed_rows += MIN(count, findings->bounds.per_needle - findings->counts[needle]);
    findings->counts[needle] += count;
}

/* Call after adding counts and rows: checks the bound, and now and then drops the rows that are not needed. The error
 * for too many rows is ERROR_LIMIT, for the caller to put into words. */
MUST_USE bool findings_settle(struct findings *findings, struct error *err);
/* Leaves only the needed rows, by needle, start and length. */
MUST_USE bool findings_sort(struct findings *findings, struct error *err);

/* Appends them in a form that takes no room for needles without matches. */
MUST_USE bool findings_pack(struct findings *findings, struct bytes *packed, struct error *err);
MUST_USE bool findings_add_packed(struct findings *findings, const struct bytes *packed, struct error *err);
