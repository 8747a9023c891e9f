/* A pcr request's fields, checked. */
#include <inttypes.h>

#include "base/fields.h"
#include "kinds/pcr/task.h"
#include "kinds/sequence_field.h"

#define DEFAULT_MISMATCHES 2
#define DEFAULT_FIXED_END 3
#define DEFAULT_MAX_SIZE 5000
#define DEFAULT_MAX_AMPLICONS 10000
#define NEEDLES_A_PAIR 4

static bool check_target(const struct sequence_set *target, struct error *err)
{
    if (target->is_dataset && target->type != SEQUENCE_DNA)
        return error_at(err, ERROR_INVALID, "/target", "primers need DNA, but the target dataset is protein");
    return sequence_field_check_dna(target, "target", "primers need DNA", err);
}

static bool read_options(const json_t *fields, struct pcr_task *pcr, struct match_rules *rules, struct error *err)
{
    int64_t mismatches = DEFAULT_MISMATCHES, fixed_end = DEFAULT_FIXED_END;
    int64_t min_size = 0, max_size = DEFAULT_MAX_SIZE, max_amplicons = DEFAULT_MAX_AMPLICONS;

    if (!field_integer(fields, "max_mismatches", 0, MATCH_MOST_MISMATCHES, &mismatches, err) ||
        !field_integer(fields, "fixed_end", 0, NEEDLE_MOST_LETTERS, &fixed_end, err) ||
        !field_integer(fields, "min_size", 0, UINT32_MAX, &min_size, err) ||
        !field_integer(fields, "max_size", 1, UINT32_MAX, &max_size, err) ||
        !read_count_or_all(fields, "max_amplicons", &max_amplicons, err) ||
        !read_circular(fields, &rules->topology, err))
        return false;
    rules->max_differences = mismatches;
    rules->fixed_end = fixed_end;
    pcr->min_size = min_size;
    pcr->max_size = max_size;
    pcr->max_amplicons = max_amplicons;
    return min_size <= max_size ||
           error_at(err, ERROR_INVALID, "/min_size", "min_size is %" PRId64 ", but max_size is only %" PRId64, min_size,
                    max_size);
}

static bool check_primers(const struct pattern_list *primers, uint32_t mismatches, struct error *err)
{
    for (size_t i = 0; i < primers->count; i++) {
        const struct text_view letters = pattern_letters(primers, pattern_at(primers, i));
        uint32_t selective = 0;

        for (size_t at = 0; at < letters.size; at++)
            selective += letter_of_code(dna_code(letter_code(letters.data[at]))) != 'N';
        if (selective <= mismatches) {
            error_fill(err, ERROR_INVALID, "",
                       "it has %" PRIu32 " letters besides N, so with max_mismatches %" PRIu32
                       " it would bind nearly everywhere",
                       selective, mismatches);
            return pattern_blame(primers, i, err);
        }
    }
    return true;
}

static bool refuse_rows(const struct site_task *sites, struct error *err)
{
    return error_at(err, ERROR_LIMIT, "/primers",
                    "the primers bind at more than %" PRIu64
                    " sites, the most that max_result_rows allows; send fewer pairs at once, lower max_mismatches, or "
                    "leave out primers that lie in repeats",
                    sites->bounds.total);
}

static bool read_request(struct pcr_task *pcr, const struct request *request, const struct sequence_set *target,
                         const struct limits *limits, struct error *err)
{
    struct site_task *sites = &pcr->sites;
    struct site_options options = { .type = SEQUENCE_DNA, .patterns_pointer = "/primers" };
    const uint64_t rows = MIN(limits->max_result_rows, INT64_MAX);

    pcr->limits = *limits;
    pcr->has_own_max_size = field_get(request->fields, "max_size") != NULL;
    sites->strands = 2;
    /* One pair alone can fill only half of the rows, so it is cut short and does not fail the others. */
    sites->bounds = (struct row_bounds){ divide_up(rows, NEEDLES_A_PAIR), 2 * rows };
    sites->refuse_rows = refuse_rows;
    sites->task.formats =
        FORMAT_BIT(FORMAT_JSON) | FORMAT_BIT(FORMAT_TSV) | FORMAT_BIT(FORMAT_BED) | FORMAT_BIT(FORMAT_FASTA);
    if (!check_target(target, err) || !read_options(request->fields, pcr, &options.rules, err) ||
        !primer_list_read(&sites->patterns, request, limits, &sites->task.warnings, err) ||
        !check_primers(&sites->patterns, options.rules.max_differences, err))
        return false;
    sites->task.memory += pcr_pair_count(pcr) * sizeof(struct pair_result);
    return sites_prepare(sites, target, &options, limits, err);
}

struct task *pcr_parse(const struct request *request, const struct limits *limits, struct error *err)
{
    struct pcr_task *pcr = allocate(1, sizeof *pcr, err);

    if (!pcr)
        return NULL;
    struct sequence_set *target = sequence_field_read(request, "target", &pcr->sites.task, err);
    const bool ok = target && read_request(pcr, request, target, limits, err);

    sequence_set_release(target);
    if (ok)
        return &pcr->sites.task;
    sites_destroy(&pcr->sites.task);
    return NULL;
}
