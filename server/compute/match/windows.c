/* Tables for the two filters that see each needle through a window of its letters: nibble tables and q-grams. */
#include <math.h>
#include <stdlib.h>

#include "compute/match/tables.h"

#define MOST_KEY_LETTERS 16

/* What each letter of a needle is worth in a window. */
struct letter_worths {
    double of[256];
};

/* Fewer spellings always win, which keeps a window within MOST_SPELLINGS; then rarer letters do. */
static void weigh_letters(struct letter_worths *worths, const struct match_problem *problem)
{
    for (unsigned letter = 0; letter < 256; letter++) {
        const unsigned spellings = __builtin_popcount(problem->spellings[letter]);

        worths->of[letter] = problem->surprise[letter] - (spellings > 1 ? 1e6 * log2(spellings) : 0);
    }
}

/* Where the best `width` letters between `first` and `end` start. */
static uint32_t best_window(const struct letter_worths *worths, const uint8_t *letters, uint32_t first, uint32_t end,
                            uint32_t width)
{
    double gain = 0, best_gain = 0;
    uint32_t best = first;

    for (uint32_t start = first + 1; start + width <= end; start++) {
        gain += worths->of[letters[start + width - 1]] - worths->of[letters[start - 1]];
        if (gain > best_gain) {
            best_gain = gain;
            best = start;
        }
    }
    return best;
}

/* An entry that holds `count` letters; a wide one takes 9 to 16, and another up to 8. */
static struct entry make_entry(const struct pass_shape *shape, uint32_t needle, uint32_t offset, const uint8_t *letters,
                               uint32_t count)
{
    const bool is_wide = shape->high_mask != 0;
    const uint32_t shift = (is_wide ? 128 : 64) - 8 * count;
    const uint64_t nibbles = shape->fold_mask & LOW_NIBBLES;
    uint64_t words[2] = { 0 };

    memcpy(words, letters, count);
    const uint64_t key = is_wide ? GRAM_KEY(words[0], words[1], nibbles, nibbles << 4) : words[0] & shape->fold_mask;
    return (struct entry){ key, needle, offset << 8 | shift };
}

struct nibble_bucket {
    uint16_t low[NIBBLE_WINDOW], high[NIBBLE_WINDOW]; /* A bit for each nibble that passes. */
    uint32_t count;
};

static struct nibble_bucket bucket_with(struct nibble_bucket bucket, enum match_alphabet alphabet,
                                        const uint8_t *letters, uint32_t width)
{
    for (uint32_t i = 0; i < NIBBLE_WINDOW; i++) {
        const uint8_t other = i < width ? letters[i] | (uint8_t)~alphabet_care(alphabet, letters[i]) : 0;

        bucket.low[i] |= i < width ? 1u << letters[i] % 16 | 1u << other % 16 : 0xffff;
        bucket.high[i] |= i < width ? 1u << letters[i] / 16 | 1u << other / 16 : 0xffff;
    }
    bucket.count++;
    return bucket;
}

/* In proportion to how often the bucket passes a position, and to what checking its entries then takes. */
static double bucket_cost(const struct nibble_bucket *bucket, const uint64_t histogram[256])
{
    double cost = 10 + bucket->count;

    for (uint32_t i = 0; i < NIBBLE_WINDOW; i++) {
        uint64_t passing = 0;

        for (uint32_t highs = bucket->high[i]; highs; highs &= highs - 1)
            for (uint32_t lows = bucket->low[i]; lows; lows &= lows - 1)
                passing += histogram[16 * __builtin_ctz(highs) + __builtin_ctz(lows)];
        cost *= (double)passing;
    }
    return cost;
}

/* Puts a needle's window into the bucket where it costs least, and returns that bucket. */
static uint32_t place_window(struct nibble_bucket buckets[NIBBLE_BUCKETS], const struct match_problem *problem,
                             const uint8_t *letters, uint32_t width)
{
    double least = INFINITY;
    uint32_t best = 0;

    for (uint32_t i = 0; i < NIBBLE_BUCKETS; i++) {
        const struct nibble_bucket joined = bucket_with(buckets[i], problem->needles.alphabet, letters, width);
        const double added =
            bucket_cost(&joined, problem->text->histogram) - bucket_cost(&buckets[i], problem->text->histogram);

        if (added < least) {
            least = added;
            best = i;
        }
    }
    buckets[best] = bucket_with(buckets[best], problem->needles.alphabet, letters, width);
    return best;
}

