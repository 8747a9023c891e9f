#include "kinds/alignment/inputs.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/fields.h"
#include "kinds/alignment/alphabet.h"
#include "kinds/sequence_field.h"
#include "score/matrix.h"
#include "seq/composition.h"

static const char *const type_names[] = { [SEQUENCE_DNA] = "dna", [SEQUENCE_PROTEIN] = "protein" };

static bool refuse_matrix_name(const char *name, struct error *err)
{
    struct bytes known = { 0 };

    for (size_t i = 0; matrix_at(i); i++)
        bytes_printf(&known, "%s, ", matrix_at(i)->name);
    error_fill(err, ERROR_INVALID, "/matrix", "matrix is \"%.40s\"; it must be %sor a matrix's own text in NCBI layout",
               name, bytes_text(&known));
    bytes_free(&known);
    return false;
}

static bool has_one_score_for_t_and_u(const struct matrix *matrix)
{
    const uint8_t t = letter_code('T'), u = letter_code('U');

    if (matrix->alphabet != SEQUENCE_DNA || !(matrix->codes & CODE_BIT(t)) || !(matrix->codes & CODE_BIT(u)))
        return true;
    for (size_t code = 0; code < LETTER_CODES; code++)
        if (matrix->thousandths[t][code] != matrix->thousandths[u][code] ||
            matrix->thousandths[code][t] != matrix->thousandths[code][u])
            return false;
    return true;
}

/* Leaves `*matrix` NULL, or points it at a built-in one or at `custom`. */
static bool read_matrix(const json_t *fields, struct matrix *custom, const struct matrix **matrix, struct error *err)
{
    const char *text = NULL;

    if (!field_string(fields, "matrix", &text, err))
        return false;
    if (!text)
        return true;
    if (field_get(fields, "match") || field_get(fields, "mismatch"))
        return error_at(err, ERROR_INVALID, "/matrix", "give either matrix, or match and mismatch, not both");
    if (!strpbrk(text, "\r\n"))
        return (*matrix = matrix_find(text)) || refuse_matrix_name(text, err);
    if (!matrix_parse(text_view_of(text), custom, err))
        return error_at(err, err->code, "/matrix", "matrix: %s", err->message);
    *matrix = custom;
    return has_one_score_for_t_and_u(custom) ||
           error_at(err, ERROR_INVALID, "/matrix", "matrix: T and U have different scores, but in DNA U is T");
}

/* Overrides `*term` with the field if it is given. `sign` is that of the values that are allowed, beside zero. */
static bool read_term(const json_t *fields, const char *name, int sign, int32_t *term, struct error *err)
{
    int64_t value = *term;
    char pointer[16];

    if (!field_thousandths(fields, name, &value, err))
        return false;
    *term = (int32_t)value;
    if (value * sign >= 0)
        return true;
    snprintf(pointer, sizeof pointer, "/%s", name);
    return error_at(err, ERROR_INVALID, pointer, "%s is %.10g; it must be %s or zero%s", name, (double)value / 1000,
                    sign > 0 ? "positive" : "negative", name[0] == 'g' ? ", since penalties are subtracted" : "");
}

static bool read_terms(const json_t *fields, const struct input_rules *rules, enum sequence_type alphabet,
                       const struct matrix *matrix, struct scoring_terms *terms, struct error *err)
{
    const bool has_match = field_get(fields, "match"), has_mismatch = field_get(fields, "mismatch");
    int preset = 0;

    while (rules->default_preset && preset_names[preset + 1] &&
           strcmp(preset_names[preset], rules->default_preset) != 0)
        preset++;
    if (!field_choice(fields, "preset", preset_names, &preset, err))
        return false;
    *terms = preset_terms((size_t)preset, alphabet);
    if (terms->matrix && has_match != has_mismatch)
        return error_at(err, ERROR_INVALID, has_match ? "/mismatch" : "/match",
                        "give both match and mismatch: for %s the preset %s has a matrix, which supplies neither",
                        type_names[alphabet], preset_names[preset]);
    if (matrix || has_match)
        terms->matrix = matrix;
    if (!read_term(fields, "match", 1, &terms->match, err) ||
        !read_term(fields, "mismatch", -1, &terms->mismatch, err) ||
        !read_term(fields, "gap_open", 1, &terms->gap_open, err) ||
        !read_term(fields, "gap_extend", 1, &terms->gap_extend, err))
        return false;
    return terms->gap_extend <= terms->gap_open || rules->allows_extend_above_open ||
           error_at(err, ERROR_INVALID, "/gap_extend",
                    "gap_extend is %.10g%s; it may not exceed gap_open, %.10g%s. A gap of length k costs gap_open + "
                    "(k - 1) * gap_extend",
                    terms->gap_extend / 1000.0, field_get(fields, "gap_extend") ? "" : " (from the preset)",
                    terms->gap_open / 1000.0, field_get(fields, "gap_open") ? "" : " (from the preset)");
}

static bool takes_default_scoring(const json_t *fields, const struct input_rules *rules)
{
    static const char *const names[] = { "preset", "matrix", "match", "mismatch", "gap_open", "gap_extend" };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (field_get(fields, names[i]))
            return false;
    return !rules->default_preset || strcmp(rules->default_preset, preset_names[0]) == 0;
}

static bool check_length(const struct sequence_set *set, size_t side, const char *limit_name, uint64_t limit,
                         struct error *err)
{
    uint64_t record = 0;
    char what[128];

