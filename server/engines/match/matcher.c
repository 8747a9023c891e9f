#include "engines/match/matcher.h"

#include <stdlib.h>

#include "engines/match/packed_bases.h"

static bool member_list_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    bytes_append(&built->tables[0], order->members, order->choice->member_count * sizeof *order->members);
    return bytes_check(&built->tables[0], err);
}

static const struct method {
    const char *name, *kernel;
    bool (*build)(struct pass_tables *built, const struct table_order *order, struct error *err);
} methods[MATCH_METHOD_COUNT] = {
    [MATCH_AUTO] = { "auto", NULL, NULL },
    [MATCH_QUICK_SEARCH] = { "quick-search", "quick_search", member_list_build },
    [MATCH_SET_HORSPOOL] = { "set-horspool", "set_horspool", trie_build },
    [MATCH_RARE_BYTES] = { "rare-bytes", "rare_bytes", rare_bytes_build },
    [MATCH_NIBBLE_TABLES] = { "nibble-tables", "nibble_tables", nibble_tables_build },
    [MATCH_DIRECT] = { "direct", "direct", member_list_build },
    [MATCH_Q_GRAMS] = { "q-grams", "q_grams", q_grams_build },
    [MATCH_AUTOMATON] = { "automaton", "automaton", trie_build },
    [MATCH_BIT_VECTORS] = { "bit-vectors", "bit_vectors", bit_vectors_build },
};

const char *match_method_name(enum match_method method)
{
    return methods[method].name;
}

const char *match_method_kernel(enum match_method method)
{
    return methods[method].kernel;
}

struct matcher *matcher_create(const struct sequence_set *text, struct needle_set *needles, struct match_rules rules,
                               enum match_method method, struct error *err)
{
    struct matcher *matcher = allocate(1, sizeof *matcher, err);

    needle_set_seal(needles);
    if (!matcher) {
        needle_set_clear(needles);
        return NULL;
    }
    matcher->problem = (struct match_problem){
        .text = sequence_set_retain(text), .needles = *needles, .rules = rules, .method = method
    };
    *needles = (struct needle_set){ 0 };
    matcher->problem.rules.allows_gaps &= rules.max_differences > 0;
    matcher->problem.can_pack = packed_bases_reserve(text);
    pthread_mutex_init(&matcher->build_lock, NULL);
    for (enum match_machine machine = 0; machine < MACHINE_COUNT; machine++)
        for (unsigned i = 0; i < MATCH_MOST_PASSES; i++)
            matcher->passes[machine][i] =
                (struct pass){ .choice = &matcher->plans.of[machine].passes[i], .family = machine_family(machine) };
    matcher->fallback.choice = &matcher->plans.fallback;
    if ((matcher->owner = resident_owner_create(err)) && match_plans_choose(&matcher->plans, &matcher->problem, err))
        return matcher;
    matcher_destroy(matcher);
    return NULL;
}

static void free_tables(struct pass *pass)
{
    for (unsigned i = 0; i < PASS_TABLES; i++)
        bytes_free(&pass->built.tables[i]);
}

void matcher_destroy(struct matcher *matcher)
{
    if (!matcher)
        return;
    resident_owner_destroy(matcher->owner);
    for (enum match_machine machine = 0; machine < MACHINE_COUNT; machine++)
        for (unsigned i = 0; i < MATCH_MOST_PASSES; i++)
            free_tables(&matcher->passes[machine][i]);
    free_tables(&matcher->fallback);
    free(matcher->problem.members);
    needle_set_clear(&matcher->problem.needles);
    sequence_set_release(matcher->problem.text);
    pthread_mutex_destroy(&matcher->build_lock);
    free(matcher);
}

static uint64_t pass_bytes(const struct pass_choice *choice)
{
    const uint64_t members = choice->member_count, letters = choice->letters;

    if (choice->method == MATCH_Q_GRAMS) /* The entries twice, their buckets, and the filter. */
        return choice->entries * (2 * sizeof(struct entry) + 3 * sizeof(uint32_t)) +
               4 * gram_filter_for(choice, FAMILY_CPU).bytes;
    if (choice->method == MATCH_BIT_VECTORS)
        return divide_up(members, WINDOW_LANES) * choice->window_words * WINDOW_WORD_BYTES +
               2 * members * sizeof(uint32_t);
    if (methods[choice->method].build == trie_build)
        return letters * sizeof(struct state) + members * 64 + MIN(TRIE_DENSE_BYTES, letters * 257 * sizeof(uint32_t));
    return members * 128 + MIN(letters, members * MOST_PROBES) * sizeof(struct probe);
}

uint64_t matcher_table_bytes(const struct matcher *matcher)
{
    const struct match_plans *plans = &matcher->plans;
    uint64_t bytes[MACHINE_COUNT] = { 0 };

    for (enum match_machine machine = 0; machine < MACHINE_COUNT; machine++)
        for (unsigned i = 0; i < MATCH_MOST_PASSES; i++)
            bytes[machine] += pass_bytes(&plans->of[machine].passes[i]);
    /* A server has a CPU of one sort or the other. */
    return sizeof *matcher + pass_bytes(&plans->fallback) + MAX(bytes[MACHINE_CPU], bytes[MACHINE_PORTABLE_CPU]) +
           bytes[MACHINE_GPU];
}

static bool build_tables(const struct match_problem *problem, struct pass *pass, struct error *err)
{
    const struct pass_choice *choice = pass->choice;
    const struct table_order order = { problem, choice, problem->members + choice->first_member, pass->family };

    pass->built.shape = (struct pass_shape){ .fold = alphabet_fold(problem->needles.alphabet),
                                             .member_count = choice->member_count,
                                             .shortest = choice->shortest,
                                             .longest = choice->longest,
                                             .is_dna = problem->needles.alphabet == MATCH_DNA };
    if (methods[choice->method].build(&pass->built, &order, err))
        return true;
    free_tables(pass);
    return false;
}

bool matcher_build(struct matcher *matcher, struct pass *pass, struct error *err)
{
    if (pass->is_built)
        return true;
    pthread_mutex_lock(&matcher->build_lock);
    const bool ok = pass->is_built || build_tables(&matcher->problem, pass, err);
    pass->is_built = ok;
    pthread_mutex_unlock(&matcher->build_lock);
    return ok;
}
