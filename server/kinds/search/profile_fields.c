/* The fields of a profile search: query_alignment, iterations and inclusion_evalue. */
#include <inttypes.h>

#include "base/fields.h"
#include "kinds/search/task.h"
#include "seqio/msa_reader.h"

#define DEFAULT_INCLUSION_EVALUE 0.003
/* With BLOSUM62. A profile's scores are gentler than one sequence's, so its gaps are a little cheaper. */
#define PROFILE_GAP_OPEN 11

static bool is_given(const struct request *request, const char *name)
{
    return request_attachment(request, name) || field_get(request->fields, name);
}

static bool find_text(const struct request *request, struct text_view *text, struct error *err)
{
    const struct sequence_set *attached = request_attachment(request, "query_alignment");
    const json_t *field = field_get(request->fields, "query_alignment");

    *text = attached ? (struct text_view){ attached->letters, attached->letter_count }
                     : (struct text_view){ (const uint8_t *)json_string_value(field), json_string_length(field) };
    if (attached && attached->type != SEQUENCE_TEXT)
        return error_set(err, ERROR_INVALID,
                         "the dataset holds sequences, which have lost their gaps; upload it with type=text");
    return attached || json_is_string(field) ||
           error_set(err, ERROR_INVALID, "it must be an alignment's text, or {\"dataset\": \"name\"}");
}

bool search_parse_alignment(struct search_task *task, const struct request *request, const struct limits *limits,
                            struct error *err)
{
    struct text_view text;

    if (!is_given(request, "query_alignment"))
        return true;
    if (is_given(request, "query"))
        return error_at(err, ERROR_INVALID, "/query_alignment", "give either query or query_alignment, not both");
    if (!find_text(request, &text, err) ||
        !(task->inputs.queries = msa_read(text, limits->max_query_length, &task->alignment, err)))
        return error_at(err, err->code, "/query_alignment", "query_alignment: %s", err->message);
    warnings_add_all(&task->base.warnings, "query_alignment", &task->inputs.queries->warnings);
    /* A later round copies the rows. */
    task->base.memory += 2 * msa_memory(&task->alignment) + task->alignment.columns;
    return true;
}

void search_adjust_gaps(struct search_task *task, const json_t *fields)
{
    static const char *const choices[] = { "preset", "matrix", "match", "mismatch", "gap_open", "gap_extend" };
    struct scoring *scoring = &task->inputs.scoring;

    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (field_get(fields, choices[i]))
            return;
    if (scoring->alphabet == SEQUENCE_PROTEIN &&
        (task->alignment.columns || json_number_value(field_get(fields, "iterations")) > 1))
        scoring->gap_open = PROFILE_GAP_OPEN * scoring->scale;
}

static bool check_profiles(const struct search_task *task, const struct search_parameters *parameters,
                           const char *no_evalues_reason, int32_t *scale, struct error *err)
{
    const char *pointer = task->alignment.columns ? "/query_alignment" : "/iterations";
    const char *what = task->alignment.columns ? "query_alignment" : "iterations above 1";
    struct profile_model model;

    if (parameters->mode != MODE_LOCAL)
        return error_at(err, ERROR_INVALID, pointer, "%s needs mode local", what);
    if (parameters->translation.of_query)
        return error_at(err, ERROR_INVALID, pointer,
                        "%s needs a query that is not translated, since a profile has one frame; give it as protein",
                        what);
    if (!parameters->has_evalues)
        return error_at(err, ERROR_INVALID, pointer, "%s needs E-values, and there are none, because %s", what,
                        no_evalues_reason);
    if (!profile_model_init(&model, &task->inputs.scoring))
        return error_at(err, ERROR_INVALID, pointer,
                        "%s needs scores from -128 to 127 once every value is made whole, and these run from %" PRId32
                        " to %" PRId32 "; use smaller scores, or fewer decimals",
                        what, task->inputs.scoring.worst, task->inputs.scoring.best);
    *scale = model.scoring.scale;
    return (double)model.scoring.best * (double)task->inputs.queries->longest <= SCORING_MOST ||
           error_at(err, ERROR_LIMIT, pointer, "a profile of %" PRIu64 " letters could score more than 32 bits hold",
                    task->inputs.queries->longest);
}

bool search_parse_rounds(struct search_task *task, const json_t *fields, const char *no_evalues_reason,
                         struct search_parameters *parameters, int32_t *profile_scale, struct error *err)
{
    double inclusion_evalue = DEFAULT_INCLUSION_EVALUE;
    int64_t iterations = 1;

    if (!field_integer(fields, "iterations", 1, MOST_ITERATIONS, &iterations, err) ||
        !field_number(fields, "inclusion_evalue", &inclusion_evalue, err))
        return false;
    if (inclusion_evalue < 0)
        return error_at(err, ERROR_INVALID, "/inclusion_evalue", "inclusion_evalue must not be negative");
    if (iterations == 1 && field_get(fields, "inclusion_evalue"))
        warnings_add(&task->base.warnings, "inclusion_evalue was not used, since iterations is 1");
    parameters->iterations = (uint32_t)iterations;
    parameters->inclusion_evalue = iterations > 1 ? inclusion_evalue : 0;
    return (iterations == 1 && !task->alignment.columns) ||
           check_profiles(task, parameters, no_evalues_reason, profile_scale, err);
}
