/* A report is a job's alignments as every writer reads them: query by query, from the job's state or from disk. */
#pragma once

#include "report/formats.h"
#include "score/scoring.h"
#include "seq/hit.h"
#include "seq/sequence_set.h"

enum report_detail { DETAIL_SCORE, DETAIL_CIGAR, DETAIL_FULL };

enum report_layout {
    LAYOUT_SEARCH,     /* Each query has a list of hits, best first. */
    LAYOUT_PAIRS,      /* One list of alignments, with at most one for each query and target. */
    LAYOUT_SINGLE_GAP, /* The same, and each has at most one gap, which the JSON and the table describe. */
};

/* Hits of one query that follow one another. All of them, under LAYOUT_SEARCH. */
struct hit_group {
    uint32_t query;
    bool is_continued; /* The next group has more of this query. */
    const struct hit *hits;
    size_t count;
    const uint32_t *operations; /* What the hits' `first_operation` counts from. */
    size_t primary;             /* Which of them is the query's best; SIZE_MAX if that is in another group. */
};

/* One pass over a report. Starts as zeros but for the first two members. */
struct report_reader {
    const struct report *report;
    bool wants_significance; /* Otherwise a source may leave the bits and E-values out, to save time. */
    uint64_t item, part;     /* The source's own place. */
    uint64_t hits_read;      /* In the groups so far. */
    struct hit_list scratch; /* For a source that has to make its hits; empty at each call. */
    struct hit_group group;
};

/* Such a source ends a group once its scratch list is this full. */
static inline bool report_reader_is_full(const struct report_reader *reader)
{
    return reader->scratch.hits.size + reader->scratch.operations.size >= RENDER_CHUNK_BYTES;
}

/* Everything is borrowed. */
struct report {
    enum report_layout layout;
    enum report_detail detail;
    const struct scoring *scoring;
    const struct sequence_set *queries, *targets;

    /* Fills the reader's zeroed group with the next one; false after the last. Every query has at least one, in order.
     * A source that fills the scratch list may leave `hits`, `count` and `operations` to report_read(). */
    bool (*read_group)(struct report_reader *reader);
    const void *source, *context; /* For read_group(). */
};

/* Makes `found` the report's source. */
void report_use_search_result(struct report *report, const struct search_result *found);

/* Needs no source, so it can be asked before the job runs. */
struct output_offer report_offer(const struct report *report);

/* STEP_PAUSED with the next group, STEP_DONE after the last, and STEP_FAILED without memory. */
enum step report_read(struct report_reader *reader);
void report_reader_clear(struct report_reader *reader);
