#include "engines/match/pass_choice.h"

#include <math.h>

/* Cycles of one CPU core. */
#define READ_CYCLES 0.15 /* For each letter that comes from memory. */
#define NIBBLE_CYCLES 0.1
#define PORTABLE_SHUFFLE_CYCLES 2.0 /* For each byte. */
#define CANDIDATE_CYCLES 20.0
#define SUSPECT_CYCLES 6.0
#define TRIE_LETTER_BUILD_CYCLES 150.0
#define WINDOW_BUILD_CYCLES 3000.0
#define ENTRY_BUILD_CYCLES 80.0

#define MOST_NIBBLE_NEEDLES 256
#define AMPLE_ENTRIES (1u << 22) /* Past this, a longer stride is not worth its memory. */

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

static double probe_cycles(const struct chooser *chooser)
{
    if (chooser->machine != MACHINE_PORTABLE_CPU)
        return 0.035;
    return chooser->problem->needles.alphabet == MATCH_DNA ? PORTABLE_SHUFFLE_CYCLES : 0.1;
}

static double nibble_cycles(const struct chooser *chooser)
{
    return chooser->machine == MACHINE_PORTABLE_CPU ? 2 * NIBBLE_WINDOW * PORTABLE_SHUFFLE_CYCLES : NIBBLE_CYCLES;
}

static double rare_bytes_cost(const struct chooser *chooser, const struct group *group)
{
    const double bits = group->surprise / (double)group->letters + 0.01,
                 mismatches = chooser->problem->rules.max_differences;
    const double forgiven = mismatches * (bits + 2.3);
    const double probes = fmin(fmin(mean_length(group), MOST_PROBES), ceil((11 + forgiven) / bits));
    const double passing = fmin(1, exp2(forgiven - probes * bits));
    const double check = probes == mean_length(group) ? 0.05 : CANDIDATE_CYCLES + passing * mean_length(group) / 4;

    return READ_CYCLES / 2 + group->count * (probe_cycles(chooser) * probes + 0.02 + passing * check) +
           per_letter(chooser, 10 * (double)group->letters);
}

static double nibble_tables_cost(const struct chooser *chooser, const struct group *group)
{
    const double buckets = fmin(group->count, NIBBLE_BUCKETS), sharing = ceil(group->count / buckets);
    const double window = fmin(group->span, NIBBLE_WINDOW);
    const double passing = buckets * fmin(1, chance_of(group, window) * pow(sharing, 0.8 * window));

    return READ_CYCLES + nibble_cycles(chooser) + passing * (CANDIDATE_CYCLES + SUSPECT_CYCLES * sharing);
}

/* A needle has a window for each of the four places in a byte where it may start. What passes must then be fetched
 * from the text itself. */
static double packed_nibble_tables_cost(const struct chooser *chooser, const struct group *group)
{
    const double sharing = ceil(4.0 * group->count / NIBBLE_BUCKETS),
                 nibbles = 2 * MIN((group->span - 3) / 4, NIBBLE_WINDOW);
    const double passing = NIBBLE_BUCKETS * pow(1 - pow(1 - chance_of(group, 2), sharing), nibbles);

    return (READ_CYCLES + nibble_cycles(chooser) + passing * (4 * CANDIDATE_CYCLES + SUSPECT_CYCLES * sharing)) / 4;
}

struct gram_filter gram_filter_for(const struct pass_choice *pass, enum kernel_family family)
{
    const unsigned bits = 64 - __builtin_clzll(pass->entries);
    unsigned slot_bits;

    if (family == FAMILY_GPU) {
        slot_bits = bits + 3 <= LOCAL_FILTER_BITS ? MIN(bits + 10, LOCAL_FILTER_BITS) : MIN(bits + 5, 28);
        return (struct gram_filter){ slot_bits, ((size_t)1 << slot_bits) / 8 };
    }
    if (pass->are_grams_close) {
        slot_bits = MIN(MAX(MIN(bits + 4, 12), bits), 22); /* 12 leave half of a first-level cache free. */
        return (struct gram_filter){ slot_bits, sizeof(uint32_t) << slot_bits };
    }
    slot_bits = MIN(MAX(MIN(bits + 8, 18), bits + 3), 24);
    return (struct gram_filter){ slot_bits, (size_t)1 << slot_bits };
}

