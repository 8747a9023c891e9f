#include "search/query_profile.h"

#include "search/frames.h"

bool query_profiles_init(struct query_profiles *profiles, const struct sequence_set *queries,
                         const struct search_parameters *parameters, const struct scoring *scoring, struct error *err)
{
    const struct translation translation = parameters->translation;
    const bool has_strands = parameters->both_strands && (translation.of_query || !translation.of_target);
    const unsigned per_query = (has_strands ? 2 : 1) * (translation.of_query ? 3 : 1);
    const struct reading reading = { translation.of_query ? translation.genetic_code : 0, .frames = per_query };

    *profiles = (struct query_profiles){ queries, frames_of(queries, reading, err), per_query,
                                         .is_translated = translation.of_query };
    for (size_t row = 0; row < LETTER_CODES; row++)
        for (size_t column = 0; column < LETTER_CODES; column++)
            profiles->row_maxima[row] = MAX(profiles->row_maxima[row], scoring->substitution[row][column]);
    return profiles->frames != NULL;
}

uint64_t query_profiles_memory(const struct query_profiles *profiles)
{
    return profiles->is_translated ? profiles->frames->letter_count + profiles->frames->count * sizeof(uint64_t) : 0;
}

struct query_profile query_profile_at(const struct query_profiles *profiles, uint32_t query, unsigned index)
{
    const uint64_t record = profiles->is_translated ? (uint64_t)query * profiles->per_query + index : query;

    return (struct query_profile){ .letters = sequence_letters(profiles->frames, record),
                                   .length = (uint32_t)sequence_length(profiles->frames, record),
                                   .is_reverse = !profiles->is_translated && index,
                                   .frame = profiles->is_translated ? frame_at(index) : 0 };
}

uint64_t query_rows(const struct query_profiles *profiles, uint32_t query)
{
    uint64_t rows = 0;

    for (unsigned index = 0; index < profiles->per_query; index++)
        rows += query_profile_at(profiles, query, index).length;
    return rows;
}

static uint8_t row_code(const struct query_profile *profile, uint32_t row)
{
    return letter_code(profile->is_reverse ? letter_complement(profile->letters[profile->length - 1 - row])
                                           : profile->letters[row]);
}

int64_t query_profile_bound(const struct query_profiles *profiles, const struct query_profile *profile, uint32_t begin,
                            uint32_t end)
{
    int64_t bound = 0;

    for (uint32_t row = begin; row < end; row++)
        bound += profiles->row_maxima[row_code(profile, row)];
    return bound;
}

static int32_t copy_score_of(const struct scoring *scoring, uint8_t code)
{
    const int32_t *row = scoring->substitution[code];

    if (scoring->alphabet != SEQUENCE_DNA)
        return row[code];
    return MAX(MAX(row[letter_code('A')], row[letter_code('C')]), MAX(row[letter_code('G')], row[letter_code('T')]));
}

/* Letters at either end that earn nothing, such as a final stop, are no part of a local alignment. */
int64_t query_profile_copy_score(const struct query_profile *profile, const struct scoring *scoring)
{
    int64_t sum = 0, trailing = 0;

    for (uint32_t row = 0; row < profile->length; row++) {
        const int32_t score = copy_score_of(scoring, row_code(profile, row));

        trailing += score;
        if (score > 0) {
            sum += sum ? trailing : score;
            trailing = 0;
        }
    }
    return sum;
}

uint64_t alignment_reach(const struct scoring *scoring, enum alignment_mode mode, uint64_t rows, int64_t bound)
{
    if (scoring->gap_extend == 0 || (mode & MODE_SEMIGLOBAL) != MODE_SEMIGLOBAL)
        return UINT64_MAX;
    return rows +
           (uint64_t)((bound + (mode == MODE_LOCAL ? 0 : scoring_gap_cost(scoring, rows))) / scoring->gap_extend);
}
