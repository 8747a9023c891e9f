/* Deals the needles' windows into buckets so that few positions pass, and writes the buckets as nibble tables. */
#include <math.h>

#include "engines/match/entries.h"
#include "engines/match/packed_bases.h"

struct bucket {
    uint16_t nibbles[2 * NIBBLE_WINDOW]; /* For each byte its low and its high nibble: a bit for each that passes. */
    uint32_t count;
    double cost; /* In proportion to how often it passes a position, and to what checking its entries then takes. */
};

struct nibble_builder {
    const struct match_problem *problem;
    bool is_packed;
    struct bucket buckets[NIBBLE_BUCKETS];
    struct entry_list entries;
};

/* Packed bytes are all about equally frequent. */
static double bucket_cost(const struct nibble_builder *builder, const struct bucket *bucket)
{
    const uint64_t *histogram = builder->problem->text->histogram;
    double cost = 4 + bucket->count;

    for (uint32_t i = 0; i < NIBBLE_WINDOW; i++) {
        uint64_t passing = 0;

        for (uint32_t lows = bucket->nibbles[2 * i]; lows; lows &= lows - 1)
            for (uint32_t highs = bucket->nibbles[2 * i + 1]; highs; highs &= highs - 1)
                passing += builder->is_packed ? 1 : histogram[16 * __builtin_ctz(highs) + __builtin_ctz(lows)];
        cost *= (double)passing;
    }
    return cost;
}

/* A bucket for `width` bytes of a needle alone; past them it passes anything. */
static struct bucket window_of(const struct nibble_builder *builder, const uint8_t *letters, uint32_t width)
{
    struct bucket window = { .count = 1 };

    memset(window.nibbles, 0xff, sizeof window.nibbles);
    for (uint32_t i = 0; i < width; i++) {
        const uint8_t byte = builder->is_packed ? pack_four_bases(letters + 4 * i) : letters[i];
        const uint8_t other =
            builder->is_packed ? byte : byte | ~alphabet_mask(builder->problem->needles.alphabet, byte);

        window.nibbles[2 * i] = 1u << byte % 16 | 1u << other % 16;
        window.nibbles[2 * i + 1] = 1u << byte / 16 | 1u << other / 16;
    }
    return window;
}

/* Puts the window into the bucket where it adds least. */
static void place_window(struct nibble_builder *builder, uint32_t needle, uint32_t offset, uint32_t width)
{
    const struct bucket window = window_of(builder, needle_letters(&builder->problem->needles, needle) + offset, width);
    struct bucket best = window;
    double least = INFINITY;
    uint32_t place = 0;

    for (uint32_t i = 0; i < NIBBLE_BUCKETS; i++) {
        struct bucket joined = builder->buckets[i];

        for (uint32_t row = 0; row < COUNT_OF(joined.nibbles); row++)
            joined.nibbles[row] |= window.nibbles[row];
        joined.count++;
        joined.cost = bucket_cost(builder, &joined);
        if (joined.cost - builder->buckets[i].cost < least) {
            least = joined.cost - builder->buckets[i].cost;
            best = joined;
            place = i;
        }
    }
    builder->buckets[place] = best;
    entry_list_add(&builder->entries, needle, offset, place);
}

/* Among packed bases, one of four windows in a row starts on a byte. */
static void add_needle(struct nibble_builder *builder, uint32_t needle)
{
    const uint32_t length = needle_at(&builder->problem->needles, needle)->length, step = builder->is_packed ? 4 : 1;
    const uint32_t width = MIN((length - (step - 1)) / step, NIBBLE_WINDOW);
    const uint32_t first = best_window(&builder->entries, needle, 0, length, width * step + step - 1);

    for (uint32_t offset = first; offset < first + step; offset++)
        place_window(builder, needle, offset, width);
}

bool nibble_tables_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    struct nibble_builder builder = { .problem = order->problem, .is_packed = order->choice->is_packed };
    uint8_t *tables = table_create(&built->tables[0], 2 * NIBBLE_WINDOW * PROBE_TABLE_BYTES, err);
    bool ok = tables && entry_list_start(&builder.entries, order, err);

    for (uint32_t i = 0; ok && i < order->choice->member_count; i++)
        add_needle(&builder, order->members[i]);
    for (uint32_t i = 0; ok && i < built->tables[0].size; i++)
        for (uint32_t bucket = 0; bucket < NIBBLE_BUCKETS; bucket++)
            tables[i] |= (builder.buckets[bucket].nibbles[i / PROBE_TABLE_BYTES] >> i % 16 & 1) << bucket;
    built->shape.is_packed = builder.is_packed;
    ok = ok && entry_list_finish(&builder.entries, NIBBLE_BUCKETS, built, err);
    entry_list_free(&builder.entries);
    return ok;
}
