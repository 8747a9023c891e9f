/* A match request's fields, checked and turned into needles and a plan. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/alignment/alphabet.h"
#include "kinds/match/task.h"
#include "kinds/sequence_field.h"
#include "seqio/reader.h"

/* Scans that the stated memory allows for at once: those of one device. */
#define SCANS_AT_ONCE 2

struct match_options {
    enum sequence_type type;
    bool ignores_case, has_both_strands;
    int64_t max_mismatches, max_positions;
    int method;
};

static struct sequence_set *read_text(const struct request *request, struct task *task, struct error *err)
{
    const struct read_options options = { .as = READ_TEXT, .is_unzipped = true };
    const struct sequence_set *attached = request_attachment(request, "text");
    const json_t *field = field_get(request->fields, "text");

    if (attached && attached->type == SEQUENCE_TEXT)
        return sequence_set_retain(attached);
    if (json_is_string(field)) {
        task->memory += sizeof *attached + json_string_length(field);
        return sequence_set_read(json_string_value(field), json_string_length(field), &options, err);
    }
    error_fill(err, ERROR_INVALID, "/text", "%s",
               attached ? "text: the dataset holds sequences; give it as target, or upload it with type=text"
                        : "text must be a string or {\"dataset\": \"name\"}");
    return NULL;
}

static bool is_given(const struct request *request, const char *name)
{
    return request_attachment(request, name) || field_get(request->fields, name);
}

static struct sequence_set *read_subject(const struct request *request, struct task *task, struct error *err)
{
    const bool has_text = is_given(request, "text");

    if (has_text == is_given(request, "target")) {
        error_fill(err, ERROR_INVALID, "/text", "give either text (exact bytes) or target (sequences)%s",
                   has_text ? ", not both" : "");
        return NULL;
    }
    return has_text ? read_text(request, task, err) : sequence_field_read(request, "target", task, err);
}

static bool choose_type(const json_t *fields, const struct sequence_set *subject, enum sequence_type *type,
                        struct error *err)
{
    static const char *const choices[] = { "auto", "dna", "protein", NULL };
    int choice = 0;

    if (subject->type != SEQUENCE_TEXT)
        return alphabet_choose_for_target(fields, subject, type, err);
    *type = SEQUENCE_TEXT;
    return field_choice(fields, "alphabet", choices, &choice, err) &&
           (!choice || error_at(err, ERROR_INVALID, "/alphabet",
                                "alphabet is %s, but text is exact bytes; give it as target", choices[choice]));
}

static bool read_options(const json_t *fields, const struct sequence_set *subject, struct match_options *options,
                         struct error *err)
{
    static const char *const strands[] = { "forward", "both", NULL };
    const char *const methods[] = { match_method_name(MATCH_AUTO), match_method_name(MATCH_QUICK_SEARCH),
                                    match_method_name(MATCH_SET_HORSPOOL), NULL };

    if (!choose_type(fields, subject, &options->type, err))
        return false;
    int strand = options->type == SEQUENCE_DNA;
    if (!field_choice(fields, "strand", strands, &strand, err) ||
        !field_choice(fields, "algorithm", methods, &options->method, err) ||
        !field_boolean(fields, "ignore_case", &options->ignores_case, err) ||
        !field_integer(fields, "max_mismatches", 0, INT32_MAX, &options->max_mismatches, err) ||
        !field_integer(fields, "max_positions", 0, INT64_MAX, &options->max_positions, err))
        return false;
    options->has_both_strands = strand;
    if (strand && options->type != SEQUENCE_DNA)
        return error_at(err, ERROR_INVALID, "/strand", "strand is both, but only DNA has two strands, and this is %s",
                        options->type == SEQUENCE_TEXT ? "a text; give DNA as target" : "protein");
    return options->method == MATCH_AUTO || !options->max_mismatches ||
           error_at(err, ERROR_INVALID, "/algorithm", "%s takes only exact patterns; use algorithm auto for mismatches",
                    methods[options->method]);
}

/* Needles are made before the job is admitted, so they must at least fit on their own. */
static bool reserve_needles(struct match_task *match, struct needle_set *needles, const struct limits *limits,
                            struct error *err)
{
    const struct pattern_list *list = &match->patterns;
    const uint64_t count = match->strands * list->count, letters = match->strands * list->letter_count;

    match->task.memory += list->text.capacity + list->patterns.capacity + needle_set_bytes(count, letters);
    return (!limits->max_job_memory ||
            check_limit(limits, max_job_memory, match->task.memory, "/patterns", "the patterns' memory", err)) &&
           needle_set_reserve(needles, count, letters, err);
}

