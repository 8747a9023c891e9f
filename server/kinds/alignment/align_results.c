/* An align job's rows, gathered from its shards and read back in order. */
#include <math.h>
#include <stdlib.h>

#include "kinds/alignment/align.h"

struct align_piece {
    uint64_t first_row;
    struct bytes rows;
};

/* The row that SAM calls a query's primary one: the best of those with a place on a target, and of equals the first. */
struct align_primary {
    uint64_t rank; /* 0 before any row. */
    uint32_t target;
};

static const struct align_record *record_at(const struct bytes *rows, size_t offset)
{
    return (const struct align_record *)(const void *)(rows->data + offset);
}

static void offer_primary(struct align_primary *primary, const struct alignment *alignment)
{
    const bool is_placed =
        alignment->query_begin < alignment->query_end && alignment->target_begin < alignment->target_end;
    const uint64_t rank = ((uint64_t)is_placed << 32) + (uint64_t)((int64_t)alignment->score - INT32_MIN);

    if (rank > primary->rank || (rank == primary->rank && alignment->target_index < primary->target))
        *primary = (struct align_primary){ rank, alignment->target_index };
}

/* Returns whether `rows` holds just the records of `range`, as one that came from another node might not. */
static bool note_records(const struct align_task *task, struct align_primary *primaries, struct range range,
                         const struct bytes *rows)
{
    struct row_indexes at = align_row_indexes(task, range.first);
    size_t offset = 0;

    for (uint64_t i = 0; i < range.count; i++, align_next_row(task, &at)) {
        if (offset + sizeof(struct align_record) > rows->size)
            return false;
        const struct alignment *alignment = &record_at(rows, offset)->alignment;

        if (alignment->query_index != at.query || alignment->target_index != at.target)
            return false;
        if (primaries)
            offer_primary(&primaries[at.query], alignment);
        offset += align_record_size(alignment);
    }
    return offset == rows->size;
}

bool align_merge(const struct task *base, void *job_state, const struct phase *phase, struct range range,
                 struct bytes *partial, struct error *err)
{
    const struct align_task *task = (const struct align_task *)base;
    const bool has_records = task->options.detail != DETAIL_SCORE;
    struct align_piece piece = { range.first, *partial };
    struct align_state *state = job_state;
    double computed_cells;

    (void)phase;
    if (partial->size < sizeof computed_cells)
        return error_set(err, ERROR_INTERNAL, "a shard's alignments are cut short");
    piece.rows.size -= sizeof computed_cells;
    memcpy(&computed_cells, piece.rows.data + piece.rows.size, sizeof computed_cells);
    if (has_records && task->rows > task->inputs.queries->count && !state->primaries &&
        !(state->primaries = allocate(task->inputs.queries->count, sizeof *state->primaries, err)))
        return false;
    if (has_records ? !note_records(task, state->primaries, range, &piece.rows)
                    : piece.rows.size != range.count * sizeof(int32_t))
        return error_set(err, ERROR_INTERNAL, "a shard's alignments are not those of its range");
    bytes_append(&state->pieces, &piece, sizeof piece);
    if (!bytes_check(&state->pieces, err))
        return false;
    state->computed_cells += computed_cells;
    *partial = (struct bytes){ 0 };
    return true;
}

static int compare_pieces(const void *first, const void *second)
{
    return COMPARE(((const struct align_piece *)first)->first_row, ((const struct align_piece *)second)->first_row);
}

void align_sort_pieces(struct align_state *state)
{
    qsort(state->pieces.data, BYTES_COUNT(&state->pieces, struct align_piece), sizeof(struct align_piece),
          compare_pieces);
}

/* Adds the piece's row at `offset` to the reader's group, and returns its size. */
static size_t read_row(struct report_reader *reader, const struct align_piece *piece, size_t offset,
                       struct row_indexes at)
{
    const struct align_task *task = reader->report->context;
    const struct align_state *state = reader->report->source;

    if (task->options.detail == DETAIL_SCORE) {
        const int32_t score = BYTES_ITEMS(&piece->rows, int32_t)[offset / sizeof score];
        struct hit *hit = bytes_extend(&reader->scratch.hits, sizeof *hit);

        if (hit)
            *hit = (struct hit){ .alignment = { at.query, at.target, score }, .bits = NAN, .evalue = NAN };
        return sizeof score;
    }
    const struct align_record *record = record_at(&piece->rows, offset);
    struct hit hit = { record->alignment, .query_frame = record->query_frame, .target_frame = record->target_frame };

    if (reader->wants_significance)
        align_assess(task, state, &hit);
    if (!state->primaries || state->primaries[at.query].target == at.target)
        reader->group.primary = hit_list_count(&reader->scratch);
    hit_list_add(&reader->scratch, &hit, (const uint32_t *)(record + 1));
    return align_record_size(&record->alignment);
}

/* The reader's `item` is the piece, and its `part` the offset in it. */
static bool read_group(struct report_reader *reader)
{
    const struct align_task *task = reader->report->context;
    const struct bytes *pieces = &((const struct align_state *)reader->report->source)->pieces;
    const size_t piece_count = BYTES_COUNT(pieces, struct align_piece);
    struct hit_group *group = &reader->group;

    if (reader->item == piece_count)
        return false;
    struct row_indexes at = align_row_indexes(task, reader->hits_read);

    *group = (struct hit_group){ .query = at.query, .primary = SIZE_MAX };
    do {
        const struct align_piece *piece = BYTES_ITEMS(pieces, struct align_piece) + reader->item;

        reader->part += read_row(reader, piece, reader->part, at);
        if (reader->part == piece->rows.size) {
            reader->item++;
            reader->part = 0;
        }
        align_next_row(task, &at);
        group->is_continued = at.query == group->query;
    } while ((group->is_continued || (reader->mixes_queries && reader->item < piece_count)) &&
             !report_reader_is_full(reader));
    return true;
}

void align_report(const struct task *base, const void *job_state, struct report *report)
{
    const struct align_task *task = (const struct align_task *)base;
    const struct align_state *state = job_state;

    *report = (struct report){ .layout = LAYOUT_PAIRS,
                               .detail = task->options.detail,
                               .scoring = &task->inputs.scoring,
                               .translation = task->inputs.translation,
                               .has_evalues = task->statistics_state != STATISTICS_NONE,
                               .lambda = state ? state->statistics.lambda * task->inputs.scoring.scale : 0,
                               .k = state ? state->statistics.k : 0,
                               .queries = task->inputs.queries,
                               .targets = task->inputs.targets,
                               .read_group = read_group,
                               .source = job_state,
                               .context = task };
}

void align_clear_state(void *job_state)
{
    struct align_state *state = job_state;

    for (size_t i = 0; i < BYTES_COUNT(&state->pieces, struct align_piece); i++)
        bytes_free(&BYTES_ITEMS(&state->pieces, struct align_piece)[i].rows);
    bytes_free(&state->pieces);
    free(state->primaries);
}