/* Of one alignment that soon fails. On a GPU the rest of its warp waits meanwhile. */
static double general_check_cycles(const struct chooser *chooser)
{
    const double gaps = match_max_gaps(chooser->problem);

    return (60 + 25 * gaps * (gaps + 2)) * (chooser->machine == MACHINE_GPU ? 6 : 1);
}

/* What a general pass spends on a q-gram that it has found. With gaps, nothing rejects it before the part is read. */
static double general_seed_cycles(const struct chooser *chooser, const struct group *group, uint32_t gram)
{
    if (!chooser->problem->rules.allows_gaps)
        return chance_of(group, 8) * general_check_cycles(chooser);
    return 2 * CANDIDATE_CYCLES +
           chance_of(group, group->span) / chance_of(group, gram) * general_check_cycles(chooser);
}

static double q_grams_cost(const struct chooser *chooser, const struct group *group, const struct pass_choice *pass)
{
    const struct gram_filter filter = gram_filter_for(pass, machine_family(chooser->machine));
    const double entries = (double)pass->entries, filter_bytes = (double)filter.bytes;
    const double load = entries / exp2(filter.slot_bits),
                 mistaken = pass->are_grams_close ? load * (load + 1) / 256 : load;
    const double probe = (pass->are_grams_close ? 1.3 : pass->gram > 8 ? 2.4 : 1.8) + (filter_bytes > 1 << 19 ? 3 : 0);
    const double found = entries * chance_of(group, pass->gram), passing = fmin(1, found + mistaken);
    const double check = SUSPECT_CYCLES + chance_of(group, 8) * mean_length(group) +
                         (chooser->sort == SORT_GENERAL ? general_seed_cycles(chooser, group, pass->gram) : 0);
    const double candidate = CANDIDATE_CYCLES * (entries > 1 << 18 ? 4 : 1);
    /* What comes near a match is verified after either filter, and here each of its seeds must first look for the
     * others. */
    const double near = chooser->sort == SORT_GENERAL ? 3 * group->window_work * general_check_cycles(chooser) : 0;

    return READ_CYCLES + (probe + passing * candidate + found * check) / pass->stride + near +
           per_letter(chooser, ENTRY_BUILD_CYCLES * entries + filter_bytes / 8 + 5 * (double)group->letters);
}

static double automaton_cost(const struct chooser *chooser, const struct group *group)
{
    const double step = group->letters < 1 << 13 ? 8 : group->letters < 1 << 17 ? 20 : 100;

    return step + 10 * fmin(1, group->count * chance_of(group, group->span)) +
           per_letter(chooser, TRIE_LETTER_BUILD_CYCLES * (double)group->letters);
}

static struct pass_choice pass_for(const struct group *group, enum needle_sort sort, enum match_method method,
                                   double cost)
{
    return (struct pass_choice){ .method = method,
                                 .first_member = group->first_member,
                                 .member_count = group->count,
                                 .shortest = group->shortest,
                                 .longest = group->longest,
                                 .letters = group->letters,
                                 .sort = sort,
                                 .cost = cost };
}

static struct pass_choice choose_q_grams(const struct chooser *chooser, const struct group *group)
{
    struct pass_choice best = pass_for(group, chooser->sort, MATCH_Q_GRAMS, INFINITY), pass = best;
    const bool is_gpu = chooser->machine == MACHINE_GPU;
    const uint32_t longest_stride = MIN(MAX(AMPLE_ENTRIES / MAX(group->seeds, 1), 1), is_gpu ? 16u : 128u);

    for (uint32_t gram = 1; gram <= MIN(group->span, MOST_GRAM_LETTERS); gram++) {
        const uint32_t most = MIN(group->span - gram + 1, longest_stride);

        /* Powers of two, and on a CPU the longest that the span allows. */
        for (uint32_t power = 1; power < 2 * most && !(is_gpu && power > most); power *= 2) {
            pass.gram = gram;
            pass.stride = MIN(power, most);
            pass.entries = group->seeds * pass.stride;
            pass.are_grams_close =
                chooser->machine == MACHINE_CPU && gram <= CLOSE_GRAM_LETTERS && pass.stride <= CLOSE_GRAM_STRIDE;
            pass.cost = q_grams_cost(chooser, group, &pass);
            if (pass.cost < best.cost)
                best = pass;
        }
    }
    return best;
}

