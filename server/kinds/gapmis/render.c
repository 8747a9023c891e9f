/* A single-gap result, as the writers read it: each placement becomes a hit with a CIGAR. */
#include <math.h>

#include "kinds/gapmis/task.h"

static void add_operation(struct bytes *operations, enum operation_kind kind, uint32_t length)
{
    for (uint32_t part; length; length -= part) {
        part = MIN(length, OPERATION_LENGTH(UINT32_MAX));
        bytes_append(operations, &(uint32_t){ OPERATION(kind, part) }, sizeof(uint32_t));
    }
}

static void add_pairs(struct bytes *operations, enum sequence_type alphabet, const uint8_t *query,
                      const uint8_t *target, uint32_t count)
{
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        const bool is_same = letters_are_same(alphabet, query[first], target[first]);

        do
            end++;
        while (end < count && letters_are_same(alphabet, query[end], target[end]) == is_same);
        add_operation(operations, is_same ? OPERATION_SAME : OPERATION_DIFFERENT, end - first);
    }
}

static void trace(const struct alignment_inputs *inputs, uint32_t gap_position, struct alignment *alignment,
                  struct bytes *operations)
{
    const enum sequence_type alphabet = inputs->scoring.alphabet;
    const uint8_t *query = sequence_letters(inputs->queries, alignment->query_index);
    const uint8_t *target = sequence_letters(inputs->targets, alignment->target_index);
    const uint32_t pairs = MIN(alignment->query_end, alignment->target_end);
    const uint32_t inserted = alignment->query_end - pairs, deleted = alignment->target_end - pairs;
    const uint32_t before = inserted || deleted ? gap_position : pairs;

    alignment->first_operation = BYTES_COUNT(operations, uint32_t);
    add_pairs(operations, alphabet, query, target, before);
    add_operation(operations, inserted ? OPERATION_INSERTION : OPERATION_DELETION, inserted + deleted);
    add_pairs(operations, alphabet, query + before + inserted, target + before + deleted, pairs - before);
    alignment->operation_count = (uint32_t)(BYTES_COUNT(operations, uint32_t) - alignment->first_operation);
}

static void add_hit(const struct gapmis_task *job, const struct gapmis_placement *placement, uint32_t query,
                    uint32_t target, struct hit_list *list)
{
    struct hit hit = { .alignment = { .query_index = query,
                                      .target_index = target,
                                      .score = placement->score,
                                      .query_end = (uint32_t)sequence_length(job->inputs.queries, query),
                                      .target_end = placement->text_used },
                       .bits = NAN,
                       .evalue = NAN };

    if (job->detail != DETAIL_SCORE)
        trace(&job->inputs, placement->gap_position, &hit.alignment, &list->operations);
    bytes_append(&list->hits, &hit, sizeof hit);
}

static uint64_t first_best_row(const struct gapmis_placement *rows, uint64_t first, uint64_t count)
{
    uint64_t best = first;

    for (uint64_t row = first + 1; row < first + count; row++)
        if (rows[row].score > rows[best].score)
            best = row;
    return best;
}

/* The reader's `item` is the next row, and its `part` the best row of that row's query. */
static bool read_group(struct report_reader *reader)
{
    const struct gapmis_task *job = reader->report->context;
    const struct gapmis_state *state = reader->report->source;
    const uint64_t first = reader->item, per_query = job->row_count / job->inputs.queries->count;
    const uint64_t end = round_up(first + 1, per_query);
    struct hit_group *group = &reader->group;
    uint32_t target;

    if (first == job->row_count)
        return false;
    if (first + per_query == end)
        reader->part = first_best_row(state->rows, first, per_query);
    do {
        gapmis_row_pair(job, state->best_targets, reader->item, &group->query, &target);
        if (target != GAPMIS_NO_TARGET)
            add_hit(job, &state->rows[reader->item], group->query, target, &reader->scratch);
    } while (++reader->item < end && !report_reader_is_full(reader));
    group->is_continued = reader->item < end;
    group->primary = reader->part >= first && reader->part < reader->item ? reader->part - first : SIZE_MAX;
    return true;
}

void gapmis_report(const struct task *task, const void *state, struct report *report)
{
    const struct gapmis_task *job = (const struct gapmis_task *)task;

    *report = (struct report){ .layout = LAYOUT_SINGLE_GAP,
                               .detail = job->detail,
                               .scoring = &job->inputs.scoring,
                               .queries = job->inputs.queries,
                               .targets = job->inputs.targets,
                               .read_group = read_group,
                               .source = state,
                               .context = job };
}
