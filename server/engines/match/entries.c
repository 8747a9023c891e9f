#include "engines/match/entries.h"

#include <math.h>
#include <stdlib.h>

#define SPELLING_PENALTY 1e6 /* Outweighs any sum of surprises. */

bool entry_list_start(struct entry_list *list, const struct table_order *order, struct error *err)
{
    const struct match_problem *problem = order->problem;

    list->needles = &problem->needles;
    for (unsigned letter = 0; letter < 256; letter++) {
        const unsigned spellings = __builtin_popcount(problem->spellings[letter]);

        list->worths[letter] =
            problem->surprise[letter] -
            (spellings == 1 ? 0 : SPELLING_PENALTY * log2(spellings ? spellings : 2 * MOST_SPELLINGS));
    }
    return (list->entries = allocate(order->choice->entries, sizeof *list->entries, err)) &&
           (list->buckets = allocate(order->choice->entries, sizeof *list->buckets, err));
}

void entry_list_add(struct entry_list *list, uint32_t needle, uint32_t offset, uint32_t bucket)
{
    list->entries[list->count] = (struct entry){ needle, needle_at(list->needles, needle)->first_block, offset };
    list->buckets[list->count++] = bucket;
}

bool entry_list_finish(const struct entry_list *list, size_t bucket_count, struct pass_tables *built, struct error *err)
{
    uint32_t *starts;
    struct entry *entries;

    if (!(starts = table_create(&built->tables[1], (bucket_count + 1) * sizeof *starts, err)) ||
        !(entries = table_create(&built->tables[2], list->count * sizeof *entries, err)))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        starts[list->buckets[i]]++;
        built->shape.reach = MAX(built->shape.reach, list->entries[i].offset);
    }
    for (size_t i = 0; i < bucket_count; i++)
        starts[i + 1] += starts[i];
    for (size_t i = list->count; i-- > 0;)
        entries[--starts[list->buckets[i]]] = list->entries[i];
    return true;
}

void entry_list_free(struct entry_list *list)
{
    free(list->entries);
    free(list->buckets);
}

uint32_t best_window(const struct entry_list *list, uint32_t needle, uint32_t first, uint32_t end, uint32_t width)
{
    const uint8_t *letters = needle_letters(list->needles, needle);
    double gain = 0, best_gain = 0;
    uint32_t best = first;

    for (uint32_t start = first + 1; start + width <= end; start++) {
        gain += list->worths[letters[start + width - 1]] - list->worths[letters[start - 1]];
        if (gain > best_gain) {
            best_gain = gain;
            best = start;
        }
    }
    return best;
}
