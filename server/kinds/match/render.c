/* A match result as JSON, as tab-separated values, or as BED.
 *
 * The cursor's item is the pattern, and its part how many of that pattern's matches have been written. */
#include "base/text_out.h"
#include "engines/match/trace.h"
#include "kinds/match/locus.h"
#include "kinds/match/task.h"
#include "seq/alignment.h"

struct match_writer {
    const struct match_task *match;
    const struct site_state *state;
    enum result_format format;
    struct site_trace trace;
    struct bytes *out;
};

/* One pattern's matches: those of its two needles, merged by start, with the forward strand first. */
struct listing {
    struct text_view name;
    uint64_t count, listed;
    struct row_range strands[2];
};

static struct listing listing_of(const struct site_task *sites, const struct site_state *state, size_t index)
{
    const struct pattern *pattern = pattern_at(&sites->patterns, index);
    struct listing listing = { .name = pattern_name(&sites->patterns, pattern),
                               .count = pattern_count(sites, state, index) };

    listing.listed = MIN(listing.count, sites->bounds.per_needle);
    for (unsigned strand = 0; listing.listed && strand < sites->strands; strand++)
        listing.strands[strand] = needle_rows(state, pattern->needles[strand]);
    return listing;
}

/* Finds by bisection how many of the first `count` matches are on the forward strand. */
static void skip_matches(struct listing *listing, uint64_t count)
{
    struct row_range *forward = &listing->strands[0], *reverse = &listing->strands[1];
    uint64_t low = count - MIN(count, (uint64_t)(reverse->end - reverse->next));
    uint64_t high = MIN(count, (uint64_t)(forward->end - forward->next));

    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;

        if (forward->next[middle].start <= reverse->next[count - middle - 1].start)
            low = middle + 1;
        else
            high = middle;
    }
    forward->next += low;
    if (count > low)
        reverse->next += count - low;
}

static bool is_reverse_next(const struct listing *listing)
{
    const struct row_range *forward = &listing->strands[0], *reverse = &listing->strands[1];

    return forward->next == forward->end ||
           (reverse->next != reverse->end && reverse->next->start < forward->next->start);
}

/* Writes `mismatches`, and `edits` and `cigar` if they were asked for. */
static void write_differences(struct match_writer *writer, const struct match_row *row)
{
    const bool is_json = writer->format == FORMAT_JSON;
    struct bytes *out = writer->out;

    bytes_append_text(out, is_json ? ",\"mismatches\":" : "\t");
    if (!writer->match->lists_edits) {
        bytes_append_integer(out, row->differences);
        return;
    }
    out->failed |= !site_trace_run(&writer->trace, &writer->match->sites.matcher->problem, row);
    const uint32_t *operations = BYTES_ITEMS(&writer->trace.operations, uint32_t);
    const size_t count = BYTES_COUNT(&writer->trace.operations, uint32_t);
    bytes_append_integer(out, (int64_t)cigar_count(operations, count).mismatches);
    write_number(out, is_json ? ",\"edits\":" : "\t", row->differences);
    bytes_append_text(out, is_json ? ",\"cigar\":\"" : "\t");
    cigar_write(operations, count, out);
    bytes_append_text(out, is_json ? "\"" : "");
}

static void write_tsv_count(const struct listing *listing, struct bytes *out)
{
    tsv_write_cell(out, listing->name.data, listing->name.size);
    write_number(out, "\t", listing->count);
}

static void write_next_match(struct match_writer *writer, struct listing *listing)
{
    const struct match_problem *problem = &writer->match->sites.matcher->problem;
    const bool is_reverse = is_reverse_next(listing);
    const struct match_row *row = listing->strands[is_reverse].next++;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a listing with a match left has rows. */
    const int64_t length = (int64_t)needle_at(&problem->needles, row->needle)->length + row->length_change;
    const struct locus locus = locus_at(problem->text, row->start, length, is_reverse);
    struct bytes *out = writer->out;

    if (writer->format == FORMAT_BED) {
        locus_write_bed(&locus, listing->name, row->differences, out);
        return;
    }
    if (writer->format == FORMAT_JSON) {
        locus_write_json(&locus, out);
    } else {
        write_tsv_count(listing, out);
        bytes_append_text(out, listing->count > listing->listed ? "\ttrue\t" : "\tfalse\t");
        locus_write_tsv(&locus, out);
    }
    write_differences(writer, row);
    bytes_append_byte(out, writer->format == FORMAT_JSON ? '}' : '\n');
}

static void begin_pattern(const struct match_writer *writer, const struct listing *listing, bool is_first)
{
    const bool has_positions = writer->match->sites.bounds.per_needle,
               has_edits = has_positions && writer->match->lists_edits;
    struct bytes *out = writer->out;

    if (writer->format == FORMAT_JSON) {
        bytes_append_text(out, is_first ? "[{\"pattern\":" : ",{\"pattern\":");
        json_write_bytes(out, listing->name.data, listing->name.size);
        write_number(out, ",\"count\":", listing->count);
        bytes_append_text(out, ",\"matches\":[");
    }
    if (writer->format == FORMAT_TSV && is_first)
        bytes_printf(out, "pattern\tcount%s%s\n",
                     has_positions ? "\ttruncated\ttarget\tstart\tend\tstrand\tmismatches" : "",
                     has_edits ? "\tedits\tcigar" : "");
    if (writer->format == FORMAT_TSV && !listing->listed) {
        write_tsv_count(listing, out);
        bytes_append_text(out, has_positions ? "\tfalse\tNA\tNA\tNA\tNA\tNA" : "");
        bytes_append_text(out, has_edits ? "\tNA\tNA\n" : "\n");
    }
}

/* Writes at least one match, if any is left, and moves the cursor to the next pattern after the last. */
static void write_pattern(struct match_writer *writer, struct render_cursor *cursor, size_t full)
{
    struct listing listing = listing_of(&writer->match->sites, writer->state, cursor->item);
    struct bytes *out = writer->out;

    if (cursor->part == 0)
        begin_pattern(writer, &listing, cursor->item == 0);
    else if (cursor->part < listing.listed)
        skip_matches(&listing, cursor->part);
    while (cursor->part < listing.listed) {
        if (writer->format == FORMAT_JSON && cursor->part)
            bytes_append_byte(out, ',');
        write_next_match(writer, &listing);
        if (++cursor->part < listing.listed && out->size >= full)
            return;
    }
    if (writer->format == FORMAT_JSON)
        bytes_append_text(out, listing.count > listing.listed ? "],\"truncated\":true}" : "],\"truncated\":false}");
    cursor->item++;
    cursor->part = 0;
}

void match_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                  struct bytes *out)
{
    struct match_writer writer = {
        .match = (const struct match_task *)task, .state = state, .format = format, .out = out
    };
    const size_t full = out->size + RENDER_CHUNK_BYTES, count = writer.match->sites.patterns.count;

    while (cursor->item < count && out->size < full)
        write_pattern(&writer, cursor, full);
    cursor->is_done = cursor->item == count;
    if (cursor->is_done && format == FORMAT_JSON)
        bytes_append_byte(out, ']');
    site_trace_free(&writer.trace);
}
