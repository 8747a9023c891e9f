/* One side of an alignment as the bias correction reads it: its letters in order, its repeats and its composition.
 * However long the range, it needs no more memory than this struct. */
#pragma once

#include "score/repeats.h"

/* The letters on each side of a range that count as its surroundings. */
#define RANGE_FLANK 256
/* A range is read in blocks, each with enough letters around it to know a repeat that runs through. */
#define RANGE_BLOCK 2048
#define RANGE_MARGIN 128

/* A whole sequence, or its reverse complement. */
struct strand {
    enum sequence_type alphabet;
    const uint8_t *letters;
    uint32_t length;
    bool is_reverse;
};

struct aligned_range {
    struct strand strand;
    uint32_t begin, end, next, block_end;

    /* By letter_code(), without the letters that are surely in repeats. */
    uint32_t counts[LETTER_CODES], flank_counts[LETTER_CODES];
    uint32_t codes; /* The CODE_BIT() of every letter in the range. */

    /* The letters last read, which an index counts from. */
    uint32_t read_first, read_count;
    bool has_repeats;
    uint8_t padded_codes[LONGEST_PERIOD + RANGE_BLOCK + 2 * RANGE_MARGIN];
    struct repeat_mark marks[RANGE_BLOCK + 2 * RANGE_MARGIN]; /* Only if it has repeats. */
};

/* Borrows the letters and counts them. */
void aligned_range_open(struct aligned_range *range, struct strand strand, uint32_t begin, uint32_t end);
void aligned_range_read_block(struct aligned_range *range);

/* The index of the range's next letter, valid until the next call. */
static inline uint32_t aligned_range_next(struct aligned_range *range)
{
    if (range->next == range->block_end)
        aligned_range_read_block(range);
    return range->next++ - range->read_first;
}

/* In DNA, U reads as T. */
static inline uint8_t aligned_range_code(const struct aligned_range *range, uint32_t index)
{
    return range->padded_codes[LONGEST_PERIOD + index];
}

/* Whether the counts include this letter. */
static inline bool aligned_range_counts(const struct aligned_range *range, uint32_t index)
{
    return !range->has_repeats || range->marks[index].strength < FULL_STRENGTH;
}
