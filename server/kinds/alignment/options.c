#include "kinds/alignment/options.h"

#include <inttypes.h>

#include "base/fields.h"
#include "kinds/sequence_field.h"
#include "seq/composition.h"

static bool read_free_ends(const json_t *ends, enum alignment_mode *mode, struct error *err)
{
    static const char *const names[] = { "query_start", "query_end", "target_start", "target_end", NULL };

    if (!json_is_array(ends))
        return error_at(err, ERROR_INVALID, "/free_ends",
                        "free_ends must be an array of any of query_start, query_end, target_start, target_end");
    for (size_t i = 0; i < json_array_size(ends); i++) {
        int end = 0;

        if (!value_choice(json_array_get(ends, i), "/free_ends", names, &end, err))
            return false;
        *mode |= FREE_QUERY_START << end;
    }
    return true;
}

static bool read_mode(const json_t *fields, enum alignment_mode *mode, struct error *err)
{
    static const char *const names[] = { "local", "global", "semiglobal", "overlap", NULL };
    static const enum alignment_mode modes[] = { MODE_LOCAL, MODE_GLOBAL, MODE_SEMIGLOBAL, MODE_OVERLAP };
    const json_t *ends = field_get(fields, "free_ends");
    int choice = 0;

    if (!field_choice(fields, "mode", names, &choice, err))
        return false;
    *mode = modes[choice];
    if (!ends || (json_is_array(ends) && !json_array_size(ends)))
        return true;
    if (*mode != MODE_GLOBAL)
        return error_at(err, ERROR_INVALID, "/free_ends", "free_ends needs mode global, but mode is %s", names[choice]);
    return read_free_ends(ends, mode, err);
}

static uint32_t complements_of(uint32_t codes)
{
    uint32_t with_complement = 0;

    for (uint8_t code = 1; code < LETTER_STOP; code++)
        if (codes & LETTER_BIT(letter_complement((uint8_t)letter_of_code(code))))
            with_complement |= CODE_BIT(code);
    return with_complement;
}

static bool read_strand(const json_t *fields, const struct alignment_inputs *inputs, bool dna_defaults_to_both,
                        struct alignment_options *options, struct error *err)
{
    enum { FORWARD, BOTH, AUTO };
    const char *const names[] = { "forward", "both", dna_defaults_to_both ? NULL : "auto", NULL };
    const uint32_t reversible = complements_of(inputs->scoring.letter_codes);
    const bool is_dna = inputs->scoring.alphabet == SEQUENCE_DNA;
    const bool is_translated = inputs->translation.of_query || inputs->translation.of_target;
    int choice = !is_dna && !is_translated ? FORWARD : dna_defaults_to_both ? BOTH : AUTO;

    if (!field_choice(fields, "strand", names, &choice, err))
        return false;
    options->both_strands = choice == BOTH || (choice == AUTO && is_translated);
    if (is_translated)
        return true;
    options->chooses_strand =
        choice == AUTO && is_dna && !(composition_codes(inputs->queries->histogram) & ~reversible);
    if (options->both_strands && !is_dna)
        return error_at(err, ERROR_INVALID, "/strand", "strand is both, but the sequences are protein, which has one");
    return !options->both_strands ||
           sequence_field_check_letters(inputs->queries, "query", reversible,
                                        "has a complement that is not in the matrix, and strand is both", err);
}

/* The most that the best path into any cell can cost: it may always come along gaps from a start that is allowed. */
static double costliest_path(const struct alignment_inputs *inputs, enum alignment_mode mode)
{
    const double query_gap = (double)scoring_gap_cost(&inputs->scoring, inputs->queries->longest);
    const double target_gap = (double)scoring_gap_cost(&inputs->scoring, inputs->targets->longest);

    if (mode == MODE_LOCAL)
        return 0;
    if (mode & FREE_QUERY_START && mode & FREE_TARGET_START)
        return MIN(query_gap, target_gap);
    return (mode & FREE_QUERY_START ? 0 : query_gap) + (mode & FREE_TARGET_START ? 0 : target_gap);
}

static bool check_score_range(const struct alignment_inputs *inputs, const struct alignment_options *options,
                              struct error *err)
{
    const struct scoring *scoring = &inputs->scoring;
    const double forward = costliest_path(inputs, options->mode);
    const bool may_reverse = options->both_strands || options->chooses_strand;
    const double reverse = costliest_path(inputs, alignment_mode_on_strand(options->mode, may_reverse));
    const double highest = (double)scoring->best * (double)MIN(inputs->queries->longest, inputs->targets->longest);
    const double lowest = MAX(forward, reverse) + 2.0 * scoring->gap_open - MIN(scoring->worst, 0);

    return MAX(highest, lowest) <= SCORING_MOST ||
           error_set(err, ERROR_LIMIT,
                     "scores could pass 32 bits: with sequences of %" PRIu64 " and %" PRIu64 " letters, and every "
                     "value times %d to make it whole, they could reach %.0f, and the most allowed is %d; use smaller "
                     "scores and penalties, or fewer decimals",
                     inputs->queries->longest, inputs->targets->longest, scoring->scale,
                     highest > lowest ? highest : -lowest, SCORING_MOST);
}

/* Whoever fits a genome into a read has swapped the two. */
static void warn_of_swapped_sides(const struct alignment_inputs *inputs, enum alignment_mode mode,
                                  struct warnings *warnings)
{
    enum { LEAST_LENGTH = 1000, LEAST_RATIO = 4 };
    const uint64_t mean = inputs->queries->letter_count / MAX(inputs->queries->count, 1);

    if (mode == MODE_SEMIGLOBAL && mean >= MAX(LEAST_LENGTH, LEAST_RATIO * inputs->targets->longest))
        warnings_add(warnings, "semiglobal fits the whole query into a target, but the queries are far longer than any "
                               "target; the two sides may be swapped");
}

bool alignment_options_parse(struct alignment_options *options, const struct request *request,
                             const struct alignment_inputs *inputs, bool dna_defaults_to_both_strands,
                             struct warnings *warnings, struct error *err)
{
    static const char *const details[] = {
        [DETAIL_SCORE] = "score", [DETAIL_CIGAR] = "cigar", [DETAIL_FULL] = "full", NULL
    };
    int detail = DETAIL_CIGAR;

    if (!read_mode(request->fields, &options->mode, err) ||
        !read_strand(request->fields, inputs, dna_defaults_to_both_strands, options, err) ||
        !field_choice(request->fields, "detail", details, &detail, err))
        return false;
    options->detail = (enum report_detail)detail;
    warn_of_swapped_sides(inputs, options->mode, warnings);
    return check_score_range(inputs, options, err);
}
