/* The distinct patterns of a job, each on one strand, in the form that the kernels compare. */
#pragma once

#include "base/bytes.h"
#include "kernels/match/layout.h"

enum match_alphabet {
    MATCH_BYTES,
    MATCH_ANY_CASE, /* Bytes, except that ASCII letters match in either case. */
    MATCH_DNA,      /* IUPAC codes in either case; U is T. */
};

/* The two bits of a letter that tell A, C, G and T apart, in either case. */
#define BASE_BITS 0x06

/* Longer needles would not fit the overlap between the text's pieces. */
#define NEEDLE_MOST_LETTERS (1u << 20)

/* What a needle holds for a class of amino acids. */
#define CLASS_LETTER '?'

/* A pattern as it is given. */
struct needle_source {
    const uint8_t *letters;
    /* NULL, or one for each letter. Only the amino acids of a CLASS_LETTER are in its class. */
    const uint32_t *classes;
    uint32_t length;
    uint32_t flags; /* NEEDLE_AT_START and NEEDLE_AT_END. */
};

/* Starts as zeros and its first two members. */
struct needle_set {
    enum match_alphabet alphabet;
    bool has_unequal_ends; /* `fixed_start` and `fixed_end` differ, so even a palindrome's strands do. */
    bool has_classes;
    uint32_t count, longest;
    uint64_t optional_letters;
    struct bytes needles, letters, masks;
    uint64_t *slots; /* While adding: a hash above a needle's number plus one, or 0. */
    size_t slot_count;
};

/* An upper bound on the memory of a set with so many needles and letters. */
uint64_t needle_set_bytes(uint64_t needles, uint64_t letters);

/* Makes room for `count` additions, which are expected to have `letters` in all; call it once, first. */
MUST_USE bool needle_set_reserve(struct needle_set *set, size_t count, size_t letters, struct error *err);
/* Gives the number of the needle for a pattern, or for its reverse complement. Equal needles share a number. */
MUST_USE bool needle_set_add(struct needle_set *set, const struct needle_source *source, bool is_reverse,
                             uint32_t *number, struct error *err);
/* Frees what only adding needs. */
void needle_set_seal(struct needle_set *set);
void needle_set_clear(struct needle_set *set);

static inline const struct needle *needle_at(const struct needle_set *set, uint32_t number)
{
    return BYTES_ITEMS(&set->needles, struct needle) + number;
}

static inline const uint8_t *needle_letters(const struct needle_set *set, uint32_t number)
{
    return set->letters.data + (size_t)needle_at(set, number)->first_block * NEEDLE_BLOCK;
}

/* NULL without NEEDLE_HAS_CLASSES. */
const uint32_t *needle_classes(const struct needle_set *set, uint32_t number);
/* Whether `byte` in the text matches the needle's letter at `index`. */
bool needle_fits(const struct needle_set *set, uint32_t number, uint32_t index, uint8_t byte);

/* The letter that a needle would hold for `byte`, and its mask. */
uint8_t alphabet_letter(enum match_alphabet alphabet, uint8_t byte);
uint8_t alphabet_mask(enum match_alphabet alphabet, uint8_t letter);
/* Whether `byte` in the text matches a needle's `letter`. */
bool alphabet_fits(enum match_alphabet alphabet, uint8_t letter, uint8_t byte);
/* The bits in which all bytes agree that fit the same plain letter. */
uint8_t alphabet_fold(enum match_alphabet alphabet);
