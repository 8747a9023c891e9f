/* DNA read as protein, under NCBI's genetic codes.
 *
 * Frames 1 to 3 start at a sequence's first three bases, and -1 to -3 at those of its reverse complement. */
#pragma once

#include "seq/letters.h"

#define FRAMES 6
#define STANDARD_GENETIC_CODE 1
#define LAST_GENETIC_CODE 33

/* Which sides of a job are translated. All zeros when neither is. */
struct translation {
    bool of_query, of_target;
    uint8_t genetic_code;
};

bool genetic_code_exists(int64_t number);

/* The frames in the order 1, 2, 3, -1, -2, -3. */
static inline int8_t frame_at(unsigned index)
{
    return (int8_t)(index < 3 ? 1 + (int)index : 2 - (int)index);
}

/* The bases that a frame leaves out before its first codon. */
static inline unsigned frame_offset(int frame)
{
    return (unsigned)(frame < 0 ? -frame : frame) - 1;
}

/* The whole codons in a frame of `length` bases. */
static inline uint64_t frame_length(uint64_t length, int frame)
{
    return length > frame_offset(frame) ? (length - frame_offset(frame)) / 3 : 0;
}

/* Writes the capitals of a frame's codons from `begin` up to `end`, with * for a stop. A codon with IUPAC codes gives
 * the amino acid that all its readings give, or else X. Past its last base the sequence goes on as a circle. */
void translate_frame(unsigned genetic_code, const uint8_t *letters, uint64_t length, int frame, uint64_t begin,
                     uint64_t end, uint8_t *amino_acids);

/* Counts from 0 and leaves out its end. */
struct base_range {
    uint64_t begin, end;
};

/* Where those codons lie on the forward strand. `begin` is inside the sequence; on a circle `end` may be past it. */
struct base_range frame_bases(uint64_t length, int frame, uint64_t begin, uint64_t end);
