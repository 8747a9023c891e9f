/* Between the scan's driver and its two families of kernels. A pass scores some queries against some spans at one
 * width, a strip of rows at a time. */
#pragma once

#include "engines/scan/scan.h"

/* How far a pass has come through a list of queries. */
struct row_cursor {
    size_t query;
    uint32_t row;
};

struct scan_pass {
    const struct scoring *scoring;
    enum alignment_mode mode;
    uint32_t bias; /* Added to every score outside local mode, so that none is negative. */
    unsigned bits;
    bool is_screen; /* Scores are upper bounds; see verify.h. */
    bool has_profiles;
    bool is_hurried; /* The slice is short, because small jobs are about. */
    const struct scan_query *queries;
    size_t query_count;
    const struct span *spans; /* Longest first. */
    size_t span_count;

    /* Set by the driver for each launch. */
    struct buffer *letters, *span_buffer;
    uint32_t first_span; /* In `span_buffer`. */

    /* uint32_t, zero at first, with the bias. Several passes may fill one table: span s of query q goes to
     * `first_score + q * score_stride + s`. */
    struct buffer *scores;
    uint32_t first_score, score_stride;

    /* The family's, zero at first. The driver releases the buffers and frees `order`. */
    struct buffer *borders, *border_starts; /* The last row of one strip, for the next. */
    struct row_cursor cursors[2];
    uint32_t *order;
    size_t ends[2];
    int packing;
    uint32_t most_rows;
    uint32_t long_bundles, bundle_count;
    uint64_t rows_done;
};

struct scan_family {
    unsigned narrowest_bits;
    uint32_t (*slice_rows)(const struct device *device);
    /* The most letters that a pass from `spans` should have, for queries of `rows` in all. NULL if there is no limit.
     */
    uint64_t (*pass_letters)(const struct scan_pass *table, const struct span *spans, uint64_t rows,
                             const struct device *device);
    /* The highest score that lanes of `bits` hold exactly, or 0 if the scoring does not fit them. A pass reports a
     * higher one, which is a lower bound, exactly when the true score is higher. */
    uint32_t (*highest_exact)(const struct scoring *scoring, unsigned bits);
    /* The highest bound that a screening pass gives reliably, or 0 if the scoring, mode or width has none. */
    uint32_t (*highest_bound)(const struct scan_pass *pass);
    /* Queues the next launch. STEP_DONE after the last. */
    enum step (*launch)(struct scan_pass *pass, struct worker *worker, struct error *err);
    bool (*warm_up)(struct worker *worker, unsigned index);
};

extern const struct scan_family scan_cpu_family, scan_gpu_family;

static inline const struct scan_family *scan_family_of(const struct device *device)
{
    return device->family == FAMILY_GPU ? &scan_gpu_family : &scan_cpu_family;
}

static inline uint8_t scan_query_code(const struct scan_query *query, uint32_t row)
{
    return letter_code(scan_query_letter(query, row));
}

/* Fills in what that row scores against each letter code. */
static inline void scan_query_row(const struct scoring *scoring, const struct scan_query *query, uint32_t row,
                                  int32_t scores[SCORING_ROW])
{
    if (!query->scores)
        memcpy(scores, scoring->substitution[scan_query_code(query, row)], SCORING_ROW * sizeof *scores);
    for (size_t code = 0; query->scores && code < SCORING_ROW; code++)
        scores[code] = (int32_t)query->scores[(size_t)row * SCORING_ROW + code];
}
