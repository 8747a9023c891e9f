/* Hashes the q-grams of each needle's window into a filter, and into buckets of entries. */
#include "engines/match/entries.h"

#define EACH_BYTE 0x0101010101010101UL
#define LOW_NIBBLES (0x0f * EACH_BYTE)
#define TOP_BIT 0x80000000u

struct gram_builder {
    const struct table_order *order;
    const struct pass_shape *shape;
    struct entry_list entries;
    uint8_t *filter;
};

static uint64_t gram_key(const struct gram_builder *builder, const uint8_t *letters)
{
    uint64_t words[2] = { 0 };

    for (uint32_t i = 0; i < builder->order->choice->gram; i++)
        words[i / 8] |= (uint64_t)letters[i] << i % 8 * 8;
    return GRAM_KEY(words[0], words[1], builder->shape->low_mask, builder->shape->high_mask);
}

static void add_to_filter(struct gram_builder *builder, uint64_t key)
{
    const uint32_t close = CLOSE_HASH((uint32_t)key, (uint32_t)(key >> 32)), shift = builder->shape->close_shift;
    const size_t slot = GRAM_HASH(key) >> builder->shape->filter_shift;

    if (builder->order->choice->are_grams_close)
        ((uint32_t *)builder->filter)[close >> shift] |=
            TOP_BIT >> CLOSE_FIRST_BIT(close) % 32 | TOP_BIT >> CLOSE_SECOND_BIT(close, shift) % 32;
    else if (builder->order->family == FAMILY_GPU)
        builder->filter[slot / 8] |= 1u << slot % 8;
    else
        builder->filter[slot] = 1;
}

/* The entries from `first_twin` on are other spellings of the same place. One that shares the bucket serves for both,
 * and a second would count its matches twice. */
static void add_entry(struct gram_builder *builder, uint32_t needle, uint32_t offset, const uint8_t *letters,
                      size_t first_twin)
{
    const uint64_t key = gram_key(builder, letters);
    const size_t bucket = GRAM_HASH(key) >> builder->shape->bucket_shift;

    add_to_filter(builder, key);
    for (size_t i = first_twin; i < builder->entries.count; i++)
        if (builder->entries.buckets[i] == bucket)
            return;
    entry_list_add(&builder->entries, needle, offset, bucket);
}

/* Adds an entry for each q-gram that the degenerate `letters` stand for. */
static void add_spellings(struct gram_builder *builder, uint32_t needle, uint32_t offset, const uint8_t *letters)
{
    const uint8_t *spellings = builder->order->problem->spellings;
    const uint32_t gram = builder->order->choice->gram;
    const size_t first_twin = builder->entries.count;
    uint8_t spelled[MOST_GRAM_LETTERS];

    for (uint32_t variant = 0;; variant++) {
        uint32_t digits = variant;

        for (uint32_t i = 0; i < gram; i++) {
            uint32_t choices = spellings[letters[i]];
            const uint32_t radix = __builtin_popcount(choices);

            for (uint32_t skipped = 0; skipped < digits % radix; skipped++)
                choices &= choices - 1;
            spelled[i] = __builtin_ctz(choices) << 1;
            digits /= radix;
        }
        if (digits)
            return;
        add_entry(builder, needle, offset, spelled, first_twin);
    }
}

/* The filter looks at every `stride`th position, so each part needs that many q-grams in a row. */
static void add_needle(struct gram_builder *builder, uint32_t number)
{
    const struct match_problem *problem = builder->order->problem;
    const struct pass_choice *choice = builder->order->choice;
    const struct needle *needle = needle_at(&problem->needles, number);
    const uint8_t *letters = needle_letters(&problem->needles, number);
    const uint32_t parts = problem->rules.max_differences + 1;

    for (uint32_t part = 0; part < parts; part++) {
        const uint32_t end = PART_START(needle->length, parts, part + 1);
        const uint32_t window = best_window(&builder->entries, number, PART_START(needle->length, parts, part), end,
                                            choice->gram + choice->stride - 1);

        for (uint32_t offset = window; offset < window + choice->stride; offset++)
            if (needle->flags & NEEDLE_IS_DEGENERATE)
                add_spellings(builder, number, offset, letters + offset);
            else
                add_entry(builder, number, offset, letters + offset, builder->entries.count);
    }
}

static void shape_grams(struct pass_shape *shape, const struct table_order *order, struct gram_filter filter)
{
    const struct pass_choice *choice = order->choice;
    const uint64_t fold = (shape->is_dna && choice->sort != SORT_EXACT ? BASE_BITS : shape->fold) * EACH_BYTE;

    if (choice->gram > 8) {
        shape->low_mask = fold & LOW_NIBBLES;
        shape->high_mask = shape->low_mask << 4 & ~0UL >> (128 - 8 * choice->gram);
    } else {
        shape->low_mask = fold & ~0UL >> (64 - 8 * choice->gram);
    }
    shape->stride = choice->stride;
    shape->filter_shift = 64 - filter.slot_bits;
    shape->close_shift = choice->are_grams_close ? 32 - filter.slot_bits : 0;
    shape->bucket_shift = __builtin_clzll(choice->entries) - (choice->entries < 1 << 16 ? 2 : 0);
}

bool q_grams_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    const struct gram_filter filter = gram_filter_for(order->choice, order->family);
    struct gram_builder builder = { .order = order, .shape = &built->shape };

    shape_grams(&built->shape, order, filter);
    builder.filter = table_create(&built->tables[0], filter.bytes, err);
    bool ok = builder.filter && entry_list_start(&builder.entries, order, err);
    for (uint32_t i = 0; ok && i < order->choice->member_count; i++)
        add_needle(&builder, order->members[i]);
    ok = ok && entry_list_finish(&builder.entries, (size_t)1 << (64 - built->shape.bucket_shift), built, err);
    entry_list_free(&builder.entries);
    return ok;
}
