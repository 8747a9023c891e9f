#include "search/assess.h"

#include <math.h>

#include "search/sum_gain.h"

/* One score has E-values up to some twenty times apart, in the shortest targets and in long ones. */
#define DOUBTFUL_NATS 3

static bool allows_empty_alignment(enum alignment_mode mode)
{
    return (mode & FREE_QUERY_START && mode & FREE_TARGET_END) || (mode & FREE_TARGET_START && mode & FREE_QUERY_END);
}

static int64_t copy_score_of(const struct search *search, uint32_t query)
{
    const struct query_profile profile = query_profile_at(&search->profiles, query, 0);
    const int64_t score = search->parameters.keeps_copies ? query_profile_copy_score(&profile, search->scoring) : 0;

    return score > 0 ? score : INT64_MAX;
}

static int32_t least_significant_score(struct threshold_memo *last, const struct search_space *space, double max_evalue)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal values in other bytes only cost a search. */
    if (last->max_evalue != max_evalue || memcmp(&last->space, space, sizeof *space) != 0)
        *last = (struct threshold_memo){ *space, max_evalue, evalue_least_score(space, max_evalue) };
    return last->score;
}

void assessor_init(struct assessor *assessor, const struct search *search, const struct statistics *statistics,
                   uint32_t query, struct threshold_memo *memo)
{
    const struct search_parameters *parameters = &search->parameters;
    const int32_t least = parameters->min_score, by_score = parameters->has_min_score ? least : INT32_MAX;

    *assessor = (struct assessor){ .search = search,
                                   .query = query,
                                   .copy_score = copy_score_of(search, query),
                                   .least_score = least,
                                   .in_doubt = { by_score, by_score } };
    if (!parameters->has_evalues)
        return;

    const bool has_threshold = isfinite(parameters->max_evalue);
    const uint32_t length = query_profile_at(&search->profiles, query, 0).length;
    assessor->fit = query_fit(&search->profiles, query);
    assessor->space =
        search_space_of(assessor->fit ? &assessor->fit->statistics : statistics, MAX(length, 1), search->size);

    const int32_t significant =
        least_significant_score(memo, &assessor->space, has_threshold ? parameters->max_evalue : SIGNIFICANT_EVALUE);
    const int32_t with_gain =
        search_sums_alignments(search) ? sum_gain_least_score(assessor->fit, significant) : significant;

    assessor->in_doubt.from = (int32_t)MAX(least, MIN(with_gain, assessor->copy_score));
    assessor->in_doubt.below =
        (int32_t)fmin(significant + DOUBTFUL_NATS / assessor->space.statistics.lambda, INT32_MAX);
    if (has_threshold)
        assessor->least_score = assessor->in_doubt.from;
}

int32_t assessor_least_score(const struct assessor *assessor, const struct query_profile *profile)
{
    const enum alignment_mode mode = alignment_mode_on_strand(assessor->search->parameters.mode, profile->is_reverse);

    return allows_empty_alignment(mode) ? MAX(assessor->least_score, 1) : assessor->least_score;
}

static struct verdict verdict_on(const struct assessor *assessor, int32_t score, double bias, double evalue)
{
    const struct search_parameters *parameters = &assessor->search->parameters;
    const bool is_enough = score >= assessor->least_score;

    if (!parameters->has_evalues)
        return (struct verdict){ score, NAN, is_enough, is_enough && parameters->has_min_score };

    const bool passes = is_enough && (evalue <= parameters->max_evalue || score >= assessor->copy_score);
    return (struct verdict){ bit_score(&assessor->space.statistics, score, bias), evalue, passes,
                             passes && (isfinite(parameters->max_evalue) || evalue <= SIGNIFICANT_EVALUE) };
}

struct verdict assess_prospect(const struct assessor *assessor, int32_t score, uint64_t residues)
{
    const struct search_parameters *parameters = &assessor->search->parameters;
    const double limit = isfinite(parameters->max_evalue) ? parameters->max_evalue : SIGNIFICANT_EVALUE;
    const double most_gain = search_sums_alignments(assessor->search) ? sum_gain_most(assessor->fit, score) : 0;
    const bool is_within = parameters->has_evalues && score >= assessor->in_doubt.from &&
                           evalue_is_within(&assessor->space, score, -most_gain, residues, limit);

