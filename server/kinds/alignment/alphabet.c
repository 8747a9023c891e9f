/* A side's type is declared, or told by its own letters, or else left open for the other side to settle. */
#include "kinds/alignment/alphabet.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/fields.h"
#include "kinds/sequence_field.h"
#include "seq/composition.h"

/* An open side is read as DNA beside DNA, unless its letters speak this much against it. */
#define DOUBTFUL_DNA_BITS (-4)

enum { QUERY, TARGET };

const char *const side_names[SIDES] = { "query", "target" }, *const side_pointers[SIDES] = { "/query", "/target" };

struct side {
    size_t index;
    const struct sequence_set *set;
    struct alphabet_evidence evidence;
    bool is_settled;
    enum sequence_type type;
    const char *declaration; /* As in "alphabet is dna"; NULL if only letters speak. */
};

#define DECLARATIONS(start)                                                                                            \
    {                                                                                                                  \
        [SEQUENCE_DNA] = start " dna", [SEQUENCE_PROTEIN] = start " protein"                                           \
    }

static const char *const by_field[] = DECLARATIONS("alphabet is"), *const by_matrix[] =
                                                                       DECLARATIONS("the matrix is for");
static const char *const by_dataset[SIDES][2] = { DECLARATIONS("the query dataset is"),
                                                  DECLARATIONS("the target dataset is") };
static const char *const by_translation[SIDES][2] = { DECLARATIONS("translate takes the query for"),
                                                      DECLARATIONS("translate takes the target for") };
static const char *const by_letters[SIDES][2] = { DECLARATIONS("query is"), DECLARATIONS("target is") };

static struct side side_of(const struct sequence_set *set, size_t index)
{
    struct side side = { index, set, composition_evidence(set->histogram), set->is_dataset, set->type, NULL };

    if (set->is_dataset)
        side.declaration = by_dataset[index][set->type];
    return side;
}

static void settle(struct side *side, enum sequence_type type)
{
    side->is_settled = true;
    side->type = type;
}

static bool declare(struct side *side, enum sequence_type type, const char *const declarations[2], const char *pointer,
                    struct error *err)
{
    if (side->declaration)
        return side->type == type ||
               error_at(err, ERROR_INVALID, pointer, "%s, but %s", declarations[type], side->declaration);
    settle(side, type);
    side->declaration = declarations[type];
    return type != SEQUENCE_DNA || sequence_field_check_dna(side->set, side_names[side->index], side->declaration, err);
}

static bool read_alphabet(const json_t *fields, bool *is_given, enum sequence_type *type, struct error *err)
{
    static const char *const choices[] = { "auto", "dna", "protein", NULL };
    int choice = 0;

    if (!field_choice(fields, "alphabet", choices, &choice, err))
        return false;
    *is_given = choice != 0;
    *type = choice == 1 ? SEQUENCE_DNA : SEQUENCE_PROTEIN;
    return true;
}

static bool refuse_ambiguity(const struct side *side, struct error *err)
{
    const struct sequence_set *set = side->set;

    return error_at(err, ERROR_INVALID, side_pointers[side->index],
                    "%s (\"%.*s%s\") could be DNA or protein; set alphabet to dna or protein", side_names[side->index],
                    (int)MIN(sequence_length(set, 0), 30), set->letters, set->letter_count > 30 ? "..." : "");
}

static bool is_record_of_bases(const struct sequence_set *set, uint64_t index)
{
    const uint8_t *letters = sequence_letters(set, index);
    const uint64_t length = sequence_length(set, index);
    uint32_t codes = 0;

    for (uint64_t i = 0; i < length && !(codes & ~PLAIN_DNA_CODES); i++)
        codes |= LETTER_BIT(letters[i]);
    return record_is_surely_dna(codes, length);
}

static bool check_not_mixed(const struct side *side, struct error *err)
{
    for (uint64_t i = 0; i < side->set->count; i++)
        if (is_record_of_bases(side->set, i))
            return error_at(err, ERROR_INVALID, side_pointers[side->index],
                            "%s: record %" PRIu64 " (%.60s) is DNA, but others are protein; send them apart, or set "
                            "alphabet to protein to read its bases as amino acids",
                            side_names[side->index], i + 1, sequence_id(side->set, i));
    return true;
}

