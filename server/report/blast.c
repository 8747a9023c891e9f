#include "report/blast.h"

#include <ctype.h>

#include "report/writer.h"

static bool is_dna(const struct row *row)
{
    return row->report->scoring->alphabet == SEQUENCE_DNA;
}

const char *blast_refuse(const struct report *report)
{
    if (report->layout == LAYOUT_SINGLE_GAP || !report->has_evalues)
        return "needs E-values, which this mode or scoring lacks";
    return writer_needs_traces(report);
}

const char *blast_program(const struct report *report)
{
    if (report->translation.of_query)
        return report->translation.of_target ? "tblastx" : "blastx";
    if (report->translation.of_target)
        return "tblastn";
    return report->scoring->alphabet == SEQUENCE_DNA ? "blastn" : "blastp";
}

int blast_query_frame(const struct row *row)
{
    return is_dna(row) ? 1 : row->hit->query_frame;
}

int blast_target_frame(const struct row *row)
{
    return !is_dna(row) ? row->hit->target_frame : row->hit->alignment.is_reverse ? -1 : 1;
}

static struct positions in_frame(struct positions range, int frame)
{
    return frame < 0 ? (struct positions){ range.end, range.start } : range;
}

struct positions blast_query_range(const struct row *row)
{
    return in_frame(row_query_positions(row), blast_query_frame(row));
}

struct positions blast_target_range(const struct row *row)
{
    return in_frame(row_target_positions(row), blast_target_frame(row));
}

static uint8_t shown_letter(const struct row *row, uint8_t letter)
{
    if (!isalpha(letter))
        return letter;
    letter = (uint8_t)toupper(row->hit->alignment.is_reverse ? letter_complement(letter) : letter);
    return letter == 'U' && is_dna(row) ? 'T' : letter;
}

void blast_write_line(struct row *row, enum alignment_line line, struct bytes *out)
{
    const size_t start = out->size, length = row->counts.length;
    const bool shows_letters = line == LINE_MIDDLE && !is_dna(row);

    row_write_line(row, line, out);
    if (shows_letters)
        row_write_line(row, LINE_QUERY, out);
    if (out->failed)
        return;
    uint8_t *marks = out->data + start;
    for (size_t i = 0; i < length; i++) {
        if (line != LINE_MIDDLE)
            marks[i] = shown_letter(row, marks[i]);
        else if (marks[i] != '|')
            marks[i] = marks[i] == ':' && shows_letters ? '+' : ' ';
        else if (shows_letters)
            marks[i] = shown_letter(row, marks[length + i]);
    }
    for (size_t i = 0; row->hit->alignment.is_reverse && i < length / 2; i++) {
        const uint8_t mark = marks[i];

        marks[i] = marks[length - 1 - i];
        marks[length - 1 - i] = mark;
    }
    out->size = start + length;
}

/* Accessions. */

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* The length of `text` up to a bar, less any version. */
static size_t length_without_version(const char *text)
{
    const size_t length = strcspn(text, "|");
    const char *dot = memrchr(text, '.', length);

    return dot && isdigit((uint8_t)dot[1]) && dot + 1 + strspn(dot + 1, DIGITS) == text + length ? (size_t)(dot - text)
                                                                                                 : length;
}

/* As AAB12345 of GenBank, NZ_CP012345 of RefSeq, or A0A024R161 of UniProt. */
static bool is_bare_accession(const char *text, size_t length)
{
    const size_t prefix = strspn(text, CAPITALS) == 2 && text[2] == '_' ? 3 : 0;
    const size_t letters = strspn(text + prefix, CAPITALS), digits = strspn(text + prefix + letters, DIGITS);

    if (prefix + letters + digits == length)
        return digits >= 5 && letters <= 6 && prefix + letters;
    return (length == 6 || length == 10) && letters == 1 && digits && strspn(text, CAPITALS DIGITS) == length &&
           isdigit((uint8_t)text[length - 1]);
}

static bool has_tag(const char *id, const char *tags)
{
    const size_t length = strcspn(id, "|");

    for (const char *tag = tags; id[length] && *tag; tag += strcspn(tag, " ") + 1)
        if (strncmp(tag, id, length) == 0 && tag[length] == ' ')
            return true;
    return false;
}

static const char *next_field(const char *text)
{
    text += strcspn(text, "|");
    return text + (*text == '|');
}

void blast_write_accession(const char *id, bool with_version, struct bytes *out)
{
    if (has_tag(id, "gi ") && *next_field(next_field(id)))
        id = next_field(next_field(id));
    const char *first = next_field(id), *second = next_field(first);

    if (has_tag(id, "sp tr ref gb emb dbj pir prf tpg tpe tpd gpp nat gi ") && *first) {
        const char *field = *first == '|' && *second ? second : first;

        bytes_append(out, field, with_version ? strcspn(field, "|") : length_without_version(field));
    } else if (has_tag(id, "pdb gnl lcl ") && *first) {
        bytes_append(out, first, strcspn(first, "|"));
        if (*second)
            bytes_printf(out, "%c%s", *id == 'p' ? '_' : ':', second);
    } else {
        const size_t length = length_without_version(id);

        bytes_append(out, id, !with_version && !strchr(id, '|') && is_bare_accession(id, length) ? length : strlen(id));
    }
}
