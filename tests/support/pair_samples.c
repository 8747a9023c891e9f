#include "tests/support/pair_samples.h"

#include "score/matrix.h"
#include "tests/oracle/alignment.h"
#include "tests/support/rigs.h"
#include "tests/support/testing.h"

void build_scoring(struct scoring *scoring, const struct scheme *scheme)
{
    const struct scoring_terms terms = { scheme->matrix ? matrix_find(scheme->matrix) : NULL, scheme->match,
                                         scheme->mismatch, scheme->gap_open, scheme->gap_extend };

    scoring_build(scoring, strchr(scheme->letters, 'E') ? SEQUENCE_PROTEIN : SEQUENCE_DNA, &terms);
}

void sample_add(struct sample *sample, char *query, char *target, unsigned mode, bool is_reverse)
{
    const struct pair pair = { .query = (uint8_t *)query,
                               .target = (uint8_t *)target,
                               .query_length = strlen(query),
                               .target_length = strlen(target),
                               .mode = mode,
                               .is_reverse = is_reverse };

    bytes_append(&sample->pairs, &pair, sizeof pair);
    oracle_align(&sample->scoring, &pair, &sample->expected);
}

void sample_add_profile(struct sample *sample, char *query, int8_t *scores, char *target)
{
    const struct pair pair = {
        (uint8_t *)query, (uint8_t *)target, strlen(query), strlen(target), MODE_LOCAL, false, scores
    };

    bytes_append(&sample->pairs, &pair, sizeof pair);
    oracle_align(&sample->scoring, &pair, &sample->expected);
}

char *reverse_complement(char *letters)
{
    for (size_t i = 0, length = strlen(letters); i < (length + 1) / 2; i++) {
        const uint8_t front = letters[i];

        letters[i] = (char)letter_complement(letters[length - 1 - i]);
        letters[length - 1 - i] = (char)letter_complement(front);
    }
    return letters;
}

static void sample_free(struct sample *sample)
{
    for (size_t i = 0; i < BYTES_COUNT(&sample->pairs, struct pair); i++) {
        const struct pair *pair = BYTES_ITEMS(&sample->pairs, struct pair) + i;

        if ((char *)pair->query != sample->shared_letters)
            free((void *)pair->query);
        if ((char *)pair->target != sample->shared_letters)
            free((void *)pair->target);
        free((void *)pair->scores);
    }
    free(sample->shared_letters);
    bytes_free(&sample->pairs);
    alignment_list_free(&sample->expected);
}

void describe_alignment(const struct alignment_list *list, size_t index, enum pair_detail detail, struct bytes *text)
{
    const struct alignment *alignment = alignment_list_at(list, index);

    bytes_printf(text, "score %d on strand %d", alignment->score, alignment->is_reverse);
    if (detail != PAIR_SCORE)
        bytes_printf(text, " to (%u, %u)", alignment->query_end, alignment->target_end);
    if (detail == PAIR_CIGAR) {
        char *cigar = oracle_cigar(list, alignment);

        bytes_printf(text, " from (%u, %u) by %s", alignment->query_begin, alignment->target_begin, cigar);
        free(cigar);
    }
}

/* Pauses wherever it can. */
static void check_detail(struct rig *rig, const struct sample *sample, enum pair_detail detail, struct pair_sizes sizes,
                         struct sample_effort *effort)
{
    const struct pair *pairs = BYTES_ITEMS(&sample->pairs, struct pair);
    struct error err;
    struct pair_run *run =
        pair_run_create(&sample->scoring, detail, pairs, BYTES_COUNT(&sample->pairs, struct pair), &err);
    unsigned pauses = 0;
    double progress = 0;
    enum step step;

    EXPECT_OK(run, err);
    run->wanted_sizes = sizes;
    for (; (step = pair_run_step(run, rig->worker, 0, &err)) == STEP_PAUSED; pauses++) {
        EXPECT(pair_run_progress(run) >= progress && pair_run_progress(run) <= 1, "progress falls or passes 1");
        progress = pair_run_progress(run);
    }
    EXPECT(step == STEP_DONE, "%s: %s", rig->name, err.message);
    for (size_t i = 0; i < run->count; i++) {
        struct bytes found = { 0 }, expected = { 0 };

        describe_alignment(pair_run_results(run), i, detail, &found);
        describe_alignment(&sample->expected, i, detail, &expected);
        EXPECT(strcmp(bytes_text(&found), bytes_text(&expected)) == 0,
               "%s, pair %zu in mode %u, gaps %d/%d: %s, not %s\n%.300s\n%.300s", rig->name, i, pairs[i].mode,
               sample->scoring.gap_open, sample->scoring.gap_extend, bytes_text(&found), bytes_text(&expected),
               pairs[i].query, pairs[i].target);
        bytes_free(&found);
        bytes_free(&expected);
    }
    effort->fewest_pauses = MIN(effort->fewest_pauses, pauses);
    effort->computed_share = MAX(effort->computed_share, pair_run_computed_cells(run) / run->cells);
    pair_run_destroy(run);
}

struct sample_effort check_sample(struct sample *sample, struct pair_sizes sizes)
{
    struct sample_effort effort = { .fewest_pauses = UINT32_MAX };

    FOR_EACH_RIG (rig) {
        for (enum pair_detail detail = PAIR_SCORE; detail <= PAIR_CIGAR; detail++)
            check_detail(rig, sample, detail, sizes, &effort);
    }
    sample_free(sample);
    return effort;
}

uint64_t sample_seed(void)
{
    const char *seed = getenv("ALIGND_TEST_SEED");

    return seed ? strtoull(seed, NULL, 10) << 32 : 0;
}
