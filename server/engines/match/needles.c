#include "engines/match/needles.h"

#include <stdlib.h>

#include "engines/match/table.h"
#include "seq/letters.h"

static const uint8_t base_sets[32] = BASE_SETS;

#define CASE_BIT 0x20
#define URACIL_BIT 0x01 /* All that tells U from T. */

static bool is_ascii_letter(uint8_t byte)
{
    return (uint8_t)((byte & ~CASE_BIT) - 'A') < 26;
}

uint8_t alphabet_letter(enum match_alphabet alphabet, uint8_t byte)
{
    if (alphabet == MATCH_BYTES || !is_ascii_letter(byte))
        return byte;
    const uint8_t upper = byte & ~CASE_BIT;
    return alphabet == MATCH_DNA && upper == 'U' ? 'T' : upper;
}

uint8_t alphabet_mask(enum match_alphabet alphabet, uint8_t letter)
{
    static const uint8_t base_masks[32] = { ['A' & 31] = 0xff ^ CASE_BIT,
                                            ['C' & 31] = 0xff ^ CASE_BIT,
                                            ['G' & 31] = 0xff ^ CASE_BIT,
                                            ['T' & 31] = 0xff ^ CASE_BIT ^ URACIL_BIT };

    if (alphabet == MATCH_DNA)
        return base_masks[letter & 31];
    return alphabet == MATCH_ANY_CASE && is_ascii_letter(letter) ? 0xff ^ CASE_BIT : 0xff;
}

bool alphabet_fits(enum match_alphabet alphabet, uint8_t letter, uint8_t byte)
{
    if (alphabet != MATCH_DNA)
        return alphabet_letter(alphabet, byte) == letter;
    return is_ascii_letter(byte) && base_sets[byte & 31] && !(base_sets[byte & 31] & ~base_sets[letter & 31]);
}

uint8_t alphabet_fold(enum match_alphabet alphabet)
{
    return alphabet_mask(alphabet, 'T');
}

uint64_t needle_set_bytes(uint64_t needles, uint64_t letters)
{
    return 2 * letters + needles * (2 * NEEDLE_BLOCK + sizeof(struct needle) + 4 * sizeof(uint64_t));
}

bool needle_set_reserve(struct needle_set *set, size_t count, size_t letters, struct error *err)
{
    if (!table_create(&set->letters, letters + count * NEEDLE_BLOCK, err) ||
        !table_create(&set->masks, set->letters.size, err) ||
        !table_create(&set->needles, (count + 1) * sizeof(struct needle), err))
        return false;
    set->letters.size = set->masks.size = set->needles.size = 0;
    for (set->slot_count = 2; set->slot_count < count + count / 2 + 1;)
        set->slot_count *= 2;
    set->slots = allocate(set->slot_count, sizeof *set->slots, err);
    return set->slots != NULL;
}

static uint32_t hash_letters(const uint8_t *padded, uint32_t length)
{
    uint64_t hash = length, word;

    for (uint32_t i = 0; i < length; i += sizeof word) {
        memcpy(&word, padded + i, sizeof word);
        hash = GRAM_HASH(hash ^ word);
        hash ^= hash >> 29;
    }
    return GRAM_HASH(hash) >> 32;
}

/* Of its padded letters and its classes. */
static size_t stored_bytes(const struct needle *needle)
{
    return round_up(needle->length, NEEDLE_BLOCK) * (needle->flags & NEEDLE_HAS_CLASSES ? 1 + sizeof(uint32_t) : 1);
}

/* The slot that holds this needle, or the empty one where it belongs. */
static uint64_t *find_slot(const struct needle_set *set, const struct needle *needle, const uint8_t *stored,
                           uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint64_t *slot = &set->slots[i & (set->slot_count - 1)];
        const uint32_t number = (uint32_t)*slot - 1;

        if (!*slot || (*slot >> 32 == hash && needle_at(set, number)->length == needle->length &&
                       needle_at(set, number)->flags == needle->flags &&
                       memcmp(needle_letters(set, number), stored, stored_bytes(needle)) == 0))
            return slot;
    }
}

