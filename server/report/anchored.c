/* A3M and Stockholm: each query with its hits, as a multiple alignment whose columns are the query's letters.
 *
 * A translated query has an alignment for each frame with hits. A hit on the minus strand is turned round. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/text_out.h"
#include "report/warning_lines.h"
#include "report/writer.h"

/* Longer names do not widen the others' margin. */
#define WIDEST_MARGIN 40
#define REFERENCE_LINE "#=GC RF"

/* A row of an alignment. */
struct member {
    uint32_t hit;  /* In the group. */
    uint32_t copy; /* How many earlier rows have its name. */
    size_t name;   /* In `names`. */
};

struct anchored {
    struct bytes members; /* struct member: the group's, frame by frame. */
    struct bytes names;   /* The query's first. */
    size_t margin;

    /* The alignment in hand. */
    size_t end;          /* Among the members. */
    struct bytes query;  /* Its letters. */
    struct bytes widths; /* uint32_t: in Stockholm, the longest insertion before each of them and after the last. */
};

static bool is_stockholm(const struct writing *writing)
{
    return writing->writer == &stockholm_writer;
}

static struct member *member_at(const struct anchored *own, size_t index)
{
    return BYTES_ITEMS(&own->members, struct member) + index;
}

/* Names. */

/* White space would end it early, and in Stockholm # and // begin other lines than rows. */
static void append_id(const char *id, bool is_for_stockholm, struct bytes *out)
{
    const size_t start = out->size;

    if (is_for_stockholm && (id[0] == '#' || id[0] == '/'))
        bytes_append_byte(out, '_');
    line_write_text(out, id);
    for (size_t i = start; i < out->size; i++)
        out->data[i] = out->data[i] == ' ' ? '_' : out->data[i];
}

/* As in Pfam, id/first-last, which count down on the minus strand. */
static void append_name(const struct writing *writing, const struct row *row, struct bytes *names)
{
    const struct positions range = row_target_positions(row);
    const uint64_t end = range.end ? (range.end - 1) % row->target.length + 1 : 0;
    const bool is_minus = row->hit->alignment.is_reverse || row->hit->target_frame < 0;

    append_id(row->target.id, is_stockholm(writing), names);
    bytes_printf(names, "/%" PRIu64 "-%" PRIu64, is_minus ? end : range.start, is_minus ? range.start : end);
    bytes_append_byte(names, 0);
}

static int compare_names(const void *left, const void *right, void *names)
{
    const struct member *a = left, *b = right;
    const int order = strcmp((char *)names + a->name, (char *)names + b->name);

    return order ? order : COMPARE(a->hit, b->hit);
}

static int compare_frames(const void *left, const void *right, void *hits)
{
    const struct member *a = left, *b = right;
    const int first = (int)((struct hit *)hits)[a->hit].query_frame,
              second = (int)((struct hit *)hits)[b->hit].query_frame;

    return first == second ? COMPARE(a->hit, b->hit)
                           : COMPARE(first > 0 ? first : 3 - first, second > 0 ? second : 3 - second);
}

static void list_members(struct writing *writing, struct anchored *own)
{
    const struct hit_group *group = &writing->reader.group;

    own->members.size = own->names.size = own->end = 0;
    append_id(sequence_id(writing->report->queries, group->query), is_stockholm(writing), &own->names);
    own->margin = MAX(own->names.size, strlen(REFERENCE_LINE));
    bytes_append_byte(&own->names, 0);
    for (uint32_t hit = 0; hit < group->count; hit++) {
        const size_t name = own->names.size;

        row_load(&writing->row, group, hit);
        append_name(writing, &writing->row, &own->names);
        bytes_append(&own->members, &(struct member){ hit, 0, name }, sizeof(struct member));
        own->margin = MAX(own->margin, own->names.size - name - 1);
    }
    own->margin = MIN(own->margin, WIDEST_MARGIN) + 1;
    if (!group->count || own->members.failed || own->names.failed)
        return;

    const char *names = (const char *)own->names.data;
    struct member *members = member_at(own, 0);

    qsort_r(members, group->count, sizeof *members, compare_names, own->names.data);
    for (size_t i = 0; i < group->count; i++)
        members[i].copy = i && strcmp(names + members[i].name, names + members[i - 1].name) == 0
                              ? members[i - 1].copy + 1
                              : strcmp(names + members[i].name, names) == 0;
    qsort_r(members, group->count, sizeof *members, compare_frames, (void *)group->hits);
}

/* NULL for the query. Programs that read these formats refuse a name that comes twice. */
static void write_name(const struct anchored *own, const struct member *member, struct bytes *out)
{
    bytes_append_text(out, (const char *)own->names.data + (member ? member->name : 0));
    if (member && member->copy)
        bytes_printf(out, ".%" PRIu32, member->copy + 1);
}

static void fill(struct bytes *out, uint8_t byte, size_t count)
{
    uint8_t *room = bytes_extend(out, count);

    if (room)
        memset(room, byte, count);
}

