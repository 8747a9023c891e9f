/* A report is a job's alignments as every writer reads them: query by query, from the job's state or from disk. */
#pragma once

#include "report/formats.h"
#include "score/scoring.h"
#include "seq/hit.h"
#include "seq/sequence_set.h"
#include "seq/translation.h"

enum report_detail { DETAIL_SCORE, DETAIL_CIGAR, DETAIL_FULL };

enum report_layout {
    LAYOUT_SEARCH,     /* Each query has a list of hits, best first. */
    LAYOUT_PAIRS,      /* One list of alignments, with at most one for each query and target. */
    LAYOUT_SINGLE_GAP, /* The same, and each has at most one gap, which the JSON and the table describe. */
};

/* Hits of one query that follow one another. All of them, under LAYOUT_SEARCH. */
struct hit_group {
    uint32_t query;
    bool is_continued;     /* The next group has more of this query. */
    bool is_truncated;     /* A limit left out a significant hit. */
    bool may_be_truncated; /* This and the next two as in struct query_hits. */
    uint8_t rounds;
    bool has_converged;
    const struct hit *hits;
    size_t count;
    const uint32_t *operations; /* What the hits' `first_operation` counts from. */
    size_t primary;             /* Which of them is the query's best; SIZE_MAX if that is in another group. */
};

/* One pass over a report. Starts as zeros but for the first four members. */
struct report_reader {
    const struct report *report;
    bool wants_significance; /* Otherwise a source may leave the bits and E-values out, to save time. */
    bool mixes_queries;  /* Under LAYOUT_PAIRS a group may go on past its query, and then only its hits are valid. */
    size_t group_bytes;  /* Where a source that makes its hits may end a group. */
    uint64_t item, part; /* The source's own place. */
    uint64_t hits_read;  /* In the groups so far. */
    struct hit_list scratch; /* For a source that has to make its hits; empty at each call. */
    struct hit_group group;
};

/* Enough for the groups of nearly any job to be whole queries. */
#define WHOLE_GROUP_BYTES ((size_t)8 << 20)

static inline bool report_reader_is_full(const struct report_reader *reader)
{
    return reader->scratch.hits.size + reader->scratch.operations.size >= reader->group_bytes;
}

/* A dataset among the targets. */
struct report_dataset {
    const char *name;
    uint64_t first_target;
};

/* Everything is borrowed. */
struct report {
    enum report_layout layout;
    enum report_detail detail;
    const struct scoring *scoring;
    struct translation translation;
    bool has_evalues;
    double max_evalue, lambda, k; /* 0 where there is none. Lambda is for the user's scores, not the scaled ones. */

    const struct sequence_set *queries;
    const struct sequence_set *targets; /* Read through targets.h, since a stored report has `excerpt` instead. */
    const struct excerpt *excerpt;
    const struct report_dataset *datasets; /* In the targets' order. With several, each hit names its own. */
    size_t dataset_count;

    /* Fills the reader's zeroed group with the next one; false after the last. Every query has at least one, in order.
     * A source that fills the scratch list may leave `hits`, `count` and `operations` to report_read(). */
    bool (*read_group)(struct report_reader *reader);
    const void *source, *context; /* For read_group(). */
};

static inline bool report_is_translated(const struct report *report)
{
    return report->translation.of_query || report->translation.of_target;
}

/* Makes `found` the report's source. */
void report_use_search_result(struct report *report, const struct search_result *found);

/* Needs no source, so it can be asked before the job runs. */
struct output_offer report_offer(const struct report *report);

/* STEP_PAUSED with the next group, STEP_DONE after the last, and STEP_FAILED without memory. */
enum step report_read(struct report_reader *reader);
void report_reader_clear(struct report_reader *reader);
