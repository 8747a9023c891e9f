/* Needles are sorted into classes by their span: the letters in a row that a filter can rely on. A short span makes a
 * filter slow for every needle that shares it, while each further pass reads the text again, so the classes are cut
 * into the runs whose estimated costs add up to the least. The estimates only steer; any choice gives the same result.
 */
#include "compute/match/plan.h"

#include <math.h>
#include <stdlib.h>

static const uint32_t class_spans[] = { 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 48, 64, 128 };
#define CLASSES COUNT_OF(class_spans)
_Static_assert(2 * CLASSES < MATCH_MOST_PASSES, "each class, exact or not, may get a pass, and the fallback one more");

/* Cycles of one CPU core. */
#define READ_CYCLES 0.15 /* For each letter that comes from memory. */
#define NIBBLE_CYCLES 0.1
#define CANDIDATE_CYCLES 20.0
#define SUSPECT_CYCLES 6.0
#define TRIE_LETTER_BUILD_CYCLES 150.0
#define WINDOW_BUILD_CYCLES 3000.0
#define ENTRY_BUILD_CYCLES 80.0

#define MOST_SURPRISE 6.0 /* Letters that the text lacks should not hide the others in an average. */
#define MOST_NIBBLE_NEEDLES 256
#define AMPLE_ENTRIES (1u << 22) /* Past this, a longer stride is not worth its memory. */

/* Some needles, summed up. */
struct group {
    uint32_t first_member, count;
    uint32_t span, shortest, longest;
    uint64_t letters;
    uint64_t seeds; /* Parts, times the q-grams that each may stand for. */
    double surprise, plain_surprise, plain_letters;
};

struct chooser {
    const struct match_problem *problem;
    enum kernel_family family;
    bool is_exact;
};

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

/* The chance that so many plain letters of one needle stand at a given position. In a large alphabet, such as
 * English, neighbours depend on each other, and each further letter tells less. */
static double chance_of(const struct group *group, double letters)
{
    const double bits = group->plain_letters > 0 ? group->plain_surprise / group->plain_letters : 2;

    return exp2(-bits * (bits < 2.5 ? letters : pow(letters, 0.78)));
}

static double per_letter(const struct chooser *chooser, double cycles)
{
    return cycles / (double)(chooser->problem->text->letter_count + 1);
}

static double mean_length(const struct group *group)
{
    return (double)group->letters / group->count;
}

static double rare_bytes_cost(const struct chooser *chooser, const struct group *group)
{
    const double bits = group->surprise / (double)group->letters + 0.01, mismatches = chooser->problem->max_mismatches;
    const double forgiven = mismatches * (bits + 2.3);
    const double probes = fmin(fmin(mean_length(group), MOST_PROBES), ceil((11 + forgiven) / bits));
    const double passing = fmin(1, exp2(forgiven - probes * bits));
    const double check = probes == mean_length(group) ? 0.05 : CANDIDATE_CYCLES + passing * mean_length(group) / 4;

    return READ_CYCLES / 2 + group->count * (0.035 * probes + 0.02 + passing * check) +
           per_letter(chooser, 10 * (double)group->letters);
}

static double nibble_tables_cost(const struct group *group)
{
    const double buckets = fmin(group->count, NIBBLE_BUCKETS), sharing = ceil(group->count / buckets);
    const double window = fmin(group->span, NIBBLE_WINDOW);
    const double passing = buckets * fmin(1, chance_of(group, window) * pow(sharing, 0.8 * window));

    return READ_CYCLES + NIBBLE_CYCLES + passing * (CANDIDATE_CYCLES + SUSPECT_CYCLES * sharing);
}

/* A needle has a window for each of the four places in a byte where it may start. What passes must then be fetched
 * from the text itself. */
static double packed_nibble_tables_cost(const struct group *group)
{
    const double sharing = ceil(4.0 * group->count / NIBBLE_BUCKETS),
                 nibbles = 2 * MIN((group->span - 3) / 4, NIBBLE_WINDOW);
    const double passing = NIBBLE_BUCKETS * pow(1 - pow(1 - chance_of(group, 2), sharing), nibbles);

    return (READ_CYCLES + NIBBLE_CYCLES + passing * (4 * CANDIDATE_CYCLES + SUSPECT_CYCLES * sharing)) / 4;
}

unsigned gram_filter_bits(uint64_t entries, enum kernel_family family)
{
    const unsigned bits = 64 - __builtin_clzll(entries);

    if (family == FAMILY_GPU)
        return bits + 3 <= LOCAL_FILTER_BITS ? MIN(bits + 10, LOCAL_FILTER_BITS) : MIN(bits + 5, 28);
    return MIN(MAX(MIN(bits + 8, 18), bits + 3), 24);
}

/* Up to a few thousand entries it stays in the first-level cache, where the filter of bytes does not. */
unsigned close_filter_bits(const struct pass_choice *pass, enum kernel_family family)
{
    const unsigned bits = 64 - __builtin_clzll(pass->entries);

    if (family == FAMILY_GPU || pass->gram > CLOSE_GRAM_LETTERS || pass->stride > CLOSE_GRAM_STRIDE)
        return 0;
    return MIN(MAX(MIN(bits + 4, 12), bits), 22);
}

