/* Needles are sorted into classes by their span: the letters in a row that a filter can rely on. A short span makes a
 * filter slow for every needle that shares it, while each further pass reads the text again, so the classes are cut
 * into the runs whose estimated costs add up to the least. The estimates only steer; any choice gives the same result.
 */
#include "engines/match/plan.h"

#include <math.h>
#include <stdlib.h>

#include "engines/match/pass_choice.h"

static const uint32_t class_spans[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128 };
#define CLASSES COUNT_OF(class_spans)
_Static_assert(SORT_COUNT *CLASSES < MATCH_MOST_PASSES,
               "each class of each sort may get a pass, and the fallback one more");

#define BITS_A_DIFFERENCE 5.0 /* Of surprise that a window loses. */
#define MOST_SURPRISE 6.0     /* Letters that the text lacks should not hide the others in an average. */

static void describe_letters(struct match_problem *problem)
{
    const enum match_alphabet alphabet = problem->needles.alphabet;
    const uint64_t *histogram = problem->text->histogram;
    uint64_t fitting[256] = { 0 };

    for (unsigned byte = 0; byte < 256; byte++) {
        if (alphabet != MATCH_DNA) {
            fitting[alphabet_letter(alphabet, byte)] += histogram[byte];
            problem->spellings[byte] = 1;
        } else if (histogram[byte] || (byte && strchr("ACGT", (int)byte))) {
            for (unsigned letter = 'A'; letter <= 'Z'; letter++)
                if (alphabet_fits(alphabet, letter, byte)) {
                    fitting[letter] += histogram[byte];
                    problem->spellings[letter] |= 1u << ((byte & BASE_BITS) >> 1);
                }
        }
    }
    if (problem->needles.has_classes) {
        fitting[CLASS_LETTER] = problem->text->letter_count / 2;
        problem->spellings[CLASS_LETTER] = 0;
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
        if (!spellings) {
            first = end;
            spellings = 1;
        }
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

uint32_t window_length(const struct needle_set *needles, uint32_t number, uint32_t words)
{
    const uint32_t *classes = needle_classes(needles, number),
                   most = MIN(needle_at(needles, number)->length, 32 * words);
    uint32_t length = classes ? 0 : most;

    while (length < most && !(classes[length] & CLASS_IS_OPTIONAL))
        length++;
    return length;
}

/* Adds what only general passes ask about a needle. One with optional letters has no parts at known places. */
static void describe_general(const struct match_problem *problem, uint32_t number, struct group *group)
{
    const uint8_t *letters = needle_letters(&problem->needles, number);
    const uint32_t *classes = needle_classes(&problem->needles, number), differences = problem->rules.max_differences;
    const uint32_t window = window_length(&problem->needles, number, window_words_for(differences, group->longest));
    double surprise = 0, optional = 0;

    for (uint32_t i = 0; i < window; i++)
        surprise += MIN(problem->surprise[letters[i]], MOST_SURPRISE);
    for (uint32_t i = 0; classes && i < group->longest; i++)
        optional += (classes[i] & CLASS_IS_OPTIONAL) != 0;
    if (optional > 0)
        group->span = 0;
    group->window_work = fmin(1, exp2(BITS_A_DIFFERENCE * differences - surprise)) * (1 + optional);
}

static struct group describe_needle(const struct match_problem *problem, uint32_t number)
{
    const struct needle *needle = needle_at(&problem->needles, number);
    const uint8_t *letters = needle_letters(&problem->needles, number);
    const uint8_t *masks = problem->needles.masks.data + (letters - problem->needles.letters.data);
    const uint32_t length = needle->length, parts = problem->rules.max_differences + 1;
    struct group group = {
        .count = 1, .span = length / parts, .shortest = length, .longest = length, .letters = length, .seeds = parts
    };

    for (uint32_t i = 0; i < length; i++) {
        const double surprise = MIN(problem->surprise[letters[i]], MOST_SURPRISE);

        group.surprise += surprise;
        if (masks[i]) {
            group.plain_surprise += surprise;
            group.plain_letters++;
        }
    }
    if (needle_sort_of(problem, number) == SORT_GENERAL)
        describe_general(problem, number, &group);
    if (!(needle->flags & (NEEDLE_IS_DEGENERATE | NEEDLE_HAS_CLASSES)))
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
        group->window_work += more->window_work;
    }
}

/* Fills the classes of each sort of needle in turn, and lists the members in that order. */
static bool classify(struct match_problem *problem, struct group classes[SORT_COUNT * CLASSES], struct error *err)
{
    const uint32_t count = problem->needles.count;
    uint8_t *class_of = allocate(count, 1, err);
    uint32_t next[SORT_COUNT * CLASSES], total = 0;

    if (!class_of || !(problem->members = allocate(count, sizeof *problem->members, err))) {
        free(class_of);
        return false;
    }
    for (uint32_t number = 0; number < count; number++) {
        const struct group own = describe_needle(problem, number);
        size_t class = CLASSES - 1;

        while (class_spans[class] > own.span)
            class -= 1;
        class_of[number] = class + CLASSES * needle_sort_of(problem, number);
        join(&classes[class_of[number]], &own);
    }
    for (size_t i = 0; i < SORT_COUNT * CLASSES; total += classes[i++].count)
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
    struct group classes[SORT_COUNT * CLASSES] = { 0 }, exact = { 0 };

    describe_letters(problem);
    if (!classify(problem, classes, err))
        return false;
    *plans = (struct match_plans){ 0 };
    for (enum match_machine machine = 0; machine < MACHINE_COUNT; machine++)
        for (enum needle_sort sort = 0; sort < SORT_COUNT; sort++)
            add_passes(&plans->of[machine], &(struct chooser){ problem, machine, sort }, classes + sort * CLASSES);
    for (size_t i = 0; i < CLASSES; i++) {
        join(&exact, &classes[SORT_EXACT * CLASSES + i]);
        plans->has_general |= classes[SORT_GENERAL * CLASSES + i].count;
    }
    if (exact.count)
        plans->fallback =
            pass_by_method(&(struct chooser){ problem, MACHINE_CPU, SORT_EXACT }, &exact, MATCH_AUTOMATON);
    return true;
}
