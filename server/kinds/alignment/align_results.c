/* An align job's rows, gathered from its shards and written out in order. */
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

static const struct alignment *record_at(const struct bytes *rows, size_t offset)
{
    return (const struct alignment *)(const void *)(rows->data + offset);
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
        if (offset + sizeof(struct alignment) > rows->size)
            return false;
        const struct alignment *alignment = record_at(rows, offset);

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
    const struct align_piece piece = { range.first, *partial };
    struct align_state *state = job_state;

    (void)phase;
    if (has_records && task->rows > task->inputs.queries->count && !state->primaries &&
        !(state->primaries = allocate(task->inputs.queries->count, sizeof *state->primaries, err)))
        return false;
    if (has_records ? !note_records(task, state->primaries, range, partial)
                    : partial->size != range.count * sizeof(int32_t))
        return error_set(err, ERROR_INTERNAL, "a shard's alignments are not those of its range");
    bytes_append(&state->pieces, &piece, sizeof piece);
    if (!bytes_check(&state->pieces, err))
        return false;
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

static bool has_room(const struct bytes *out)
{
    return out->size < RENDER_CHUNK_BYTES && !out->failed;
}

/* These two write a piece's rows from `offset` until `out` is full, and return where they stopped. */
static size_t write_scores(const struct align_task *task, const struct report *report, const struct align_piece *piece,
                           size_t offset, struct bytes *out)
{
    struct row_indexes at = align_row_indexes(task, piece->first_row + offset / sizeof(int32_t));

    for (; offset < piece->rows.size && has_room(out); offset += sizeof(int32_t), align_next_row(task, &at)) {
        const struct alignment alignment = { at.query, at.target,
                                             .score = BYTES_ITEMS(&piece->rows, int32_t)[offset / sizeof(int32_t)] };

        bytes_append_byte(out, piece->first_row || offset ? ',' : '[');
        report_write_row(report, FORMAT_JSON, &alignment, NULL, false, out);
    }
    return offset;
}

static size_t write_records(const struct align_primary *primaries, const struct report *report,
                            enum result_format format, const struct align_piece *piece, size_t offset,
                            struct bytes *out)
{
    while (offset < piece->rows.size && has_room(out)) {
        const struct alignment *alignment = record_at(&piece->rows, offset);
        const bool is_primary = !primaries || primaries[alignment->query_index].target == alignment->target_index;

        if (format == FORMAT_JSON)
            bytes_append_byte(out, piece->first_row || offset ? ',' : '[');
        report_write_row(report, format, alignment, (const uint32_t *)(alignment + 1), is_primary, out);
        offset += align_record_size(alignment);
    }
    return offset;
}

/* The cursor's `item` is 0 in the header and then 1 + the piece; `part` is the place in either. */
void align_render(const struct task *base, const void *job_state, enum result_format format,
                  struct render_cursor *cursor, struct bytes *out)
{
    const struct align_task *task = (const struct align_task *)base;
    const struct report report = { &task->inputs, task->options.detail, task->options.mode, false };
    const struct align_state *state = job_state;

    if (cursor->item == 0) {
        if (!report_write_header(&report, format, &cursor->part, out))
            return;
        *cursor = (struct render_cursor){ .item = 1 };
    }
    for (; cursor->item <= BYTES_COUNT(&state->pieces, struct align_piece); cursor->item++, cursor->part = 0) {
        const struct align_piece *piece = BYTES_ITEMS(&state->pieces, struct align_piece) + cursor->item - 1;

        cursor->part = report.detail == DETAIL_SCORE
                           ? write_scores(task, &report, piece, cursor->part, out)
                           : write_records(state->primaries, &report, format, piece, cursor->part, out);
        if (cursor->part < piece->rows.size)
            return;
    }
    if (format == FORMAT_JSON)
        bytes_append_byte(out, ']');
    report_write_footer(&report, format, out);
    cursor->is_done = true;
}

void align_clear_state(void *job_state)
{
    struct align_state *state = job_state;

    for (size_t i = 0; i < BYTES_COUNT(&state->pieces, struct align_piece); i++)
        bytes_free(&BYTES_ITEMS(&state->pieces, struct align_piece)[i].rows);
    bytes_free(&state->pieces);
    free(state->primaries);
}
