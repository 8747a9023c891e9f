/* A search's result, written out. */
#include "base/text_out.h"
#include "kinds/search/task.h"

/* Writes a query's hits from `*next_hit` until `out` is full. True after the last. */
static bool render_query(const struct report *report, const struct search_result *result, enum result_format format,
                         uint32_t index, uint64_t *next_hit, struct bytes *out)
{
    const struct query_hits *query = &result->queries[index];
    struct bytes order = { 0 };

    if (format == FORMAT_JSON && *next_hit == 0) {
        bytes_append_text(out, index ? ",{\"query\":" : "[{\"query\":");
        json_write_string(out, sequence_id(report->inputs->queries, index));
        bytes_append_text(out, ",\"hits\":[");
    }
    if (format != FORMAT_JSON && query->count == 0)
        report_write_unaligned(report, format, index, out);
    if (format == FORMAT_TSV && query->count > 1)
        report_order_table(hit_list_at(&result->hits, query->first), query->count, &order);
    out->failed |= order.failed;
    while (*next_hit < query->count) {
        const struct hit *hit = hit_list_at(
            &result->hits, query->first + (order.size ? BYTES_ITEMS(&order, uint32_t)[*next_hit] : *next_hit));

        if (format == FORMAT_JSON && *next_hit > 0)
            bytes_append_byte(out, ',');
        report_write_row(report, format, &hit->alignment, hit_operations(&result->hits, hit), *next_hit == 0, out);
        if (++*next_hit < query->count && out->size >= RENDER_CHUNK_BYTES)
            break;
    }
    bytes_free(&order);
    if (*next_hit < query->count)
        return false;
    if (format == FORMAT_JSON)
        bytes_append_text(out, index + 1 < result->query_count ? "]}" : "]}]");
    return true;
}

/* Item 0 is the header, and item n + 1 query n. */
void search_render(const struct task *base, const void *opaque, enum result_format format, struct render_cursor *cursor,
                   struct bytes *out)
{
    const struct search_task *task = (const struct search_task *)base;
    const struct search_result *result = search_result_of(opaque);
    const struct report report = { &task->inputs, task->options.detail, task->options.mode, .is_search = true };

    do {
        if (cursor->item == 0
                ? format != FORMAT_JSON && !report_write_header(&report, format, &cursor->part, out)
                : !render_query(&report, result, format, (uint32_t)(cursor->item - 1), &cursor->part, out))
            return;
        cursor->part = 0;
        cursor->is_done = cursor->item++ == result->query_count;
    } while (!cursor->is_done && out->size < RENDER_CHUNK_BYTES);
    if (cursor->is_done && format != FORMAT_JSON)
        report_write_footer(&report, format, out);
}

void search_write_scoring(const struct task *base, struct bytes *out)
{
    scoring_write_json(&((const struct search_task *)base)->inputs.scoring, out);
}
