/* One shard of an align job: its rows go through pair runs, a block at a time. */
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/alignment/align.h"
#include "kinds/alignment/strand_choice.h"

/* Enough to fill a GPU, and few enough that their records stay in the host's cache. */
#define BLOCK_ROWS 32768
/* Letters of an inline set that are worth a copy of their own on the device. */
#define LEAST_RESIDENT_LETTERS 65536

struct align_resume {
    struct range block;
    struct pair *pairs;           /* Of the block, or NULL before it starts. */
    struct pair_run *run;         /* Aligns them. */
    struct strand_choice *choice; /* Follows the run, if the task chooses strands. */
};

static void end_block(struct align_resume *resume)
{
    strand_choice_destroy(resume->choice);
    pair_run_destroy(resume->run);
    free(resume->pairs);
    *resume = (struct align_resume){ .block.first = resume->block.first + resume->block.count };
}

static void discard_resume(void *resume)
{
    end_block(resume);
    free(resume);
}

static enum pair_detail pair_detail_of(const struct align_task *task)
{
    return task->options.detail == DETAIL_SCORE ? PAIR_SCORE : PAIR_CIGAR;
}

static const struct sequence_set *if_large(const struct sequence_set *set)
{
    return set->letter_count >= LEAST_RESIDENT_LETTERS ? set : NULL;
}

/* With both strands, each row's reverse pair follows its forward one. */
static bool start_block(const struct align_task *task, struct align_resume *resume, struct error *err)
{
    const struct range block = resume->block;
    const struct sequence_set *queries = task->inputs.queries, *targets = task->inputs.targets;
    const uint8_t modes[] = { task->options.mode, alignment_mode_on_strand(task->options.mode, true) };
    const unsigned strands = task->options.both_strands ? 2 : 1;
    struct pair *pair = resume->pairs = allocate(block.count * strands, sizeof *pair, err);
    struct row_indexes at = align_row_indexes(task, block.first);

    if (!pair)
        return false;
    for (uint64_t i = 0; i < block.count; i++, align_next_row(task, &at))
        for (unsigned strand = 0; strand < strands; strand++)
            *pair++ = (struct pair){ .query = sequence_letters(queries, at.query),
                                     .target = sequence_letters(targets, at.target),
                                     .query_length = sequence_length(queries, at.query),
                                     .target_length = sequence_length(targets, at.target),
                                     .mode = modes[strand],
                                     .is_reverse = strand };
    resume->run =
        pair_run_create(&task->inputs.scoring, pair_detail_of(task), resume->pairs, block.count * strands, err);
    if (resume->run)
        pair_run_use_sets(resume->run, if_large(queries), if_large(targets));
    return resume->run != NULL;
}

static enum step step_block(const struct align_task *task, struct align_resume *resume, const struct shard *shard,
                            struct error *err)
{
    if (!resume->run && !start_block(task, resume, err))
        return STEP_FAILED;
    if (!resume->choice) {
        const enum step step = pair_run_step(resume->run, shard->worker, shard->deadline, err);

        if (step != STEP_DONE || !task->options.chooses_strand)
            return step;

        const struct strand_job job = { .scoring = &task->inputs.scoring,
                                        .default_scoring = &task->default_scoring,
                                        .detail = pair_detail_of(task),
                                        .pairs = resume->pairs,
                                        .alignments = pair_run_results(resume->run),
                                        .queries = if_large(task->inputs.queries),
                                        .targets = if_large(task->inputs.targets) };

        if (!(resume->choice = strand_choice_create(&job, err)))
            return STEP_FAILED;
    }
    return strand_choice_step(resume->choice, shard->worker, shard->deadline, err);
}

static void append_record(const struct alignment_list *list, struct alignment *alignment, struct row_indexes at,
                          struct bytes *partial)
{
    const size_t operation_bytes = alignment->operation_count * sizeof(uint32_t);

    alignment->query_index = at.query;
    alignment->target_index = at.target;
    bytes_append(partial, alignment, sizeof *alignment);
    bytes_append(partial, alignment_operations(list, alignment), operation_bytes);
    bytes_append(partial, &(uint64_t){ 0 }, align_record_size(alignment) - sizeof *alignment - operation_bytes);
}

static void append_block(const struct align_task *task, struct range block, const struct alignment_list *list,
                         struct bytes *partial)
{
    const unsigned strands = task->options.both_strands ? 2 : 1;
    struct row_indexes at = align_row_indexes(task, block.first);

    for (uint64_t i = 0; i < block.count; i++, align_next_row(task, &at)) {
        struct alignment *best = alignment_list_at(list, i * strands);

        best += strands == 2 && best[1].score > best[0].score;
        if (task->options.detail == DETAIL_SCORE)
            bytes_append(partial, &best->score, sizeof best->score);
        else
            append_record(list, best, at, partial);
    }
}

/* The run has its own copy of the pairs. */
static uint64_t block_memory(const struct align_resume *resume)
{
    const struct alignment_list *results = pair_run_results(resume->run);

    return 2 * alignment_list_count(results) * sizeof(struct pair) + results->alignments.capacity +
           results->operations.capacity;
}

static double block_progress(const struct align_task *task, const struct align_resume *resume)
{
    const double aligned = resume->run ? pair_run_progress(resume->run) : 0;

    if (!task->options.chooses_strand)
        return aligned;
    return (2 * aligned + (resume->choice ? strand_choice_progress(resume->choice) : 0)) / 3;
}

static double progress_of(const struct align_task *task, const struct shard *shard, const struct align_resume *resume)
{
    const struct range finished = { shard->range.first, resume->block.first - shard->range.first };
    const double in_block = block_progress(task, resume) * task_range_cost(&task->task, shard->phase, resume->block);

    return (task_range_cost(&task->task, shard->phase, finished) + in_block) /
           task_range_cost(&task->task, shard->phase, shard->range);
}

enum step align_run(const struct task *base, struct shard *shard, struct error *err)
{
    const struct align_task *task = (const struct align_task *)base;
    const uint64_t end = shard->range.first + shard->range.count;
    struct align_resume *resume = shard->resume;

    if (!resume) {
        if (!(shard->resume = resume = allocate(1, sizeof *resume, err)))
            return STEP_FAILED;
        shard->discard = discard_resume;
        resume->block.first = shard->range.first;
    }
    do {
        resume->block.count = MIN(end - resume->block.first, BLOCK_ROWS);
        const enum step step = step_block(task, resume, shard, err);

        if (step == STEP_FAILED)
            return STEP_FAILED;
        if (step == STEP_PAUSED)
            break;
        append_block(task, resume->block, pair_run_results(resume->run), &shard->partial);
        end_block(resume);
        if (resume->block.first == end)
            return STEP_DONE;
    } while (clock_seconds() < shard->deadline);
    shard->memory = resume->run ? block_memory(resume) : 0;
    shard->progress = progress_of(task, shard, resume);
    return STEP_PAUSED;
}
