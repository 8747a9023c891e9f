/* Real sequences beat random letters against a profile, since they share its rhythms, such as a helix's oily side. So
 * decoys are made of pieces of the targets, written backwards: that keeps the rhythms and destroys any homology. */
#include "search/decoys.h"

#include <stdlib.h>

#include "score/background.h"

#define DECOY_LETTERS 400000
#define SHORTEST_DECOY 64
#define LONGEST_DECOY 256
#define PIECE_LETTERS 64
/* A few letters, used again and again, would not show how chance scores spread. The decoys beyond that are random, and
 * so is one in every few, in case most of the targets are of one odd kind. */
#define MOST_USES 16
#define RANDOM_DECOY_STRIDE 16

struct source {
    const struct sequence_set *targets;
    unsigned genetic_code; /* 0 if they are not translated. */
    const struct background *background;
    uint64_t random;
};

static uint64_t draw(struct source *source, uint64_t limit)
{
    source->random = source->random * 6364136223846793005u + 1442695040888963407u; /* Knuth's generator for MMIX. */
    return (uint64_t)((unsigned __int128)source->random * limit >> 64);
}

static uint8_t draw_letter(struct source *source)
{
    uint64_t left = draw(source, BACKGROUND_TOTAL);
    unsigned index = 0;

    while (left >= source->background->weights[index])
        left -= source->background->weights[index++];
    return (uint8_t)source->background->letters[index];
}

static uint64_t residues_of(const struct source *source)
{
    return source->targets->letter_count / (source->genetic_code ? 3 : 1);
}

/* The targets have at least `count` residues. A masked stretch would score nothing, so random letters take its place.
 */
static void draw_piece(struct source *source, size_t count, uint8_t *out)
{
    const uint64_t size = count * (source->genetic_code ? 3 : 1);
    const uint8_t *letters = source->targets->letters + draw(source, source->targets->letter_count - size + 1);
    const uint8_t unknown = letter_code(source->background->count == 4 ? 'N' : 'X');
    uint8_t translated[PIECE_LETTERS];

    if (source->genetic_code) {
        translate_frame(source->genetic_code, letters, size, draw(source, 2) ? 1 : -1, 0, count, translated);
        letters = translated;
    }
    while (count--)
        *out++ = letter_code(letters[count]) == unknown ? draw_letter(source) : letters[count];
}

static void draw_decoy(struct source *source, uint64_t index, size_t length, uint8_t *out)
{
    const bool is_random = index % RANDOM_DECOY_STRIDE == 0 || residues_of(source) < PIECE_LETTERS ||
                           index * length >= MOST_USES * residues_of(source);

    for (size_t at = 0; at < length; at += is_random ? 1 : PIECE_LETTERS) {
        if (is_random)
            out[at] = draw_letter(source);
        else
            draw_piece(source, MIN(length - at, PIECE_LETTERS), out + at);
    }
}

/* `variant` has the alphabet in its lowest byte, and above that the genetic code. */
static void *build_decoys(const struct sequence_set *targets, uint64_t variant, struct error *err)
{
    const enum sequence_type alphabet = (enum sequence_type)(variant & UINT8_MAX);
    struct source source = { targets, (unsigned)(variant >> 8), background_of(alphabet), 1 };
    const uint64_t length = MIN(MAX(residues_of(&source) / targets->count, SHORTEST_DECOY), LONGEST_DECOY);
    struct sequence_set view = { .type = alphabet, .count = DECOY_LETTERS / length, .longest = length };
    uint64_t *starts = allocate(1, (view.count + 1) * sizeof *starts + DECOY_LETTERS + SEQUENCE_SET_SLACK, err);

    if (!starts)
        return NULL;
    uint8_t *letters = (uint8_t *)(starts + view.count + 1);
    for (uint64_t decoy = 0; decoy < view.count; decoy++) {
        draw_decoy(&source, decoy, length, letters + view.letter_count);
        starts[decoy + 1] = view.letter_count += length;
    }
    for (uint64_t i = 0; i < view.letter_count; i++)
        view.histogram[letters[i]]++;
    view.letters = letters;
    view.starts = starts;
    return sequence_set_create(&view, free, starts, err);
}

static void destroy_decoys(void *decoys)
{
    sequence_set_release(decoys);
}

const struct sequence_set *decoys_of(const struct target_database *database, enum sequence_type alphabet,
                                     struct error *err)
{
    static const struct set_memo memo = { build_decoys, destroy_decoys };

    return sequence_set_memo(database->targets, &memo, (uint64_t)database->reading.genetic_code << 8 | alphabet, err);
}

uint64_t decoys_memory(void)
{
    return 2 * (uint64_t)DECOY_LETTERS;
}
