/* A search request, checked, and with its defaults filled in. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/search/task.h"
#include "search/rank.h"
#include "search/skipping.h"

#define DEFAULT_MAX_TARGETS 500
#define DEFAULT_TOP_WITHOUT_EVALUES 10
#define DEFAULT_TRANSLATED_CULL 25

/* `*reason` says why there are no E-values, if so. */
static void find_statistics(struct search_task *task, struct search_parameters *parameters, const char **reason)
{
    struct statistics statistics;

    *reason = "only local mode has them";
    if (parameters->mode != MODE_LOCAL)
        return;
    parameters->has_evalues = statistics_look_up(&task->inputs.scoring, &statistics, reason) != STATISTICS_NONE;
    if (!parameters->has_evalues)
        warnings_add(&task->base.warnings, "there are no E-values, because %s", *reason);
}

static bool parse_thresholds(struct search_task *task, const json_t *fields, struct search_parameters *parameters,
                             struct error *err)
{
    double min_score = -INFINITY;
    bool corrects_bias = true;
    int32_t scale = task->inputs.scoring.scale;
    const char *reason;

    search_adjust_gaps(task, fields);
    find_statistics(task, parameters, &reason);
    if (!search_parse_rounds(task, fields, reason, parameters, &scale, err))
        return false;
    parameters->max_evalue = INFINITY;
    if (!field_number(fields, "min_score", &min_score, err) ||
        !field_number(fields, "max_evalue", &parameters->max_evalue, err) ||
        !field_boolean(fields, "composition", &corrects_bias, err))
        return false;
    if (parameters->max_evalue < 0)
        return error_at(err, ERROR_INVALID, "/max_evalue", "max_evalue must not be negative");
    if (isfinite(parameters->max_evalue) && !parameters->has_evalues)
        return error_at(err, ERROR_INVALID, "/max_evalue",
                        "max_evalue needs E-values, and there are none, because %s; use min_score instead", reason);
    parameters->corrects_bias = corrects_bias && parameters->has_evalues;
    parameters->has_min_score = isfinite(min_score);
    /* The allowance keeps a decimal such as 0.3 from landing just above the whole number that it stands for. */
    parameters->min_score = (int32_t)fmax(fmin(ceil(min_score * scale - 1e-6), INT32_MAX), -INT32_MAX);

    if (parameters->has_evalues && isinf(parameters->max_evalue) && !parameters->has_min_score &&
        !field_get(fields, "top") && !field_get(fields, "max_targets")) {
        parameters->max_evalue = SIGNIFICANT_EVALUE;
        parameters->keeps_copies = !parameters->translation.of_query;
    }
    return true;
}

static bool parse_per_cent(const json_t *fields, const char *name, double *value, struct warnings *warnings,
                           struct error *err)
{
    char pointer[32];

    snprintf(pointer, sizeof pointer, "/%s", name);
    if (!field_number(fields, name, value, err))
        return false;
    /* Other tools take fractions here. */
    if (*value > 0 && *value <= 1)
        warnings_add(warnings, "%s is %g per cent, which nearly every hit passes; for a share of %g, give %g", name,
                     *value, *value, 100 * *value);
    return (*value >= 0 && *value <= 100) ||
           error_at(err, ERROR_INVALID, pointer, "%s is %.10g; it must be a percentage from 0 to 100", name, *value);
}

static bool parse_filters(const json_t *fields, struct search_parameters *parameters, struct warnings *warnings,
                          struct error *err)
{
    int64_t cull = parameters->translation.of_query ? DEFAULT_TRANSLATED_CULL : 0;
    const bool ok = parse_per_cent(fields, "min_identity", &parameters->min_identity, warnings, err) &&
                    parse_per_cent(fields, "min_query_coverage", &parameters->min_query_coverage, warnings, err) &&
                    parse_per_cent(fields, "min_target_coverage", &parameters->min_target_coverage, warnings, err) &&
                    field_integer(fields, "cull", 0, INT64_MAX, &cull, err);

    parameters->cull = (uint64_t)cull;
    return ok;
}

static bool parse_limits(struct search_task *task, const json_t *fields, const struct limits *limits,
                         struct search_parameters *parameters, struct error *err)
{
    int64_t top = 0, max_targets = 0, hits_per_target = 0;

    if (!field_integer(fields, "top", 1, INT64_MAX, &top, err) ||
        !check_limit(limits, max_top, top, "/top", "top", err) ||
        !field_integer(fields, "max_targets", 1, INT64_MAX, &max_targets, err) ||
        !field_integer(fields, "hits_per_target", 1, INT64_MAX, &hits_per_target, err))
        return false;

