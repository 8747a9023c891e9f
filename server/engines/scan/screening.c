#include "engines/scan/screening.h"

/* A screen saves up to a third of the time, and a cell aligned again costs about five screened ones. On a GPU those
 * few alignments leave it nearly idle for some milliseconds, which only a long scan earns back. */
#define MOST_VERIFIED_SHARE 0.08
#define FREE_VERIFIED_PER_HIT 30 /* So that a search is not judged by a small first shard. */
#define LEAST_SCREENED_CELLS_PER_GPU_UNIT 1e8
/* There each of a query's hits also brings some dozens of pairs for the host to handle, however short they are. */
#define LEAST_GPU_CELLS_PER_SCREENED_HIT 1e8
#define LEAST_SPANS_PER_SCREENED_HIT 100
#define LEAST_SPANS_PER_PROFILE_HIT 25 /* On a CPU, where most of what its screen leaves is scanned as a list. */
/* In best pairs: a score that no screen's bound reaches by chance in DNA. */
#define LEAST_SCREENED_DNA_SCORE 40

/* A bound is too high by some extensions, and by the bad pairs that a gap skips by turning corners. Both must be small
 * beside a good pair for it to tell chance scores apart, as they are with protein matrices at their usual penalties. */
static bool is_screen_tight(const struct scoring *scoring)
{
    return 6 * (int64_t)scoring->gap_extend <= scoring->best && -scoring->worst <= 8 * (int64_t)scoring->gap_extend;
}

static bool can_screen(const struct scan_pass *table, const struct device *device)
{
    return scan_family_of(device)->highest_bound(table) > 0;
}

/* About how many of a query's spans a screen will leave as hits. */
static size_t expected_hits(const struct scan_job *job, const struct device *device)
{
    if (!job->likely_hits)
        return job->keep;
    /* A genome's windows are few, and a query's significant hits in them fewer still. The record shows if not. */
    return device->is_cpu && job->part->has_windows ? 0 : MIN(job->keep, job->likely_hits);
}

bool should_screen(const struct scan_job *job, const struct scan_pass *table, uint64_t rows,
                   const struct device *device)
{
    const struct screen_record *record = screen_record_on(job, device);
    const double cells = (double)rows * (double)spans_estimate_letters(table->spans, table->span_count);
    const size_t hits = expected_hits(job, device);
    const size_t spans_per_hit = table->has_profiles && scan_takes_lists(job, device) ? LEAST_SPANS_PER_PROFILE_HIT
                                                                                      : LEAST_SPANS_PER_SCREENED_HIT;
    const double least_gpu_cells = MAX(LEAST_SCREENED_CELLS_PER_GPU_UNIT * device->compute_units,
                                       LEAST_GPU_CELLS_PER_SCREENED_HIT * (double)hits * (double)job->query_count);

    if (!can_screen(table, device))
        return false;
    if (job->hints->screens_always)
        return true;
    return is_screen_tight(job->scoring) && job->span_count / spans_per_hit >= hits &&
           (double)record->verified <=
               MOST_VERIFIED_SHARE * (double)record->spans + FREE_VERIFIED_PER_HIT * (double)hits &&
           (device->is_cpu || cells >= least_gpu_cells);
}

bool should_screen_chosen(const struct scan_pass *table, int64_t least_score, const struct device *device)
{
    return can_screen(table, device) && least_score >= (int64_t)LEAST_SCREENED_DNA_SCORE * table->scoring->best;
}
