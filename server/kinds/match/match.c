/* The match kind: counts and first positions of patterns. */
#include <inttypes.h>

#include "base/fields.h"
#include "kinds/match/task.h"

static uint64_t count_listed(const struct site_task *sites, const struct site_state *state, uint64_t per_pattern)
{
    uint64_t listed = 0;

    for (size_t i = 0; i < sites->patterns.count; i++)
        listed += MIN(pattern_count(sites, state, i), per_pattern);
    return listed;
}

/* Equal patterns share their rows, so the result can list more than were kept. */
static bool match_plan(const struct task *task, void *state, struct phase *next, struct error *err)
{
    const struct site_task *sites = (const struct site_task *)task;

    return sites_plan(task, state, next, err) &&
           (next->units ||
            count_listed(sites, state, sites->bounds.per_needle) <= sites->bounds.total / sites->strands ||
            sites->refuse_rows(sites, err));
}

static void match_imply_fields(json_t *fields, enum result_format format)
{
    if (format == FORMAT_BED && !field_get(fields, "max_positions"))
        json_object_set_new(fields, "max_positions", json_string("all"));
}

/* The other formats have `truncated`. */
static void match_warn(const struct task *task, const void *state, enum result_format format, struct warnings *warnings)
{
    const struct site_task *sites = (const struct site_task *)task;

    if (format != FORMAT_BED)
        return;
    const uint64_t listed = count_listed(sites, state, sites->bounds.per_needle),
                   all = count_listed(sites, state, UINT64_MAX);
    if (listed < all)
        warnings_add(warnings,
                     "only %" PRIu64 " of %" PRIu64 " matches are listed, since max_positions is %" PRIu64
                     "; set it to all for the rest",
                     listed, all, sites->bounds.per_needle);
}

/* Each method, and last the q-grams of general passes. */
static bool match_warm_up(struct worker *worker, unsigned index)
{
    const enum match_method method = MATCH_AUTO + 1 + index;
    struct error err;

    if (method == MATCH_METHOD_COUNT)
        return match_scan_warm_up(worker, MATCH_Q_GRAMS, true, &err);
    return method < MATCH_METHOD_COUNT && match_scan_warm_up(worker, method, method == MATCH_BIT_VECTORS, &err);
}

static const struct field_spec match_fields[] = {
    { "patterns", FIELD_BYTES, "PATTERNS", "One pattern a line, or FASTA" },
    { "target", FIELD_SEQUENCES, "TARGET", "The sequences to look in" },
    { "text", FIELD_BYTES, "TARGET", "TARGET is raw bytes, not sequences" },
    { "alphabet", FIELD_STRING, "NAME", "auto (default), dna or protein" },
    { "strand", FIELD_STRING, "WHICH", "forward or both" },
    { "ignore_case", FIELD_BOOLEAN, NULL, "With --text: ASCII letters match in either case" },
    { "whole_words", FIELD_BOOLEAN, NULL, "With --text: no letter or digit may adjoin a match" },
    { "circular", FIELD_BOOLEAN, NULL, "Matches may cross a record's origin (as its header says)" },
    { "max_mismatches", FIELD_NUMBER, "N", "Letters that may differ (0)" },
    { "max_edits", FIELD_NUMBER, "N", "Substitutions, insertions and deletions, in place of mismatches" },
    { "fixed_start", FIELD_NUMBER, "N", "Letters at each pattern's start that must match exactly (0)" },
    { "fixed_end", FIELD_NUMBER, "N", "The same at its end, such as a PAM (0)" },
    { "algorithm", FIELD_STRING, "NAME", "auto (default), quick-search or set-horspool" },
    { "max_positions", FIELD_NUMBER, "N|all", "Positions for each pattern (0: counts only; all for bed)" },
    { 0 },
};

const struct job_kind match_kind = {
    .name = "match",
    .summary = "Count and locate patterns, motifs and guides",
    .work_name = "bytes",
    .fields = match_fields,
    .self_test = { "{\"target\":\"ttGAATTCgaauucAGGTCC\",\"patterns\":[\"GAATTC\",\"GGACC\",\"RAWT\"]}",
                   "[{\"pattern\":\"GAATTC\",\"count\":4,\"matches\":[],\"truncated\":true},"
                   "{\"pattern\":\"GGACC\",\"count\":1,\"matches\":[],\"truncated\":true},"
                   "{\"pattern\":\"RAWT\",\"count\":8,\"matches\":[],\"truncated\":true}]" },
    .parse = match_parse,
    .destroy = sites_destroy,
    .state_size = sizeof(struct site_state),
    .state_memory = sites_state_memory,
    .clear_state = sites_clear_state,
    .plan = match_plan,
    .cost = sites_cost,
    .stretch = sites_stretch,
    .run = sites_run,
    .merge = sites_merge,
    .render = match_render,
    .format_reasons[FORMAT_BED] = "needs max_positions above 0",
    .imply_fields = match_imply_fields,
    .warn = match_warn,
    .write_stats = sites_write_stats,
    .warm_up = match_warm_up,
};