static uint32_t strand_flags(const struct needle_set *set, const struct needle_source *source, bool is_reverse)
{
    const uint32_t flags = source->classes ? NEEDLE_HAS_CLASSES : 0;

    if (!is_reverse)
        return flags | source->flags;
    return flags | (source->flags & NEEDLE_AT_START ? NEEDLE_AT_END : 0) |
           (source->flags & NEEDLE_AT_END ? NEEDLE_AT_START : 0) | (set->has_unequal_ends ? NEEDLE_SWAPS_ENDS : 0);
}

/* Returns the number of optional letters. */
static uint32_t store_classes(const struct needle_source *source, bool is_reverse, uint8_t *stored, uint8_t *masks)
{
    uint32_t *classes = (uint32_t *)(stored + round_up(source->length, NEEDLE_BLOCK)), optional = 0;

    for (uint32_t i = 0; i < source->length; i++) {
        classes[i] = source->classes[is_reverse ? source->length - 1 - i : i];
        optional += (classes[i] & CLASS_IS_OPTIONAL) != 0;
        if (stored[i] == CLASS_LETTER)
            masks[i] = 0;
    }
    return optional;
}

bool needle_set_add(struct needle_set *set, const struct needle_source *source, bool is_reverse, uint32_t *number,
                    struct error *err)
{
    const enum match_alphabet alphabet = set->alphabet;
    const uint32_t length = source->length;
    const size_t first = set->letters.size;
    struct needle needle = { first / NEEDLE_BLOCK, length, strand_flags(set, source, is_reverse) };
    const size_t size = stored_bytes(&needle);
    uint8_t *stored = bytes_extend(&set->letters, size), *masks = bytes_extend(&set->masks, size);

    if (!stored || !masks)
        return error_no_memory(err);
    memset(stored + length, 0, size - length);
    memset(masks + length, 0, size - length);
    for (uint32_t i = 0; i < length; i++) {
        stored[i] = alphabet_letter(alphabet, is_reverse ? letter_complement(source->letters[length - 1 - i])
                                                         : source->letters[i]);
        masks[i] = alphabet_mask(alphabet, stored[i]);
        needle.flags |= masks[i] ? 0 : NEEDLE_IS_DEGENERATE;
    }
    const uint32_t optional = source->classes ? store_classes(source, is_reverse, stored, masks) : 0;

    const uint32_t hash = hash_letters(stored, source->classes ? size : length);
    uint64_t *slot = find_slot(set, &needle, stored, hash);
    if (*slot) {
        set->letters.size = set->masks.size = first;
    } else {
        bytes_append(&set->needles, &needle, sizeof needle);
        *slot = (uint64_t)hash << 32 | ++set->count;
        set->has_classes |= source->classes != NULL;
        set->longest = MAX(set->longest, length);
        set->optional_letters += optional;
    }
    *number = (uint32_t)*slot - 1;
    return bytes_check(&set->needles, err);
}

const uint32_t *needle_classes(const struct needle_set *set, uint32_t number)
{
    const struct needle *needle = needle_at(set, number);

    return needle->flags & NEEDLE_HAS_CLASSES
               ? (const uint32_t *)(needle_letters(set, number) + round_up(needle->length, NEEDLE_BLOCK))
               : NULL;
}

bool needle_fits(const struct needle_set *set, uint32_t number, uint32_t index, uint8_t byte)
{
    const uint8_t letter = needle_letters(set, number)[index];
    const uint32_t *classes = letter == CLASS_LETTER ? needle_classes(set, number) : NULL;

    return classes ? classes[index] >> letter_code(byte) & 1 : alphabet_fits(set->alphabet, letter, byte);
}

void needle_set_seal(struct needle_set *set)
{
    free(set->slots);
    set->slots = NULL;
}

void needle_set_clear(struct needle_set *set)
{
    needle_set_seal(set);
    bytes_free(&set->needles);
    bytes_free(&set->letters);
    bytes_free(&set->masks);
}
