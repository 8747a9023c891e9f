/* Picks the letters of each needle that the rare-bytes kernel compares first. */
#include <math.h>

#include "engines/match/builders.h"

/* Probes are added until no more than this share of all positions is expected to pass them. */
#define PASSING_SHARE 4e-4
/* In a longer needle, evenly spread letters stand for the rest. */
#define MOST_LETTERS_WEIGHED 256

/* For each IUPAC code and low nibble, 1 where no letter of the text with that nibble fits. Returns a bit for each
 * code whose row lets through a letter that does not fit, as R does when it shares a nibble with B. */
static uint32_t fill_base_tables(uint8_t *tables, const uint64_t histogram[256])
{
    uint32_t blurred = 0;

    for (unsigned letter = 'A'; letter <= 'Z'; letter++) {
        uint32_t fitting = 0, unfitting = 0;

        for (unsigned byte = 'A'; byte <= 'z'; byte++)
            if (histogram[byte])
                *(alphabet_fits(MATCH_DNA, letter, byte) ? &fitting : &unfitting) |= 1u << byte % 16;
        for (unsigned i = 0; i < PROBE_TABLE_BYTES; i++)
            tables[(letter & 31) * PROBE_TABLE_BYTES + i] = !(fitting >> i % 16 & 1);
        blurred |= (uint32_t)((fitting & unfitting) != 0) << (letter & 31);
    }
    return blurred;
}

/* `chances[n]` is the chance that exactly n probes fail. Adds a probe, and returns the chance of at most `most`. */
static double add_chance(double chances[MOST_PROBES + 1], uint32_t most, double fitting)
{
    double passing = 0;

    for (uint32_t failed = MIN(most, MOST_PROBES) + 1; failed-- > 0;) {
        chances[failed] = chances[failed] * fitting + (failed ? chances[failed - 1] * (1 - fitting) : 0);
        passing += chances[failed];
    }
    return passing;
}

static struct probed_needle add_probes(struct bytes *probes, const struct match_problem *problem, uint32_t number,
                                       uint32_t blurred)
{
    const uint8_t *letters = needle_letters(&problem->needles, number);
    const uint32_t length = needle_at(&problem->needles, number)->length, weighed = MIN(length, MOST_LETTERS_WEIGHED);
    const bool is_dna = problem->needles.alphabet == MATCH_DNA;
    const bool has_fixed_end =
        problem->rules.max_differences && (problem->rules.fixed_start || problem->rules.fixed_end);
    struct probed_needle member = { number, BYTES_COUNT(probes, struct probe), 0, !has_fixed_end };
    double chances[MOST_PROBES + 1] = { 1 }, passing = 1;
    float scores[MOST_LETTERS_WEIGHED];

    for (uint32_t i = 0; i < weighed; i++)
        scores[i] = problem->surprise[letters[PART_START(length, weighed, i)]];
    while (member.probe_count < MIN(weighed, MOST_PROBES) && (passing > PASSING_SHARE || length <= 3)) {
        uint32_t best = 0;

        for (uint32_t i = 1; i < weighed; i++)
            best = scores[i] > scores[best] ? i : best;
        const uint32_t offset = PART_START(length, weighed, best);
        const uint8_t letter = letters[offset];
        const struct probe probe = { offset, letter, alphabet_mask(problem->needles.alphabet, letter), { 0 } };

        bytes_append(probes, &probe, sizeof probe);
        member.probe_count++;
        member.is_complete &= !(blurred >> (letter & 31) & 1);
        passing = add_chance(chances, problem->rules.max_differences, exp2f(-scores[best]));
        scores[best] = -1;
        /* In a language, a letter says much about its neighbours. */
        if (!is_dna && best > 0)
            scores[best - 1] *= 0.7f;
        if (!is_dna && best + 1 < weighed)
            scores[best + 1] *= 0.7f;
    }
    member.is_complete &= member.probe_count == length;
    return member;
}

bool rare_bytes_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    const uint32_t count = order->choice->member_count;
    struct probed_needle *members;
    uint8_t *tables;

    if (!(members = table_create(&built->tables[0], count * sizeof *members, err)) ||
        !(tables = table_create(&built->tables[2], 32 * PROBE_TABLE_BYTES, err)))
        return false;
    const uint32_t blurred = built->shape.is_dna ? fill_base_tables(tables, order->problem->text->histogram) : 0;
    for (uint32_t i = 0; i < count; i++)
        members[i] = add_probes(&built->tables[1], order->problem, order->members[i], blurred);
    return bytes_check(&built->tables[1], err);
}
