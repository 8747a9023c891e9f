#include "kinds/alignment/strand_choice.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/alignment/options.h"
#include "score/bias.h"

/* On a pair's E-value, m * n / 2^bits. The looser bound is for an alignment of nearly the whole shorter sequence, since
 * a primer has too few letters to reach the other. */
#define MOST_EVALUE 1e-5
#define MOST_EVALUE_IF_WHOLE 1e-3
#define NEARLY_WHOLE 0.9

enum stage { SCORE_REVERSE, TRACE_REVERSE, SCORE_FORWARD, ALIGN_REVERSE, STAGES };

/* A pair that may yet be reversed. */
struct open_pair {
    uint32_t index;
    int32_t reverse_score; /* Local, under the default scoring. */
};

struct strand_choice {
    struct strand_job job;
    bool asks_default; /* The job is local and has the default scoring, so the first two stages tell all. */
    struct statistics statistics;
    struct bias_model *bias_model;
    enum stage stage;
    struct pair_run *run; /* The stage's, over the open pairs; NULL before it starts. */
    size_t count;
    struct open_pair open[];
};

static bool is_clearly_below(int64_t score, int64_t other)
{
    return 5 * score <= 4 * other;
}

struct strand_choice *strand_choice_create(const struct strand_job *job, struct error *err)
{
    const size_t count = alignment_list_count(job->alignments);
    struct strand_choice *choice = allocate(1, sizeof *choice + count * sizeof *choice->open, err);
    const char *reason;

    if (!choice)
        return NULL;
    choice->job = *job;
    choice->asks_default = job->pairs[0].mode == MODE_LOCAL && scoring_is_same(job->scoring, job->default_scoring);
    statistics_look_up(job->default_scoring, &choice->statistics, &reason);
    for (uint32_t i = 0; i < count; i++) {
        const int64_t perfect =
            (int64_t)job->scoring->best * MIN(job->pairs[i].query_length, job->pairs[i].target_length);

        if (perfect <= 0 || is_clearly_below(alignment_list_at(job->alignments, i)->score, perfect))
            choice->open[choice->count++].index = i;
    }
    return choice;
}

static bool start_stage(struct strand_choice *choice, struct error *err)
{
    const struct strand_job *job = &choice->job;
    const bool is_request = choice->stage == ALIGN_REVERSE;
    const enum pair_detail detail = is_request ? job->detail : choice->stage == TRACE_REVERSE ? PAIR_CIGAR : PAIR_SCORE;

    if (choice->stage == TRACE_REVERSE) {
        if (!(choice->bias_model = allocate(1, sizeof *choice->bias_model, err)))
            return false;
        bias_model_init(choice->bias_model, job->default_scoring, &choice->statistics);
    }

    if (!(choice->run =
              pair_run_with_room(is_request ? job->scoring : job->default_scoring, detail, choice->count, err)))
        return false;
    struct pair *pairs = pair_run_pairs(choice->run);

    for (size_t i = 0; i < choice->count; i++) {
        pairs[i] = job->pairs[choice->open[i].index];
        pairs[i].is_reverse = choice->stage != SCORE_FORWARD;
        pairs[i].mode = is_request ? alignment_mode_on_strand(pairs[i].mode, true) : MODE_LOCAL;
    }
    if (!pair_run_take_pairs(choice->run, choice->count, err))
        return false;
    pair_run_use_sets(choice->run, job->queries, job->targets);
    return true;
}

static double pair_evalue(const struct strand_choice *choice, const struct pair *pair, int32_t score, double bias)
{
    return (double)pair->query_length * pair->target_length * exp2(-bit_score(&choice->statistics, score, bias));
}

static bool is_significant(const struct strand_choice *choice, const struct pair *pair, const struct alignment *traced,
                           const uint32_t *operations)
{
    const bool is_whole = traced->query_end - traced->query_begin >= NEARLY_WHOLE * pair->query_length ||
                          traced->target_end - traced->target_begin >= NEARLY_WHOLE * pair->target_length;
    const double bias = bias_of(choice->bias_model, pair->query, pair->query_length, pair->target, pair->target_length,
                                traced, operations);

    return pair_evalue(choice, pair, traced->score, bias) <= (is_whole ? MOST_EVALUE_IF_WHOLE : MOST_EVALUE);
}

static bool passes_stage(const struct strand_choice *choice, struct open_pair *open, const struct alignment *found,
                         const uint32_t *operations)
{
    const struct pair *pair = &choice->job.pairs[open->index];
    const int32_t forward_score = alignment_list_at(choice->job.alignments, open->index)->score;

    switch (choice->stage) {
    case SCORE_REVERSE:
        open->reverse_score = found->score;
        return (!choice->asks_default || is_clearly_below(forward_score, found->score)) &&
               pair_evalue(choice, pair, found->score, 0) <= MOST_EVALUE_IF_WHOLE;
    case TRACE_REVERSE:
        return is_significant(choice, pair, found, operations);
    case SCORE_FORWARD:
        return is_clearly_below(found->score, open->reverse_score);
    default:
        return found->score > forward_score;
    }
}

static void replace(struct alignment_list *list, size_t index, const struct alignment *alignment,
                    const uint32_t *operations)
{
    struct alignment *place = alignment_list_at(list, index);

    memcpy(place, alignment, sizeof *place); /* Its zeroed padding too, since rows travel as bytes. */
    place->first_operation = BYTES_COUNT(&list->operations, uint32_t);
    bytes_append(&list->operations, operations, alignment->operation_count * sizeof *operations);
}

static bool end_stage(struct strand_choice *choice, struct error *err)
{
    const struct alignment_list *results = pair_run_results(choice->run);
    const bool is_last = choice->stage == (choice->asks_default ? TRACE_REVERSE : ALIGN_REVERSE);
    size_t kept = 0;

    for (size_t i = 0; i < choice->count; i++) {
        const struct alignment *found = alignment_list_at(results, i);
        const uint32_t *operations = alignment_operations(results, found);

        if (!passes_stage(choice, &choice->open[i], found, operations))
            continue;
        if (is_last)
            replace(choice->job.alignments, choice->open[i].index, found, operations);
        else
            choice->open[kept++] = choice->open[i];
    }
    choice->count = kept;
    choice->stage++;
    pair_run_destroy(choice->run);
    choice->run = NULL;
    return alignment_list_check(choice->job.alignments, err);
}

enum step strand_choice_step(struct strand_choice *choice, struct worker *worker, double deadline, struct error *err)
{
    while (choice->count) {
        if (!choice->run && !start_stage(choice, err))
            return STEP_FAILED;

        const enum step step = pair_run_step(choice->run, worker, deadline, err);

        if (step != STEP_DONE)
            return step;
        if (!end_stage(choice, err))
            return STEP_FAILED;
        if (choice->count && clock_seconds() >= deadline)
            return STEP_PAUSED;
    }
    return STEP_DONE;
}

double strand_choice_progress(const struct strand_choice *choice)
{
    return (choice->stage + (choice->run ? pair_run_progress(choice->run) : 0)) / STAGES;
}

void strand_choice_destroy(struct strand_choice *choice)
{
    if (!choice)
        return;
    pair_run_destroy(choice->run);
    free(choice->bias_model);
    free(choice);
}
