#include "seqio/file_format.h"

#include <ctype.h>
#include <inttypes.h>

#define SAVE_AS_TEXT "save it as plain text"
#define UNPACK "unpack it, or compress it with gzip"
#define CONVERT "convert it to FASTA or FASTQ"

/* Files that people send by mistake. No sequence file starts like any of them. */
static const struct foreign_file {
    const char *start, *what, *advice;
} foreign_files[] = {
    { "<", "an HTML or XML page", "a download may have saved an error page in its place" },
    { "{\\rtf", "an RTF (rich text) document", SAVE_AS_TEXT },
    { "PK\x03\x04", "a Word or Excel document or another zip archive", SAVE_AS_TEXT ", or unpack it" },
    { "\xd0\xcf\x11\xe0", "a Word or Excel document", SAVE_AS_TEXT },
    { "%PDF-", "a PDF document", SAVE_AS_TEXT },
    { "\xff\xfe", "UTF-16 text", "save it as UTF-8" },
    { "\xfe\xff", "UTF-16 text", "save it as UTF-8" },
    { "\x1f\x8b", "gzip inside gzip", "compress it only once" },
    { "BZh91AY&", "compressed with bzip2", UNPACK },
    { "\xfd\x37zXZ", "compressed with xz", UNPACK },
    { "\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK },
    { "BAM\x01", "a BAM file", CONVERT },
    { "@HD\tVN:", "a SAM file", CONVERT },
    { "@SQ\tSN:", "a SAM file", CONVERT },
    { "##fileformat=VCF", "a VCF file", CONVERT },
    { "CLUSTAL ", "a Clustal alignment", CONVERT },
    { "# STOCKHOLM", "a Stockholm alignment", CONVERT },
    { "#NEXUS", "a NEXUS file", CONVERT },
};

static bool refuse_foreign(const char *what, const char *advice, struct error *err)
{
    return error_set(err, ERROR_INVALID, "the input is %s, not FASTA, FASTQ, GenBank, EMBL or a bare sequence; %s",
                     what, advice);
}

static bool check_not_foreign(struct text_view text, struct error *err)
{
    for (const struct foreign_file *file = foreign_files; file < foreign_files + COUNT_OF(foreign_files); file++)
        if (text.size && text.data[0] == (uint8_t)file->start[0] && span_starts_with(text, file->start))
            return refuse_foreign(file->what, file->advice, err);
    return true;
}

static const struct file_format *format_begun_by(struct text_view line)
{
    if (span_starts_with(line, ">"))
        return &fasta_format;
    if (span_starts_with(line, "@"))
        return &fastq_format;
    if (span_starts_with(line, "LOCUS ") || span_starts_with(line, "LOCUS\t"))
        return &genbank_format;
    return span_starts_with(line, "ID   ") || span_starts_with(line, "ID\t") ? &embl_format : NULL;
}

/* Tells the letters of a record that lost its header from a title: they are all bases, or no word is that long. */
static bool looks_like_sequence(struct text_view line)
{
    size_t bases = 0, word = 0, longest_word = 0, letters = 0;

    for (size_t i = 0; i < line.size; i++) {
        const uint8_t byte = line.data[i];

        if (isalpha(byte)) {
            letters++;
            bases += strchr("ACGTUN", toupper(byte)) != NULL;
        } else if (!isspace(byte) && !isdigit(byte) && byte != '-' && byte != '.' && byte != '*') {
            return false;
        }
        word = isalpha(byte) ? word + 1 : 0;
        longest_word = MAX(longest_word, word);
    }
    return longest_word >= 25 || (letters >= 4 && bases == letters);
}

/* The rows of a table would be read as one sequence, with the names among its letters. */
static void warn_of_columns(struct text_view line, uint64_t number, struct warnings *warnings)
{
    const uint8_t *tab = memchr(line.data, '\t', line.size);

    for (const uint8_t *byte = line.data; tab && byte < tab; byte++) {
        if (isalpha(*byte)) {
            warnings_add(warnings,
                         "line %" PRIu64 " has columns, but all of the text was read as one bare sequence; give named "
                         "sequences as FASTA",
                         number);
            return;
        }
    }
}

static bool accept_title(struct text_view head, struct detected_format *detected, struct warnings *warnings,
                         struct error *err)
{
    struct text_view title = { 0 };

    for (uint64_t number = 1; number < detected->first_line; number++) {
        const struct text_view line = span_trim(span_take_line(&head));

        if (memchr(line.data, 0, line.size))
            return refuse_foreign("binary data, such as a tar archive", "send the sequence file itself", err);
        if (!line.size || line.data[0] == ';' || line.data[0] == '#')
            continue;
        if (detected->format == &fasta_format && looks_like_sequence(line)) {
            warnings_add(warnings, "the letters from line %" PRIu64 " on have no header; they form an unnamed record",
                         number);
            detected->first_line = number;
        } else if (!title.size) {
            title = line;
        }
    }
    if (title.size)
        warnings_add(warnings, "the text before line %" PRIu64 " (\"%.*s\") is no record and was skipped",
                     detected->first_line, (int)MIN(title.size, 60), (const char *)title.data);
    return true;
}

bool file_format_detect(struct text_view head, struct detected_format *detected, struct warnings *warnings,
                        struct error *err)
{
    struct text_view rest = head, first_text = { 0 };
    uint64_t first_text_line = 0;

    if (!check_not_foreign(span_skip_space(head), err))
        return false;
    for (uint64_t number = 1; rest.size; number++) {
        const struct text_view line = span_skip_space(span_take_line(&rest));

        *detected = (struct detected_format){ format_begun_by(line), number };
        if (detected->format)
            return accept_title(head, detected, warnings, err);
        if (line.size && !first_text_line) {
            first_text = line;
            first_text_line = number;
        }
    }
    *detected = (struct detected_format){ &fasta_format, 1 };
    if (first_text_line)
        warn_of_columns(span_trim(first_text), first_text_line, warnings);
    return true;
}

bool begin_record_at_header(struct set_builder *builder, const struct line *line, struct text_view header,
                            struct error *err)
{
    const struct text_view id = span_take_word(&header);

    if (!line->is_last_piece)
        warnings_add(&builder->summary.warnings, "the header on line %" PRIu64 " was cut to its first %zu bytes",
                     line->number, line->text.size);
    return set_builder_begin(builder, line->number, id, span_trim(header), err);
}
