/* The records that the host and the scan kernels exchange. This file is C and OpenCL C at once. */
#ifndef SCAN_LAYOUT_H
#define SCAN_LAYOUT_H

#ifdef VENDOR_H
#define uint32_t uint
/* As in server/seq/alignment.h. */
enum { FREE_QUERY_START = 1, FREE_QUERY_END = 2, FREE_TARGET_START = 4, FREE_TARGET_END = 8 };
#else
#include <stdint.h>
#endif

/* The recurrences, for -DSWEEP. */
#define SWEEP_LOCAL 0
#define SWEEP_ENDS 1        /* Every mode but local. */
#define SWEEP_SCREEN 2      /* An upper bound on the local score. */
#define SWEEP_ONE_GAP 3     /* Local, where one gap state gives the exact score. */
#define SWEEP_ENDS_SCREEN 4 /* On a CPU: an upper bound on the score in the other modes. */

/* Bounds from q-grams. */

#define QGRAM_GROUP 256 /* Spans that share a table. */
#define QGRAM_PIECES 32 /* Of a span, that a GPU marks side by side. */
#define MOST_Q 10
#define MOST_QGRAM_PLANES 16
#define NO_QGRAM 0xffffffffU
/* Of a letter or its code. The bases are A, C, G, T and U, and the last two have one digit. */
#define QGRAM_IS_BASE(letter) (0x30008aU >> ((letter)&31) & 1)
#define QGRAM_DIGIT(letter) ((letter) >> 1 & 3U)

/* The CPU family. */

#define TRANSPOSED 16 /* Columns that are loaded at a time. */
#define TILE_ROWS 8
#define CODE_SCALE 64 /* Of a row's letter code, which leaves a factor that an address can hold. */
#define MOST_GROUP_SEGMENTS 32
#define BORDER_VECTORS 36 /* For TRANSPOSED columns: two for each, and one for each block of them. */
#define SCREEN_OVERFLOW 0x40000000U

/* Some rows of one query. */
struct segment {
    uint32_t first_code, rows, rows_before, rows_after;
    uint32_t query; /* Its row of `results`. */
    uint32_t mode;
};

/* Segments that are swept together, so that short ones share the work of reading the targets. */
struct segment_group {
    uint32_t first_segment, segment_count;
    uint32_t letters; /* A bit for each letter code that occurs. */
};

struct cpu_parameters {
    uint32_t first_score, score_stride;
    uint32_t first_span, span_count, group_count, edge_rows;
    uint32_t gap_open, gap_extend, bias;
    uint32_t most_kept, highest; /* Of a screen's scores above their base. */
    uint32_t reads_border, writes_border;
};

/* The GPU family. */

/* What a register holds, for -DPACKING. */
#define TWO_TARGETS 0
#define TWO_QUERIES 1
#define ONE_CELL 2

/* For -DBUNDLES. */
#define LONG_BUNDLES 1
#define SHORT_BUNDLES 2
#define ALL_BUNDLES 3

#define STRIP_LANES 8
#define STEP_MULTIPLE 4
#define NO_QUERY 0xffffffffU
#define SCREEN_ZERO 128   /* How a screen stores zero in a strip's first cell. */
#define SCREEN_PERIOD 256 /* Steps after which it takes the excess off. */

/* What one of a strip's lanes works on. Each mask has the bits of a register for which it is so. */
struct strip_lane {
    uint32_t continues;                  /* The query goes on from the lane before. */
    uint32_t has_last_row, has_free_end; /* Of the query. */
    uint32_t queries[2];                 /* Which row of `results` each half of a register reports to. */
};

struct gpu_parameters {
    uint32_t first_score, score_stride;
    uint32_t first_span, span_count, long_bundles, bundle_count;
    uint32_t top;        /* H above a query's first row, as registers hold it. */
    uint32_t least_best; /* Zero, as `best` holds it. */
    uint32_t has_free_target_end, writes_border;
    struct strip_lane lanes[STRIP_LANES];
};

#endif