    const bool has_short_list = !parameters->has_evalues && !max_targets;
    task->default_limits = (top ? 0 : LIMIT_TOP) | (max_targets ? 0 : LIMIT_MAX_TARGETS);
    task->most_top = limits->max_top;
    task->most_rows = limits->max_result_rows;
    parameters->top =
        top ? (uint64_t)top : MIN(has_short_list ? DEFAULT_TOP_WITHOUT_EVALUES : NO_LIMIT, limits->max_top);
    parameters->max_targets = max_targets ? (uint64_t)max_targets : top ? NO_LIMIT : DEFAULT_MAX_TARGETS;
    parameters->hits_per_target = (uint64_t)hits_per_target;
    if (!task->alignment.columns)
        skipping_decide(parameters, top || max_targets || hits_per_target, &task->inputs.scoring, task->inputs.queries,
                        task->inputs.targets);
    return true;
}

static bool parse_topology(const json_t *fields, const struct sequence_set *targets,
                           struct search_parameters *parameters, struct error *err)
{
    const bool allows_circles = parameters->mode == MODE_LOCAL || parameters->mode == MODE_SEMIGLOBAL;
    bool is_circular = false;

    if (!field_boolean(fields, "circular", &is_circular, err))
        return false;
    if (is_circular && !allows_circles)
        return error_at(
            err, ERROR_INVALID, "/circular",
            "circular needs mode local or semiglobal, since a circle has no ends to align with the query's");
    parameters->is_all_circular = is_circular;
    parameters->has_circles = is_circular || (allows_circles && targets->topology && !field_get(fields, "circular"));
    return true;
}

/* Without a threshold every list fills up, so a result that will be too long is known before it is made. */
static bool check_size(struct search_task *task, const struct search_parameters *parameters,
                       const struct limits *limits, struct error *err)
{
    const struct sequence_set *queries = task->inputs.queries, *targets = task->inputs.targets;
    const struct translation translation = parameters->translation;
    const double strands = parameters->both_strands ? 2 : 1;
    const double in_targets =
        fmin((double)targets->count, (double)parameters->max_targets) * (double)MAX(parameters->hits_per_target, 1);
    const double each = fmin(fmin((double)parameters->top, in_targets), (double)targets->letter_count * strands);
    const bool fills_lists = isinf(parameters->max_evalue) && !parameters->has_min_score && !has_filters(parameters);

    /* Three frames have a codon for each base, less two. */
    task->base.work = (double)queries->letter_count * (double)targets->letter_count * strands *
                      (translation.of_query && translation.of_target ? strands : 1);
    if (fills_lists && !check_limit(limits, max_result_rows, (double)queries->count * each, "/top",
                                    "the number of queries times the hits for each", err))
        return false;
    /* How many cells skipping leaves shows only as the search runs. */
    if (parameters->skips_spans && task->base.work * SKIPPING_COST_SHARE <= (double)limits->max_cells) {
        task->most_cells = task->base.work > (double)limits->max_cells ? limits->max_cells : 0;
        return true;
    }
    return check_limit(
        limits, max_cells, task->base.work * parameters->iterations, "/query",
        parameters->iterations > 1
            ? "the number of cells (query letters times target letters, on each strand and in each round)"
            : "the number of cells (query letters times target letters, on each strand)",
        err);
}

static bool parse_parameters(struct search_task *task, const json_t *fields, const struct limits *limits,
                             struct search_parameters *parameters, struct error *err)
{
    memset(parameters, 0, sizeof *parameters);
    parameters->mode = task->options.mode;
    parameters->translation = task->inputs.translation;
    parameters->both_strands = task->options.both_strands;
    parameters->wants_positions = task->options.detail != DETAIL_SCORE;
    return parse_thresholds(task, fields, parameters, err) &&
           parse_filters(fields, parameters, &task->base.warnings, err) &&
           parse_limits(task, fields, limits, parameters, err) &&
           parse_topology(fields, task->inputs.targets, parameters, err) && check_size(task, parameters, limits, err);
}

bool search_task_prepare(struct search_task *task, const struct search_parameters *parameters, struct error *err)
{
    if (!search_prepare(&task->search, parameters, &task->inputs.scoring, task->inputs.queries,
                        task->alignment.columns ? &task->alignment : NULL, task->inputs.targets, err))
        return false;
    task->base.cost = search_whole_cost(&task->search);
    task->base.memory += search_memory(&task->search);
    return true;
}

struct task *search_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    static const struct input_rules rules = { .default_preset = "blast", .translates = true };
    struct search_task *task = allocate(1, sizeof *task, err);
    struct search_parameters parameters;

    if (!task)
        return NULL;
    if (search_parse_alignment(task, request, limits, err) &&
        alignment_inputs_parse(&task->inputs, request, limits, &rules, &task->base, err) &&
        alignment_options_parse(&task->options, request, &task->inputs, true, &task->base.warnings, err) &&
        parse_parameters(task, request->fields, limits, &parameters, err) &&
        search_task_prepare(task, &parameters, err))
        return &task->base;
    search_destroy(&task->base);
    return NULL;
}

void search_destroy(struct task *base)
{
    struct search_task *task = (struct search_task *)base;

    search_clear(&task->search);
    msa_free(&task->alignment);
    alignment_inputs_clear(&task->inputs);
    warnings_free(&base->warnings);
    free(task->first_queries);
    free(task);
}
