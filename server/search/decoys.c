/* Real sequences beat random letters against a profile, since they share its rhythms, such as a helix's oily side. So
 * decoys are made of pieces of the targets, written backwards: that keeps the rhythms and destroys any homology.
 *
 * A profile with context also knows which way they run, as at a helix's two ends. Its decoys read forwards,
 * and some that read backwards are kept as controls. */
#include "search/decoys.h"

#include <stdlib.h>

#include "score/background.h"

#define DECOY_LETTERS 400000
#define SHORTEST_DECOY 64
#define LONGEST_DECOY 256
#define LONGEST_PIECE 64

/* A few pieces, used again and again, would not show how chance scores spread. So a piece has one letter for so many
 * distinct words in a sample of the targets. With very few, even their composition says little, and random letters
 * are mixed in as if they stood for so many words. */
#define WORDS_PER_PIECE_LETTER 4096
#define RANDOM_WORDS 1000
#define WORD_HASH_BITS 23

struct source {
    const struct sequence_set *targets;
    unsigned genetic_code; /* 0 if they are not translated. */
    const struct background *background;
    uint64_t random;
    uint64_t words;
    bool reads_forwards;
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

/* `count` is at most their residues. A masked stretch would score nothing, so random letters take its place. */
static void draw_piece(struct source *source, size_t count, uint8_t *out)
{
    const uint64_t size = count * (source->genetic_code ? 3 : 1);
    const uint8_t *letters = source->targets->letters + draw(source, source->targets->letter_count - size + 1);
    const uint8_t unknown = letter_code(source->background->count == 4 ? 'N' : 'X');
    uint8_t translated[LONGEST_PIECE];

    if (source->genetic_code) {
        translate_frame(source->genetic_code, letters, size, draw(source, 2) ? 1 : -1, 0, count, translated);
        letters = translated;
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t letter = letters[source->reads_forwards ? i : count - 1 - i];

        out[i] = letter_code(letter) == unknown ? draw_letter(source) : letter;
    }
}

/* Words are long enough to be rare by chance. */
static bool count_words(struct source *source, struct error *err)
{
    const size_t length = MIN(residues_of(source), LONGEST_PIECE), word = source->background->count == 4 ? 12 : 6;
    uint8_t *seen = allocate(1 << WORD_HASH_BITS >> 3, 1, err), piece[LONGEST_PIECE];

    if (!seen)
        return false;
    for (size_t drawn = 0; length >= word && drawn < MIN(DECOY_LETTERS, 4 * residues_of(source)); drawn += length) {
        uint64_t codes = 0;

        draw_piece(source, length, piece);
        for (size_t i = 0; i < length; i++) {
            codes = (codes << 5 | letter_code(piece[i])) & (((uint64_t)1 << 5 * word) - 1);
            const uint64_t hash = codes * 0x9e3779b97f4a7c15u >> (64 - WORD_HASH_BITS);

            source->words += i + 1 >= word && !(seen[hash / 8] >> hash % 8 & 1);
            seen[hash / 8] |= (uint8_t)((i + 1 >= word) << hash % 8);
        }
    }
    free(seen);
    return true;
}

static void draw_letters(struct source *source, size_t count, uint8_t *out)
{
    const size_t piece = MIN(MAX(source->words / WORDS_PER_PIECE_LETTER, 1), LONGEST_PIECE);

    for (size_t at = 0; source->words && at < count; at += piece)
        draw_piece(source, MIN(count - at, piece), out + at);
    for (size_t at = 0; at < count; at++)
        if (draw(source, source->words + RANDOM_WORDS) >= source->words)
            out[at] = draw_letter(source);
}

/* `variant` has the alphabet in its lowest byte, `read_forwards` in the next, and above that the genetic code. */
static void *build_decoys(const struct sequence_set *targets, uint64_t variant, struct error *err)
{
    const enum sequence_type alphabet = (enum sequence_type)(variant & UINT8_MAX);
    const bool read_forwards = variant >> 8 & 1;
    struct source source = { targets, (unsigned)(variant >> 16), background_of(alphabet), .random = 1 };
    const uint64_t length = MIN(MAX(residues_of(&source) / targets->count, SHORTEST_DECOY), LONGEST_DECOY);
    struct sequence_set view = { .type = alphabet, .count = DECOY_LETTERS / length, .longest = length };
    const size_t size = (view.count + 1) * sizeof(uint64_t) + DECOY_LETTERS + SEQUENCE_SET_SLACK;
    uint64_t *starts = count_words(&source, err) ? allocate(1, size, err) : NULL;

    if (!starts)
        return NULL;
    uint8_t *letters = (uint8_t *)(starts + view.count + 1);
    for (uint64_t decoy = 0; decoy < view.count; decoy++) {
        source.reads_forwards = read_forwards && !decoy_is_control(decoy);
        draw_letters(&source, length, letters + view.letter_count);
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
                                     bool read_forwards, struct error *err)
{
    static const struct set_memo memo = { build_decoys, destroy_decoys };

    return sequence_set_memo(database->targets, &memo,
                             (uint64_t)database->reading.genetic_code << 16 | (uint64_t)read_forwards << 8 | alphabet,
                             err);
}

uint64_t decoys_memory(void)
{
    return 2 * (uint64_t)DECOY_LETTERS;
}
