/* The records that the host and anchors.cl exchange. This file is C and OpenCL C at once, and follows shared.h.
 *
 * An anchor is a run of equal letters that every optimal alignment of a pair holds. The search for anchors cuts the
 * shorter sequence, the pattern, into seeds, and looks them up in the longer one, the text. */
#ifndef PAIRS_ANCHOR_LAYOUT_H
#define PAIRS_ANCHOR_LAYOUT_H

#define ANCHOR_SPACING 32 /* The fewest letters from one anchor's start to the next one's, but for the last. */

/* Symbols number the letters so that the plain ones, the 4 bases or the 20 amino acids, come first. The others have
 * this bit too; they are in no seed and no anchor. */
#define SYMBOL_NOT_PLAIN 0x80

/* The scoring as one of the two sequences sees it, by symbol. */
struct pattern_scoring {
    int substitution[SCORING_ROW][SCORING_ROW]; /* [pattern][text] */
    int best[SCORING_ROW];                      /* The most that a letter can score, and 0 at least. */
    /* The least that a path loses in a seed that it does not match, if this letter is the cheapest to get wrong:
     * against a plain text, and against any. 0 for a letter that is not plain. */
    int seed_loss[2][SCORING_ROW];
    int most_seed_loss;
};

struct anchor_scoring {
    struct pattern_scoring as_pattern[2]; /* The query, and the target. */
    int gap_open, gap_extend;
    uint32_t symbol_bits;
    unsigned char symbols[2][128];     /* By the letter itself: its symbol, and that of its complement. */
    unsigned char codes[2][128];       /* Likewise. */
    uint32_t probe_length, probe_mask; /* The mask keeps the bits of a letter that a probe compares. */
};

struct anchor_job {
    struct pair_job pair;
    uint32_t seed_length, index_bits;
    uint32_t is_probed; /* It is given up unless the text has one of a few words of the pattern. */
    uint32_t unused;
};

/* A pair's last record is no anchor: it has the length 0 and stands at the end of both sequences. If it is the only
 * one, it is the last corner of a box that holds every optimal alignment. */
struct anchor {
    uint32_t row, column, length;
    int score;
    int score_before; /* Of some path from the anchor before, or from a start that the mode allows. */
};

/* A launch's output is a struct pair_output, one of these for each job, and then the anchors. */
struct anchor_range {
    uint32_t first, count;
    uint32_t row, column; /* The first corner of that box; or else 0. */
};

/* What follows lies in scratch memory. */

struct seed {
    int64_t loss, best; /* The seed's own at first, and then the sum over the seeds before it. */
    uint32_t hit;       /* 1 + where the text may have it; or HIT_NONE or HIT_MANY. */
};

#define HIT_NONE 0
#define HIT_MANY 0xffffffffu

/* A run of equal letters that the guide may take. */
struct exact_run {
    int64_t loss; /* The guide's, up to here. */
    int row, column, length;
    int chain_score, link;
    int first_seed, last_seed; /* The anchor lies between the starts of these. */
};

/* Offsets in one work-group's scratch memory, which begins with the text's index. */
struct anchor_scratch {
    uint64_t text, seeds, runs, pattern, size;
};

SHARED struct anchor_scratch anchor_scratch_of(uint32_t pattern_length, uint32_t text_length, uint32_t seed_length,
                                               uint32_t index_bits)
{
    const uint64_t records = pattern_length / seed_length + 2, vector_slack = 128;
    struct anchor_scratch scratch;

    scratch.text = (uint64_t)sizeof(uint32_t) << index_bits;
    scratch.seeds = (scratch.text + text_length + 2 * vector_slack) / vector_slack * vector_slack;
    scratch.runs = scratch.seeds + records * sizeof(struct seed);
    scratch.pattern = scratch.runs + records * sizeof(struct exact_run);
    scratch.size = (scratch.pattern + pattern_length + 2 * vector_slack) / vector_slack * vector_slack;
    return scratch;
}

#endif