static void end_margin(const struct anchored *own, size_t line_start, struct bytes *out)
{
    fill(out, ' ', own->margin - MIN(out->size - line_start, own->margin - 1));
}

/* Rows. */

/* Programs that read these formats have no letter for a stop. */
static uint8_t capital_of(uint8_t letter)
{
    return letter == '*' ? 'X' : (uint8_t)toupper(letter);
}

/* Along the query's forward strand. */
static uint32_t first_column(const struct anchored *own, const struct alignment *alignment)
{
    return alignment->is_reverse ? (uint32_t)own->query.size - alignment->query_end : alignment->query_begin;
}

static uint32_t operation_at(const struct row *row, uint32_t index)
{
    const struct alignment *alignment = &row->hit->alignment;

    return row->operations[alignment->is_reverse ? alignment->operation_count - 1 - index : index];
}

static void widen_for(struct anchored *own, const struct row *row)
{
    uint32_t *width = BYTES_ITEMS(&own->widths, uint32_t) + first_column(own, &row->hit->alignment), inserted = 0;

    for (uint32_t i = 0; i < row->hit->alignment.operation_count; i++) {
        const uint32_t operation = operation_at(row, i);
        const bool is_insertion = OPERATION_KIND(operation) == OPERATION_DELETION;

        inserted = is_insertion ? inserted + OPERATION_LENGTH(operation) : 0;
        *width = MAX(*width, inserted);
        width += is_insertion ? 0 : OPERATION_LENGTH(operation);
    }
}

/* A line of the alignment as it is written. */
struct cursor {
    const struct anchored *own;
    struct bytes *out;
    uint32_t column, inserted; /* The next column, and the letters since the last. */
};

static void end_insertion(struct cursor *cursor)
{
    const uint32_t width = BYTES_ITEMS(&cursor->own->widths, uint32_t)[cursor->column];

    if (width > cursor->inserted)
        fill(cursor->out, '.', width - cursor->inserted);
    cursor->inserted = 0;
}

static void put_column(struct cursor *cursor, uint8_t mark)
{
    end_insertion(cursor);
    bytes_append_byte(cursor->out, mark);
    cursor->column++;
}

/* `letters` is NULL for a row that has `mark` in the rest of its columns. */
static void end_line(struct cursor *cursor, const uint8_t *letters, uint8_t mark)
{
    while (cursor->column < cursor->own->query.size)
        put_column(cursor, letters ? capital_of(letters[cursor->column]) : mark);
    end_insertion(cursor);
    bytes_append_byte(cursor->out, '\n');
}

static void write_hit_letters(const struct anchored *own, struct row *row, struct bytes *out)
{
    const struct alignment *alignment = &row->hit->alignment;
    const struct row_letters *letters = row_letters(row);
    const bool is_rna = alignment->is_reverse && report_target_summary(row->report).is_rna;
    struct cursor cursor = { own, out, 0, 0 };
    uint32_t taken = 0;

    while (cursor.column < first_column(own, alignment))
        put_column(&cursor, '-');
    for (uint32_t i = 0; letters && i < alignment->operation_count; i++) {
        const enum operation_kind kind = OPERATION_KIND(operation_at(row, i));

        for (uint32_t left = OPERATION_LENGTH(operation_at(row, i)); left; left--) {
            uint8_t letter = '-';

            if (kind != OPERATION_INSERTION && alignment->is_reverse)
                letters_reverse_complement(letters->target + alignment->target_end - alignment->target_begin - ++taken,
                                           1, is_rna, &letter);
            else if (kind != OPERATION_INSERTION)
                letter = letters->target[taken++];
            if (kind != OPERATION_DELETION) {
                put_column(&cursor, capital_of(letter));
            } else {
                bytes_append_byte(out, (uint8_t)tolower(capital_of(letter)));
                cursor.inserted++;
            }
        }
    }
    end_line(&cursor, NULL, '-');
}

static void write_description(const char *description, int frame, struct bytes *out)
{
    if (*description)
        bytes_append_byte(out, ' ');
    line_write_text(out, description);
    if (frame)
        bytes_printf(out, " [frame=%d]", frame);
    bytes_append_byte(out, '\n');
}

/* What comes before a row's letters. */
static void write_label(const struct writing *writing, const struct member *member, const char *description, int frame,
                        struct bytes *out)
{
    const size_t start = out->size;

    if (!is_stockholm(writing))
        bytes_append_byte(out, '>');
    write_name(writing->own, member, out);
    if (is_stockholm(writing))
        end_margin(writing->own, start, out);
    else
        write_description(description, frame, out);
}

/* Alignments. */

static void write_note(const struct anchored *own, const struct member *member, const char *description, int frame,
                       struct bytes *out)
{
    bytes_append_text(out, "#=GS ");
    write_name(own, member, out);
    bytes_append_text(out, " DE");
    write_description(*description ? description : member ? "hit" : "query", frame, out);
}

