/* Pairs the primers' sites. An amplicon begins where a primer matches the forward strand, and ends where one matches
 * the reverse strand further on. Sites are in order, so those that can end an amplicon lie together and are counted by
 * bisection: the time follows the sites and the listed amplicons, not the count. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/fields.h"
#include "engines/match/positions.h"
#include "kinds/pcr/task.h"

/* An amplicon's letters count against max_result_rows, as so many to a row. */
#define LETTERS_A_ROW 200
/* About the most that long-range PCR amplifies. */
#define LONGEST_FEASIBLE_SIZE 50000
/* A longer primer usually ends in an adapter or the like. */
#define LONGEST_WITHOUT_TAIL 35
/* A primer with more sites on one strand comes near any other by chance. */
#define MOST_TELLING_SITES 100

struct primer_sites {
    struct row_range opening, closing; /* On the forward and on the reverse strand. */
    uint64_t length;
};

struct pairing {
    const struct pcr_task *pcr;
    const struct match_problem *problem;
    struct primer_sites primers[2];
    unsigned primer_count; /* 1 if the two are the same. */
    uint64_t count;
    uint64_t wanted;    /* How many more to list. */
    struct bytes found; /* Those at one start. */
};

/* The first of the rows that starts at `position` or later. */
static const struct match_row *first_from(struct row_range rows, uint64_t position)
{
    while (rows.next != rows.end) {
        const struct match_row *middle = rows.next + (rows.end - rows.next) / 2;

        if (middle->start < position)
            rows.next = middle + 1;
        else
            rows.end = middle;
    }
    return rows.next;
}

/* Adds a copy of `amplicon` for each site of `closer` that starts from `from` to before `to`. `turn` is the circle's
 * length if those lie past its origin. */
static void close_amplicons(struct pairing *pairing, struct amplicon amplicon, const struct primer_sites *closer,
                            uint64_t from, uint64_t to, uint64_t turn)
{
    if (from >= to || closer->closing.next == closer->closing.end)
        return;
    const struct match_row *site = first_from(closer->closing, from);
    const struct match_row *end = first_from((struct row_range){ site, closer->closing.end }, to);

    pairing->count += end - site;
    for (uint64_t left = pairing->wanted; left && site != end; left--, site++) {
        amplicon.size = site->start + turn + closer->length - amplicon.start;
        amplicon.mismatches[1] = site->differences;
        bytes_append(&pairing->found, &amplicon, sizeof amplicon);
    }
}

/* Adds the amplicons that begin with this site of a primer. */
static void open_amplicons(struct pairing *pairing, unsigned opener, const struct match_row *site)
{
    const struct sequence_set *text = pairing->problem->text;
    const uint64_t record = record_holding(text, site->start), length = sequence_length(text, record);
    const uint64_t record_start = text->starts[record], record_end = record_start + length;
    const bool is_circular = match_is_circular(pairing->problem, record);

    for (unsigned closer = 0; closer < pairing->primer_count; closer++) {
        const struct primer_sites *sites = &pairing->primers[closer];
        const bool is_alone = opener == closer && pairing->primer_count == 2;
        const struct amplicon amplicon = { .start = site->start,
                                           .mismatches = { site->differences },
                                           .primed_by = is_alone ? PRIMED_BY_FORWARD + opener : PRIMED_BY_BOTH,
                                           .is_reverse = opener > closer };
        /* Primers may overlap, but each must reach past the other. */
        const uint64_t least = MAX(pairing->pcr->min_size, MAX(pairing->primers[opener].length, sites->length) + 1);
        const uint64_t most = MIN(pairing->pcr->max_size, length);

        if (least > most)
            continue;
        const uint64_t from = site->start + least - sites->length, to = site->start + most - sites->length + 1;
        close_amplicons(pairing, amplicon, sites, from, MIN(to, record_end), 0);
        if (is_circular && to > record_end)
            close_amplicons(pairing, amplicon, sites, MAX(from, record_end) - length, to - length, length);
    }
}

static int compare_at_one_start(const void *left, const void *right)
{
    const struct amplicon *a = left, *b = right;

    if (a->size != b->size)
        return COMPARE(a->size, b->size);
    return a->is_reverse != b->is_reverse ? COMPARE(a->is_reverse, b->is_reverse) : COMPARE(a->primed_by, b->primed_by);
}

