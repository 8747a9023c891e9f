/* One shard of an align job: its rows go through pair runs, a block at a time. */
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/alignment/align.h"
#include "kinds/alignment/strand_choice.h"

/* Enough to fill a GPU, and few enough that their records stay in the host's cache. */
#define BLOCK_PAIRS 32768
/* Letters of an inline set that are worth a copy of their own on the device. */
#define LEAST_RESIDENT_LETTERS 65536

struct align_resume {
    double computed_cells; /* By the blocks before this one. */
    struct range block;
    const struct sequence_set *queries, *targets; /* The task's, or their frames. */
    struct pair_run *run;                         /* Aligns the block; NULL before it starts. */
    struct strand_choice *choice;                 /* Follows the run, if the task chooses strands. */
};

static void end_block(struct align_resume *resume)
{
    strand_choice_destroy(resume->choice);
    pair_run_destroy(resume->run);
    *resume = (struct align_resume){ .computed_cells = resume->computed_cells,
                                     .block.first = resume->block.first + resume->block.count };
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

/* One of a row's pairs: a frame of each side, in frame_at() order with the query's first, or a strand of the query. */
struct variant {
    uint64_t query_record, target_record;
    int8_t query_frame, target_frame;
    bool is_reverse;
};

static inline struct variant variant_of(const struct align_task *task, struct row_indexes at, unsigned index)
{
    const unsigned query_frames = task->query_reading.frames, target_frames = task->target_reading.frames;

    if (query_frames * target_frames == 1)
        return (struct variant){ at.query, at.target, .is_reverse = index > 0 };
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): each side has at least one frame. */
    return (struct variant){ .query_record = (uint64_t)at.query * query_frames + index / target_frames,
                             .target_record = (uint64_t)at.target * target_frames + index % target_frames,
                             .query_frame = query_frames > 1 ? frame_at(index / target_frames) : 0,
                             .target_frame = target_frames > 1 ? frame_at(index % target_frames) : 0 };
}

/* A frame without a codon is not aligned. */
static inline bool has_letters(const struct align_resume *resume, struct variant variant)
{
    return sequence_length(resume->queries, variant.query_record) &&
           sequence_length(resume->targets, variant.target_record);
}

/* In place, since reading back a struct that was just built member by member stalls the processor. */
static void fill_pair(struct pair *pair, const struct align_task *task, const struct align_resume *resume,
                      struct variant variant)
{
    pair->query = sequence_letters(resume->queries, variant.query_record);
    pair->target = sequence_letters(resume->targets, variant.target_record);
    pair->query_length = sequence_length(resume->queries, variant.query_record);
    pair->target_length = sequence_length(resume->targets, variant.target_record);
    pair->mode = alignment_mode_on_strand(task->options.mode, variant.is_reverse);
    pair->is_reverse = variant.is_reverse;
    pair->scores = NULL;
}

static bool start_block(const struct align_task *task, struct align_resume *resume, struct error *err)
{
    const unsigned row_pairs = align_row_pairs(task);
    struct row_indexes at = align_row_indexes(task, resume->block.first);
    size_t count = 0;

    if (!(resume->queries = frames_of(task->inputs.queries, task->query_reading, err)) ||
        !(resume->targets = frames_of(task->inputs.targets, task->target_reading, err)) ||
        !(resume->run =
              pair_run_with_room(&task->inputs.scoring, pair_detail_of(task), resume->block.count * row_pairs, err)))
        return false;
    struct pair *pairs = pair_run_pairs(resume->run);

    for (uint64_t row = 0; row < resume->block.count; row++, align_next_row(task, &at))
        for (unsigned i = 0; i < row_pairs; i++) {
            const struct variant variant = variant_of(task, at, i);

            if (has_letters(resume, variant))
                fill_pair(&pairs[count++], task, resume, variant);
        }
    if (!pair_run_take_pairs(resume->run, count, err))
        return false;
    pair_run_use_sets(resume->run, if_large(resume->queries), if_large(resume->targets));
    return true;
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
                                        .pairs = pair_run_pairs(resume->run),
                                        .alignments = pair_run_results(resume->run),
                                        .queries = if_large(task->inputs.queries),
                                        .targets = if_large(task->inputs.targets) };

        if (!(resume->choice = strand_choice_create(&job, err)))
            return STEP_FAILED;
    }
    return strand_choice_step(resume->choice, shard->worker, shard->deadline, err);
}

static void append_record(const struct alignment_list *list, const struct alignment *alignment, struct row_indexes at,
                          struct variant variant, struct bytes *partial)
{
    const size_t operation_bytes = alignment->operation_count * sizeof(uint32_t);
    const size_t size = align_record_size(alignment);
    struct align_record *record = bytes_extend(partial, size);

    if (!record)
        return;
    /* The padding is zeroed too, since records travel as bytes. */
    memset((char *)record + size - sizeof(uint64_t), 0, sizeof(uint64_t));
    memset(record, 0, sizeof *record);
    memcpy(&record->alignment, alignment, sizeof *alignment);
    record->alignment.query_index = at.query;
    record->alignment.target_index = at.target;
    record->query_frame = variant.query_frame;
    record->target_frame = variant.target_frame;
    if (operation_bytes)
        memcpy(record + 1, alignment_operations(list, alignment), operation_bytes);
}

/* Each row is its best pair, and of equals the first. The first always has letters. */
static void append_block(const struct align_task *task, const struct align_resume *resume, struct bytes *partial)
{
    const struct alignment_list *list = pair_run_results(resume->run);
    const struct alignment *next = alignment_list_at(list, 0);
    const unsigned row_pairs = align_row_pairs(task);
    const uint64_t rows = resume->block.count;
    struct row_indexes at = align_row_indexes(task, resume->block.first);
    int32_t *scores = NULL;

    if (task->options.detail == DETAIL_SCORE && !(scores = bytes_extend(partial, rows * sizeof *scores)))
        return;
    /* Growing in small steps would copy the records again and again. */
    const size_t expected = rows * (sizeof(struct align_record) + sizeof(uint32_t)) + list->operations.size / row_pairs;
    if (!scores && expected > partial->capacity - partial->size && !bytes_grow(partial, expected))
        return;
    for (uint64_t row = 0; row < rows; row++, align_next_row(task, &at)) {
        const struct alignment *best = next++;
        unsigned best_index = 0;

        for (unsigned i = 1; i < row_pairs; i++) {
            if (!has_letters(resume, variant_of(task, at, i)))
                continue;
            if (next->score > best->score) {
                best = next;
                best_index = i;
            }
            next++;
        }
        if (scores)
            scores[row] = best->score;
        else
            append_record(list, best, at, variant_of(task, at, best_index), partial);
    }
}

/* A choice of strands may hold the pairs a second time. */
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
        resume->block.count = MIN(end - resume->block.first, BLOCK_PAIRS / align_row_pairs(task));
        const enum step step = step_block(task, resume, shard, err);

        if (step == STEP_FAILED)
            return STEP_FAILED;
        if (step == STEP_PAUSED)
            break;
        append_block(task, resume, &shard->partial);
        resume->computed_cells += pair_run_computed_cells(resume->run);
        end_block(resume);
        if (resume->block.first == end) {
            bytes_append(&shard->partial, &resume->computed_cells, sizeof resume->computed_cells);
            return STEP_DONE;
        }
    } while (clock_seconds() < shard->deadline);
    shard->memory = resume->run ? block_memory(resume) : 0;
    shard->progress = progress_of(task, shard, resume);
    return STEP_PAUSED;
}
