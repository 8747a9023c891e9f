#include "report/targets.h"

#include "report/excerpt.h"
#include "report/sam_names.h"

struct target_summary report_target_summary(const struct report *report)
{
    const struct sequence_set *set = report->targets;

    return set ? (struct target_summary){ set->count, set->letter_count, set_is_rna(set) } : report->excerpt->summary;
}

const char *report_dataset_of(const struct report *report, uint32_t index)
{
    const struct report_dataset *dataset = report->datasets + report->dataset_count - 1;

    while (dataset->first_target > index)
        dataset--;
    return dataset->name;
}

struct named_sequence report_target(const struct report *report, uint32_t index)
{
    return report->targets ? named_sequence_of(report->targets, index) : excerpt_target(report->excerpt, index);
}

const uint8_t *report_target_letters(const struct report *report, uint32_t index, uint64_t position)
{
    return report->targets ? sequence_letters(report->targets, index) + position
                           : excerpt_letters(report->excerpt, index, position);
}

void report_write_reference_name(const struct report *report, uint32_t index, struct bytes *out)
{
    if (report->targets)
        sam_write_reference_name(report->targets, index, out);
    else
        bytes_append_text(out, excerpt_reference_name(report->excerpt, index));
}

bool report_list_references(const struct report *report, uint64_t *place, reference_writer *write, struct bytes *out)
{
    const struct sequence_set *set = report->targets;
    struct bytes name = { 0 };

    if (!set)
        return excerpt_list_references(report->excerpt, place, write, out);
    for (const uint64_t end = MIN(*place + REFERENCES_AT_ONCE, set->count); *place < end; ++*place) {
        name.size = 0;
        sam_write_reference_name(set, *place, &name);
        write(bytes_text(&name), sequence_length(set, *place), out);
    }
    out->failed |= name.failed;
    bytes_free(&name);
    return *place == set->count;
}
