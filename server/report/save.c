/* Writes a saved result. load.c reads it in the same order. */
#include <math.h>
#include <stdlib.h>

#include "report/excerpt.h"
#include "report/packing.h"
#include "report/range_set.h"
#include "report/row.h"
#include "report/saved.h"

struct saving {
    const struct report *report;
    result_sink *sink;
    void *context;
    struct error *err;
    bool has_failed;

    uint64_t sent;        /* Bytes given to the sink. */
    struct bytes pending; /* Those that follow. */
    struct bytes head;
    struct bytes ranges;  /* struct place_range: what the hits cover; an empty one still names its target. */
    size_t joined_ranges; /* Their number when they were last joined. */
};

static void send(struct saving *saving, const void *data, size_t size)
{
    saving->has_failed = saving->has_failed || !saving->sink(saving->context, data, size, saving->err);
    saving->sent += size;
}

static void flush(struct saving *saving)
{
    saving->has_failed = saving->has_failed || !bytes_check(&saving->pending, saving->err);
    send(saving, saving->pending.data, saving->pending.size);
    saving->pending.size = 0;
}

static void put(struct saving *saving, const void *data, size_t size)
{
    if (saving->pending.size + size >= RENDER_CHUNK_BYTES)
        flush(saving);
    if (size >= RENDER_CHUNK_BYTES)
        send(saving, data, size);
    else
        bytes_append(&saving->pending, data, size);
}

static uint64_t offset_of(const struct saving *saving)
{
    return saving->sent + saving->pending.size;
}

/* The head has each section's start and end. */
static void begin_section(struct saving *saving)
{
    put(saving, &(uint64_t){ 0 }, -offset_of(saving) % 8);
    pack_number(&saving->head, offset_of(saving));
}

static void end_section(struct saving *saving)
{
    pack_number(&saving->head, offset_of(saving));
}

static void put_section(struct saving *saving, const void *data, size_t size)
{
    begin_section(saving);
    put(saving, data, size);
    end_section(saving);
}

/* Hits. */

static int compare_ranges(const void *left, const void *right)
{
    return COMPARE(((const struct place_range *)left)->begin, ((const struct place_range *)right)->begin);
}

static void join_ranges(struct saving *saving)
{
    struct place_range *ranges = BYTES_ITEMS(&saving->ranges, struct place_range);
    const size_t count = BYTES_COUNT(&saving->ranges, struct place_range);
    size_t kept = 0;

    if (count)
        qsort(ranges, count, sizeof *ranges, compare_ranges);
    for (size_t i = 0; i < count; i++) {
        if (kept && ranges[i].begin <= ranges[kept - 1].end)
            ranges[kept - 1].end = MAX(ranges[kept - 1].end, ranges[i].end);
        else
            ranges[kept++] = ranges[i];
    }
    saving->joined_ranges = kept;
    saving->ranges.size = kept * sizeof *ranges;
}

static void note_range(struct saving *saving, uint32_t target, uint64_t begin, uint64_t end)
{
    bytes_append(&saving->ranges, &(struct place_range){ PLACE(target, begin), PLACE(target, end) },
                 sizeof(struct place_range));
    if (BYTES_COUNT(&saving->ranges, struct place_range) > 4 * saving->joined_ranges + 65536)
        join_ranges(saving);
}

static void note_letters(struct saving *saving, const struct row *row)
{
    const struct positions range =
        saving->report->detail == DETAIL_SCORE ? (struct positions){ 0 } : row_target_positions(row);
    const uint32_t target = row->hit->alignment.target_index;
    const uint64_t length = row->target.length;

    note_range(saving, target, range.start - (range.start > 0), MIN(range.end, length));
    if (range.end > length)
        note_range(saving, target, 0, MIN(range.end - length, length));
}