/* Entries in the order of their making, each with its bucket. */
struct unsorted_entries {
    struct entry *entries;
    uint32_t *buckets;
    size_t count;
};

static bool unsorted_create(struct unsorted_entries *unsorted, size_t most, struct error *err)
{
    return (unsorted->entries = allocate(most, sizeof *unsorted->entries, err)) &&
           (unsorted->buckets = allocate(most, sizeof *unsorted->buckets, err));
}

static void unsorted_add(struct unsorted_entries *unsorted, struct entry entry, uint32_t bucket)
{
    unsorted->entries[unsorted->count] = entry;
    unsorted->buckets[unsorted->count++] = bucket;
}

static void unsorted_free(struct unsorted_entries *unsorted)
{
    free(unsorted->entries);
    free(unsorted->buckets);
}

/* Makes the second and third tables: where each bucket starts, and the entries by bucket. */
static bool sort_entries(struct pass_tables *built, const struct unsorted_entries *unsorted, size_t bucket_count,
                         struct error *err)
{
    uint32_t *starts;
    struct entry *entries;

    if (!(starts = table_create(&built->tables[1], (bucket_count + 1) * sizeof *starts, err)) ||
        !(entries = table_create(&built->tables[2], unsorted->count * sizeof *entries, err)))
        return false;
    for (size_t i = 0; i < unsorted->count; i++)
        starts[unsorted->buckets[i]]++;
    for (size_t i = 0; i < bucket_count; i++)
        starts[i + 1] += starts[i];
    for (size_t i = unsorted->count; i-- > 0;)
        entries[--starts[unsorted->buckets[i]]] = unsorted->entries[i];
    return true;
}

static void fill_nibble_tables(uint8_t *tables, const struct nibble_bucket buckets[NIBBLE_BUCKETS])
{
    for (uint32_t row = 0; row < 2 * NIBBLE_WINDOW; row++)
        for (uint32_t bucket = 0; bucket < NIBBLE_BUCKETS; bucket++) {
            const uint32_t nibbles = row % 2 ? buckets[bucket].high[row / 2] : buckets[bucket].low[row / 2];

            for (uint32_t i = 0; i < PROBE_TABLE_BYTES; i++)
                tables[row * PROBE_TABLE_BYTES + i] |= (nibbles >> i % 16 & 1) << bucket;
        }
}

bool nibble_tables_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    const struct match_problem *problem = order->problem;
    struct nibble_bucket buckets[NIBBLE_BUCKETS] = { 0 };
    struct unsorted_entries unsorted = { 0 };
    struct letter_worths worths;
    uint8_t *tables = table_create(&built->tables[0], 2 * NIBBLE_WINDOW * PROBE_TABLE_BYTES, err);
    bool ok = tables && unsorted_create(&unsorted, order->choice->member_count, err);

    weigh_letters(&worths, problem);
    for (uint32_t i = 0; ok && i < order->choice->member_count; i++) {
        const uint32_t number = order->members[i], length = needle_at(&problem->needles, number)->length;
        const uint8_t *letters = needle_letters(&problem->needles, number);
        const uint32_t width = MIN(length, NIBBLE_WINDOW), offset = best_window(&worths, letters, 0, length, width);

        unsorted_add(&unsorted, make_entry(&built->shape, number, offset, letters + offset, MIN(length - offset, 8)),
                     place_window(buckets, problem, letters + offset, width));
        built->shape.reach = MAX(built->shape.reach, offset);
    }
    if (ok)
        fill_nibble_tables(tables, buckets);
    ok = ok && sort_entries(built, &unsorted, NIBBLE_BUCKETS, err);
    unsorted_free(&unsorted);
    return ok;
}