    limit = MIN(limit, UINT32_MAX); /* Positions have 32 bits. */
    if (set->longest <= limit)
        return true;
    while (record + 1 < set->count && sequence_length(set, record) <= limit)
        record++;
    snprintf(what, sizeof what, "the length of %s record %" PRIu64 " (%.60s)", side_names[side], record + 1,
             sequence_id(set, record));
    return check_named_limit(limit_name, limit, (double)sequence_length(set, record), side_pointers[side], what, err);
}

static bool read_translation(const json_t *fields, enum translated_sides *sides, uint8_t *genetic_code,
                             struct error *err)
{
    static const char *const names[] = {
        [TRANSLATE_NONE] = "none", [TRANSLATE_QUERY] = "query", [TRANSLATE_TARGET] = "target",
        [TRANSLATE_BOTH] = "both", [TRANSLATE_AUTO] = "auto",   NULL
    };
    int64_t code = STANDARD_GENETIC_CODE;
    int choice = TRANSLATE_AUTO;
    struct bytes known = { 0 };

    if (!field_choice(fields, "translate", names, &choice, err) ||
        !field_integer(fields, "genetic_code", INT64_MIN, INT64_MAX, &code, err))
        return false;
    *sides = (enum translated_sides)choice;
    *genetic_code = (uint8_t)code;
    if (genetic_code_exists(code))
        return true;
    for (int number = 1; number <= LAST_GENETIC_CODE; number++)
        if (genetic_code_exists(number))
            bytes_printf(&known, "%s%d", known.size ? ", " : "", number);
    error_fill(err, ERROR_INVALID, "/genetic_code", "genetic_code is %" PRId64 "; NCBI's tables are %s", code,
               bytes_text(&known));
    bytes_free(&known);
    return false;
}

static bool choose_alphabet(struct alignment_inputs *inputs, const json_t *fields, const struct input_rules *rules,
                            const struct matrix *matrix, enum sequence_type *alphabet, struct warnings *warnings,
                            struct error *err)
{
    const struct sequence_set *const sides[SIDES] = { inputs->queries, inputs->targets };
    enum translated_sides translated = TRANSLATE_NONE;
    struct alphabet_choice choice;
    uint8_t genetic_code = 0;

    if ((rules->translates && !read_translation(fields, &translated, &genetic_code, err)) ||
        !alphabet_choose(fields, matrix, sides, translated, &choice, warnings, err))
        return false;
    *alphabet = choice.scoring;
    if (choice.sides[0] != choice.scoring || choice.sides[1] != choice.scoring)
        inputs->translation =
            (struct translation){ choice.sides[0] != choice.scoring, choice.sides[1] != choice.scoring, genetic_code };
    else if (translated == TRANSLATE_AUTO && field_get(fields, "genetic_code") && genetic_code != STANDARD_GENETIC_CODE)
        warnings_add(warnings, "genetic_code was not used, since neither side is translated%s",
                     choice.scoring == SEQUENCE_DNA ? "; translate=both compares DNA with DNA as protein" : "");
    return true;
}

static bool check_custom_matrix(const struct alignment_inputs *inputs, struct error *err)
{
    const struct sequence_set *const sides[SIDES] = { inputs->queries, inputs->targets };
    const bool is_translated[SIDES] = { inputs->translation.of_query, inputs->translation.of_target };
    const struct scoring *scoring = &inputs->scoring;

    for (size_t side = 0; side < SIDES; side++) {
        if (is_translated[side] && !(scoring->letter_codes & LETTER_BIT('X')))
            return error_at(err, ERROR_INVALID, "/matrix", "matrix has no X, which a translated %s may have",
                            side_names[side]);
        if (!is_translated[side] &&
            !sequence_field_check_letters(sides[side], side_names[side], scoring->letter_codes,
                                          scoring->alphabet == SEQUENCE_DNA
                                              ? "is not in the matrix"
                                              : "is not in the matrix, which has no X to stand for it",
                                          err))
            return false;
    }
    return true;
}

bool alignment_inputs_parse(struct alignment_inputs *inputs, const struct request *request, const struct limits *limits,
                            const struct input_rules *rules, struct task *task, struct error *err)
{
    if ((!inputs->queries && !(inputs->queries = sequence_field_read(request, "query", task, err))) ||
        !(inputs->targets = request_target_datasets(request) ? target_datasets_read(&inputs->datasets, request, err)
                                                             : sequence_field_read(request, "target", task, err)) ||
        !target_datasets_note_one(&inputs->datasets, request, err))
        return false;

    const struct matrix *matrix = NULL;
    enum sequence_type alphabet;
    struct scoring_terms terms;
    struct matrix custom;

    if (!check_length(inputs->queries, 0, "max_query_length", limits->max_query_length, err) ||
        !check_length(inputs->targets, 1, "max_target_length", limits->max_target_length, err) ||
        !read_matrix(request->fields, &custom, &matrix, err) ||
        !choose_alphabet(inputs, request->fields, rules, matrix, &alphabet, &task->warnings, err) ||
        !read_terms(request->fields, rules, alphabet, matrix, &terms, err))
        return false;
    if (takes_default_scoring(request->fields, rules))
        terms = default_terms(alphabet, composition_codes(inputs->queries->histogram));
    scoring_build(&inputs->scoring, alphabet, &terms);
    return matrix != &custom || check_custom_matrix(inputs, err);
}

void alignment_inputs_clear(struct alignment_inputs *inputs)
{
    sequence_set_release(inputs->queries);
    sequence_set_release(inputs->targets);
    target_datasets_clear(&inputs->datasets);
    inputs->queries = inputs->targets = NULL;
}