static bool settle_by_own_letters(struct side *side, struct error *err)
{
    if (side->is_settled)
        return true;
    switch (side->evidence.verdict) {
    case VERDICT_DNA:
        settle(side, SEQUENCE_DNA);
        return true;
    case VERDICT_PROTEIN:
        settle(side, SEQUENCE_PROTEIN);
        return check_not_mixed(side, err);
    case VERDICT_FLAWED_DNA:
        return sequence_field_check_dna(side->set, side_names[side->index],
                                        "nearly all other letters are bases; remove it, or set alphabet to protein",
                                        err);
    default:
        return true;
    }
}

static bool settle_beside(struct side *side, enum sequence_type other, struct warnings *warnings, struct error *err)
{
    const struct alphabet_evidence evidence = side->evidence;

    if (side->is_settled)
        return true;
    settle(side, other);
    if (other == SEQUENCE_DNA)
        return evidence.verdict != VERDICT_OPEN || evidence.dna_bits > DOUBTFUL_DNA_BITS || refuse_ambiguity(side, err);
    if (evidence.verdict != VERDICT_FEW_BASES)
        return evidence_type(evidence) == SEQUENCE_PROTEIN || refuse_ambiguity(side, err);
    warnings_add(warnings, "%s could be DNA, but is short and was read as protein, like %s; alphabet settles it",
                 side_names[side->index], side_names[!side->index]);
    return true;
}

static bool settle_open_sides(struct side sides[SIDES], struct warnings *warnings, struct error *err)
{
    if (!sides[QUERY].is_settled && !sides[TARGET].is_settled) {
        const struct alphabet_evidence both = { VERDICT_OPEN,
                                                sides[QUERY].evidence.dna_bits + sides[TARGET].evidence.dna_bits };

        for (size_t i = 0; i < SIDES; i++)
            if (sides[i].evidence.verdict != VERDICT_OPEN)
                settle(&sides[i], SEQUENCE_DNA);
        if (!sides[QUERY].is_settled && !sides[TARGET].is_settled) {
            for (size_t i = 0; i < SIDES; i++)
                settle(&sides[i], evidence_type(both));
            return !evidence_is_ambiguous(both) || refuse_ambiguity(&sides[QUERY], err);
        }
    }
    return settle_beside(&sides[QUERY], sides[TARGET].type, warnings, err) &&
           settle_beside(&sides[TARGET], sides[QUERY].type, warnings, err);
}

static bool declare_sides(const json_t *fields, const struct matrix *matrix, enum translated_sides translated,
                          struct side sides[SIDES], struct error *err)
{
    const bool names_sides = translated != TRANSLATE_NONE && translated != TRANSLATE_AUTO;
    const bool has_dna_matrix = matrix && matrix->alphabet == SEQUENCE_DNA;
    enum sequence_type alphabet;
    bool has_alphabet;

    if (!read_alphabet(fields, &has_alphabet, &alphabet, err))
        return false;
    if (matrix && has_alphabet && matrix->alphabet != alphabet)
        return error_at(err, ERROR_INVALID, "/matrix", "%s, but %s", by_matrix[matrix->alphabet], by_field[alphabet]);
    if (names_sides && (has_dna_matrix || (has_alphabet && alphabet == SEQUENCE_DNA)))
        return error_at(err, ERROR_INVALID, "/translate", "translated sequences are aligned as protein, but %s",
                        (has_dna_matrix ? by_matrix : by_field)[SEQUENCE_DNA]);
    for (size_t i = 0; i < SIDES; i++) {
        struct side *side = &sides[i];
        /* alphabet=protein beside a DNA dataset says what the other side is. */
        const bool is_left_to_translate = translated == TRANSLATE_AUTO && alphabet == SEQUENCE_PROTEIN &&
                                          side->set->is_dataset && !sides[!i].set->is_dataset;
        bool ok = true;

        if (names_sides)
            ok = declare(side, translated >> i & 1 ? SEQUENCE_DNA : SEQUENCE_PROTEIN, by_translation[i], "/translate",
                         err);
        else if (has_alphabet && !is_left_to_translate)
            ok = declare(side, alphabet, by_field, side_pointers[i], err);
        else if (has_dna_matrix)
            ok = declare(side, SEQUENCE_DNA, by_matrix, "/matrix", err);
        if (!ok)
            return false;
    }
    /* Translation that is asked of the wrong side would have bases aligned as amino acids. */
    for (size_t i = 0; names_sides && !has_alphabet && i < SIDES; i++)
        if (sides[i].type == SEQUENCE_PROTEIN && !sides[i].set->is_dataset && sides[i].evidence.verdict == VERDICT_DNA)
            return error_at(err, ERROR_INVALID, "/translate",
                            "%s, but it is DNA; set translate to both, or alphabet to protein to read its bases as "
                            "amino acids",
                            sides[i].declaration);
    return true;
}

