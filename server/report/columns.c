#include "report/columns.h"

#include <math.h>
#include <strings.h>

#include "base/put_text.h"
#include "base/text_out.h"

/* Defines write_NAME(). */
#define COLUMN(name)                                                                                                   \
    static void write_##name(struct writing *writing __attribute__((unused)), struct row *row, struct bytes *out)
/* The same for a number, which `expression` puts `at`. */
#define NUMBER_COLUMN(name, expression)                                                                                \
    COLUMN(name)                                                                                                       \
    {                                                                                                                  \
        char *at = text_reserve(out, NUMBER_TEXT_BYTES);                                                               \
                                                                                                                       \
        if (at)                                                                                                        \
            text_commit(out, expression);                                                                              \
    }
#define COUNT_COLUMN(name, value) NUMBER_COLUMN(name, put_unsigned(at, value))

static void write_text(const char *text, struct bytes *out)
{
    /* Readers of this format take a line that starts with # for a comment. */
    if (text[0] == '#')
        bytes_append_byte(out, '\'');
    tsv_write_cell(out, text, strlen(text));
}

COLUMN(qseqid)
{
    write_text(row->query.id, out);
}

COLUMN(sseqid)
{
    write_text(row->target.id, out);
}

static struct positions subject_positions(const struct row *row)
{
    const struct positions target = row_target_positions(row);

    return row->hit->alignment.is_reverse ? (struct positions){ target.end, target.start } : target;
}

NUMBER_COLUMN(pident,
              put_decimal(at, llround(100000.0 * (double)row->counts.identities / (double)row->counts.length), 3))
COUNT_COLUMN(length, row->counts.length)
COUNT_COLUMN(mismatch, row->counts.mismatches)
COUNT_COLUMN(gapopen, row->counts.gap_opens)
COUNT_COLUMN(qstart, row_query_positions(row).start)
COUNT_COLUMN(qend, row_query_positions(row).end)
COUNT_COLUMN(sstart, subject_positions(row).start)
COUNT_COLUMN(send, subject_positions(row).end)
NUMBER_COLUMN(evalue, isnan(row->hit->evalue) ? put_literal(at, "NA") : put_scientific(at, row->hit->evalue, 3))
NUMBER_COLUMN(bitscore,
              isnan(row->hit->bits) ? put_literal(at, "NA") : put_decimal(at, llround(row->hit->bits * 10), 1))

#define ENTRY(name)                                                                                                    \
    {                                                                                                                  \
#name, write_##name                                                                                            \
    }

const struct column columns[] = {
    ENTRY(qseqid), ENTRY(sseqid), ENTRY(pident), ENTRY(length), ENTRY(mismatch), ENTRY(gapopen), ENTRY(qstart),
    ENTRY(qend),   ENTRY(sstart), ENTRY(send),   ENTRY(evalue), ENTRY(bitscore), { 0 },
};

static bool is_named(const char *name, const char *word, size_t size)
{
    return strlen(name) == size && strncasecmp(name, word, size) == 0;
}

static bool refuse_column(const char *word, size_t size, struct error *err)
{
    struct bytes names = { 0 };

    for (const struct column *column = columns; column->name; column++)
        bytes_printf(&names, " %s", column->name);
    error_fill(err, ERROR_INVALID, "", "there is no column \"%.*s\"; columns has std%s", (int)MIN(size, 40), word,
               bytes_text(&names));
    bytes_free(&names);
    return false;
}

static bool add_columns(const char *word, size_t size, struct output *output, struct error *err)
{
    const bool is_standard = is_named("std", word, size);
    size_t first = 0;

    while (!is_standard && columns[first].name && !is_named(columns[first].name, word, size))
        first++;
    if (!columns[first].name)
        return refuse_column(word, size, err);
    for (size_t number = first; number < (is_standard ? STANDARD_COLUMNS : first + 1); number++) {
        if (output->column_count == OUTPUT_MOST_COLUMNS)
            return error_set(err, ERROR_INVALID, "columns names more than %d", OUTPUT_MOST_COLUMNS);
        output->columns[output->column_count++] = (uint8_t)number;
    }
    return true;
}

bool columns_parse(const char *names, struct output *output, struct error *err)
{
    static const char separators[] = ", \t";

    for (size_t size; *(names += strspn(names, separators)); names += size) {
        size = strcspn(names, separators);
        if (!add_columns(names, size, output, err))
            return false;
    }
    return output->column_count || error_set(err, ERROR_INVALID, "columns is empty; std stands for BLAST's twelve");
}
