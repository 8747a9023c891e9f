/* Chooses how to look for a set of needles in a text: which needles share a pass over it, and by which method. */
#pragma once

#include "compute/match/needles.h"
#include "device/device.h"
#include "seq/sequence_set.h"

enum match_method {
    MATCH_AUTO,
    MATCH_QUICK_SEARCH,
    MATCH_SET_HORSPOOL,
    MATCH_RARE_BYTES,    /* CPU family only. */
    MATCH_NIBBLE_TABLES, /* CPU family only. */
    MATCH_DIRECT,        /* GPU family only. */
    MATCH_Q_GRAMS,
    MATCH_AUTOMATON,
    MATCH_METHOD_COUNT,
};

/* A filter sees a needle only through windows that stand for at most so many q-grams. */
#define MOST_SPELLINGS 16
#define MOST_GRAM_LETTERS 16
#define MOST_PROBES 48

/* What is looked for, and where. */
struct match_problem {
    const struct sequence_set *text;
    struct needle_set needles;
    uint32_t max_mismatches;  /* Less than every needle's length. */
    enum match_method method; /* Used wherever it applies. Quick Search and Set Horspool take only exact needles. */
    bool can_pack;            /* The text has packed bases, or may have them. */

    /* Filled by match_plans_choose(). Tables are indexed by a needle's letter. */
    float surprise[256];    /* -log2 of the share of the text that fits. */
    uint8_t spellings[256]; /* A bit for each value of BASE_BITS that the fitting letters of the text have. */
    uint32_t *members;      /* Every needle's number, those of each pass together. */
};

struct pass_choice {
    enum match_method method;
    uint32_t first_member, member_count;
    uint32_t shortest, longest;
    uint64_t letters;
    bool is_exact;         /* No mismatches and no degenerate letters, so the automaton could do its work. */
    uint32_t gram, stride; /* For q-grams. */
    bool is_packed;        /* For nibble tables: they read the packed bases. */
    uint64_t entries;      /* For both: at most so many. */
    double cost;           /* Expected cycles of one CPU core for each letter of the text, or their like on a GPU. */
};

struct match_plan {
    struct pass_choice passes[MATCH_MOST_PASSES];
    unsigned pass_count;
    double cost;
};

struct match_plans {
    struct match_plan cpu, gpu;
    struct pass_choice fallback; /* The automaton for all exact needles. It has no members if there are none. */
};

MUST_USE bool match_plans_choose(struct match_plans *plans, struct match_problem *problem, struct error *err);

/* log2 of the slots in a q-gram filter: bytes on a CPU, bits on a GPU. */
unsigned gram_filter_bits(uint64_t entries, enum kernel_family family);
/* log2 of the words in the filter for close q-grams, or 0 if the pass has none. */
unsigned close_filter_bits(const struct pass_choice *pass, enum kernel_family family);
