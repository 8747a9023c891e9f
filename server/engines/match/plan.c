/* Needles are sorted into classes by their span: the letters in a row that a filter can rely on. A short span makes a
 * filter slow for every needle that shares it, while each further pass reads the text again, so the classes are cut
 * into the runs whose estimated costs add up to the least. The estimates only steer; any choice gives the same result.
 */
#include "engines/match/plan.h"

#include <math.h>
#include <stdlib.h>

#include "engines/match/pass_choice.h"

static const uint32_t class_spans[] = { 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128 };
#define CLASSES COUNT_OF(class_spans)
_Static_assert(2 * CLASSES < MATCH_MOST_PASSES, "each class, exact or not, may get a pass, and the fallback one more");

#define MOST_SURPRISE 6.0 /* Letters that the text lacks should not hide the others in an average. */

static void describe_letters(struct match_problem *problem)
{
    const enum match_alphabet alphabet = problem->needles.alphabet;
    const uint64_t *histogram = problem->text->histogram;
    uint64_t fitting[256] = { 0 };

    for (unsigned byte = 0; byte < 256; byte++) {
        if (alphabet != MATCH_DNA)
            fitting[alphabet_letter(alphabet, byte)] += histogram[byte];
        else if (histogram[byte] || (byte && strchr("ACGT", (int)byte)))
            for (unsigned letter = 'A'; letter <= 'Z'; letter++)
                if (alphabet_fits(alphabet, letter, byte)) {
                    fitting[letter] += histogram[byte];
                    problem->spellings[letter] |= 1u << ((byte & BASE_BITS) >> 1);
                }
    }
    for (unsigned letter = 0; letter < 256; letter++)
        problem->surprise[letter] = log2f((float)(problem->text->letter_count + 1) / (float)(fitting[letter] + 1));
}

/* The longest run of `letters` that stands for at most MOST_SPELLINGS q-grams; adds how many to `seeds`. */
static uint32_t longest_window(const struct match_problem *problem, const uint8_t *letters, uint32_t length,
                               uint64_t *seeds)
{
    uint32_t best = 0, best_spellings = 0, spellings = 1;

    for (uint32_t first = 0, end = 1; end <= length; end++) {
        spellings *= __builtin_popcount(problem->spellings[letters[end - 1]]);
        while (spellings > MOST_SPELLINGS)
            spellings /= __builtin_popcount(problem->spellings[letters[first++]]);
        if (end - first > best) {
            best = end - first;
            best_spellings = spellings;
        }
    }
    *seeds += best_spellings;
    return best;
}

static struct group describe_needle(const struct match_problem *problem, uint32_t number)
{
    const struct needle *needle = needle_at(&problem->needles, number);
    const uint8_t *letters = needle_letters(&problem->needles, number);
    const uint32_t length = needle->length, parts = problem->max_mismatches + 1;
    struct group group = {
        .count = 1, .span = length / parts, .shortest = length, .longest = length, .letters = length, .seeds = parts
    };

    for (uint32_t i = 0; i < length; i++) {
        const double surprise = MIN(problem->surprise[letters[i]], MOST_SURPRISE);

        group.surprise += surprise;
        if (!needle->is_degenerate || alphabet_care(MATCH_DNA, letters[i])) {
            group.plain_surprise += surprise;
            group.plain_letters++;
        }
    }
    if (!needle->is_degenerate)
        return group;
    group.seeds = 0;
    for (uint32_t part = 0; part < parts; part++) {
        const uint32_t first = PART_START(length, parts, part), end = PART_START(length, parts, part + 1);
        const uint32_t window = longest_window(problem, letters + first, end - first, &group.seeds);

        group.span = MIN(group.span, window);
    }
    return group;
}

static void join(struct group *group, const struct group *more)
{
    if (!group->count)
        *group = *more;
    else if (more->count) {
        group->count += more->count;
        group->span = MIN(group->span, more->span);
        group->shortest = MIN(group->shortest, more->shortest);
        group->longest = MAX(group->longest, more->longest);
        group->letters += more->letters;
        group->seeds += more->seeds;
        group->surprise += more->surprise;
        group->plain_surprise += more->plain_surprise;
        group->plain_letters += more->plain_letters;
    }
}

/* Fills the exact needles' classes, then those of the others, and lists the members in that order. */
static bool classify(struct match_problem *problem, struct group classes[2 * CLASSES], struct error *err)
{
    const uint32_t count = problem->needles.count;
    uint8_t *class_of = allocate(count, 1, err);
    uint32_t next[2 * CLASSES], total = 0;

    if (!class_of || !(problem->members = allocate(count, sizeof *problem->members, err))) {
        free(class_of);
        return false;
    }
    for (uint32_t number = 0; number < count; number++) {
        const struct group own = describe_needle(problem, number);
        const bool is_exact = !problem->max_mismatches && !needle_at(&problem->needles, number)->is_degenerate;
        size_t class = CLASSES - 1;

        while (class_spans[class] > own.span)
            class -= 1;
        class_of[number] = class + (is_exact ? 0 : CLASSES);
        join(&classes[class_of[number]], &own);
    }
    for (size_t i = 0; i < 2 * CLASSES; total += classes[i++].count)
        next[i] = classes[i].first_member = total;
    for (uint32_t number = 0; number < count; number++)
        problem->members[next[class_of[number]]++] = number;
    free(class_of);
    return true;
}

/* Cuts the classes into the cheapest runs, and adds a pass for each. */
static void add_passes(struct match_plan *plan, const struct chooser *chooser, const struct group classes[CLASSES])
{
    const enum match_method asked = chooser->problem->method;
    const bool is_one_pass = asked == MATCH_QUICK_SEARCH || asked == MATCH_SET_HORSPOOL;
    struct run {
        struct pass_choice pass;
        size_t end;
        double total; /* With all runs after it. */
    } best[CLASSES + 1] = { 0 };

    for (size_t first = CLASSES; first-- > 0;) {
        struct group group = { 0 };

        best[first] = best[first + 1];
        for (size_t end = first + 1; classes[first].count && end <= CLASSES; end++) {
            if (!classes[end - 1].count)
                continue;
            join(&group, &classes[end - 1]);
            const struct pass_choice pass = pass_choose(chooser, &group);
            if (end == first + 1 || is_one_pass || pass.cost + best[end].total <= best[first].total)
                best[first] = (struct run){ pass, end, pass.cost + best[end].total };
        }
    }
    plan->cost += best[0].total;
    for (const struct run *run = best; run->end; run = best + run->end)
        plan->passes[plan->pass_count++] = run->pass;
}

bool match_plans_choose(struct match_plans *plans, struct match_problem *problem, struct error *err)
{
    struct group classes[2 * CLASSES] = { 0 }, exact = { 0 };

    describe_letters(problem);
    if (!classify(problem, classes, err))
        return false;
    *plans = (struct match_plans){ 0 };
    for (enum match_machine machine = 0; machine < MACHINE_COUNT; machine++) {
        add_passes(&plans->of[machine], &(struct chooser){ problem, machine, true }, classes);
        add_passes(&plans->of[machine], &(struct chooser){ problem, machine, false }, classes + CLASSES);
    }
    for (size_t i = 0; i < CLASSES; i++)
        join(&exact, &classes[i]);
    if (exact.count)
        plans->fallback = pass_by_method(&(struct chooser){ problem, MACHINE_CPU, true }, &exact, MATCH_AUTOMATON);
    return true;
}
