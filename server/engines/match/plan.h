/* Chooses how to look for a set of needles in a text: which needles share a pass over it, and by which method. */
#pragma once

#include "device/device.h"
#include "engines/match/needles.h"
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
    struct pass_choice fallback; /* The automaton for all exact needles. It has no members if there are none. */
};

MUST_USE bool match_plans_choose(struct match_plans *plans, struct match_problem *problem, struct error *err);

/* A q-gram filter's slots are bits on a GPU. On a CPU they are words for close q-grams, and bytes for others. */
struct gram_filter {
    unsigned slot_bits; /* log2 of their number. */
    size_t bytes;
};

struct gram_filter gram_filter_for(const struct pass_choice *pass, enum kernel_family family);