/* A protein matrix settles what is open, and has two sides of DNA read as amino acids. */
static bool apply_protein_matrix(struct side sides[SIDES], struct warnings *warnings, struct error *err)
{
    for (size_t i = 0; i < SIDES; i++) {
        const bool is_beside_dna = sides[!i].is_settled && sides[!i].type == SEQUENCE_DNA;

        if (!sides[i].is_settled)
            settle(&sides[i],
                   is_beside_dna && sides[i].evidence.verdict != VERDICT_OPEN ? SEQUENCE_DNA : SEQUENCE_PROTEIN);
    }
    if (sides[QUERY].type != SEQUENCE_DNA || sides[TARGET].type != SEQUENCE_DNA)
        return true;
    warnings_add(warnings, "query and target look like DNA, but were aligned as protein because %s",
                 by_matrix[SEQUENCE_PROTEIN]);
    return declare(&sides[QUERY], SEQUENCE_PROTEIN, by_matrix, "/matrix", err) &&
           declare(&sides[TARGET], SEQUENCE_PROTEIN, by_matrix, "/matrix", err);
}

static const char *describe(const struct side *side)
{
    return side->declaration ? side->declaration : by_letters[side->index][side->type];
}

static bool refuse_dna_against_protein(const struct side sides[SIDES], struct error *err)
{
    const struct side *dna = &sides[sides[TARGET].type == SEQUENCE_DNA], *protein = &sides[!dna->index];
    char reason[200];

    snprintf(reason, sizeof reason, "%s; DNA is not aligned with protein%s", describe(dna),
             dna->declaration ? ", whatever alphabet says"
                              : " unless alphabet is protein, which reads bases as amino acids");
    if (!protein->declaration && !sequence_field_check_dna(protein->set, side_names[protein->index], reason, err))
        return false;
    return error_at(err, ERROR_INVALID, side_pointers[QUERY], "%s, but %s", describe(protein), reason);
}

bool alphabet_choose(const json_t *fields, const struct matrix *matrix, const struct sequence_set *const sets[SIDES],
                     enum translated_sides translated, struct alphabet_choice *choice, struct warnings *warnings,
                     struct error *err)
{
    struct side sides[SIDES] = { side_of(sets[QUERY], QUERY), side_of(sets[TARGET], TARGET) };
    const bool has_protein_matrix = matrix && matrix->alphabet == SEQUENCE_PROTEIN && translated != TRANSLATE_BOTH;

    if (!declare_sides(fields, matrix, translated, sides, err) || !settle_by_own_letters(&sides[QUERY], err) ||
        !settle_by_own_letters(&sides[TARGET], err) ||
        !(has_protein_matrix ? apply_protein_matrix : settle_open_sides)(sides, warnings, err))
        return false;

    const bool is_mixed = sides[QUERY].type != sides[TARGET].type;
    if (is_mixed && translated == TRANSLATE_NONE)
        return refuse_dna_against_protein(sides, err);
    *choice = (struct alphabet_choice){ is_mixed || translated == TRANSLATE_BOTH ? SEQUENCE_PROTEIN : sides[QUERY].type,
                                        { sides[QUERY].type, sides[TARGET].type } };
    return true;
}

bool alphabet_choose_for_target(const json_t *fields, const struct sequence_set *target, enum sequence_type *type,
                                struct error *err)
{
    struct side side = side_of(target, TARGET);
    bool has_alphabet;

    if (!read_alphabet(fields, &has_alphabet, type, err) ||
        (has_alphabet && !declare(&side, *type, by_field, "/alphabet", err)) || !settle_by_own_letters(&side, err))
        return false;
    *type = side.is_settled ? side.type : evidence_type(side.evidence);
    return side.is_settled || !evidence_is_ambiguous(side.evidence) || refuse_ambiguity(&side, err);
}
