/* Looks a pattern's seeds up in a text. A work-group shares this work. Rows follow the pattern and columns the text. */
#ifndef PAIRS_SEEDS_H
#define PAIRS_SEEDS_H

#include "cpu_vectors.h"
#include "pairs/common.h"

#include "pairs/anchor_layout.h"

struct sequence {
    global const uchar *first; /* The letter that is read first. */
    long step;
    global const uchar *symbol_of;
    global uchar *symbols; /* In scratch memory, with a symbol that is not plain after the last. */
    int length;
    bool has_free_start, has_free_end;
};

struct seeded_pair {
    struct sequence pattern, text;
    global const struct pattern_scoring *scoring;
    int gap_open, gap_extend;
    bool is_local, is_transposed;
    int seed_length, seed_count; /* The letters after the last seed have a record too. */
    uint symbol_bits, index_bits, multiplier;
    global uint *index; /* A hit for each slot. */
    global struct seed *seeds;
    global struct exact_run *runs;
};

INLINE struct seeded_pair seeded_pair_of(global const struct anchor_scoring *scoring, global const uchar *queries,
                                         global const uchar *targets, struct anchor_job job, global uchar *memory)
{
    const struct pair_job pair = job.pair;
    const struct sequence query = { queries + pair.query + (pair.is_reverse ? pair.query_length - 1 : 0),
                                    pair.is_reverse ? -1 : 1,
                                    scoring->symbols[pair.is_reverse],
                                    0,
                                    pair.query_length,
                                    pair.mode & FREE_QUERY_START,
                                    pair.mode & FREE_QUERY_END };
    const struct sequence target = { targets + pair.target,      1,
                                     scoring->symbols[0],        0,
                                     pair.target_length,         pair.mode & FREE_TARGET_START,
                                     pair.mode & FREE_TARGET_END };
    const bool is_transposed = target.length < query.length;
    const uint seed_bits = job.seed_length * scoring->symbol_bits;
    struct seeded_pair seeded = { .pattern = is_transposed ? target : query,
                                  .text = is_transposed ? query : target,
                                  .scoring = &scoring->as_pattern[is_transposed],
                                  .gap_open = scoring->gap_open,
                                  .gap_extend = scoring->gap_extend,
                                  .is_local = pair.mode == MODE_LOCAL,
                                  .is_transposed = is_transposed,
                                  .seed_length = job.seed_length,
                                  .symbol_bits = scoring->symbol_bits,
                                  .index_bits = job.index_bits,
                                  .multiplier = (seed_bits > job.index_bits ? 0x9e3779b1u : 1u) << (32 - seed_bits) };
    const struct anchor_scratch scratch =
        anchor_scratch_of(seeded.pattern.length, seeded.text.length, job.seed_length, job.index_bits);

    seeded.seed_count = seeded.pattern.length / seeded.seed_length;
    seeded.index = (global uint *)memory;
    seeded.seeds = (global struct seed *)(memory + scratch.seeds);
    seeded.runs = (global struct exact_run *)(memory + scratch.runs);
    seeded.pattern.symbols = memory + scratch.pattern;
    seeded.text.symbols = memory + scratch.text;
    return seeded;
}

INLINE uint symbol_at(const struct sequence *sequence, int position)
{
    return sequence->symbol_of[sequence->first[position * sequence->step]];
}

/* `word` holds the latest symbols, and the multiplier drops those before the seed. Words that share a slot only make
 * the text seem to have more hits than it has, which weakens the bound and no more. */
INLINE global uint *slot_of(const struct seeded_pair *pair, uint word)
{
    return pair->index + (word * pair->multiplier >> (32 - pair->index_bits));
}

INLINE void clear_index(const struct seeded_pair *pair)
{
    for (size_t i = get_local_id(0); i < (size_t)1 << pair->index_bits - 2; i += get_local_size(0))
        ((global uint4 *)pair->index)[i] = (uint4)(HIT_NONE);
}

/* Enters the words that end in this work-item's share of the text. Returns whether those letters are all plain. */
INLINE bool index_text(const struct seeded_pair *pair)
{
    const struct sequence *text = &pair->text;
    const int before = pair->seed_length - 1, share = (text->length + get_local_size(0) - 1) / get_local_size(0);
    const int first = min((int)get_local_id(0) * share, text->length), end = min(first + share, text->length);
    const int first_entered = min(max(first, before), end);
    uint word = 0, seen = 0;

    for (int column = max(first - before, 0); column < first_entered; column++) {
        const uint symbol = symbol_at(text, column);

        word = (word << pair->symbol_bits) + symbol;
        seen |= symbol;
        if (column >= first)
            text->symbols[column] = symbol;
    }
#pragma unroll 4
    for (int column = first_entered; column < end; column++) {
        const uint symbol = symbol_at(text, column), hit = column - before + 1;

        word = (word << pair->symbol_bits) + symbol;
        seen |= symbol;
        text->symbols[column] = symbol;
        global uint *slot = slot_of(pair, word);

#if GPU_FAMILY
        if (atomic_cmpxchg(slot, HIT_NONE, hit) != HIT_NONE)
            atomic_xchg(slot, HIT_MANY);
#else
        *slot = hit | -(uint)(*slot != HIT_NONE);
#endif
    }
    return !(seen & SYMBOL_NOT_PLAIN);
}

INLINE void look_up_seeds(const struct seeded_pair *pair, bool is_text_plain)
{
    global const int *seed_loss = pair->scoring->seed_loss[!is_text_plain];

    for (int seed = get_local_id(0); seed <= pair->seed_count; seed += get_local_size(0)) {
        const int first = seed * pair->seed_length, end = min(first + pair->seed_length, pair->pattern.length);
        int loss = INT_MAX, best = 0;
        uint word = 0;

#pragma clang loop vectorize(disable) unroll(disable)
        for (int row = first; row < end; row++) {
            const uint symbol = symbol_at(&pair->pattern, row);

            pair->pattern.symbols[row] = symbol;
            word = (word << pair->symbol_bits) + symbol;
            loss = min(loss, seed_loss[symbol % SCORING_ROW]);
            best += pair->scoring->best[symbol % SCORING_ROW];
        }
        pair->seeds[seed].loss = loss;
        pair->seeds[seed].best = best;
        pair->seeds[seed].hit = seed < pair->seed_count ? *slot_of(pair, word) : HIT_MANY;
    }
    if (get_local_id(0) == 0) {
        pair->seeds[pair->seed_count + 1].hit = HIT_MANY;
        pair->pattern.symbols[pair->pattern.length] = pair->text.symbols[pair->text.length] = SYMBOL_NOT_PLAIN;
    }
}

#endif
