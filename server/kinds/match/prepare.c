/* Turns a site task's patterns into needles and a plan. */
#include <inttypes.h>
#include <strings.h>

#include "base/fields.h"
#include "kinds/match/motif.h"
#include "kinds/match/sites.h"

/* Scans that the stated memory allows for at once: those of one device. */
#define SCANS_AT_ONCE 2

bool read_circular(const json_t *fields, enum read_topology *topology, struct error *err)
{
    bool is_circular = false;

    if (!field_boolean(fields, "circular", &is_circular, err))
        return false;
    *topology = !field_get(fields, "circular") ? TOPOLOGY_AS_STATED : is_circular ? TOPOLOGY_CIRCULAR : TOPOLOGY_LINEAR;
    return true;
}

bool read_count_or_all(const json_t *fields, const char *name, int64_t *count, struct error *err)
{
    const char *word = json_string_value(field_get(fields, name));

    if (word && strcasecmp(word, "all") == 0)
        *count = INT64_MAX;
    else if (!field_integer(fields, name, 0, INT64_MAX, count, err))
        return error_at(err, err->code, err->pointer, "%s, or \"all\"", err->message);
    return true;
}

static bool check_fixed_ends(const struct motif *motif, const struct match_rules *rules, struct error *err)
{
    const uint64_t fixed = (uint64_t)rules->fixed_start + rules->fixed_end;

    if (fixed > motif->shortest)
        return error_set(err, ERROR_INVALID, "it has %" PRIu32 " letters, fewer than the %" PRIu64 " that %s",
                         motif->shortest, fixed,
                         !rules->fixed_start ? "fixed_end asks for"
                         : !rules->fixed_end ? "fixed_start asks for"
                                             : "fixed_start and fixed_end ask for");
    return (rules->fixed_start <= motif->head && rules->fixed_end <= motif->tail) ||
           error_set(err, ERROR_INVALID, "%s reaches into one of its ranges",
                     rules->fixed_start > motif->head ? "fixed_start" : "fixed_end");
}

static bool check_motif(const struct motif *motif, const struct site_options *options, unsigned strands,
                        struct error *err)
{
    const struct match_rules *rules = &options->rules;

    if (motif->shortest <= rules->max_differences)
        return error_set(err, ERROR_INVALID,
                         "it has %" PRIu32 " letters, so with %s %" PRIu32
                         " it would match everywhere; allow fewer %s than letters",
                         motif->shortest, rules->allows_gaps ? "max_edits" : "max_mismatches", rules->max_differences,
                         rules->allows_gaps ? "edits" : "mismatches");
    if (rules->allows_gaps && rules->max_differences && motif->shortest < motif->source.length)
        return error_set(err, ERROR_INVALID, "it has a range, which max_edits cannot take; use max_mismatches");
    if (options->method != MATCH_AUTO && !motif->is_plain)
        return error_set(err, ERROR_INVALID,
                         "%s takes only plain letters; use algorithm auto for motifs and for X, B, Z and J",
                         match_method_name(options->method));
    return check_fixed_ends(motif, rules, err) &&
           motif_check_effort(motif, options->type, rules->allows_gaps ? 0 : rules->max_differences, strands, err);
}

static bool add_needles(struct needle_set *needles, const struct motif *motif, unsigned strands,
                        const struct site_options *options, struct pattern *pattern, struct error *err)
{
    for (unsigned strand = 0; strand < strands; strand++)
        if (!needle_set_add(needles, &motif->source, strand, &pattern->needles[strand], err))
            return false;
    return options->method == MATCH_AUTO || !(needle_at(needles, pattern->needles[0])->flags & NEEDLE_IS_DEGENERATE) ||
           error_set(err, ERROR_INVALID, "%s takes only A, C, G, T and U; use algorithm auto for other IUPAC codes",
                     match_method_name(options->method));
}

/* Needles are made before the job is admitted, so they must at least fit on their own. */
static bool add_memory(struct task *task, uint64_t bytes, const struct site_options *options,
                       const struct limits *limits, struct error *err)
{
    task->memory += bytes;
    return !limits->max_job_memory ||
           check_limit(limits, max_job_memory, task->memory, options->patterns_pointer, "the patterns' memory", err);
}

static bool make_needles(struct site_task *sites, struct needle_set *needles, const struct site_options *options,
                         const struct limits *limits, struct error *err)
{
    const struct pattern_list *list = &sites->patterns;
    const uint64_t count = sites->strands * list->count, letters = sites->strands * list->letter_count;
    const uint64_t most_letters = MIN(limits->max_pattern_length, NEEDLE_MOST_LETTERS);
    struct motif motif = { 0 };
    bool ok = add_memory(&sites->task, list->text.capacity + list->patterns.capacity + needle_set_bytes(count, letters),
                         options, limits, err) &&
              needle_set_reserve(needles, count, letters, err);

    for (size_t i = 0; ok && i < list->count; i++) {
        struct pattern *pattern = pattern_at(list, i);
        const size_t room = needles->letters.capacity + needles->masks.capacity;

        ok = (motif_read(&motif, pattern_letters(list, pattern), options->type, most_letters, err) &&
              check_motif(&motif, options, sites->strands, err) &&
              add_needles(needles, &motif, sites->strands, options, pattern, err)) ||
             pattern_blame(list, i, err);
        /* A motif can stand for far more letters than it has. */
        if (ok && needles->letters.capacity + needles->masks.capacity > room)
            ok = add_memory(&sites->task, needles->letters.capacity + needles->masks.capacity - room, options, limits,
                            err);
    }
    motif_free(&motif);
    return ok;
}

bool sites_prepare(struct site_task *sites, const struct sequence_set *subject, const struct site_options *options,
                   const struct limits *limits, struct error *err)
{
    const bool is_exact = options->type == SEQUENCE_TEXT && !options->ignores_case;
    struct needle_set needles = { .alphabet = options->type == SEQUENCE_DNA ? MATCH_DNA
                                              : is_exact                    ? MATCH_BYTES
                                                                            : MATCH_ANY_CASE,
                                  .has_unequal_ends = options->rules.max_differences &&
                                                      options->rules.fixed_start != options->rules.fixed_end };
    struct task *task = &sites->task;

    if (make_needles(sites, &needles, options, limits, err))
        sites->matcher = matcher_create(subject, &needles, options->rules, options->method, err);
    needle_set_clear(&needles);
    if (!sites->matcher)
        return false;
    task->work = (double)subject->letter_count;
    task->cost = task->work * sites->matcher->plans.of[MACHINE_CPU].cost;
    task->memory += matcher_table_bytes(sites->matcher) +
                    (1 + SCANS_AT_ONCE) * findings_fixed_bytes(sites->matcher->problem.needles.count) +
                    SCANS_AT_ONCE * match_scan_bytes(sites->matcher, sites->bounds.per_needle > 0);
    return check_limit(limits, max_cells, task->cost, options->patterns_pointer, "the expected number of comparisons",
                       err);
}
