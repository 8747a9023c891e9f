#include "kinds/alignment/alphabet.h"

#include "base/fields.h"
#include "kinds/sequence_field.h"
#include "seq/composition.h"

/* A peptide of fewer letters may well consist of A, C, G, T and N. */
#define SURELY_DNA_LETTERS 20

const char *const side_names[SIDES] = { "query", "target" }, *const side_pointers[SIDES] = { "/query", "/target" };

/* What fixes the alphabet, if anything does. */
struct fixed_alphabet {
    const char *reason; /* As in "alphabet is dna"; NULL while it is open. */
    enum sequence_type type;
};

static bool fix_alphabet(struct fixed_alphabet *fixed, enum sequence_type type, const char *const reasons[2],
                         const char *pointer, struct error *err)
{
    if (fixed->reason && fixed->type != type)
        return error_at(err, ERROR_INVALID, pointer, "%s, but %s", reasons[type], fixed->reason);
    if (!fixed->reason)
        *fixed = (struct fixed_alphabet){ reasons[type], type };
    return true;
}

#define REASONS(start)                                                                                                 \
    {                                                                                                                  \
        [SEQUENCE_DNA] = start " dna", [SEQUENCE_PROTEIN] = start " protein"                                           \
    }

static bool find_fixed_alphabet(const json_t *fields, const struct matrix *matrix,
                                const struct sequence_set *const sides[SIDES], struct fixed_alphabet *fixed,
                                struct error *err)
{
    static const char *const choices[] = { "auto", "dna", "protein", NULL };
    static const char *const by_field[] = REASONS("alphabet is"), *const by_matrix[] = REASONS("the matrix is for");
    static const char *const by_dataset[SIDES][2] = { REASONS("the query dataset is"),
                                                      REASONS("the target dataset is") };
    int choice = 0;

    if (!field_choice(fields, "alphabet", choices, &choice, err))
        return false;
    if (choice && !fix_alphabet(fixed, choice == 1 ? SEQUENCE_DNA : SEQUENCE_PROTEIN, by_field, "/alphabet", err))
        return false;
    for (size_t side = 0; side < SIDES; side++)
        if (sides[side]->is_dataset &&
            !fix_alphabet(fixed, sides[side]->type, by_dataset[side], side_pointers[side], err))
            return false;
    return !matrix || fix_alphabet(fixed, matrix->alphabet, by_matrix, "/matrix", err);
}

static enum sequence_type detect_alphabet(const struct sequence_set *const sides[SIDES], struct warnings *warnings)
{
    for (size_t side = 0; side < SIDES; side++) {
        if (sides[side]->type != SEQUENCE_DNA)
            continue;
        const uint32_t others = composition_codes(sides[!side]->histogram) & ~IUPAC_CODES;
        if (!others)
            return SEQUENCE_DNA;
        warnings_add(warnings, "%s looks like DNA, but %s has letters such as %c, so both were aligned as protein",
                     side_names[side], side_names[!side], letter_of_code((uint8_t)__builtin_ctz(others)));
    }
    return SEQUENCE_PROTEIN;
}

bool alphabet_choose(const json_t *fields, const struct matrix *matrix, const struct sequence_set *const sides[SIDES],
                     enum sequence_type *alphabet, struct warnings *warnings, struct error *err)
{
    struct fixed_alphabet fixed = { 0 };

    if (!find_fixed_alphabet(fields, matrix, sides, &fixed, err))
        return false;
    *alphabet = fixed.reason ? fixed.type : detect_alphabet(sides, warnings);
    for (size_t side = 0; fixed.reason && side < SIDES; side++) {
        if (fixed.type == SEQUENCE_DNA && !sequence_field_check_dna(sides[side], side_names[side], fixed.reason, err))
            return false;
        if (fixed.type == SEQUENCE_PROTEIN && sides[side]->type == SEQUENCE_DNA &&
            sides[side]->letter_count >= SURELY_DNA_LETTERS)
            warnings_add(warnings, "%s looks like DNA, but was aligned as protein because %s", side_names[side],
                         fixed.reason);
    }
    return true;
}