static double q_grams_cost(const struct chooser *chooser, const struct group *group, const struct pass_choice *pass)
{
    const double entries = (double)pass->entries;
    const unsigned filter_bits = gram_filter_bits(pass->entries, chooser->family);
    const double filter_bytes = exp2(filter_bits - (chooser->family == FAMILY_GPU ? 3 : 0));
    const double look_up = close_filter_bits(pass, chooser->family) ? 1.3 : pass->gram > 8 ? 2.4 : 1.8;
    const double probe = look_up + (filter_bytes > 1 << 19 ? 3 : 0);
    const double found = entries * chance_of(group, pass->gram), passing = fmin(1, found + entries / exp2(filter_bits));
    const double check = SUSPECT_CYCLES + chance_of(group, 8) * mean_length(group);
    const double candidate = CANDIDATE_CYCLES * (entries > 1 << 18 ? 4 : 1);

    return READ_CYCLES + (probe + passing * candidate + found * check) / pass->stride +
           per_letter(chooser, ENTRY_BUILD_CYCLES * entries + filter_bytes / 8 + 5 * (double)group->letters);
}

static double automaton_cost(const struct chooser *chooser, const struct group *group)
{
    const double step = group->letters < 1 << 13 ? 8 : group->letters < 1 << 17 ? 20 : 100;

    return step + 10 * fmin(1, group->count * chance_of(group, group->span)) +
           per_letter(chooser, TRIE_LETTER_BUILD_CYCLES * (double)group->letters);
}

static struct pass_choice pass_for(const struct group *group, bool is_exact, enum match_method method, double cost)
{
    return (struct pass_choice){ .method = method,
                                 .first_member = group->first_member,
                                 .member_count = group->count,
                                 .shortest = group->shortest,
                                 .longest = group->longest,
                                 .letters = group->letters,
                                 .is_exact = is_exact,
                                 .cost = cost };
}

static struct pass_choice choose_q_grams(const struct chooser *chooser, const struct group *group)
{
    struct pass_choice best = pass_for(group, chooser->is_exact, MATCH_Q_GRAMS, INFINITY), pass = best;
    const bool is_gpu = chooser->family == FAMILY_GPU;
    const uint32_t longest_stride = MIN(MAX(AMPLE_ENTRIES / group->seeds, 1), is_gpu ? 16u : 128u);

    for (uint32_t gram = 1; gram <= MIN(group->span, MOST_GRAM_LETTERS); gram++) {
        const uint32_t most = MIN(group->span - gram + 1, longest_stride);

        /* Powers of two, and on a CPU the longest that the span allows. */
        for (uint32_t power = 1; power < 2 * most && !(is_gpu && power > most); power *= 2) {
            pass.gram = gram;
            pass.stride = MIN(power, most);
            pass.entries = group->seeds * pass.stride;
            pass.cost = q_grams_cost(chooser, group, &pass);
            if (pass.cost < best.cost)
                best = pass;
        }
    }
    return best;
}

static struct pass_choice choose_nibble_tables(const struct chooser *chooser, const struct group *group)
{
    const double plain = nibble_tables_cost(group);
    const double packed = chooser->problem->can_pack && group->span >= 7 ? packed_nibble_tables_cost(group) : INFINITY;
    struct pass_choice pass = pass_for(group, true, MATCH_NIBBLE_TABLES, fmin(plain, packed));

    pass.is_packed = packed < plain;
    pass.entries = group->count * (pass.is_packed ? 4 : 1);
    pass.cost += per_letter(chooser, WINDOW_BUILD_CYCLES * (double)pass.entries);
    return pass;
}

/* The cost is infinite where the method does not apply. */
static struct pass_choice try_method(const struct chooser *chooser, const struct group *group, enum match_method method)
{
    const bool is_cpu = chooser->family == FAMILY_CPU, is_exact = chooser->is_exact;
    const bool is_asked = chooser->problem->method == method;
    const double alphabet_size = 1 / chance_of(group, 1);
    double cost = INFINITY;

    if (method == MATCH_Q_GRAMS)
        return choose_q_grams(chooser, group);
    if (method == MATCH_NIBBLE_TABLES && is_cpu && is_exact && group->count <= MOST_NIBBLE_NEEDLES)
        return choose_nibble_tables(chooser, group);
    if (method == MATCH_QUICK_SEARCH && is_asked)
        cost = group->count * (12 / fmin(mean_length(group) + 1, alphabet_size));
    else if (method == MATCH_SET_HORSPOOL && is_asked)
        cost = 40 / fmin(group->shortest, 1 + alphabet_size / group->count);
    else if (method == MATCH_RARE_BYTES && is_cpu)
        cost = rare_bytes_cost(chooser, group);
    else if (method == MATCH_DIRECT && !is_cpu)
        cost = group->count * (8.0 + chooser->problem->max_mismatches);
    else if (method == MATCH_AUTOMATON && is_exact)
        cost = automaton_cost(chooser, group) * (is_cpu ? 1 : 4);
    return pass_for(group, is_exact, method, cost);
}

static struct pass_choice choose_pass(const struct chooser *chooser, const struct group *group)
{
    struct pass_choice best = try_method(chooser, group, chooser->problem->method);

    if (isfinite(best.cost))
        return best;
    for (enum match_method method = MATCH_RARE_BYTES; method < MATCH_METHOD_COUNT; method++) {
        const struct pass_choice choice = try_method(chooser, group, method);

        if (choice.cost < best.cost)
            best = choice;
    }
    return best;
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
            const struct pass_choice pass = choose_pass(chooser, &group);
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
    add_passes(&plans->cpu, &(struct chooser){ problem, FAMILY_CPU, true }, classes);
    add_passes(&plans->cpu, &(struct chooser){ problem, FAMILY_CPU, false }, classes + CLASSES);
    add_passes(&plans->gpu, &(struct chooser){ problem, FAMILY_GPU, true }, classes);
    add_passes(&plans->gpu, &(struct chooser){ problem, FAMILY_GPU, false }, classes + CLASSES);
    for (size_t i = 0; i < CLASSES; i++)
        join(&exact, &classes[i]);
    if (exact.count)
        plans->fallback = try_method(&(struct chooser){ problem, FAMILY_CPU, true }, &exact, MATCH_AUTOMATON);
    return true;
}