static uint64_t next_opening(const struct primer_sites *primer)
{
    return primer->opening.next == primer->opening.end ? UINT64_MAX : primer->opening.next->start;
}

/* Takes the sites at the next start. False if none is left. */
static bool pair_next_start(struct pairing *pairing)
{
    const uint64_t start = MIN(next_opening(&pairing->primers[0]), next_opening(&pairing->primers[1]));

    for (unsigned opener = 0; start != UINT64_MAX && opener < 2; opener++)
        if (next_opening(&pairing->primers[opener]) == start)
            open_amplicons(pairing, opener, pairing->primers[opener].opening.next++);
    return start != UINT64_MAX;
}

static struct pairing pairing_of(const struct pcr_task *pcr, const struct site_state *sites, size_t pair)
{
    const struct pattern *primers = pattern_at(&pcr->sites.patterns, 2 * pair);
    struct pairing pairing = { .pcr = pcr,
                               .problem = &pcr->sites.matcher->problem,
                               .primer_count = primers[0].needles[0] == primers[1].needles[0] ? 1 : 2 };

    for (unsigned i = 0; i < pairing.primer_count; i++) {
        const uint32_t *needles = primers[i].needles;

        pairing.primers[i] = (struct primer_sites){ needle_rows(sites, needles[0]), needle_rows(sites, needles[1]),
                                                    needle_at(&pairing.problem->needles, needles[0])->length };
    }
    return pairing;
}

/* The least span from a site of one primer in `openings` to a later one of the other in `closings`, in one record and
 * with that one's `length`. With `wraps`, only spans across the origin of a linear record count. UINT64_MAX if none. */
static uint64_t least_span(const struct pairing *pairing, struct row_range openings, struct row_range closings,
                           uint64_t length, bool wraps)
{
    const struct sequence_set *text = pairing->problem->text;
    uint64_t least = UINT64_MAX;

    if (openings.end - openings.next > MOST_TELLING_SITES || closings.end - closings.next > MOST_TELLING_SITES)
        return least;
    for (const struct match_row *site = openings.next; site != openings.end; site++) {
        const uint64_t record = record_holding(text, site->start), turn = sequence_length(text, record);
        const struct match_row *next = first_from(closings, site->start + 1);
        const struct match_row *first = first_from(closings, text->starts[record]);
        const bool is_circular = match_is_circular(pairing->problem, record);

        if (!wraps && next != closings.end && next->start < text->starts[record + 1])
            least = MIN(least, next->start + length - site->start);
        if (wraps != is_circular && first != closings.end && first->start + length <= site->start)
            least = MIN(least, first->start + turn + length - site->start);
    }
    return least;
}

/* For a pair without amplicons. Only what the request left to a default counts as a cause. */
static void find_near_miss(const struct pairing *pairing, struct pair_result *result)
{
    const struct pcr_task *pcr = pairing->pcr;
    uint64_t facing = UINT64_MAX, around = UINT64_MAX, alongside = UINT64_MAX;
    bool may_have_tail = false;

    for (unsigned i = 0; i < pairing->primer_count; i++) {
        const struct primer_sites *one = &pairing->primers[i],
                                  *other = &pairing->primers[pairing->primer_count - 1 - i];

        facing = MIN(facing, least_span(pairing, one->opening, other->closing, other->length, false));
        around = MIN(around, least_span(pairing, one->opening, other->closing, other->length, true));
        if (one != other) {
            alongside = MIN(alongside, least_span(pairing, one->opening, other->opening, other->length, false));
            alongside = MIN(alongside, least_span(pairing, one->closing, other->closing, other->length, false));
        }
        may_have_tail |= one->length > LONGEST_WITHOUT_TAIL && one->opening.next == one->opening.end &&
                         one->closing.next == one->closing.end;
    }
    if (!pcr->has_own_max_size && facing > pcr->max_size && facing <= LONGEST_FEASIBLE_SIZE) {
        result->near_miss = MISS_TOO_LONG;
        result->missed_size = facing;
    } else if (pairing->problem->rules.topology == TOPOLOGY_AS_STATED && around <= pcr->max_size) {
        result->near_miss = MISS_ACROSS_ORIGIN;
        result->missed_size = around;
    } else if (alongside <= pcr->max_size && facing > pcr->max_size) {
        result->near_miss = MISS_SAME_STRAND;
    } else if (may_have_tail) {
        result->near_miss = MISS_TAIL;
    }
}

