/* The second phase of a search: a shard's queries go through the rounds of their selections together, so that each
 * round is one run of the pairwise engine. */
#include <stdlib.h>

#include "base/clock.h"
#include "kinds/search/selection.h"

struct tracing_run {
    size_t count;
    struct pair_run *pairs;
    struct alignment_list traced; /* Holds the operations of every piece's alignment. */
    bool is_past_first_round;
    struct selection selections[];
};

static void discard_run(void *resume)
{
    struct tracing_run *run = resume;

    for (size_t i = 0; i < run->count; i++)
        selection_clear(&run->selections[i]);
    pair_run_destroy(run->pairs);
    alignment_list_free(&run->traced);
    free(run);
}

static bool begin_run(const struct search_task *task, struct shard *shard, struct error *err)
{
    const struct trace_start *starts = BYTES_ITEMS(&shard->phase->input, struct trace_start);
    const struct candidate *candidates = (const struct candidate *)(starts + shard->phase->units + 1);
    struct tracing_run *run = allocate(1, sizeof *run + shard->range.count * sizeof *run->selections, err);

    if (!run)
        return false;
    shard->resume = run;
    shard->discard = discard_run;
    run->count = shard->range.count;
    starts += shard->range.first;
    for (size_t i = 0; i < run->count; i++)
        if (!selection_begin(&run->selections[i], task, candidates + starts[i].first_candidate,
                             starts[i + 1].first_candidate - starts[i].first_candidate, err))
            return false;
    return true;
}

static bool has_pieces(const struct tracing_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->selections[i].pieces.size)
            return true;
    return false;
}

/* Starts aligning every open piece, if there is one. */
static bool begin_round(const struct search_task *task, struct tracing_run *run, struct error *err)
{
    struct bytes pairs = { 0 };

    for (struct selection *selection = run->selections; selection < run->selections + run->count; selection++) {
        for (size_t i = 0; i < BYTES_COUNT(&selection->pieces, struct piece); i++) {
            const struct piece *piece = BYTES_ITEMS(&selection->pieces, struct piece) + i;
            const struct pair pair = search_pair(task, piece->best.query_index, piece->best.is_reverse,
                                                 piece->best.target_index, piece->begin, piece->end);

            bytes_append(&pairs, &pair, piece->is_open ? sizeof pair : 0);
        }
    }
    const bool ok = bytes_check(&pairs, err) &&
                    (!pairs.size ||
                     (run->pairs = pair_run_create(&task->inputs.scoring, PAIR_CIGAR, BYTES_ITEMS(&pairs, struct pair),
                                                   BYTES_COUNT(&pairs, struct pair), err)));
    bytes_free(&pairs);
    return ok;
}

static bool close_piece(struct tracing_run *run, struct piece *piece, size_t result, struct error *err)
{
    const struct alignment_list *results = pair_run_results(run->pairs);
    struct alignment best = *alignment_list_at(results, result);

    /* Two different kernels have now scored this piece. A wrong score is worse than none. */
    if (run->is_past_first_round ? best.score > piece->best.score : best.score != piece->best.score)
        return error_set(err, ERROR_DEVICE, "query %u scored %d against target %u when scanned and %d when traced",
                         piece->best.query_index + 1, piece->best.score, piece->best.target_index + 1, best.score);
    best.query_index = piece->best.query_index;
    best.target_index = piece->best.target_index;
    best.is_reverse = piece->best.is_reverse;
    best.target_begin += piece->begin;
    best.target_end += piece->begin;
    alignment_list_add(&run->traced, &best, alignment_operations(results, &best));
    if (!alignment_list_check(&run->traced, err))
        return false;
    piece->best = *alignment_list_at(&run->traced, alignment_list_count(&run->traced) - 1);
    piece->is_open = false;
    return true;
}

static bool end_round(const struct search_task *task, struct tracing_run *run, struct error *err)
{
    size_t result = 0;

    for (struct selection *selection = run->selections; selection < run->selections + run->count; selection++) {
        struct piece *pieces = BYTES_ITEMS(&selection->pieces, struct piece);

        for (size_t i = 0; i < BYTES_COUNT(&selection->pieces, struct piece); i++)
            if (pieces[i].is_open && !close_piece(run, &pieces[i], result++, err))
                return false;
        if (selection->pieces.size && !selection_advance(selection, task, err))
            return false;
    }
    pair_run_destroy(run->pairs);
    run->pairs = NULL;
    run->is_past_first_round = true;
    return true;
}

static bool pack_hits(const struct tracing_run *run, struct bytes *partial, struct error *err)
{
    struct alignment_list hits = { 0 };

    for (const struct selection *selection = run->selections; selection < run->selections + run->count; selection++) {
        for (size_t i = 0; i < BYTES_COUNT(&selection->hits, struct alignment); i++) {
            const struct alignment *hit = BYTES_ITEMS(&selection->hits, struct alignment) + i;

            alignment_list_add(&hits, hit, alignment_operations(&run->traced, hit));
        }
    }
    const bool ok = alignment_list_check(&hits, err);
    alignment_list_pack(&hits, partial);
    alignment_list_free(&hits);
    return ok;
}

enum step search_trace(const struct search_task *task, struct shard *shard, struct error *err)
{
    if (!shard->resume && !begin_run(task, shard, err))
        return STEP_FAILED;

    struct tracing_run *run = shard->resume;
    for (bool is_first = true; has_pieces(run); is_first = false) {
        if (!is_first && clock_seconds() >= shard->deadline)
            return STEP_PAUSED;
        if (!run->pairs && !begin_round(task, run, err))
            return STEP_FAILED;

        const enum step step = run->pairs ? pair_run_step(run->pairs, shard->worker, shard->deadline, err) : STEP_DONE;
        if (!run->is_past_first_round && run->pairs)
            shard->progress = pair_run_progress(run->pairs);
        if (step != STEP_DONE)
            return step;
        if (!end_round(task, run, err))
            return STEP_FAILED;
    }
    return pack_hits(run, &shard->partial, err) ? STEP_DONE : STEP_FAILED;
}
