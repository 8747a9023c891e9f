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

uint8_t alphabet_care(enum match_alphabet alphabet, uint8_t letter)
{
    static const uint8_t base_cares[32] = { ['A' & 31] = 0xff ^ CASE_BIT,
                                            ['C' & 31] = 0xff ^ CASE_BIT,
                                            ['G' & 31] = 0xff ^ CASE_BIT,
                                            ['T' & 31] = 0xff ^ CASE_BIT ^ URACIL_BIT };

    if (alphabet == MATCH_DNA)
        return base_cares[letter & 31];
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
    return alphabet_care(alphabet, 'T');
}

uint64_t needle_set_bytes(uint64_t needles, uint64_t letters)
{
    return 2 * letters + needles * (2 * NEEDLE_ROUND + sizeof(struct needle) + 4 * sizeof(uint64_t));
}

bool needle_set_reserve(struct needle_set *set, size_t count, size_t letters, struct error *err)
{
    if (!table_create(&set->letters, letters + count * NEEDLE_ROUND, err) ||
        !table_create(&set->cares, set->letters.size, err) ||
        !table_create(&set->needles, (count + 1) * sizeof(struct needle), err))
        return false;
    set->letters.size = set->cares.size = set->needles.size = 0;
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

/* The slot that holds this needle, or the empty one where it belongs. */
static uint64_t *find_slot(const struct needle_set *set, const uint8_t *letters, uint32_t length, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint64_t *slot = &set->slots[i & (set->slot_count - 1)];
        const uint32_t number = (uint32_t)*slot - 1;

        if (!*slot || (*slot >> 32 == hash && needle_at(set, number)->length == length &&
                       memcmp(needle_letters(set, number), letters, length) == 0))
            return slot;
    }
}

bool needle_set_add(struct needle_set *set, const uint8_t *letters, uint32_t length, bool is_reverse, uint32_t *number,
                    struct error *err)
{
    const enum match_alphabet alphabet = set->alphabet;
    const size_t first = set->letters.size, padded = round_up(length, NEEDLE_ROUND);
    struct needle needle = { .first_round = first / NEEDLE_ROUND, .length = length };
    uint8_t *own = bytes_extend(&set->letters, padded), *cares = bytes_extend(&set->cares, padded);

    if (!own || !cares)
        return error_no_memory(err);
    memset(own + padded - NEEDLE_ROUND, 0, NEEDLE_ROUND);
    memset(cares + padded - NEEDLE_ROUND, 0, NEEDLE_ROUND);
    for (uint32_t i = 0; i < length; i++) {
        own[i] = alphabet_letter(alphabet, is_reverse ? letter_complement(letters[length - 1 - i]) : letters[i]);
        cares[i] = alphabet_care(alphabet, own[i]);
        needle.is_degenerate |= !cares[i];
    }

    const uint32_t hash = hash_letters(own, length);
    uint64_t *slot = find_slot(set, own, length, hash);
    if (*slot) {
        set->letters.size = set->cares.size = first;
    } else {
        bytes_append(&set->needles, &needle, sizeof needle);
        *slot = (uint64_t)hash << 32 | ++set->count;
    }
    *number = (uint32_t)*slot - 1;
    return bytes_check(&set->needles, err);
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
    bytes_free(&set->cares);
}