static void pack_hit(const struct row *row, struct bytes *out)
{
    const struct hit *hit = row->hit;
    const struct alignment *alignment = &hit->alignment;
    const unsigned flags = (alignment->is_reverse ? SAVED_REVERSE : 0) | (isnan(hit->bits) ? 0 : SAVED_SIGNIFICANCE) |
                           (hit->query_frame || hit->target_frame ? SAVED_FRAMES : 0) |
                           (hit->later_rounds ? SAVED_LATER_ROUNDS : 0);

    pack_number(out, flags);
    pack_number(out, alignment->target_index);
    pack_signed(out, alignment->score);
    if (flags & SAVED_SIGNIFICANCE) {
        pack_real(out, hit->bits);
        pack_real(out, hit->evalue);
        pack_real(out, hit->bias);
    }
    if (flags & SAVED_FRAMES) {
        pack_signed(out, hit->query_frame);
        pack_signed(out, hit->target_frame);
    }
    if (flags & SAVED_LATER_ROUNDS)
        pack_number(out, hit->later_rounds);
    if (row->report->detail == DETAIL_SCORE)
        return;
    pack_number(out, alignment->query_begin);
    pack_number(out, alignment->query_end);
    pack_number(out, alignment->target_begin);
    pack_number(out, alignment->target_end);
    pack_number(out, alignment->operation_count);
    for (uint32_t i = 0; i < alignment->operation_count; i++)
        pack_number(out, row->operations[i]);
}

static void put_hits(struct saving *saving)
{
    struct report_reader reader = { saving->report, .wants_significance = true, .group_bytes = WHOLE_GROUP_BYTES };
    const struct hit_group *group = &reader.group;
    struct row row = { .report = saving->report };
    struct bytes *out = &saving->pending;
    enum step step = STEP_DONE;

    begin_section(saving);
    while (!saving->has_failed && (step = report_read(&reader)) == STEP_PAUSED) {
        pack_number(out, (group->is_continued ? SAVED_CONTINUED : 0) | (group->is_truncated ? SAVED_TRUNCATED : 0) |
                             (group->may_be_truncated ? SAVED_MAY_BE_TRUNCATED : 0) |
                             (group->rounds ? SAVED_ROUNDS : 0) | (group->has_converged ? SAVED_CONVERGED : 0));
        if (group->rounds)
            pack_number(out, group->rounds);
        pack_number(out, group->query);
        pack_number(out, group->count);
        pack_number(out, MIN(group->primary, group->count));
        for (size_t i = 0; i < group->count; i++) {
            row_load(&row, group, i);
            pack_hit(&row, out);
            note_letters(saving, &row);
        }
        if (out->size >= RENDER_CHUNK_BYTES)
            flush(saving);
    }
    end_section(saving);
    join_ranges(saving);
    out->failed |= step == STEP_FAILED || saving->ranges.failed;
    report_reader_clear(&reader);
}

/* Sequences. */

static void put_queries(struct saving *saving)
{
    const struct sequence_set *set = saving->report->queries;
    const uint64_t letters = saving->report->detail == DETAIL_SCORE ? 0 : set->letter_count;

    pack_number(&saving->head, set->type);
    pack_number(&saving->head, set_is_rna(set));
    put_section(saving, set->starts, (set->count + 1) * sizeof *set->starts);
    put_section(saving, set->name_starts, (set->count + 1) * sizeof *set->name_starts);
    put_section(saving, set->names, set->name_starts[set->count]);
    put_section(saving, set->letters, letters);
    put_section(saving, set->qualities, set->qualities ? letters : 0);
}

static void list_names(const struct report *report, uint32_t index, bool with_reference, struct bytes *names)
{
    const struct named_sequence target = report_target(report, index);

    names->size = 0;
    bytes_append(names, target.id, strlen(target.id) + strlen(description_of(&target)) + 2);
    if (with_reference)
        report_write_reference_name(report, index, names);
    bytes_append_byte(names, 0);
}

