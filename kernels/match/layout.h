/* What the matching kernels and their host side must agree on. Both include this file. */
#ifndef MATCH_LAYOUT_H
#define MATCH_LAYOUT_H

#ifdef GPU_FAMILY /* Defined, as 0 or 1, only for kernels. */
#define uint8_t uchar
#define int16_t short
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong
#else
#include <stdint.h>
#endif

#define MATCH_MOST_PASSES 56
#define MATCH_GPU_GROUP 128

/* A distinct pattern on one strand. Its letters and their masks lie in two arrays, padded with zeros to whole blocks.
 * A text byte matches when `(byte ^ letter) & mask` is 0. A mask of 0 marks a letter that stands for several: an IUPAC
 * code, or a class of amino acids. */
struct needle {
    uint32_t first_block;
    uint32_t length; /* With every optional letter. */
    uint32_t flags;
};

#define NEEDLE_BLOCK 16

#define NEEDLE_IS_DEGENERATE 1u /* It has an IUPAC code for several bases. */
#define NEEDLE_HAS_CLASSES 2u   /* A 32-bit class for each letter follows its last block of letters. */
#define NEEDLE_AT_START 4u      /* It matches only at a record's start. */
#define NEEDLE_AT_END 8u
#define NEEDLE_SWAPS_ENDS 16u /* It is a reverse complement, so its first letters are those of `fixed_end`. */
#define NEEDLE_MOTIF_FLAGS (NEEDLE_HAS_CLASSES | NEEDLE_AT_START | NEEDLE_AT_END)

/* A class has a bit for the letter_code() of each amino acid that it stands for, and these. */
#define CLASS_IS_OPTIONAL 0x80000000u
#define CLASS_OR_END 0x40000000u /* It may be left out only at the record's end. */

#define MATCH_MOST_EDITS 100
#define MATCH_MOST_MISMATCHES 65535
#define MATCH_MOST_OPTIONAL 255 /* Letters of one needle. */

/* Costs order alignments by their edits and then by their gaps. */
#define MISMATCH_COST (1 << 12)
#define GAP_COST (MISMATCH_COST + 1)
#define UNREACHED_COST (1 << 24)

/* The bases that a letter stands for, by its low five bits: A is 1, C 2, G 4 and T 8. I and X are N. */
#define BASE_SETS                                                                                                      \
    {                                                                                                                  \
        0, 1, 14, 2, 13, 0, 0, 4, 11, 15, 0, 12, 0, 3, 15, 0, 0, 0, 5, 6, 8, 8, 7, 9, 15, 10, 0, 0, 0, 0, 0, 0         \
    }

/* With k differences a needle is cut into k + 1 parts, so that one of them must match exactly. */
#define PART_START(length, parts, part) ((uint32_t)((uint64_t)(length) * (part) / (parts)))

/* What a launch writes. A 32-bit count for each needle follows it, and on a CPU each work-item's own counters. */
struct tally {
    uint32_t hit_count;                  /* Past the capacity, the launch is void. */
    uint32_t work[MATCH_MOST_PASSES];    /* In WORK_BATCH comparisons. Past the allowance, the launch is void. */
    uint32_t cursors[MATCH_MOST_PASSES]; /* Chunks of work that a CPU's work-items have taken. */
};

#define WORK_BATCH 1024

/* Needles numbered below this are counted by each work-group on its own, and added up at its end. */
#define CPU_COUNTERS 65536u
#define GPU_COUNTERS 1024u
#define COUNTER_GAP 32u /* Keeps one work-item's counters out of another's cache lines. */

struct match_hit {
    uint32_t start, needle;
    uint16_t differences;  /* Mismatches or edits. */
    int16_t length_change; /* The match's length less the needle's. */
};

