/* A query as the kernels score it: one strand or one frame, and for each letter a row of the matrix or of its own. */
#pragma once

#include "score/statistics.h"
#include "search/parameters.h"
#include "seq/hit.h"
#include "seq/sequence_set.h"

struct query_profile {
    const uint8_t *letters;
    uint32_t length; /* 0 for a frame without a whole codon. */
    bool is_reverse; /* The rows are the reverse complement of the letters. */
    int8_t frame;    /* 0 if it is not translated. */
    /* NULL, or a row of SCORING_ROW scores for each letter, by the target's letter_code(), in place of the matrix's.
     * They lie between the scoring's `worst` and `best`. Local mode only, and `is_reverse` is false. */
    const int8_t *scores;
    bool is_minus; /* The rows are those of the query's minus strand, whether or not its letters had to be reversed. */
};

/* A stretch of a target's strand or frame. */
struct locus {
    uint64_t track;
    uint32_t begin, end;
};

struct locus locus_of(const struct hit *hit);
/* The letters that lie in both. */
uint32_t locus_overlap(struct locus a, struct locus b);

/* What a hit owes to the profile's having been made from it. Zeros if it was not. */
struct membership {
    int32_t own_score; /* See profile_build(). */
    float bits;        /* The hit's in the last round. */
};

/* A hit that a profile was made from. */
struct profile_member {
    struct locus locus;
    struct membership membership;
};

/* A profile with context also knows its fold's common parts, which proteins of other folds share more than the decoys
 * do. So beyond its best decoys, chance falls off at only this share of their lambda. */
#define CONTEXT_TAIL_SHARE 0.9

/* How a profile scores by chance. Plain data without padding. */
struct profile_fit {
    struct statistics statistics;
    /* Where alignments are summed: the least score among the best decoys, and their mean sum_excess(). */
    double summed_from, usual_excess;
};

/* The scores and statistics of some queries in one round. Plain bytes, aligned to 8 and a multiple of that. */
struct profile_table;

/* The profiles of every query. Everything is borrowed. */
struct query_profiles {
    const struct sequence_set *queries, *frames;
    const struct profile_table *table; /* NULL where the matrix scores. */
    const uint32_t *places;            /* Each query's in the table's order. */
    unsigned per_query;
    bool is_translated;
    int32_t row_maxima[SCORING_ROW]; /* By letter_code(); at least 0. */
};

MUST_USE bool query_profiles_init(struct query_profiles *profiles, const struct sequence_set *queries,
                                  const struct search_parameters *parameters, const struct scoring *scoring,
                                  struct error *err);
/* The bytes that they take beside the queries. */
uint64_t query_profiles_memory(const struct query_profiles *profiles);

/* `index` counts the strands, + first, or the frames as frame_at() does. */
struct query_profile query_profile_at(const struct query_profiles *profiles, uint32_t query, unsigned index);

/* NULL where the matrix scores. */
const struct profile_fit *query_fit(const struct query_profiles *profiles, uint32_t query);

struct membership query_membership(const struct query_profiles *profiles, const struct hit *hit);

/* Makes a table in the empty `table`, for queries with these places. Add each that will be asked for. `profile` has the
 * scores of its forward strand, and then its members in the order of their loci. */
void profile_table_begin(struct bytes *table, uint32_t first_place, uint32_t count);
void profile_table_add(struct bytes *table, const struct query_profiles *profiles, uint32_t query,
                       const struct bytes *profile, const struct profile_fit *fit);

int32_t query_profile_score(const struct query_profile *profile, const struct scoring *scoring, uint32_t row,
                            uint8_t letter);

/* The rows of all of one query's profiles. */
uint64_t query_rows(const struct query_profiles *profiles, uint32_t query);

/* The most that rows `begin` to `end` can score. */
int64_t query_profile_bound(const struct query_profiles *profiles, const struct query_profile *profile, uint32_t begin,
                            uint32_t end);

/* What a copy of the whole profile scores. In DNA an IUPAC code stands for its best base. */
int64_t query_profile_copy_score(const struct query_profile *profile, const struct scoring *scoring);

/* The most target letters that a best alignment of `rows` rows, which score at most `bound`, can cover: its deletions
 * cannot cost more than its pairs earn above the worst that it could do, which is nothing if local and otherwise the
 * whole query as one gap. UINT64_MAX where there is no such limit. */
uint64_t alignment_reach(const struct scoring *scoring, enum alignment_mode mode, uint64_t rows, int64_t bound);
