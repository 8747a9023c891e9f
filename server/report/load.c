/* Reads a saved result in place, in the order that save.c writes it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "report/excerpt.h"
#include "report/packing.h"
#include "report/saved.h"
#include "report/writer.h"

/* What a loaded result's report points to. */
struct loaded {
    struct text_view hits;
    struct scoring scoring;
    struct excerpt excerpt;
    struct sequence_set *queries;
    struct bytes datasets; /* struct report_dataset */
    void (*release)(void *owner);
    void *owner;
};

static void unpack_hit(struct unpacking *in, enum report_detail detail, uint32_t query, struct hit_list *list)
{
    const uint64_t flags = unpack_number(in);
    struct hit hit = { .alignment = { .query_index = query, .is_reverse = flags & SAVED_REVERSE },
                       .bits = NAN,
                       .evalue = NAN };
    struct alignment *alignment = &hit.alignment;

    alignment->target_index = (uint32_t)unpack_number(in);
    alignment->score = (int32_t)unpack_signed(in);
    if (flags & SAVED_SIGNIFICANCE) {
        hit.bits = unpack_real(in);
        hit.evalue = unpack_real(in);
        hit.bias = unpack_real(in);
    }
    if (flags & SAVED_FRAMES) {
        hit.query_frame = (int8_t)unpack_signed(in);
        hit.target_frame = (int8_t)unpack_signed(in);
    }
    if (flags & SAVED_LATER_ROUNDS)
        hit.later_rounds = (uint8_t)unpack_number(in);
    if (detail != DETAIL_SCORE) {
        alignment->query_begin = (uint32_t)unpack_number(in);
        alignment->query_end = (uint32_t)unpack_number(in);
        alignment->target_begin = (uint32_t)unpack_number(in);
        alignment->target_end = (uint32_t)unpack_number(in);
        alignment->operation_count = (uint32_t)unpack_number(in);
        alignment->first_operation = BYTES_COUNT(&list->operations, uint32_t);
    }
    for (uint32_t i = 0; i < alignment->operation_count && !in->has_failed; i++)
        bytes_append(&list->operations, &(uint32_t){ (uint32_t)unpack_number(in) }, sizeof(uint32_t));
    bytes_append(&list->hits, &hit, sizeof hit);
}

/* The reader's `item` is its offset among the hits. */
static bool read_group(struct report_reader *reader)
{
    const struct text_view hits = ((const struct loaded *)reader->report->source)->hits;
    struct unpacking in = { .rest = { hits.data + reader->item, hits.size - reader->item } };
    struct hit_group *group = &reader->group;

    if (!in.rest.size)
        return false;
    const uint64_t flags = unpack_number(&in);
    group->is_continued = flags & SAVED_CONTINUED;
    group->is_truncated = flags & SAVED_TRUNCATED;
    group->may_be_truncated = flags & SAVED_MAY_BE_TRUNCATED;
    group->has_converged = flags & SAVED_CONVERGED;
    group->rounds = flags & SAVED_ROUNDS ? (uint8_t)unpack_number(&in) : 0;
    group->query = (uint32_t)unpack_number(&in);
    uint64_t left = unpack_number(&in);
    for (group->primary = unpack_number(&in); left && !in.has_failed; left--)
        unpack_hit(&in, reader->report->detail, group->query, &reader->scratch);
    reader->scratch.hits.failed |= in.has_failed;
    reader->item = hits.size - in.rest.size;
    return true;
}

static void unpack_scoring(struct unpacking *in, struct scoring *scoring)
{
    scoring->alphabet = (enum sequence_type)unpack_number(in);
    const char *matrix_name = unpack_string(in);
    scoring->matrix_name = *matrix_name ? matrix_name : NULL;
    scoring->match = (int32_t)unpack_signed(in);
    scoring->mismatch = (int32_t)unpack_signed(in);
    scoring->gap_open = (int32_t)unpack_signed(in);
    scoring->gap_extend = (int32_t)unpack_signed(in);
    scoring->scale = (int32_t)unpack_signed(in);
    for (size_t query = 0; query < LETTER_CODES; query++)
        for (size_t target = 0; target < LETTER_CODES; target++)
            scoring->substitution[query][target] = (int32_t)unpack_signed(in);
}

static void copy_run(struct unpacking *in, struct bytes *copy)
{
    const struct text_view run = unpack_run(in);

    bytes_append(copy, run.data, run.size);
}

