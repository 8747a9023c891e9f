/* A query as the kernels score it: one strand or one frame, a row of the matrix for each letter. */
#pragma once

#include "score/scoring.h"
#include "search/parameters.h"
#include "seq/sequence_set.h"

struct query_profile {
    const uint8_t *letters;
    uint32_t length; /* 0 for a frame without a whole codon. */
    bool is_reverse; /* The rows are the reverse complement of the letters. */
    int8_t frame;    /* 0 if it is not translated. */
    /* NULL, or a row of SCORING_ROW scores for each letter, by the target's letter_code(), in place of the matrix's.
     * They lie between the scoring's `worst` and `best`. Local mode only, and `is_reverse` is false. */
    const int8_t *scores;
};

/* The profiles of every query. Everything is borrowed. */
struct query_profiles {
    const struct sequence_set *queries, *frames;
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