/* The sizes of one pass's tables. */
struct pass_shape {
    uint64_t low_mask, high_mask; /* The bits of 16 letters that make a q-gram; see GRAM_KEY. */
    uint32_t fold;                /* The bits that every case and spelling of a letter shares. */
    uint32_t member_count, shortest, longest;
    uint32_t reach; /* The largest offset in a needle at which a filter can see it. */
    uint32_t stride, filter_shift, bucket_shift;
    uint32_t close_shift;  /* 0 unless the q-grams are close. */
    uint32_t window_words; /* Of bit vectors. */
    uint32_t class_count, dense_states;
    uint32_t is_dna;
    uint32_t is_packed; /* Nibble tables read a copy of the text with four bases to a byte. */
};

/* Positions count from the start of the text's buffer. A launch finds the matches that start in [begin, end). */
struct launch {
    struct pass_shape shape;
    uint64_t base;                     /* Where the buffer starts among the set's letters. */
    uint32_t begin, end, limit;        /* The buffer's letters end at `limit`. */
    uint32_t first_record, end_record; /* Those that the launch can touch. */
    uint32_t needle_count;
    uint32_t max_differences, max_gaps; /* Gaps count among the differences. `max_gaps` is 0 or the same. */
    uint32_t fixed_start, fixed_end, whole_words;
    /* General passes leave out the starts that are this near a record's start and end; see origins.h. */
    uint32_t start_margin, end_margin;
    uint32_t hit_capacity; /* 0 when only counts are wanted. */
    uint32_t pass, allowance;
    uint32_t stream_count, unused; /* The device's read_streams. */
};

/* Rare bytes: a needle, and the few of its letters that are compared at every position. */
struct probed_needle {
    uint32_t needle, first_probe, probe_count;
    uint32_t is_complete; /* Passing the probes proves a match. */
};

struct probe {
    uint32_t offset;
    uint8_t letter, mask, unused[2];
};

#define PROBE_TABLE_BYTES 64 /* A table of 16 bytes, repeated to fill the widest vector. */

/* Nibble tables: one for the low and one for the high nibble of each of so many bytes. */
#define NIBBLE_WINDOW 4
#define NIBBLE_BUCKETS 8

/* Up to 8 letters are a q-gram as they stand. Up to 16 share one word by their low nibbles. */
#define GRAM_KEY(low, high, low_mask, high_mask) (((low) & (low_mask)) | ((high) << 4 & (high_mask)))
#define GRAM_HASH(key) ((key)*0x9e3779b97f4a7c15UL)
#define LOCAL_FILTER_BITS 17 /* A GPU copies a filter of up to this many address bits into local memory. */

/* Close q-grams are so short, and so near each other, that AVX2 and AVX-512 hash a vector of them at once. The hash's
 * top bits choose a 32-bit word of the filter, in which two bits must be set. Those count from its top, modulo 32. */
#define CLOSE_GRAM_LETTERS 8
#define CLOSE_GRAM_STRIDE 4
#define CLOSE_HASH(low, high) ((low)*0x9e3779b1u + (high)*0x85ebca6bu)
#define CLOSE_FIRST_BIT(hash) (hash)
#define CLOSE_SECOND_BIT(hash, close_shift) ((hash) >> ((close_shift)-5))

/* Bit vectors hold a window of each needle's first letters, the first in the top bit of the last word. A table has, for
 * each WINDOW_LANES needles and each word, a row for each value of a byte's low five bits, with the letters that such a
 * byte may match, and then a row with the bits that the windows fill. */
#define WINDOW_LANES 16
#define WINDOW_CODES 32
#define WINDOW_ROWS (WINDOW_CODES + 1)
#define MOST_WINDOW_WORDS 8

/* A place in a needle at which a filter sees it. */
struct entry {
    uint32_t needle, first_block, offset;
};

/* A trie of reversed needles. States are numbered by depth, so children lie together, in the order of their classes. */
struct state {
    uint32_t first_child, class_in;
    uint32_t fallback; /* The deepest other state that the same text leads to. */
    uint32_t ending;   /* The longest needle that starts here, or 0. */
};

struct ending {
    uint32_t needle;
    uint32_t shorter; /* The longest needle that is a prefix of this one, or 0. */
};

/* For each byte of the text. Class 0 holds the bytes that no needle has. */
struct byte_class {
    uint32_t number, shift;
};

#endif
