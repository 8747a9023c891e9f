/* How aligned letters and gaps score. Everything is a whole number: the user's value times `scale`. */
#pragma once

#include "base/bytes.h"
#include "seq/letters.h"

#define SCORING_ROW 32 /* LETTER_CODES, rounded up for vector loads. */

struct scoring {
    enum sequence_type alphabet;
    const char *matrix_name; /* Such as "BLOSUM62" or "custom"; NULL under match and mismatch. */
    int32_t match, mismatch; /* When there is no matrix. */
    int32_t gap_open, gap_extend;
    int32_t scale; /* The smallest factor that makes every value whole; it divides 1000. */
    /* By letter_code(), [query][target], for every letter that the alphabet allows; 0 elsewhere. Under match and
     * mismatch too. In DNA, U scores as T. */
    int32_t substitution[SCORING_ROW][SCORING_ROW];
    int32_t best, worst;   /* The largest and smallest substitution among the alphabet's letters. */
    uint32_t letter_codes; /* CODE_BIT() of each letter that has scores. Only a custom matrix may leave some out. */
};

struct matrix;

/* A scoring as users state it, in thousandths. */
struct scoring_terms {
    const struct matrix *matrix; /* NULL under match and mismatch. */
    int32_t match, mismatch, gap_open, gap_extend;
};

/* Keeps only the matrix's name. */
void scoring_build(struct scoring *scoring, enum sequence_type alphabet, const struct scoring_terms *terms);

/* Whether the two give every alignment the same scaled score. */
bool scoring_is_same(const struct scoring *first, const struct scoring *second);

/* The JSON object that echoes a job's scoring. */
void scoring_write_json(const struct scoring *scoring, struct bytes *out);

/* The presets' names; ends in NULL. */
extern const char *const preset_names[];
/* The terms of the preset that has this index among them. */
struct scoring_terms preset_terms(size_t index, enum sequence_type alphabet);
/* The terms where a request names none: those of `blast`, with the matrix IUPAC for DNA queries that have ambiguity
 * codes. `query_codes` has the CODE_BIT() of each letter in the queries. */
struct scoring_terms default_terms(enum sequence_type alphabet, uint32_t query_codes);

/* Scaled scores of an accepted job lie within this of zero, which leaves kernels room for a "minus infinity". */
#define SCORING_MOST 2000000000

/* What a gap of `length` letters costs; 0 for none. */
static inline int64_t scoring_gap_cost(const struct scoring *scoring, uint64_t length)
{
    return length ? scoring->gap_open + (int64_t)(length - 1) * scoring->gap_extend : 0;
}

/* Whether no pair costs more than a gap's letter in each sequence. Then a gap that turns a corner gains nothing, and
 * one state can stand for the gaps in both. */
static inline bool scoring_allows_one_gap(const struct scoring *scoring)
{
    return -(int64_t)scoring->worst <= 2 * (int64_t)scoring->gap_extend;
}

/* A scaled score as the user's value, in thousandths. */
static inline int64_t scoring_thousandths(const struct scoring *scoring, int64_t score)
{
    return score * (1000 / scoring->scale);
}
