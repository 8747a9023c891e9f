/* A match request's fields, checked. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/alignment/alphabet.h"
#include "kinds/match/task.h"
#include "kinds/sequence_field.h"
#include "seqio/reader.h"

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

static bool read_differences(const json_t *fields, struct match_rules *rules, struct error *err)
{
    int64_t mismatches = 0, edits = 0, fixed_start = 0, fixed_end = 0;

    if (!field_integer(fields, "max_mismatches", 0, MATCH_MOST_MISMATCHES, &mismatches, err) ||
        !field_integer(fields, "max_edits", 0, MATCH_MOST_EDITS, &edits, err) ||
        !field_integer(fields, "fixed_start", 0, NEEDLE_MOST_LETTERS, &fixed_start, err) ||
        !field_integer(fields, "fixed_end", 0, NEEDLE_MOST_LETTERS, &fixed_end, err))
        return false;
    rules->allows_gaps = field_get(fields, "max_edits");
    rules->max_differences = mismatches + edits;
    rules->fixed_start = fixed_start;
    rules->fixed_end = fixed_end;
    return !rules->allows_gaps || !mismatches ||
           error_at(err, ERROR_INVALID, "/max_edits",
                    "give either max_mismatches or max_edits, which counts mismatches too");
}

static bool check_options(const struct site_options *options, bool has_both_strands, struct error *err)
{
    const bool is_text = options->type == SEQUENCE_TEXT;

    if (has_both_strands && options->type != SEQUENCE_DNA)
        return error_at(err, ERROR_INVALID, "/strand", "strand is both, but only DNA has two strands, and this is %s",
                        is_text ? "a text; give DNA as target" : "protein");
    if (options->rules.whole_words && !is_text)
        return error_at(err, ERROR_INVALID, "/whole_words", "whole_words is for a text; sequences have no words");
    if (options->rules.topology == TOPOLOGY_CIRCULAR && is_text)
        return error_at(err, ERROR_INVALID, "/circular", "circular is for sequences; give them as target");
    return options->method == MATCH_AUTO || (!options->rules.max_differences && !options->rules.whole_words) ||
           error_at(err, ERROR_INVALID, "/algorithm",
                    "%s takes only exact patterns; use algorithm auto for mismatches, edits and whole words",
                    match_method_name(options->method));
}

static bool read_options(const json_t *fields, const struct sequence_set *subject, struct site_task *sites,
                         struct site_options *options, struct error *err)
{
    static const char *const strands[] = { "forward", "both", NULL };
    const char *const methods[] = { match_method_name(MATCH_AUTO), match_method_name(MATCH_QUICK_SEARCH),
                                    match_method_name(MATCH_SET_HORSPOOL), NULL };
    int64_t max_positions = 0;
    int method = MATCH_AUTO;

    if (!choose_type(fields, subject, &options->type, err))
        return false;
    int strand = options->type == SEQUENCE_DNA;
    if (!field_choice(fields, "strand", strands, &strand, err) ||
        !field_choice(fields, "algorithm", methods, &method, err) ||
        !field_boolean(fields, "ignore_case", &options->ignores_case, err) ||
        !field_boolean(fields, "whole_words", &options->rules.whole_words, err) ||
        !read_circular(fields, &options->rules.topology, err) || !read_differences(fields, &options->rules, err) ||
        !read_count_or_all(fields, "max_positions", &max_positions, err))
        return false;
    options->method = method;
    sites->strands = strand ? 2 : 1;
    sites->bounds.per_needle = max_positions;
    return check_options(options, strand, err);
}

static bool refuse_rows(const struct site_task *sites, struct error *err)
{
    return error_at(err, ERROR_LIMIT, "/max_positions",
                    "the result would list more than %" PRIu64
                    " matches, the most that max_result_rows allows; lower max_positions, or ask for counts only",
                    sites->bounds.total / sites->strands);
}

static bool read_request(struct match_task *match, const struct request *request, const struct sequence_set *subject,
                         const struct limits *limits, struct error *err)
{
    struct site_task *sites = &match->sites;
    struct site_options options = { .patterns_pointer = "/patterns" };

    if (!read_options(request->fields, subject, sites, &options, err))
        return false;
    match->lists_edits = options.rules.allows_gaps;
    /* Each strand keeps its own first positions, so up to twice the result's rows are held. */
    sites->bounds.total = sites->strands * MIN(limits->max_result_rows, INT64_MAX);
    sites->refuse_rows = refuse_rows;
    sites->task.formats =
        FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_TSV) | (sites->bounds.per_needle ? FORMAT_BIT(FORMAT_BED) : 0);
    return pattern_list_read(&sites->patterns, request, options.type, limits, &sites->task.warnings, err) &&
           sites_prepare(sites, subject, &options, limits, err);
}

struct task *match_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    struct match_task *match = allocate(1, sizeof *match, err);

    if (!match)
        return NULL;
    struct sequence_set *subject = read_subject(request, &match->sites.task, err);
    const bool ok = subject && read_request(match, request, subject, limits, err);

    sequence_set_release(subject);
    if (ok)
        return &match->sites.task;
    sites_destroy(&match->sites.task);
    return NULL;
}
