#include "score/scoring.h"

#include "score/matrix.h"
#include "seq/composition.h"

#define PLAIN_BASES (PLAIN_DNA_CODES & ~LETTER_BIT('N'))

const char *const preset_names[] = { "blast", "emboss", "ssearch", NULL };

static const struct preset {
    const char *matrix;
    int32_t match, mismatch, gap_open, gap_extend;
} presets[][2] = {
    { [SEQUENCE_PROTEIN] = { "BLOSUM62", 0, 0, 12000, 1000 }, [SEQUENCE_DNA] = { NULL, 2000, -3000, 7000, 2000 } },
    { [SEQUENCE_PROTEIN] = { "BLOSUM62", 0, 0, 10000, 500 }, [SEQUENCE_DNA] = { "EDNAFULL", 0, 0, 10000, 500 } },
    { [SEQUENCE_PROTEIN] = { "BLOSUM50", 0, 0, 12000, 2000 }, [SEQUENCE_DNA] = { NULL, 5000, -4000, 16000, 4000 } },
};

struct scoring_terms preset_terms(size_t index, enum sequence_type alphabet)
{
    const struct preset *preset = &presets[index][alphabet];

    return (struct scoring_terms){ preset->matrix ? matrix_find(preset->matrix) : NULL, preset->match, preset->mismatch,
                                   preset->gap_open, preset->gap_extend };
}

struct scoring_terms default_terms(enum sequence_type alphabet, uint32_t query_codes)
{
    struct scoring_terms terms = preset_terms(0, alphabet);

    /* The matrix would give plain queries the same scores, but keeps an N in a target out of the fastest kernels. */
    if (alphabet == SEQUENCE_DNA && query_codes & ~(PLAIN_BASES | LETTER_BIT('X')))
        terms.matrix = matrix_find("IUPAC");
    return terms;
}

/* The code whose row and column stand for `code` among `present`; 0 if there is none. */
static uint8_t stand_in(enum sequence_type alphabet, uint32_t present, uint8_t code)
{
    const uint8_t t = letter_code('T'), u = letter_code('U');

    if (alphabet == SEQUENCE_DNA && (code == t || code == u))
        code = present & CODE_BIT(t) ? t : u;
    else if (alphabet == SEQUENCE_DNA && !(present & CODE_BIT(code)))
        code = dna_code(code);
    else if (alphabet == SEQUENCE_PROTEIN && !(present & CODE_BIT(code)))
        code = letter_code('X');
    return present & CODE_BIT(code) ? code : 0;
}

static void fill_substitutions(struct scoring *scoring, const struct matrix *matrix)
{
    const bool is_dna = scoring->alphabet == SEQUENCE_DNA;
    const uint32_t allowed = is_dna ? DNA_CODES : ALL_LETTER_CODES;
    const uint32_t can_match = is_dna ? PLAIN_BASES : allowed;
    uint8_t codes[LETTER_CODES], stand_ins[LETTER_CODES];
    int32_t best = INT32_MIN, worst = INT32_MAX;
    size_t count = 0;

    for (uint8_t code = 1; code < LETTER_CODES; code++) {
        stand_ins[count] = stand_in(scoring->alphabet, matrix ? matrix->codes : allowed, code);
        if (stand_ins[count] && allowed & CODE_BIT(code)) {
            scoring->letter_codes |= CODE_BIT(code);
            codes[count++] = code;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t row = stand_ins[i], matching = can_match & CODE_BIT(row) ? row : 0;

        for (size_t j = 0; j < count; j++) {
            const int32_t score =
                matrix ? (int32_t)((int64_t)matrix->thousandths[row][stand_ins[j]] * scoring->scale / 1000)
                : stand_ins[j] == matching ? scoring->match
                                           : scoring->mismatch;

            scoring->substitution[codes[i]][codes[j]] = score;
            best = MAX(best, score);
            worst = MIN(worst, score);
        }
    }
    scoring->best = best;
    scoring->worst = worst;
}

void scoring_build(struct scoring *scoring, enum sequence_type alphabet, const struct scoring_terms *terms)
{
    const struct matrix *matrix = terms->matrix;
    int32_t unit = matrix ? matrix->unit : greatest_common_divisor(terms->match, terms->mismatch);

    unit = greatest_common_divisor(greatest_common_divisor(unit, 1000),
                                   greatest_common_divisor(terms->gap_open, terms->gap_extend));
    *scoring = (struct scoring){ .alphabet = alphabet,
                                 .matrix_name = matrix ? matrix->name : NULL,
                                 .match = matrix ? 0 : terms->match / unit,
                                 .mismatch = matrix ? 0 : terms->mismatch / unit,
                                 .gap_open = terms->gap_open / unit,
                                 .gap_extend = terms->gap_extend / unit,
                                 .scale = 1000 / unit };
    fill_substitutions(scoring, matrix);
}

bool scoring_is_same(const struct scoring *first, const struct scoring *second)
{
    return first->alphabet == second->alphabet && first->scale == second->scale &&
           first->gap_open == second->gap_open && first->gap_extend == second->gap_extend &&
           memcmp(first->substitution, second->substitution, sizeof first->substitution) == 0;
}

static void write_member(const char *name, const struct scoring *scoring, int32_t score, struct bytes *out)
{
    bytes_append_text(out, name);
    bytes_append_thousandths(out, scoring_thousandths(scoring, score));
}

void scoring_write_json(const struct scoring *scoring, struct bytes *out)
{
    bytes_append_text(out, scoring->alphabet == SEQUENCE_DNA ? "{\"alphabet\":\"dna\"" : "{\"alphabet\":\"protein\"");
    if (scoring->matrix_name) {
        bytes_append_text(out, ",\"matrix\":\"");
        bytes_append_text(out, scoring->matrix_name);
        bytes_append_text(out, "\",\"match\":null,\"mismatch\":null");
    } else {
        write_member(",\"matrix\":null,\"match\":", scoring, scoring->match, out);
        write_member(",\"mismatch\":", scoring, scoring->mismatch, out);
    }
    write_member(",\"gap_open\":", scoring, scoring->gap_open, out);
    write_member(",\"gap_extend\":", scoring, scoring->gap_extend, out);
    bytes_append_byte(out, '}');
}