    return verdict_on(assessor, score, -most_gain, is_within ? limit : INFINITY);
}

/* Allows for the three decimals that a table prints. */
static bool reaches(uint64_t part, uint64_t whole, double per_cent)
{
    return 100.0 * (double)part >= (per_cent - 0.0005) * (double)whole && (part || per_cent == 0);
}

static bool passes_filters(const struct search *search, const struct hit *hit, const uint32_t *operations)
{
    const struct search_parameters *parameters = &search->parameters;
    const struct alignment *alignment = &hit->alignment;

    if (!has_filters(parameters))
        return true;
    const struct alignment_counts counts = cigar_count(operations, alignment->operation_count);
    return reaches(counts.identities, counts.length, parameters->min_identity) &&
           reaches((uint64_t)(alignment->query_end - alignment->query_begin) * (hit->query_frame ? 3 : 1),
                   sequence_length(search->profiles.queries, alignment->query_index), parameters->min_query_coverage) &&
           reaches((uint64_t)(alignment->target_end - alignment->target_begin) * (hit->target_frame ? 3 : 1),
                   sequence_length(search->database.targets, alignment->target_index), parameters->min_target_coverage);
}

/* Sets the hit's bias, and returns the bits that it loses in all. `alignment` lies in the record.
 *
 * A member of the profile is worth what the other members make of it. If that is less than it was worth in the last
 * round, it keeps that, less one bit for having had two chances. */
static double correct_hit(const struct assessor *assessor, const struct bias_model *model,
                          const struct query_profile *profile, uint32_t record, const struct alignment *alignment,
                          const uint32_t *operations, struct hit *hit)
{
    const struct search *search = assessor->search;
    const struct sequence_set *records = search->database.records;
    const struct statistics *statistics = &assessor->space.statistics;
    const struct membership membership = query_membership(&search->profiles, hit);
    const struct scored_letters query = { profile->letters, profile->scores, profile->length, statistics->lambda,
                                          membership.own_score };

    hit->bias = bias_of_profile(model, &query, sequence_letters(records, record),
                                (uint32_t)sequence_length(records, record), alignment, operations);
    const double gain =
        search_sums_alignments(search) ? sum_gain(search->model, assessor->fit, alignment, hit->bias) : 0;

    if (membership.bits > 0) {
        const double gained = bit_score(statistics, alignment->score, -gain) - (membership.bits - 1);

        hit->bias = fmin(hit->bias, fmax(ceil(10 * gained) / 10, 0));
    }
    return hit->bias - gain;
}

struct assessed_hit assess_alignment(const struct assessor *assessor, const struct bias_model *model, unsigned matrix,
                                     const struct alignment *alignment, const uint32_t *operations)
{
    const struct search *search = assessor->search;
    const struct target_database *database = &search->database;
    const uint32_t target = alignment->target_index;
    const struct query_profile profile =
        query_profile_at(&search->profiles, assessor->query, matrix_profile(search, matrix));
    const struct record_place place = { matrix_frame_index(search, matrix), alignment->target_begin };
    const struct record_place first = target_first_turn(database, target, place);
    const uint32_t record = target_record(database, target, place.frame_index);
    struct assessed_hit assessed = { .hit = { *alignment, .query_frame = profile.frame,
                                              .target_frame = target_frame(database, first.frame_index) },
                                     .matrix = (uint8_t)matrix };
    struct hit *hit = &assessed.hit;

    hit->alignment.target_begin = (uint32_t)first.position;
    hit->alignment.target_end -= (uint32_t)(place.position - first.position);
    const double loss = model ? correct_hit(assessor, model, &profile, record, alignment, operations, hit) : 0;

    assessed.verdict = verdict_on(assessor, alignment->score, loss,
                                  search->parameters.has_evalues ? evalue_of(&assessor->space, alignment->score, loss,
                                                                             target_residues(database, target))
                                                                 : NAN);
    hit->bits = search->parameters.has_evalues ? assessed.verdict.merit : NAN;
    hit->evalue = assessed.verdict.evalue;
    assessed.passes_filters = passes_filters(search, hit, operations);
    return assessed;
}
