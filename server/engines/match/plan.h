/* Chooses how to look for a set of needles in a text: which needles share a pass over it, and by which method. */
#pragma once

#include "device/device.h"
#include "engines/match/needles.h"
#include "seqio/reader.h"

enum match_method {
    MATCH_AUTO,
    MATCH_QUICK_SEARCH,
    MATCH_SET_HORSPOOL,
    MATCH_RARE_BYTES,    /* CPU family only. */
    MATCH_NIBBLE_TABLES, /* CPU family only. */
    MATCH_DIRECT,        /* GPU family only. */
    MATCH_Q_GRAMS,
    MATCH_AUTOMATON,
    MATCH_BIT_VECTORS, /* General needles only. */
    MATCH_METHOD_COUNT,
};

/* A filter sees a needle only through windows that stand for at most so many q-grams. */
#define MOST_SPELLINGS 16
#define MOST_GRAM_LETTERS 16
#define MOST_PROBES 48

/* What counts as a match. */
struct match_rules {
    uint32_t max_differences;        /* Less than every needle's length. */
    bool allows_gaps;                /* Then no needle has optional letters. */
    uint32_t fixed_start, fixed_end; /* They lie within every needle, and hold no optional letter. */
    bool whole_words;
    enum read_topology topology;
};

/* What is looked for, and where. */
struct match_problem {
    const struct sequence_set *text;
    struct needle_set needles;
    struct match_rules rules;
    enum match_method method; /* Used wherever it applies. Quick Search and Set Horspool take only exact needles. */
    bool can_pack;            /* The text has packed bases, or may have them. */

    /* Filled by match_plans_choose(). Tables are indexed by a needle's letter. */
    float surprise[256]; /* -log2 of the share of the text that fits. */
    /* In DNA, a bit for each value of BASE_BITS that the fitting letters of the text have. Otherwise 1, or 0 for a
     * class. */
    uint8_t spellings[256];
    uint32_t *members; /* Every needle's number, those of each pass together. */
};

/* Needles share a pass only with their own sort. */
enum needle_sort {
    SORT_EXACT,   /* No differences and no degenerate letters, so the automaton can find it. */
    SORT_INEXACT, /* Mismatches or IUPAC codes. */
    SORT_GENERAL, /* Edits, motifs and whole words: a match is more than its letters side by side with the needle's. */
    SORT_COUNT,
};

static inline enum needle_sort needle_sort_of(const struct match_problem *problem, uint32_t number)
{
    const uint32_t flags = needle_at(&problem->needles, number)->flags;

    if (problem->rules.allows_gaps || problem->rules.whole_words || flags & NEEDLE_MOTIF_FLAGS)
        return SORT_GENERAL;
    return problem->rules.max_differences || flags & NEEDLE_IS_DEGENERATE ? SORT_INEXACT : SORT_EXACT;
}

static inline uint32_t match_max_gaps(const struct match_problem *problem)
{
    return problem->rules.allows_gaps ? problem->rules.max_differences : 0;
}

static inline bool match_is_circular(const struct match_problem *problem, uint64_t record)
{
    return problem->rules.topology == TOPOLOGY_AS_STATED ? sequence_is_circular(problem->text, record)
                                                         : problem->rules.topology == TOPOLOGY_CIRCULAR;
}

struct pass_choice {
    enum match_method method;
    uint32_t first_member, member_count;
    uint32_t shortest, longest;
    uint64_t letters;
    enum needle_sort sort;
    uint32_t window_words; /* For bit vectors. */
    uint32_t gram, stride; /* For q-grams. */
    bool are_grams_close;  /* See CLOSE_HASH. */
    bool is_packed;        /* For nibble tables: they read the packed bases. */
    uint64_t entries;      /* For both: at most so many. */
    double cost;           /* Expected cycles of one CPU core for each letter of the text, or their like on a GPU. */
};

struct match_plan {
    struct pass_choice passes[MATCH_MOST_PASSES];
    unsigned pass_count;
    double cost;
};

/* Each has a plan of its own. A portable CPU keeps to standard OpenCL C, whose shuffles take a byte at a time. */
enum match_machine { MACHINE_CPU, MACHINE_PORTABLE_CPU, MACHINE_GPU, MACHINE_COUNT };

static inline enum kernel_family machine_family(enum match_machine machine)
{
    return machine == MACHINE_GPU ? FAMILY_GPU : FAMILY_CPU;
}

static inline enum match_machine machine_of(const struct device *device)
{
    return device->family == FAMILY_GPU ? MACHINE_GPU : device->vector_bytes > 16 ? MACHINE_CPU : MACHINE_PORTABLE_CPU;
}

struct match_plans {
    struct match_plan of[MACHINE_COUNT];
    bool has_general;
    struct pass_choice fallback; /* The automaton for all exact needles. It has no members if there are none. */
};

MUST_USE bool match_plans_choose(struct match_plans *plans, struct match_problem *problem, struct error *err);

/* A q-gram filter's slots are bits on a GPU. On a CPU they are words for close q-grams, and bytes for others. */
struct gram_filter {
    unsigned slot_bits; /* log2 of their number. */
    size_t bytes;
};

struct gram_filter gram_filter_for(const struct pass_choice *pass, enum kernel_family family);

/* The letters at a needle's start that bit vectors of so many words hold: those before its first optional one. */
uint32_t window_length(const struct needle_set *needles, uint32_t number, uint32_t words);
