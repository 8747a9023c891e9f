#include "search/query_profile.h"

#include "score/profile.h"
#include "search/frames.h"

/* For each entry follow its members, the forward strand's scores, and perhaps the minus strand's scores and letters. */
struct profile_table {
    uint64_t first_place;
    struct table_entry {
        struct profile_fit fit;
        uint64_t offset, member_count; /* The offset is that of the scores. */
    } entries[];
};

bool query_profiles_init(struct query_profiles *profiles, const struct sequence_set *queries,
                         const struct search_parameters *parameters, const struct scoring *scoring, struct error *err)
{
    const struct translation translation = parameters->translation;
    const bool has_strands = parameters->both_strands && (translation.of_query || !translation.of_target);
    const unsigned per_query = (has_strands ? 2 : 1) * (translation.of_query ? 3 : 1);
    const struct reading reading = { translation.of_query ? translation.genetic_code : 0, .frames = per_query };

    *profiles = (struct query_profiles){ queries, frames_of(queries, reading, err), .per_query = per_query,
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

void profile_table_begin(struct bytes *table, uint32_t first_place, uint32_t count)
{
    const size_t size = sizeof(struct profile_table) + count * sizeof(struct table_entry);
    struct profile_table *head = bytes_extend(table, size);

    if (!head)
        return;
    memset(head, 0, size);
    head->first_place = first_place;
}

void profile_table_add(struct bytes *table, const struct query_profiles *profiles, uint32_t query,
                       const struct bytes *profile, const struct profile_fit *fit)
{
    const uint32_t length = (uint32_t)sequence_length(profiles->queries, query);
    const int8_t *scores = BYTES_ITEMS(profile, int8_t);
    const size_t size = (size_t)length * SCORING_ROW;

    bytes_append(table, scores + size, profile->size - size);
    const size_t offset = table->size, room = profiles->per_query == 1 ? size : 2 * size + round_up(length, 8);
    int8_t *forward = bytes_extend(table, room);

    if (!forward)
        return;
    struct profile_table *head = BYTES_ITEMS(table, struct profile_table);
    head->entries[profiles->places[query] - head->first_place] =
        (struct table_entry){ *fit, offset, (profile->size - size) / sizeof(struct profile_member) };
    memcpy(forward, scores, size);
    if (profiles->per_query == 1)
        return;
    profile_reverse_complement(scores, length, forward + size);
    for (size_t row = 0; row < room - 2 * size; row++)
        forward[2 * size + row] =
            (int8_t)(row < length ? letter_complement(sequence_letters(profiles->queries, query)[length - 1 - row])
                                  : 0);
}

static const struct table_entry *entry_of(const struct query_profiles *profiles, uint32_t query)
{
    return &profiles->table->entries[profiles->places[query] - profiles->table->first_place];
}

const struct profile_fit *query_fit(const struct query_profiles *profiles, uint32_t query)
{
    return profiles->table ? &entry_of(profiles, query)->fit : NULL;
}

struct locus locus_of(const struct hit *hit)
{
    const struct alignment *alignment = &hit->alignment;

    return (struct locus){ (uint64_t)alignment->target_index << 8 |
                               (uint8_t)(2 * hit->target_frame + alignment->is_reverse),
                           alignment->target_begin, alignment->target_end };
}

uint32_t locus_overlap(struct locus a, struct locus b)
{
    const uint32_t begin = MAX(a.begin, b.begin), end = MIN(a.end, b.end);

    return a.track == b.track && begin < end ? end - begin : 0;
}

struct membership query_membership(const struct query_profiles *profiles, const struct hit *hit)
{
    if (!profiles->table)
        return (struct membership){ 0 };
    const struct table_entry *entry = entry_of(profiles, hit->alignment.query_index);
    const struct profile_member *end =
        (const struct profile_member *)((const uint8_t *)profiles->table + entry->offset);
    const struct profile_member *member = end - entry->member_count;
    const struct locus locus = locus_of(hit);
    int64_t sum = 0;
    float bits = 0;

    for (size_t count = entry->member_count; count;) {
        const bool is_before = member[count / 2].locus.track < locus.track;

        member += is_before ? count / 2 + 1 : 0;
        count = is_before ? (count - 1) / 2 : count / 2;
    }
    for (; member < end && member->locus.track == locus.track && member->locus.begin < locus.end; member++) {
        const int64_t shared = locus_overlap(member->locus, locus), length = member->locus.end - member->locus.begin;

        sum += member->membership.own_score * shared / length;
        bits = 2 * shared > length ? MAX(bits, member->membership.bits) : bits;
    }
    return (struct membership){ (int32_t)MIN(sum, hit->alignment.score), bits };
}

static struct query_profile profile_in_table(const struct query_profiles *profiles, uint32_t query, bool is_minus)
{
    const uint32_t length = (uint32_t)sequence_length(profiles->queries, query);
    const uint8_t *forward = (const uint8_t *)profiles->table + entry_of(profiles, query)->offset;
    const size_t size = (size_t)length * SCORING_ROW;

    return (struct query_profile){ .letters =
                                       is_minus ? forward + 2 * size : sequence_letters(profiles->queries, query),
                                   .length = length,
                                   .scores = (const int8_t *)forward + (is_minus ? size : 0),
                                   .is_minus = is_minus };
}

struct query_profile query_profile_at(const struct query_profiles *profiles, uint32_t query, unsigned index)
{
    const uint64_t record = profiles->is_translated ? (uint64_t)query * profiles->per_query + index : query;

    if (profiles->table)
        return profile_in_table(profiles, query, index);
    return (struct query_profile){ .letters = sequence_letters(profiles->frames, record),
                                   .length = (uint32_t)sequence_length(profiles->frames, record),
                                   .is_reverse = !profiles->is_translated && index,
                                   .frame = profiles->is_translated ? frame_at(index) : 0,
                                   .is_minus = !profiles->is_translated && index };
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

int32_t query_profile_score(const struct query_profile *profile, const struct scoring *scoring, uint32_t row,
                            uint8_t letter)
{
    return profile->scores ? profile->scores[(size_t)row * SCORING_ROW + letter_code(letter)]
                           : scoring->substitution[row_code(profile, row)][letter_code(letter)];
}

static int8_t row_maximum(const int8_t *scores)
{
    int8_t most = 0;

    for (size_t code = 0; code < SCORING_ROW; code++)
        most = (int8_t)MAX(most, scores[code]);
    return most;
}

int64_t query_profile_bound(const struct query_profiles *profiles, const struct query_profile *profile, uint32_t begin,
                            uint32_t end)
{
    int64_t bound = 0;

    for (uint32_t row = begin; row < end; row++)
        bound += profile->scores ? row_maximum(profile->scores + (size_t)row * SCORING_ROW)
                                 : profiles->row_maxima[row_code(profile, row)];
    return bound;
}

static int32_t copy_score_of(const struct query_profile *profile, const struct scoring *scoring, uint32_t row)
{
    if (scoring->alphabet != SEQUENCE_DNA || profile->scores)
        return query_profile_score(profile, scoring, row, (uint8_t)letter_of_code(row_code(profile, row)));

    const int32_t *scores = scoring->substitution[row_code(profile, row)];
    return MAX(MAX(scores[letter_code('A')], scores[letter_code('C')]),
               MAX(scores[letter_code('G')], scores[letter_code('T')]));
}

/* Letters at either end that earn nothing, such as a final stop, are no part of a local alignment. */
int64_t query_profile_copy_score(const struct query_profile *profile, const struct scoring *scoring)
{
    int64_t sum = 0, trailing = 0;

    for (uint32_t row = 0; row < profile->length; row++) {
        const int32_t score = copy_score_of(profile, scoring, row);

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