static struct pair_result count_amplicons(const struct pcr_task *pcr, const struct site_state *sites, size_t pair)
{
    const struct pattern *primers = pattern_at(&pcr->sites.patterns, 2 * pair);
    const struct pairing all_sites = pairing_of(pcr, sites, pair);
    struct pairing pairing = all_sites;

    while (pair_next_start(&pairing))
        continue;

    struct pair_result result = { .count = pairing.count, .listed = MIN(pairing.count, pcr->max_amplicons) };
    for (unsigned i = 0; i < 4; i++)
        result.lacks_sites |= sites->findings.counts[primers[i / 2].needles[i % 2]] > pcr->sites.bounds.per_needle;
    if (!result.count)
        find_near_miss(&all_sites, &result);
    return result;
}

static bool refuse_listing(const struct pcr_task *pcr, const struct pcr_state *state, size_t pair, struct error *err)
{
    return error_at(err, ERROR_LIMIT, "/max_amplicons",
                    "with the %" PRIu64
                    " amplicons of pair %zu, the result would pass max_result_rows, which allows %" PRIu64
                    " amplicons and %d letters for each; lower max_amplicons or max_size",
                    state->pairs[pair].count, pair + 1, pcr->limits.max_result_rows, LETTERS_A_ROW);
}

/* Fills the pair's part of the state's amplicons, and adds their sizes to `letters`. */
static bool list_amplicons(const struct pcr_task *pcr, struct pcr_state *state, size_t pair, uint64_t *letters,
                           struct error *err)
{
    struct amplicon *next = state->amplicons + state->pairs[pair].first;
    struct pairing pairing = pairing_of(pcr, &state->sites, pair);
    bool ok = true;

    for (pairing.wanted = state->pairs[pair].listed; ok && pairing.wanted && pair_next_start(&pairing);
         pairing.found.size = 0) {
        struct amplicon *found = BYTES_ITEMS(&pairing.found, struct amplicon);
        const size_t count = BYTES_COUNT(&pairing.found, struct amplicon);

        if (count > 1)
            qsort(found, count, sizeof *found, compare_at_one_start);
        for (size_t i = 0; i < count && pairing.wanted; i++, pairing.wanted--) {
            *next++ = found[i];
            *letters += found[i].size;
        }
        ok = bytes_check(&pairing.found, err) &&
             (*letters / LETTERS_A_ROW <= pcr->limits.max_result_rows || refuse_listing(pcr, state, pair, err));
    }
    bytes_free(&pairing.found);
    return ok;
}

/* Pairs that share a primer each go through its sites. */
static bool check_sites(const struct pcr_task *pcr, const struct pcr_state *state, struct error *err)
{
    const struct site_task *sites = &pcr->sites;
    uint64_t total = 0;

    for (size_t i = 0; i < sites->patterns.count; i++)
        total +=
            MIN(state->sites.findings.counts[pattern_at(&sites->patterns, i)->needles[0]], sites->bounds.per_needle);
    return total <= sites->bounds.total || sites->refuse_rows(sites, err);
}

bool pcr_pair_sites(const struct pcr_task *pcr, struct pcr_state *state, struct error *err)
{
    uint64_t letters = 0;

    if (!check_sites(pcr, state, err) || !(state->pairs = allocate(pcr_pair_count(pcr), sizeof *state->pairs, err)))
        return false;
    for (size_t pair = 0; pair < pcr_pair_count(pcr); pair++) {
        state->pairs[pair] = count_amplicons(pcr, &state->sites, pair);
        state->pairs[pair].first = state->amplicon_count;
        state->amplicon_count += state->pairs[pair].listed;
        if (state->amplicon_count > pcr->limits.max_result_rows)
            return refuse_listing(pcr, state, pair, err);
    }
    const uint64_t memory =
        pcr->sites.task.memory + state->sites.findings.rows.capacity + state->amplicon_count * sizeof *state->amplicons;
    if ((pcr->limits.max_job_memory && !check_limit(&pcr->limits, max_job_memory, memory, "/max_amplicons",
                                                    "the memory with all listed amplicons", err)) ||
        !(state->amplicons = allocate(state->amplicon_count, sizeof *state->amplicons, err)))
        return false;
    for (size_t pair = 0; pair < pcr_pair_count(pcr); pair++)
        if (!list_amplicons(pcr, state, pair, &letters, err))
            return false;
    return true;
}