/* Readers order the rows by their first mention, so every row has a note. */
static void write_stockholm_head(struct writing *writing, size_t first, int frame, struct bytes *out)
{
    const struct hit_group *group = &writing->reader.group;
    struct anchored *own = writing->own;

    bytes_append_text(out, "# STOCKHOLM 1.0\n#=GF ID ");
    write_name(own, NULL, out);
    if (frame)
        bytes_printf(out, "_frame%d", frame);
    bytes_append_byte(out, '\n');
    if (!writing->place)
        warnings_write_lines(writing->warnings, "#=GF CC warning: ", "\n", out);
    bytes_append_byte(out, '\n');
    write_note(own, NULL, sequence_description(writing->report->queries, group->query), frame, out);
    for (size_t i = first; i < own->end; i++) {
        row_load(&writing->row, group, member_at(own, i)->hit);
        write_note(own, member_at(own, i), description_of(&writing->row.target), 0, out);
        widen_for(own, &writing->row);
    }
    bytes_append_byte(out, '\n');
}

static bool load_query(const struct writing *writing, int frame)
{
    const struct report *report = writing->report;
    const uint8_t *letters = sequence_letters(report->queries, writing->reader.group.query);
    const uint64_t length = sequence_length(report->queries, writing->reader.group.query);
    const uint64_t columns = frame ? frame_length(length, frame) : length;
    struct anchored *own = writing->own;

    own->query.size = own->widths.size = 0;
    fill(&own->widths, 0, (columns + 1) * sizeof(uint32_t));
    uint8_t *room = bytes_extend(&own->query, columns);
    if (room && frame)
        translate_frame(report->translation.genetic_code, letters, length, frame, 0, columns, room);
    else if (room)
        memcpy(room, letters, columns);
    return room && !own->widths.failed;
}

/* With the members from `end` on that have one frame. */
static void begin_alignment(struct writing *writing, struct bytes *out)
{
    const struct hit_group *group = &writing->reader.group;
    struct anchored *own = writing->own;
    const size_t first = own->end;
    const int frame =
        group->count ? group->hits[member_at(own, first)->hit].query_frame : writing->report->translation.of_query;

    while (own->end < group->count && group->hits[member_at(own, own->end)->hit].query_frame == frame)
        own->end++;
    if (!load_query(writing, frame)) {
        out->failed = true;
        return;
    }
    if (is_stockholm(writing))
        write_stockholm_head(writing, first, frame, out);
    else if (writing->place)
        bytes_append_byte(out, '\n');
    writing->place++;
    write_label(writing, NULL, sequence_description(writing->report->queries, group->query), frame, out);
    end_line(&(struct cursor){ own, out, 0, 0 }, own->query.data, 0);
}

static void end_alignment(struct writing *writing, struct bytes *out)
{
    const size_t start = out->size;

    if (!is_stockholm(writing) || out->failed)
        return;
    bytes_append_text(out, REFERENCE_LINE);
    end_margin(writing->own, start, out);
    end_line(&(struct cursor){ writing->own, out, 0, 0 }, NULL, 'x');
    bytes_append_text(out, "//\n");
}

static void begin_query(struct writing *writing, struct bytes *out)
{
    struct anchored *own = writing->own ? writing->own : (writing->own = calloc(1, sizeof *own));

    if (own)
        list_members(writing, own);
    if (!own || own->members.failed || own->names.failed)
        out->failed = true;
    else
        begin_alignment(writing, out);
}

/* The rows come in the members' order, so it loads another than it is given. */
static void write_row(struct writing *writing, struct row *row, struct bytes *out)
{
    const struct anchored *own = writing->own;
    const struct member *member = member_at(own, writing->query_rows);

    if (writing->query_rows == own->end) {
        end_alignment(writing, out);
        begin_alignment(writing, out);
    }
    if (out->failed)
        return;
    row_load(row, &writing->reader.group, member->hit);
    write_label(writing, member, description_of(&row->target), 0, out);
    write_hit_letters(own, row, out);
}

static void clear(struct writing *writing)
{
    struct anchored *own = writing->own;

    bytes_free(&own->members);
    bytes_free(&own->names);
    bytes_free(&own->query);
    bytes_free(&own->widths);
    free(own);
}

static const char *refuse(const struct report *report)
{
    return report->layout == LAYOUT_SEARCH ? writer_needs_traces(report) : "is for the hits of a search";
}

#define ANCHORED_WRITER                                                                                                \
    {                                                                                                                  \
        .refuse = refuse, .most_own_bytes = 2 * WHOLE_GROUP_BYTES, .begin_query = begin_query, .write_row = write_row, \
        .end_query = end_alignment, .clear = clear                                                                     \
    }

const struct writer a3m_writer = ANCHORED_WRITER, stockholm_writer = ANCHORED_WRITER;