static struct pass_choice choose_nibble_tables(const struct chooser *chooser, const struct group *group)
{
    const double plain = nibble_tables_cost(chooser, group);
    const double packed =
        chooser->problem->can_pack && group->span >= 7 ? packed_nibble_tables_cost(chooser, group) : INFINITY;
    struct pass_choice pass = pass_for(group, SORT_EXACT, MATCH_NIBBLE_TABLES, fmin(plain, packed));

    pass.is_packed = packed < plain;
    pass.entries = group->count * (pass.is_packed ? 4 : 1);
    pass.cost += per_letter(chooser, WINDOW_BUILD_CYCLES * (double)pass.entries);
    return pass;
}

static struct pass_choice choose_bit_vectors(const struct chooser *chooser, const struct group *group)
{
    static const struct {
        uint32_t lanes;
        double cycles; /* For a word of Myers's vectors. */
    } steps[MACHINE_COUNT] = { [MACHINE_CPU] = { 8, 5 }, [MACHINE_PORTABLE_CPU] = { 4, 6 }, [MACHINE_GPU] = { 4, 18 } };
    const uint32_t differences = chooser->problem->rules.max_differences;
    const uint32_t words = window_words_for(differences, group->longest);
    const double vectors = (double)divide_up(group->count, steps[chooser->machine].lanes);
    struct pass_choice pass = pass_for(group, SORT_GENERAL, MATCH_BIT_VECTORS,
                                       vectors * steps[chooser->machine].cycles * (differences ? words : 0.3) +
                                           group->window_work * general_check_cycles(chooser));

    pass.window_words = words;
    pass.cost += per_letter(chooser, WINDOW_BUILD_CYCLES * group->count * words);
    return pass;
}

struct pass_choice pass_by_method(const struct chooser *chooser, const struct group *group, enum match_method method)
{
    const bool is_cpu = chooser->machine != MACHINE_GPU, is_exact = chooser->sort == SORT_EXACT;
    const bool is_asked = chooser->problem->method == method;
    const double alphabet_size = 1 / chance_of(group, 1);
    double cost = INFINITY;

    if (method == MATCH_Q_GRAMS)
        return choose_q_grams(chooser, group);
    if (chooser->sort == SORT_GENERAL)
        return method == MATCH_BIT_VECTORS ? choose_bit_vectors(chooser, group)
                                           : pass_for(group, SORT_GENERAL, method, INFINITY);
    if (method == MATCH_NIBBLE_TABLES && is_cpu && is_exact && group->count <= MOST_NIBBLE_NEEDLES)
        return choose_nibble_tables(chooser, group);
    if (method == MATCH_QUICK_SEARCH && is_asked)
        cost = group->count * (12 / fmin(mean_length(group) + 1, alphabet_size));
    else if (method == MATCH_SET_HORSPOOL && is_asked)
        cost = 40 / fmin(group->shortest, 1 + alphabet_size / group->count);
    else if (method == MATCH_RARE_BYTES && is_cpu)
        cost = rare_bytes_cost(chooser, group);
    else if (method == MATCH_DIRECT && !is_cpu)
        cost = group->count * (8.0 + chooser->problem->rules.max_differences);
    else if (method == MATCH_AUTOMATON && is_exact)
        cost = automaton_cost(chooser, group) * (is_cpu ? 1 : 4);
    return pass_for(group, chooser->sort, method, cost);
}

struct pass_choice pass_choose(const struct chooser *chooser, const struct group *group)
{
    struct pass_choice best = pass_by_method(chooser, group, chooser->problem->method);

    if (isfinite(best.cost))
        return best;
    for (enum match_method method = MATCH_RARE_BYTES; method < MATCH_METHOD_COUNT; method++) {
        const struct pass_choice choice = pass_by_method(chooser, group, method);

        if (choice.cost < best.cost)
            best = choice;
    }
    return best;
}
