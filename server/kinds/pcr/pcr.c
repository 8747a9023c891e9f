/* The pcr kind: finds the primers' sites as match does, and pairs them after the last phase. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/fields.h"
#include "kinds/pcr/task.h"

#define MOST_NAME_SHOWN 40

static bool pcr_plan(const struct task *task, void *state, struct phase *next, struct error *err)
{
    return sites_plan(task, state, next, err) &&
           (next->units || pcr_pair_sites((const struct pcr_task *)task, state, err));
}

static void pcr_clear_state(void *opaque)
{
    struct pcr_state *state = opaque;

    sites_clear_state(&state->sites);
    free(state->pairs);
    free(state->amplicons);
}

static uint64_t pcr_state_memory(const struct task *task, const void *state)
{
    return sites_state_memory(task, state) +
           ((const struct pcr_state *)state)->amplicon_count * sizeof(struct amplicon);
}

/* These formats have no `truncated`. */
static void pcr_imply_fields(json_t *fields, enum result_format format)
{
    if ((format == FORMAT_BED || format == FORMAT_FASTA) && !field_get(fields, "max_amplicons"))
        json_object_set_new(fields, "max_amplicons", json_string("all"));
}

static void warn_of_near_miss(const struct pair_result *pair, int shown, const uint8_t *name, struct warnings *warnings)
{
    if (pair->near_miss == MISS_TOO_LONG)
        warnings_add(warnings,
                     "%.*s has no amplicon within the default max_size, but one of %" PRIu64
                     " bases; raise max_size for it",
                     shown, name, pair->missed_size);
    else if (pair->near_miss == MISS_ACROSS_ORIGIN)
        warnings_add(warnings,
                     "%.*s has no amplicon, but would have one of %" PRIu64
                     " bases across the origin; set circular if the target is a circle",
                     shown, name, pair->missed_size);
    else if (pair->near_miss == MISS_SAME_STRAND)
        warnings_add(
            warnings,
            "%.*s has no amplicon, as both primers match the same strand; one may need to be reverse-complemented",
            shown, name);
    else if (pair->near_miss == MISS_TAIL)
        warnings_add(
            warnings,
            "%.*s has no amplicon, and a long primer that matches nowhere; leave off any 5' tail that the target lacks",
            shown, name);
}

static void pcr_warn(const struct task *task, const void *state, enum result_format format, struct warnings *warnings)
{
    const struct pcr_task *pcr = (const struct pcr_task *)task;
    const bool asks_for_counts = !pcr->max_amplicons && (format == FORMAT_JSON || format == FORMAT_TSV);

    for (size_t i = 0; i < pcr_pair_count(pcr); i++) {
        const struct pair_result *pair = &((const struct pcr_state *)state)->pairs[i];
        const struct text_view name = pcr_pair_name(pcr, i);
        const int shown = (int)MIN(name.size, MOST_NAME_SHOWN);

        warn_of_near_miss(pair, shown, name.data, warnings);
        if (pair->lacks_sites)
            warnings_add(warnings,
                         "%.*s: a primer binds one strand at more than %" PRIu64
                         " sites; only the first were paired, so the count may be too low",
                         shown, name.data, pcr->sites.bounds.per_needle);
        if (pair->listed < pair->count && !asks_for_counts)
            warnings_add(warnings,
                         "%.*s: only %" PRIu64 " of %" PRIu64 " amplicons are listed; raise max_amplicons for more",
                         shown, name.data, pair->listed, pair->count);
    }
}

static const struct field_spec pcr_fields[] = {
    { "primers", FIELD_BYTES, "PRIMERS", "A table of id, forward and reverse primer" },
    { "target", FIELD_SEQUENCES, "TARGET", "The DNA to amplify" },
    { "max_mismatches", FIELD_NUMBER, "N", "Letters of each primer that may differ (2)" },
    { "fixed_end", FIELD_NUMBER, "N", "Letters at a primer's 3' end that must match (3)" },
    { "min_size", FIELD_NUMBER, "N", "The shortest amplicon, primers included (0)" },
    { "max_size", FIELD_NUMBER, "N", "The longest (5000)" },
    { "circular", FIELD_BOOLEAN, NULL, "Amplicons may cross a record's origin (as its header says)" },
    { "max_amplicons", FIELD_NUMBER, "N|all", "Amplicons to list for each pair (10000; all for bed and fasta)" },
    { 0 },
};

const struct job_kind pcr_kind = {
    .name = "pcr",
    .summary = "Find the amplicons of primer pairs",
    .work_name = "bytes",
    .fields = pcr_fields,
    .self_test = { "{\"target\":\"ttGATTACAGGcTCCGTAGCaa\",\"primers\":[{\"id\":\"p\",\"forward\":\"GCTTCGGA\","
                   "\"reverse\":\"GATTACAG\"}],"
                   "\"max_mismatches\":1}",
                   "[{\"primers\":\"p\",\"count\":1,\"truncated\":false,\"amplicons\":[{\"target\":\"target1\","
                   "\"target_index\":0,"
                   "\"target_length\":22,\"start\":3,\"end\":20,\"strand\":\"-\",\"size\":18,\"forward_mismatches\":1,"
                   "\"reverse_mismatches\":0,\"primed_by\":\"both\",\"sequence\":\"GCTACGGAgCCTGTAATC\"}]}]" },
    .parse = pcr_parse,
    .destroy = sites_destroy,
    .state_size = sizeof(struct pcr_state),
    .state_memory = pcr_state_memory,
    .clear_state = pcr_clear_state,
    .plan = pcr_plan,
    .cost = sites_cost,
    .stretch = sites_stretch,
    .run = sites_run,
    .merge = sites_merge,
    .render = pcr_render,
    .imply_fields = pcr_imply_fields,
    .warn = pcr_warn,
    .write_stats = sites_write_stats,
};
