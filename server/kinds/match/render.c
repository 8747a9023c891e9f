/* A match result as JSON, as tab-separated values, or as BED.
 *
 * The cursor's item is the pattern, and its part how many of that pattern's matches have been written. */
#include "base/text_out.h"
#include "kinds/match/task.h"

#define TEXT_NAME "text" /* What stands for a target's id in a text. */

/* One pattern's matches: those of its two needles, merged by start, with the forward strand first. */
struct listing {
    const struct sequence_set *text;
    struct text_view name;
    uint32_t length;
    uint64_t count, listed;
    const struct match_row *next[2], *end[2];
};

struct listed_match {
    const char *target;
    uint64_t target_index, start; /* From 0. */
    uint32_t mismatches;
    bool is_reverse;
};

static struct listing listing_of(const struct match_task *match, const struct match_state *state, size_t index)
{
    const struct pattern *pattern = pattern_at(&match->patterns, index);
    const struct match_row *rows = BYTES_ITEMS(&state->findings.rows, struct match_row);
    struct listing listing = { .text = match->matcher->problem.text,
                               .name = pattern_name(&match->patterns, pattern),
                               .length = pattern->length,
                               .count = pattern_count(match, state, index) };

    listing.listed = MIN(listing.count, match->bounds.per_needle);
    for (unsigned strand = 0; listing.listed && strand < 2; strand++) {
        const uint64_t *first = state->first_rows + pattern->needles[strand];

        listing.next[strand] = rows + first[0];
        listing.end[strand] = rows + first[strand < match->strands];
    }
    return listing;
}

/* Finds by bisection how many of the first `count` matches are on the forward strand. */
static void skip_matches(struct listing *listing, uint64_t count)
{
    const uint64_t forward = listing->end[0] - listing->next[0], reverse = listing->end[1] - listing->next[1];
    uint64_t low = count - MIN(count, reverse), high = MIN(count, forward);

    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;

        if (listing->next[0][middle].start <= listing->next[1][count - middle - 1].start)
            low = middle + 1;
        else
            high = middle;
    }
    listing->next[0] += low;
    listing->next[1] += count - low;
}

static struct listed_match take_match(struct listing *listing)
{
    const bool is_reverse = listing->next[0] == listing->end[0] ||
                            (listing->next[1] != listing->end[1] && listing->next[1]->start < listing->next[0]->start);
    const struct match_row *row = listing->next[is_reverse]++;
    const struct sequence_set *text = listing->text;
    const uint64_t record = record_holding(text, row->start);

    return (struct listed_match){ text->type == SEQUENCE_TEXT ? TEXT_NAME : sequence_id(text, record), record,
                                  row->start - text->starts[record], row->mismatches, is_reverse };
}

static void write_number(struct bytes *out, const char *before, uint64_t number)
{
    bytes_append_text(out, before);
    bytes_append_integer(out, (int64_t)number);
}

static void write_json_match(const struct listing *listing, const struct listed_match *match, struct bytes *out)
{
    bytes_append_text(out, "{\"target\":");
    json_write_string(out, match->target);
    write_number(out, ",\"target_index\":", match->target_index);
    write_number(out, ",\"target_length\":", sequence_length(listing->text, match->target_index));
    write_number(out, ",\"start\":", match->start + 1);
    write_number(out, ",\"end\":", match->start + listing->length);
    bytes_append_text(out, match->is_reverse ? ",\"strand\":\"-\"" : ",\"strand\":\"+\"");
    write_number(out, ",\"mismatches\":", match->mismatches);
    bytes_append_byte(out, '}');
}

static void write_tsv_count(const struct listing *listing, struct bytes *out)
{
    tsv_write_cell(out, listing->name.data, listing->name.size);
    write_number(out, "\t", listing->count);
}

static void write_tsv_match(const struct listing *listing, const struct listed_match *match, struct bytes *out)
{
    write_tsv_count(listing, out);
    bytes_append_text(out, listing->count > listing->listed ? "\ttrue\t" : "\tfalse\t");
    tsv_write_cell(out, match->target, strlen(match->target));
    write_number(out, "\t", match->start + 1);
    write_number(out, "\t", match->start + listing->length);
    write_number(out, match->is_reverse ? "\t-\t" : "\t+\t", match->mismatches);
    bytes_append_byte(out, '\n');
}

