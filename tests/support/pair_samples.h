/* Lists of pairs, aligned on every rig and in every detail, and compared with the oracle. */
#pragma once

#include "engines/pairs/run.h"

/* Values are in thousandths. Letters that include E are protein. */
struct scheme {
    const char *letters, *matrix;
    int32_t match, mismatch, gap_open, gap_extend;
};

void build_scoring(struct scoring *scoring, const struct scheme *scheme);

/* Pairs that own their letters, and what the oracle says of them. */
struct sample {
    struct scoring scoring;
    struct bytes pairs;
    struct alignment_list expected;
    char *shared_letters; /* That several pairs may have, or NULL. */
};

void sample_add(struct sample *sample, char *query, char *target, unsigned mode, bool is_reverse);
/* A local pair whose query has rows of scores, which the sample owns too. */
void sample_add_profile(struct sample *sample, char *query, int8_t *scores, char *target);

/* Over all runs of a sample. */
struct sample_effort {
    unsigned fewest_pauses;
    double computed_share; /* The largest, of the cells. */
};

/* Frees the sample. */
struct sample_effort check_sample(struct sample *sample, struct pair_sizes sizes);

/* To add to a test's own seed: ALIGND_TEST_SEED picks other samples. */
uint64_t sample_seed(void);
char *reverse_complement(char *letters); /* In place. */
void describe_alignment(const struct alignment_list *list, size_t index, enum pair_detail detail, struct bytes *text);