struct gram_builder {
    const struct table_order *order;
    struct pass_shape *shape;
    struct letter_worths worths;
    struct unsorted_entries unsorted;
    uint8_t *filter;
};

static void add_entry(struct gram_builder *builder, uint32_t needle, uint32_t offset, const uint8_t *letters,
                      uint32_t count)
{
    const struct pass_shape *shape = builder->shape;
    const struct entry entry = make_entry(shape, needle, offset, letters, count);
    const uint64_t hash = GRAM_HASH(entry.key & (shape->low_mask | shape->high_mask));
    const size_t slot = hash >> shape->filter_shift;

    if (builder->order->family == FAMILY_GPU)
        builder->filter[slot / 8] |= 1u << slot % 8;
    else
        builder->filter[slot] = 1;
    unsorted_add(&builder->unsorted, entry, hash >> shape->bucket_shift);
}

/* Adds an entry for each q-gram that the degenerate `letters` stand for. */
static void add_spellings(struct gram_builder *builder, uint32_t needle, uint32_t offset, const uint8_t *letters)
{
    const uint8_t *spellings = builder->order->problem->spellings;
    const uint32_t gram = builder->order->choice->gram;
    uint8_t spelled[MOST_KEY_LETTERS];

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
        add_entry(builder, needle, offset, spelled, gram);
    }
}

/* The filter looks at every `stride`th position, so each part needs that many q-grams in a row. */
static void add_needle(struct gram_builder *builder, uint32_t number)
{
    const struct match_problem *problem = builder->order->problem;
    const struct pass_choice *choice = builder->order->choice;
    const struct needle *needle = needle_at(&problem->needles, number);
    const uint8_t *letters = needle_letters(&problem->needles, number);
    const uint32_t parts = problem->max_mismatches + 1, key_letters = choice->gram > 8 ? 16 : 8;

    for (uint32_t part = 0; part < parts; part++) {
        const uint32_t end = PART_START(needle->length, parts, part + 1);
        const uint32_t window = best_window(&builder->worths, letters, PART_START(needle->length, parts, part), end,
                                            choice->gram + choice->stride - 1);

        for (uint32_t offset = window; offset < window + choice->stride; offset++)
            if (needle->is_degenerate)
                add_spellings(builder, number, offset, letters + offset);
            else
                add_entry(builder, number, offset, letters + offset, MIN(end - offset, key_letters));
        builder->shape->reach = MAX(builder->shape->reach, window + choice->stride - 1);
    }
}

static void shape_grams(struct pass_shape *shape, const struct table_order *order)
{
    const struct pass_choice *choice = order->choice;

    if (shape->is_dna && !choice->is_exact)
        shape->fold_mask = BASE_BITS * EACH_BYTE;
    if (choice->gram > 8) {
        shape->low_mask = shape->fold_mask & LOW_NIBBLES;
        shape->high_mask = shape->low_mask << 4 & ~0UL >> (128 - 8 * choice->gram);
    } else {
        shape->low_mask = shape->fold_mask & ~0UL >> (64 - 8 * choice->gram);
    }
    shape->stride = choice->stride;
    shape->filter_shift = 64 - gram_filter_bits(choice->entries, order->family);
    shape->bucket_shift = __builtin_clzll(choice->entries) - (choice->entries < 1 << 16 ? 2 : 0);
}

bool q_grams_build(struct pass_tables *built, const struct table_order *order, struct error *err)
{
    struct gram_builder builder = { .order = order, .shape = &built->shape };

    shape_grams(&built->shape, order);
    weigh_letters(&builder.worths, order->problem);
    const size_t slots = (size_t)1 << (64 - built->shape.filter_shift);
    builder.filter = table_create(&built->tables[0], order->family == FAMILY_GPU ? slots / 8 : slots, err);
    bool ok = builder.filter && unsorted_create(&builder.unsorted, order->choice->entries, err);
    for (uint32_t i = 0; ok && i < order->choice->member_count; i++)
        add_needle(&builder, order->members[i]);
    ok = ok && sort_entries(built, &builder.unsorted, (size_t)1 << (64 - built->shape.bucket_shift), err);
    unsorted_free(&builder.unsorted);
    return ok;
}