static void unpack_settings(struct unpacking *in, struct loaded *loaded, struct result *result)
{
    struct report *report = &result->report;

    result->kind = unpack_string(in);
    copy_run(in, &result->scoring);
    copy_run(in, &result->stats);
    copy_run(in, &result->warnings.texts);
    result->warnings.count = unpack_number(in);
    report->layout = (enum report_layout)unpack_number(in);
    report->detail = (enum report_detail)unpack_number(in);
    unpack_scoring(in, &loaded->scoring);
    report->translation.of_query = unpack_number(in);
    report->translation.of_target = unpack_number(in);
    report->translation.genetic_code = (uint8_t)unpack_number(in);
    report->has_evalues = unpack_number(in);
    report->max_evalue = unpack_real(in);
    report->lambda = unpack_real(in);
    report->k = unpack_real(in);
    report->dataset_count = unpack_number(in);
    for (size_t i = 0; i < report->dataset_count && !in->has_failed; i++) {
        struct report_dataset dataset = { .name = unpack_string(in) };

        dataset.first_target = unpack_number(in);
        bytes_append(&loaded->datasets, &dataset, sizeof dataset);
    }
    report->datasets = BYTES_ITEMS(&loaded->datasets, struct report_dataset);
}

static struct text_view unpack_section(struct unpacking *in, struct text_view saved)
{
    const uint64_t begin = unpack_number(in), end = unpack_number(in);

    in->has_failed |= begin > end || end > saved.size || begin % 8;
    return in->has_failed ? (struct text_view){ saved.data, 0 } : (struct text_view){ saved.data + begin, end - begin };
}

/* As much of a set as the writers read. */
static void unpack_queries(struct unpacking *in, struct text_view saved, struct sequence_set *view)
{
    view->type = (enum sequence_type)unpack_number(in);
    view->histogram['U'] = unpack_number(in);
    const struct text_view starts = unpack_section(in, saved);
    view->count = starts.size / sizeof *view->starts - 1;
    view->starts = (const void *)starts.data;
    view->name_starts = (const void *)unpack_section(in, saved).data;
    view->names = (const char *)unpack_section(in, saved).data;
    view->letters = unpack_section(in, saved).data;
    const struct text_view qualities = unpack_section(in, saved);
    view->qualities = qualities.size ? qualities.data : NULL;
}

static void unpack_excerpt(struct unpacking *in, struct text_view saved, struct excerpt *excerpt)
{
    excerpt->summary.count = unpack_number(in);
    excerpt->summary.letters = unpack_number(in);
    excerpt->summary.is_rna = unpack_number(in);
    for (size_t part = 0; part < EXCERPT_PARTS; part++)
        excerpt->parts[part] = unpack_section(in, saved);
}

static bool find_head(struct text_view saved, struct unpacking *head, struct error *err)
{
    uint64_t version, offset;

    if (saved.size < 3 * sizeof offset || memcmp(saved.data, SAVED_MAGIC, strlen(SAVED_MAGIC)) != 0)
        return error_set(err, ERROR_DAMAGED, "the stored result is not a list of hits");
    memcpy(&version, saved.data + strlen(SAVED_MAGIC), sizeof version);
    memcpy(&offset, saved.data + saved.size - sizeof offset, sizeof offset);
    if (version != SAVED_VERSION)
        return error_set(err, ERROR_DAMAGED, "the stored result has version %" PRIu64 ", and this server reads %d",
                         version, SAVED_VERSION);
    *head = (struct unpacking){ .rest = { saved.data, saved.size - sizeof offset } };
    unpack_bytes(head, offset);
    return true;
}

static void keep_storage(void *storage)
{
    (void)storage;
}

static void release_loaded(void *owner)
{
    struct loaded *loaded = owner;

    sequence_set_release(loaded->queries);
    bytes_free(&loaded->datasets);
    loaded->release(loaded->owner);
    free(loaded);
}

static bool unpack_result(struct text_view saved, struct loaded *loaded, struct result *result, struct error *err)
{
    struct sequence_set queries = { 0 };
    struct unpacking head;

    if (!find_head(saved, &head, err))
        return false;
    unpack_settings(&head, loaded, result);
    loaded->hits = unpack_section(&head, saved);
    unpack_queries(&head, saved, &queries);
    unpack_excerpt(&head, saved, &loaded->excerpt);
    if (head.has_failed || head.rest.size)
        return error_set(err, ERROR_DAMAGED, "the stored result's parts do not fit together");
    result->report.queries = loaded->queries = sequence_set_create(&queries, keep_storage, NULL, err);
    return loaded->queries && bytes_check(&loaded->datasets, err);
}

uint64_t result_writing_memory(uint64_t size, enum result_format format)
{
    enum { MOST_EXPANSION = 32 }; /* A hit or a call in memory, against the bytes that it is saved in. */

    return MIN(MOST_EXPANSION * size, 2 * WHOLE_GROUP_BYTES + format_writer(format)->most_own_bytes);
}

bool result_load(struct text_view saved, void (*release)(void *owner), void *owner, struct result *result,
                 struct error *err)
{
    struct loaded *loaded = allocate(1, sizeof *loaded, err);

    if (!loaded) {
        release(owner);
        return false;
    }
    *loaded = (struct loaded){ .release = release, .owner = owner };
    *result = (struct result){ .report = { .scoring = &loaded->scoring,
                                           .excerpt = &loaded->excerpt,
                                           .read_group = read_group,
                                           .source = loaded },
                               .release = release_loaded,
                               .owner = loaded };
    if (unpack_result(saved, loaded, result, err))
        return true;
    result_clear(result);
    return false;
}