static bool add_needles(struct match_task *match, struct needle_set *needles, const struct match_options *options,
                        struct pattern *pattern, struct error *err)
{
    const struct text_view letters = pattern_letters(&match->patterns, pattern);

    if (pattern->length <= options->max_mismatches)
        return error_set(err, ERROR_INVALID,
                         "it has %" PRIu32 " letters, so with max_mismatches %" PRId64
                         " it would match everywhere; allow fewer mismatches than letters",
                         pattern->length, options->max_mismatches);
    for (unsigned strand = 0; strand < match->strands; strand++)
        if (!needle_set_add(needles, letters.data, pattern->length, strand, &pattern->needles[strand], err))
            return false;
    return options->method == MATCH_AUTO || !needle_at(needles, pattern->needles[0])->is_degenerate ||
           error_set(err, ERROR_INVALID, "%s takes only A, C, G, T and U; use algorithm auto for other IUPAC codes",
                     match_method_name(options->method));
}

static bool make_matcher(struct match_task *match, const struct sequence_set *subject,
                         const struct match_options *options, const struct limits *limits, struct error *err)
{
    const bool is_exact = options->type == SEQUENCE_TEXT && !options->ignores_case;
    struct needle_set needles = { .alphabet = options->type == SEQUENCE_DNA ? MATCH_DNA
                                              : is_exact                    ? MATCH_BYTES
                                                                            : MATCH_ANY_CASE };
    bool ok = reserve_needles(match, &needles, limits, err);

    for (size_t i = 0; ok && i < match->patterns.count; i++)
        ok = add_needles(match, &needles, options, pattern_at(&match->patterns, i), err) ||
             pattern_blame(&match->patterns, i, err);
    if (ok)
        match->matcher = matcher_create(subject, &needles, options->max_mismatches, options->method, err);
    needle_set_clear(&needles);
    return match->matcher != NULL;
}

/* Memory is reserved for the most that a job could list. Where that would take over half of what all jobs may hold,
 * it may list less, so that a generous max_positions is not refused for matches that do not exist. */
static void bound_rows(struct match_task *match, uint64_t max_positions, const struct limits *limits)
{
    const uint64_t memory = limits->max_job_memory ? limits->max_job_memory / 2 : UINT64_MAX;
    const uint64_t fitting = memory / ((1 + SCANS_AT_ONCE) * FINDINGS_BYTES_A_ROW * match->strands);

    match->most_listed = MIN(limits->max_result_rows, fitting);
    match->listing_limit = fitting < limits->max_result_rows ? "max_job_memory" : "max_result_rows";
    /* Each strand keeps its own first positions, so up to twice the result's rows are held. */
    match->bounds = (struct row_bounds){ max_positions, match->strands * match->most_listed };
}

static bool size_up(struct match_task *match, const struct match_options *options, const struct limits *limits,
                    struct error *err)
{
    const struct matcher *matcher = match->matcher;
    const uint64_t letters = matcher->problem.text->letter_count, needles = matcher->problem.needles.count;
    struct task *task = &match->task;

    bound_rows(match, options->max_positions, limits);
    const double rows = MIN((double)needles * (double)MIN(match->bounds.per_needle, letters), match->bounds.total);

    task->formats =
        FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_TSV) | (options->max_positions ? FORMAT_BIT(FORMAT_BED) : 0);
    task->work = (double)letters;
    task->cost = task->work * matcher->plans.of[MACHINE_CPU].cost;
    task->memory += matcher_table_bytes(matcher) + (1 + SCANS_AT_ONCE) * findings_bytes(needles, rows) +
                    SCANS_AT_ONCE * match_scan_bytes(needles, rows > 0);
    return check_limit(limits, max_cells, task->cost, "/patterns", "the expected number of comparisons", err);
}

struct task *match_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    struct match_task *match = allocate(1, sizeof *match, err);
    struct match_options options = { 0 };

    if (!match)
        return NULL;
    struct sequence_set *subject = read_subject(request, &match->task, err);
    bool ok = subject && read_options(request->fields, subject, &options, err);

    match->strands = options.has_both_strands ? 2 : 1;
    ok = ok && pattern_list_read(&match->patterns, request, options.type, limits, &match->task.warnings, err) &&
         make_matcher(match, subject, &options, limits, err) && size_up(match, &options, limits, err);
    sequence_set_release(subject);
    if (ok)
        return &match->task;
    match_destroy(&match->task);
    return NULL;
}

void match_destroy(struct task *task)
{
    struct match_task *match = (struct match_task *)task;

    matcher_destroy(match->matcher);
    pattern_list_clear(&match->patterns);
    warnings_free(&task->warnings);
    free(match);
}
