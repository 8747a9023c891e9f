/* Whatever a profile takes in, it finds more of in the next round. So it takes only what is surely homologous: no hit
 * that owes most of its score to bias, and of the others only their cores. */
#include "search/inclusion.h"

#include <math.h>
#include <stdlib.h>

/* A local alignment runs on past a domain's end while chance adds anything at all. Its core is its best stretch once
 * every pair of letters pays this share of the alignment's mean score. */
#define TOLL_SHARE 0.15

/* A hit, pair by pair. */
struct pairing {
    const struct search *search;
    struct query_profile profile;
    const uint8_t *target; /* The record. */
    const struct alignment *alignment;
    const uint32_t *operations;
};

static struct pairing pairing_of(const struct search *search, const struct hit_list *hits, const struct hit *hit)
{
    const struct alignment *alignment = &hit->alignment;
    const unsigned frame_index =
        hit->target_frame ? frame_offset(hit->target_frame) + (hit->target_frame < 0 ? 3 : 0) : 0;

    return (struct pairing){ search, query_profile_at(&search->profiles, alignment->query_index, alignment->is_reverse),
                             sequence_letters(search->database.records,
                                              target_record(&search->database, alignment->target_index, frame_index)),
                             alignment, hit_operations(hits, hit) };
}

struct core {
    uint32_t begin, end; /* Rows of the profile. */
    uint32_t target_begin, target_end;
};

static struct core core_of(const struct pairing *pairing)
{
    const struct alignment *alignment = pairing->alignment;
    const struct scoring *scoring = pairing->search->scoring;
    const double toll = TOLL_SHARE * alignment->score / (alignment->query_end - alignment->query_begin);
    uint32_t row = alignment->query_begin, column = alignment->target_begin, begin = row, target_begin = column;
    struct core core = { row, row, column, column };
    double running = 0, best = 0;

    for (uint32_t i = 0; i < alignment->operation_count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `operations` is NULL only if there are none. */
        const enum operation_kind kind = OPERATION_KIND(pairing->operations[i]);
        const uint32_t length = OPERATION_LENGTH(pairing->operations[i]);

        if (kind >= OPERATION_INSERTION) {
            running -= (double)scoring_gap_cost(scoring, length);
            *(kind == OPERATION_INSERTION ? &row : &column) += length;
            continue;
        }
        for (uint32_t left = length; left; left--, row++, column++) {
            begin = running > 0 ? begin : row;
            target_begin = running > 0 ? target_begin : column;
            running =
                MAX(running, 0) + query_profile_score(&pairing->profile, scoring, row, pairing->target[column]) - toll;
            if (running > best) {
                best = running;
                core = (struct core){ begin, row + 1, target_begin, column + 1 };
            }
        }
    }
    return core;
}

/* The alignment's columns are those of the query's forward strand. */
static void add_row(const struct pairing *pairing, struct core core, struct msa *msa)
{
    const struct alignment *alignment = pairing->alignment;
    const bool is_reverse = alignment->is_reverse;
    uint8_t *codes = is_reverse ? msa_add_row(msa, msa->columns - core.end, msa->columns - core.begin)
                                : msa_add_row(msa, core.begin, core.end);
    uint32_t row = alignment->query_begin, column = alignment->target_begin;

    for (uint32_t i = 0; codes && i < alignment->operation_count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `operations` is NULL only if there are none. */
        const enum operation_kind kind = OPERATION_KIND(pairing->operations[i]);

        for (uint32_t left = OPERATION_LENGTH(pairing->operations[i]); left; left--) {
            if (kind < OPERATION_INSERTION && row >= core.begin && row < core.end)
                codes[is_reverse ? core.end - 1 - row : row - core.begin] =
                    letter_code(is_reverse ? letter_complement(pairing->target[column]) : pairing->target[column]);
            row += kind != OPERATION_DELETION;
            column += kind != OPERATION_INSERTION;
        }
    }
}

/* What a member of the last profile scored for being one is left out of both sides. */
static bool owes_most_to_bias(const struct search *search, const struct hit *hit)
{
    const struct profile_fit *fit = query_fit(&search->profiles, hit->alignment.query_index);
    const double own_bits =
        fit ? query_membership(&search->profiles, hit).own_score * fit->statistics.lambda / M_LN2 : 0;

    return hit->bias - own_bits > hit->bits;
}

static void add_hit(const struct search *search, const struct hit_list *hits, const struct hit *hit, struct msa *msa,
                    struct bytes *members)
{
    const struct pairing pairing = pairing_of(search, hits, hit);
    const struct core core = core_of(&pairing);
    const struct profile_member member = { { locus_of(hit).track, core.target_begin, core.target_end },
                                           { .bits = (float)hit->bits } };
    if (owes_most_to_bias(search, hit) || core.begin == core.end)
        return;
    add_row(&pairing, core, msa);
    bytes_append(members, &member, sizeof member);
}

static int compare_loci(const void *left, const void *right)
{
    const struct profile_member *a = left, *b = right;

    return a->locus.track != b->locus.track ? COMPARE(a->locus.track, b->locus.track)
                                            : COMPARE(a->locus.begin, b->locus.begin);
}

/* The members are the alignment's last rows. */
static bool append_profile(const struct search *search, const struct query_profile *query, const struct msa *msa,
                           struct bytes *members, struct bytes *profile, struct error *err)
{
    const size_t count = BYTES_COUNT(members, struct profile_member);
    int32_t *own_scores = allocate(msa_row_count(msa), sizeof *own_scores, err);
    int8_t *scores = bytes_extend(profile, (size_t)query->length * SCORING_ROW);
    const bool ok = own_scores && bytes_check(profile, err) &&
                    profile_build(search->model, msa, query->letters, scores, own_scores, err);

    for (size_t i = 0; ok && i < count; i++)
        BYTES_ITEMS(members, struct profile_member)
    [i].membership.own_score = own_scores[msa_row_count(msa) - count + i];
    if (count)
        qsort(members->data, count, sizeof(struct profile_member), compare_loci);
    bytes_append(profile, members->data, members->size);
    free(own_scores);
    return ok && bytes_check(profile, err);
}

bool inclusion_build_profile(const struct search *search, uint32_t query, const struct hit_list *hits,
                             struct bytes *profile, struct error *err)
{
    const struct query_profile forward = query_profile_at(&search->profiles, query, 0);
    struct msa msa = { .columns = forward.length, .has_seed = !search->alignment };
    struct bytes members = { 0 };

    if (search->alignment)
        msa_add_rows(&msa, search->alignment);
    else
        msa_add_sequence(&msa, forward.letters);
    for (size_t i = 0; i < hit_list_count(hits); i++)
        add_hit(search, hits, hit_list_at(hits, i), &msa, &members);
    const bool ok = msa_check(&msa, err) && bytes_check(&members, err) &&
                    append_profile(search, &forward, &msa, &members, profile, err);

    msa_free(&msa);
    bytes_free(&members);
    return ok;
}
