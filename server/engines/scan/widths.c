#include "engines/scan/widths.h"

/* A kernel may sweep so many columns past a span, and store a cell so many extensions too high. */
#define SLACK_COLUMNS 16

/* Only local mode has profiles, and it does not ask. */
static int64_t highest_score_of(const struct scan_query *query, const int32_t *row_maxima)
{
    int64_t score = 0;

    for (uint32_t row = 0; row < query->length; row++)
        score += row_maxima[scan_query_code(query, row)];
    return score;
}

struct score_extent score_extent_of(const struct scan_job *job)
{
    struct score_extent extent = { job->scoring, job->mode, .highest_score = 0 };
    int32_t row_maxima[SCORING_ROW] = { 0 };

    for (size_t row = 0; row < LETTER_CODES; row++)
        for (size_t code = 0; code < LETTER_CODES; code++)
            row_maxima[row] = MAX(row_maxima[row], job->scoring->substitution[row][code]);
    for (const struct scan_query *query = job->queries; query < job->queries + job->query_count; query++) {
        const int64_t score = job->mode == MODE_LOCAL ? 0 : highest_score_of(query, row_maxima);

        extent.longest_query = MAX(extent.longest_query, query->length);
        extent.highest_score = MAX(extent.highest_score, score);
    }
    return extent;
}

/* No cell is below the cost of coming to it by a gap in each sequence. */
int64_t score_bias(const struct score_extent *extent, uint32_t span_length)
{
    if (extent->mode == MODE_LOCAL)
        return 0;
    return scoring_gap_cost(extent->scoring, extent->longest_query) +
           (extent->mode & FREE_TARGET_START
                ? 0
                : scoring_gap_cost(extent->scoring, (uint64_t)span_length + SLACK_COLUMNS));
}

/* A local score shows when it has overflowed; the others must be proved to fit, since few of their cells are looked at.
 */
int64_t score_range_needed(const struct score_extent *extent, uint32_t span_length)
{
    const int64_t best = MAX(extent->scoring->best, 1);

    if (extent->mode == MODE_LOCAL)
        return 8 * best;
    return score_bias(extent, span_length) + MAX(MIN(extent->highest_score, span_length * best), 2 * best) +
           (int64_t)SLACK_COLUMNS * extent->scoring->gap_extend;
}

unsigned choose_bits(const struct score_extent *extent, const struct scan_family *family, unsigned bits,
                     uint32_t span_length)
{
    const int64_t needed = score_range_needed(extent, span_length);

    for (bits = MAX(bits, family->narrowest_bits); bits < 32 && family->highest_exact(extent->scoring, bits) < needed;)
        bits *= 2;
    return bits;
}

void keep_to_wide_spans(const struct score_extent *extent, const struct scan_family *family, struct scan_pass *table)
{
    size_t count = UNIT_SPANS;

    if (choose_bits(extent, family, 0, table->spans[table->span_count - 1].length) == table->bits)
        return;
    while (count < table->span_count && choose_bits(extent, family, 0, table->spans[count].length) == table->bits)
        count += UNIT_SPANS;
    table->span_count = MIN(count, table->span_count);
}
