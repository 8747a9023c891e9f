#include "tests/oracle/search.h"

#include <stdlib.h>

struct target_search {
    const struct oracle_search *search;
    const char *query;
    const uint8_t *letters;
    uint32_t length;
    bool *is_covered[2];
    bool has_hit[2];
};

/* Letters `begin` to `end` as a target of their own; false if the mode lets no alignment lie within them. */
static bool make_pair(const struct target_search *target, bool is_reverse, uint32_t begin, uint32_t end,
                      struct pair *pair)
{
    unsigned mode = target->search->modes[is_reverse];

    if (mode != MODE_LOCAL) {
        if ((begin > 0 && !(mode & FREE_TARGET_START)) || (end < target->length && !(mode & FREE_TARGET_END)))
            return false;
        mode &= ~((begin > 0 ? FREE_QUERY_START : 0u) | (end < target->length ? FREE_QUERY_END : 0u));
    }
    *pair = (struct pair){ (const uint8_t *)target->query,
                           target->letters + begin,
                           (uint32_t)strlen(target->query),
                           end - begin,
                           (uint8_t)mode,
                           is_reverse };
    return true;
}

/* The best alignment in what is uncovered; its operations go to `scratch`. */
static bool find_next(const struct target_search *target, struct alignment_list *scratch, struct alignment *best)
{
    bool is_found = false;

    for (size_t strand = 0; strand < target->search->strands; strand++) {
        for (uint32_t begin = 0, end; begin < target->length; begin = end + 1) {
            struct pair pair;

            for (end = begin; end < target->length && !target->is_covered[strand][end];)
                end++;
            if (end == begin || !make_pair(target, strand, begin, end, &pair))
                continue;
            const int32_t score = oracle_find_end(target->search->scoring, &pair).score;
            if (score < target->search->least_scores[strand] || (is_found && score <= best->score))
                continue;
            struct alignment found = *oracle_align(target->search->scoring, &pair, scratch);
            if (found.target_begin == found.target_end && target->has_hit[strand])
                continue;
            found.is_reverse = strand;
            found.target_begin += begin;
            found.target_end += begin;
            *best = found;
            is_found = true;
        }
    }
    return is_found;
}

static int compare_hits(const void *left, const void *right)
{
    const struct alignment *a = left, *b = right;
    const int64_t keys[][2] = { { b->score, a->score },
                                { a->target_index, b->target_index },
                                { a->target_begin, b->target_begin },
                                { a->is_reverse, b->is_reverse } };

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

void oracle_search(const struct oracle_search *search, const char *query, const struct sequence_set *targets,
                   struct alignment_list *hits)
{
    for (uint32_t index = 0; index < targets->count; index++) {
        const uint32_t length = (uint32_t)sequence_length(targets, index);
        bool *is_covered = calloc(2 * (size_t)length, sizeof *is_covered);
        struct target_search target = {
            search,          query, sequence_letters(targets, index), length, { is_covered, is_covered + length },
            { false, false }
        };
        struct alignment_list scratch = { 0 };
        struct alignment hit;

        if (!is_covered)
            abort();
        for (size_t taken = 0; taken < search->hits_per_target && find_next(&target, &scratch, &hit); taken++) {
            hit.target_index = index;
            alignment_list_add(hits, &hit, alignment_operations(&scratch, &hit));
            target.has_hit[hit.is_reverse] = true;
            memset(target.is_covered[hit.is_reverse] + hit.target_begin, true, hit.target_end - hit.target_begin);
        }
        alignment_list_free(&scratch);
        free(is_covered);
    }
    if (alignment_list_count(hits))
        qsort(hits->alignments.data, alignment_list_count(hits), sizeof(struct alignment), compare_hits);
    hits->alignments.size = MIN(alignment_list_count(hits), search->top) * sizeof(struct alignment);
}