/* One of the first four parts, each of which has something for each range or for each target's first. */
static void put_excerpt_part(struct saving *saving, enum excerpt_part part, bool with_references)
{
    const struct place_range *ranges = BYTES_ITEMS(&saving->ranges, struct place_range);
    const struct report *report = saving->report;
    struct bytes names = { 0 };
    uint64_t offset = 0;

    begin_section(saving);
    for (size_t i = 0; i < saving->joined_ranges; i++) {
        const uint32_t index = (uint32_t)(ranges[i].begin >> 32);
        const uint64_t size = ranges[i].end - ranges[i].begin;

        if (part == EXCERPT_LETTERS) {
            put(saving, report_target_letters(report, index, (uint32_t)ranges[i].begin), size);
        } else if (part == EXCERPT_STRETCHES) {
            put(saving, &(struct excerpt_stretch){ ranges[i].begin, offset },
                size ? sizeof(struct excerpt_stretch) : 0);
            offset += size;
        } else if (!i || ranges[i - 1].begin >> 32 != index) {
            const struct excerpt_target target = { index, report_target(report, index).length, offset };

            list_names(report, index, with_references, &names);
            put(saving, part == EXCERPT_NAMES ? names.data : (const void *)&target,
                part == EXCERPT_NAMES ? names.size : sizeof target);
            offset += names.size;
        }
    }
    end_section(saving);
    saving->pending.failed |= names.failed;
    bytes_free(&names);
}

static void put_excerpt(struct saving *saving)
{
    const struct target_summary summary = report_target_summary(saving->report);
    const bool with_references = report_offer(saving->report).formats & FORMAT_BIT(FORMAT_SAM);
    struct bytes references = { 0 };

    pack_number(&saving->head, summary.count);
    pack_number(&saving->head, summary.letters);
    pack_number(&saving->head, summary.is_rna);
    for (enum excerpt_part part = EXCERPT_TARGETS; part < EXCERPT_REFERENCES; part++)
        put_excerpt_part(saving, part, with_references);
    if (with_references)
        excerpt_pack_references(saving->report, &references);
    put_section(saving, references.data, references.size);
    saving->pending.failed |= references.failed;
    bytes_free(&references);
}

/* The head. */

static void pack_scoring(const struct scoring *scoring, struct bytes *out)
{
    pack_number(out, scoring->alphabet);
    pack_string(out, scoring->matrix_name ? scoring->matrix_name : "");
    pack_signed(out, scoring->match);
    pack_signed(out, scoring->mismatch);
    pack_signed(out, scoring->gap_open);
    pack_signed(out, scoring->gap_extend);
    pack_signed(out, scoring->scale);
    for (size_t query = 0; query < LETTER_CODES; query++)
        for (size_t target = 0; target < LETTER_CODES; target++)
            pack_signed(out, scoring->substitution[query][target]);
}

static void pack_settings(const struct result *result, struct bytes *out)
{
    const struct report *report = &result->report;

    pack_string(out, result->kind);
    pack_run(out, result->scoring.data, result->scoring.size);
    pack_run(out, result->stats.data, result->stats.size);
    pack_run(out, result->warnings.texts.data, result->warnings.texts.size);
    pack_number(out, result->warnings.count);
    pack_number(out, report->layout);
    pack_number(out, report->detail);
    pack_scoring(report->scoring, out);
    pack_number(out, report->translation.of_query);
    pack_number(out, report->translation.of_target);
    pack_number(out, report->translation.genetic_code);
    pack_number(out, report->has_evalues);
    pack_real(out, report->max_evalue);
    pack_real(out, report->lambda);
    pack_real(out, report->k);
    pack_number(out, report->dataset_count);
    for (size_t i = 0; i < report->dataset_count; i++) {
        pack_string(out, report->datasets[i].name);
        pack_number(out, report->datasets[i].first_target);
    }
}

bool result_save(const struct result *result, result_sink *sink, void *context, struct error *err)
{
    struct saving saving = { .report = &result->report, .sink = sink, .context = context, .err = err };

    saving.has_failed = !result_check(result, err);
    put(&saving, SAVED_MAGIC, strlen(SAVED_MAGIC));
    put(&saving, &(uint64_t){ SAVED_VERSION }, sizeof(uint64_t));
    pack_settings(result, &saving.head);
    put_hits(&saving);
    put_queries(&saving);
    put_excerpt(&saving);

    const uint64_t head_offset = offset_of(&saving);
    put(&saving, saving.head.data, saving.head.size);
    put(&saving, &head_offset, sizeof head_offset);
    saving.pending.failed |= saving.head.failed;
    flush(&saving);
    bytes_free(&saving.pending);
    bytes_free(&saving.head);
    bytes_free(&saving.ranges);
    return !saving.has_failed;
}
