/* The fields that `align` and `search` share beyond their inputs: mode, strand and detail. */
#pragma once

#include "kinds/alignment/inputs.h"
#include "report/report.h"

/* clang-format off */
#define ALIGNMENT_OPTION_FIELDS                                                                                        \
    { "mode", FIELD_STRING, "MODE", "local (default), global, semiglobal or overlap" },                                \
    { "free_ends", FIELD_WORDS, "LIST", "Any of query_start,query_end,target_start,target_end" },                      \
    { "strand", FIELD_STRING, "WHICH", "forward, both, or in align auto (its default)" },                              \
    { "detail", FIELD_STRING, "LEVEL", "score, cigar (default) or full" }
/* clang-format on */

struct alignment_options {
    enum alignment_mode mode;
    bool both_strands;   /* On a translated side: all six frames, not only 1 to 3. */
    bool chooses_strand; /* `strand` is auto, and the queries have a reverse complement; see strand_choice.h. */
    enum report_detail detail;
};

/* Also refuses a job whose scores in that mode could pass SCORING_MOST. DNA that
 * does not default to both strands defaults to `auto`, which is not offered otherwise. */
MUST_USE bool alignment_options_parse(struct alignment_options *options, const struct request *request,
                                      const struct alignment_inputs *inputs, bool dna_defaults_to_both_strands,
                                      struct warnings *warnings, struct error *err);
