/* The records that the host and the GapMis kernels exchange. This file is C and OpenCL C at once. */
#ifndef GAPMIS_LAYOUT_H
#define GAPMIS_LAYOUT_H

#ifdef VENDOR_H
#define uint32_t uint
#define int64_t long
#else
#include <stdint.h>
#endif

/* Gap lengths that one sweep of the screen keeps in registers. It may read this many rows and columns past those it
 * needs, twice over. */
#define SCREEN_CHUNK 10

struct screen_shape {
    uint32_t query_count, target_count;
    uint32_t rows, columns; /* Bytes from one query, and from one target, to the next. */
    uint32_t run;           /* Targets in a task. */
    uint32_t target_codes;  /* A bit for each letter code that the targets hold. */
    int max_gap, gap_open, gap_extend;
};

/* A query's best target in 32 bits. The score is the least int if it fits in none. */
struct screen_best {
    int score;
    uint32_t target;
};

/* A run of one pair's diagonals. */
struct gapmis_strip {
    int64_t first_diagonal;
    int64_t window;         /* The text's letter j is at window + j, for those that gaps in the pattern reach. */
    uint32_t pattern, text; /* Where the first `length` letters of each are. */
    int length, diagonal_count;
};

struct gapmis_placement {
    int score;             /* Scaled. */
    uint32_t text_used;    /* Under the query's length for a gap in the text, over it for one in the pattern. */
    uint32_t gap_position; /* Pairs before the gap, if there is one. */
};

#endif
