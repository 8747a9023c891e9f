/* Which of the alignments found so far are one query's hits, and whether one that is not yet found could change that.
 *
 * Alignments are gone through best first. One counts if it passes the thresholds and is among its target's first
 * `hits_per_target`, or significant. Then come the filters, `cull`, and the limits. */
#pragma once

#include "search/assess.h"

/* The limits that left out a significant hit. */
enum limit { LIMIT_HITS_PER_TARGET = 1, LIMIT_MAX_TARGETS = 2, LIMIT_TOP = 4 };

/* An alignment's place in the order: better merit first, then by each further member, lower first. */
struct rank {
    double merit;
    uint32_t target, matrix;
    uint32_t target_end, query_end;
};

struct target_ranking {
    uint32_t target;
    int32_t first_score;
    uint64_t passed, kept; /* The thresholds; and everything but `top`. */
    bool is_listed;
    struct rank last_counted; /* The last that counts without being significant, once so many have passed. */
    struct rank last_kept, last_listed;
};

/* Set `assessor`, which is borrowed, and the rest to zero. */
struct ranking {
    const struct assessor *assessor;
    struct bytes targets; /* struct target_ranking, by slot. The caller adds them, with only `target` set. */
    struct bytes listed;  /* uint32_t: the hits, as indexes of the alignments, in the result's order. */

    uint64_t kept_targets;
    struct rank last_target; /* The first hit of the last of them. */
    struct rank last_listed;
    uint32_t last_begin;
    int32_t lowest_score; /* That is listed. */

    /* The best significant hit that is left out, if `limit` is not 0. */
    unsigned limit;
    struct rank left_out;
};

/* Ranks `found`, an array of struct assessed_hit, anew. */
MUST_USE bool ranking_update(struct ranking *ranking, const struct bytes *found, struct error *err);

/* The best that an alignment could be which has not been found yet. */
struct prospect {
    int32_t score;
    uint32_t target, matrix;
    uint32_t target_begin, target_end, query_end;
    const struct target_ranking *in_target; /* NULL for a target that has no slot. */
    uint64_t residues;
};

enum change { CHANGES_NOTHING, CHANGES_TRUNCATED, CHANGES_LIST };

/* The most that it could change: the list, or only whether the list is truncated. None that is worse can change more.
 */
enum change ranking_possible_change(const struct ranking *ranking, const struct prospect *prospect);

void ranking_free(struct ranking *ranking);
