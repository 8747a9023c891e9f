#include "report/report.h"

#include "report/writer.h"

static bool read_search_group(struct report_reader *reader)
{
    const struct search_result *found = reader->report->source;

    if (reader->item == found->query_count)
        return false;
    const struct query_hits *query = &found->queries[reader->item];
    reader->group = (struct hit_group){ .query = (uint32_t)reader->item++,
                                        .hits = query->count ? hit_list_at(&found->hits, query->first) : NULL,
                                        .count = query->count,
                                        .is_truncated = query->is_truncated,
                                        .may_be_truncated = query->may_be_truncated,
                                        .rounds = query->rounds,
                                        .has_converged = query->has_converged,
                                        .operations = BYTES_ITEMS(&found->hits.operations, uint32_t) };
    return true;
}

void report_use_search_result(struct report *report, const struct search_result *found)
{
    report->read_group = read_search_group;
    report->source = found;
}

struct output_offer report_offer(const struct report *report)
{
    struct output_offer offer = { .has_columns = report->detail != DETAIL_SCORE };

    for (enum result_format format = FORMAT_JSON; format < FORMAT_COUNT; format++) {
        const struct writer *writer = format_writer(format);

        offer.reasons[format] = writer->refuse ? writer->refuse(report) : NULL;
        if (writer != &no_writer && !offer.reasons[format])
            offer.formats |= FORMAT_BIT(format);
    }
    return offer;
}

const char *writer_needs_traces(const struct report *report)
{
    return report->detail == DETAIL_SCORE ? "needs detail cigar or full" : NULL;
}

const char *writer_needs_letters(const struct report *report)
{
    return report_is_translated(report) ? "cannot hold a translated alignment" : writer_needs_traces(report);
}

enum step report_read(struct report_reader *reader)
{
    struct hit_list *scratch = &reader->scratch;

    scratch->hits.size = scratch->operations.size = 0;
    reader->group = (struct hit_group){ 0 };
    const bool has_group = reader->report->read_group(reader);
    if (scratch->hits.failed || scratch->operations.failed)
        return STEP_FAILED;
    if (scratch->hits.size) {
        reader->group.hits = hit_list_at(scratch, 0);
        reader->group.count = hit_list_count(scratch);
        reader->group.operations = BYTES_ITEMS(&scratch->operations, uint32_t);
    }
    reader->hits_read += reader->group.count;
    return has_group ? STEP_PAUSED : STEP_DONE;
}

void report_reader_clear(struct report_reader *reader)
{
    hit_list_free(&reader->scratch);
}
