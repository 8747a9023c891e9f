/* The fields that every aligning kind shares: both sides' sequences, the alphabet and the scoring. */
#pragma once

#include "kinds/alignment/target_datasets.h"
#include "kinds/kind.h"
#include "score/scoring.h"
#include "seq/translation.h"

/* clang-format off */
#define ALIGNMENT_INPUT_FIELDS                                                                                         \
    { "query", FIELD_SEQUENCES, "QUERY", "The queries" },                                                              \
    { "target", FIELD_SEQUENCES, "TARGET", "The targets" },                                                            \
    { "alphabet", FIELD_STRING, "NAME", "auto (default), dna or protein" },                                            \
    { "preset", FIELD_STRING, "NAME", "Scoring: blast, emboss or ssearch" },                                           \
    { "matrix", FIELD_STRING, "NAME", "BLOSUM45/50/62/80/90, NCBI-BLOSUM80, PAM30/70/250, EDNAFULL or IUPAC" }, \
    { "match", FIELD_NUMBER, "S", "The score of two equal letters" },                                                  \
    { "mismatch", FIELD_NUMBER, "S", "The score of two others; negative or zero" },                                    \
    { "gap_open", FIELD_NUMBER, "COST", "The cost of a gap's first letter" },                                          \
    { "gap_extend", FIELD_NUMBER, "COST", "The cost of each further letter" }
/* For kinds whose rules have `translates`. */
#define TRANSLATION_FIELDS                                                                                             \
    { "translate", FIELD_STRING, "SIDE", "auto (default: DNA against protein), none, query, target or both" },         \
    { "genetic_code", FIELD_NUMBER, "N", "NCBI's table for translating (1)" }
/* clang-format on */

struct alignment_inputs {
    struct sequence_set *queries, *targets;
    struct target_datasets datasets;
    struct translation translation; /* A translated side's set stays DNA, and the scoring is for protein. */
    struct scoring scoring;
};

struct input_rules {
    const char *default_preset;
    bool allows_extend_above_open;
    bool translates;
};

/* Reads those fields into `inputs`, which is zeroed but for `queries` if they come from elsewhere, and checks the
 * letters and the lengths' limits. Adds its warnings to `task`, and the size of inline sequences to its memory. Clear
 * `inputs` whether or not this succeeds. */
MUST_USE bool alignment_inputs_parse(struct alignment_inputs *inputs, const struct request *request,
                                     const struct limits *limits, const struct input_rules *rules, struct task *task,
                                     struct error *err);
void alignment_inputs_clear(struct alignment_inputs *inputs);