static void write_bed_match(const struct listing *listing, const struct listed_match *match, struct bytes *out)
{
    tsv_write_cell(out, match->target, strlen(match->target));
    write_number(out, "\t", match->start);
    write_number(out, "\t", match->start + listing->length);
    bytes_append_byte(out, '\t');
    tsv_write_cell(out, listing->name.data, listing->name.size);
    write_number(out, "\t", match->mismatches);
    bytes_append_text(out, match->is_reverse ? "\t-\n" : "\t+\n");
}

static void begin_pattern(const struct match_task *match, const struct listing *listing, enum result_format format,
                          bool is_first, struct bytes *out)
{
    const bool has_positions = match->bounds.per_needle;

    if (format == FORMAT_JSON) {
        bytes_append_text(out, is_first ? "[{\"pattern\":" : ",{\"pattern\":");
        json_write_bytes(out, listing->name.data, listing->name.size);
        write_number(out, ",\"count\":", listing->count);
        bytes_append_text(out, ",\"matches\":[");
    }
    if (format == FORMAT_TSV && is_first)
        bytes_append_text(out, has_positions ? "pattern\tcount\ttruncated\ttarget\tstart\tend\tstrand\tmismatches\n"
                                             : "pattern\tcount\n");
    if (format == FORMAT_TSV && !listing->listed) {
        write_tsv_count(listing, out);
        bytes_append_text(out, has_positions ? "\tfalse\tNA\tNA\tNA\tNA\tNA\n" : "\n");
    }
}

/* Writes at least one match, if any is left, and moves the cursor to the next pattern after the last. */
static void write_pattern(const struct match_task *match, const struct match_state *state, enum result_format format,
                          struct render_cursor *cursor, size_t full, struct bytes *out)
{
    struct listing listing = listing_of(match, state, cursor->item);

    if (cursor->part == 0)
        begin_pattern(match, &listing, format, cursor->item == 0, out);
    else if (cursor->part < listing.listed)
        skip_matches(&listing, cursor->part);
    while (cursor->part < listing.listed) {
        const struct listed_match next = take_match(&listing);

        if (format == FORMAT_JSON && cursor->part)
            bytes_append_byte(out, ',');
        (format == FORMAT_JSON  ? write_json_match
         : format == FORMAT_TSV ? write_tsv_match
                                : write_bed_match)(&listing, &next, out);
        if (++cursor->part < listing.listed && out->size >= full)
            return;
    }
    if (format == FORMAT_JSON)
        bytes_append_text(out, listing.count > listing.listed ? "],\"truncated\":true}" : "],\"truncated\":false}");
    cursor->item++;
    cursor->part = 0;
}

void match_render(const struct task *task, const void *state, enum result_format format, struct render_cursor *cursor,
                  struct bytes *out)
{
    const struct match_task *match = (const struct match_task *)task;
    const size_t full = out->size + RENDER_CHUNK_BYTES;

    while (cursor->item < match->patterns.count && out->size < full)
        write_pattern(match, state, format, cursor, full, out);
    cursor->is_done = cursor->item == match->patterns.count;
    if (cursor->is_done && format == FORMAT_JSON)
        bytes_append_byte(out, ']');
}

void match_write_stats(const struct task *task, const void *state, struct bytes *out)
{
    const uint32_t methods = ((const struct match_state *)state)->findings.methods;

    (void)task;
    bytes_append_text(out, methods ? ",\"algorithm\":\"" : ",\"algorithm\":\"none");
    for (enum match_method method = MATCH_AUTO; method < MATCH_METHOD_COUNT; method++)
        if (methods >> method & 1)
            bytes_printf(out, "%s%s", methods & ((1u << method) - 1) ? "+" : "", match_method_name(method));
    bytes_append_byte(out, '"');
}
