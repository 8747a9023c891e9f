#include "search/decoys.h"

#include <stdlib.h>

#include "score/background.h"

#define DECOY_LETTERS ((uint64_t)400000)
#define SHORTEST_DECOY 64
#define LONGEST_DECOY 256

static uint64_t draw(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u; /* Knuth's generator for MMIX. */
    return (uint64_t)((unsigned __int128)*state * limit >> 64);
}

static void *build_decoys(const struct sequence_set *records, uint64_t alphabet, struct error *err)
{
    const struct background *background = background_of((enum sequence_type)alphabet);
    const uint64_t length = MIN(MAX(records->letter_count / records->count, SHORTEST_DECOY), LONGEST_DECOY);
    struct sequence_set view = { .type = (enum sequence_type)alphabet,
                                 .count = DECOY_LETTERS / length,
                                 .longest = length };
    uint64_t *starts = allocate(1, (view.count + 1) * sizeof *starts + DECOY_LETTERS + SEQUENCE_SET_SLACK, err);
    uint64_t state = (uint64_t)1;

    if (!starts)
        return NULL;
    uint8_t *letters = (uint8_t *)(starts + view.count + 1);
    for (uint64_t decoy = 1; decoy <= view.count; decoy++)
        starts[decoy] = view.letter_count += length;
    for (uint64_t i = 0; i < view.letter_count; i++) {
        uint64_t left = draw(&state, BACKGROUND_TOTAL);
        unsigned a = 0;

        while (left >= background->weights[a])
            left -= background->weights[a++];
        letters[i] = (uint8_t)background->letters[a];
        view.histogram[letters[i]]++;
    }
    view.letters = letters;
    view.starts = starts;
    return sequence_set_create(&view, free, starts, err);
}

static void destroy_decoys(void *decoys)
{
    sequence_set_release(decoys);
}

const struct sequence_set *decoys_of(const struct sequence_set *records, enum sequence_type alphabet, struct error *err)
{
    static const struct set_memo memo = { build_decoys, destroy_decoys };

    return sequence_set_memo(records, &memo, alphabet, err);
}

uint64_t decoys_memory(void)
{
    return 2 * DECOY_LETTERS;
}
