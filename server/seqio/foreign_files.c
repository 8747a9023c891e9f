#include "seqio/foreign_files.h"

#include "seqio/lines.h"

#define SAVE_AS_TEXT "save it as plain text"
#define SAVE_AS_UTF8 "save it as UTF-8"
#define COMPRESS_ONCE "compress it only once"
#define CONVERT "convert it to FASTA"
#define CONVERT_READS "convert it to FASTA or FASTQ"

struct foreign_file {
    const char *start, *what, *advice;
};

static const struct foreign_file documents[] = {
    { "{\\rtf", "an RTF (rich text) document", SAVE_AS_TEXT },
    { "PK\x03\x04", "a Word or Excel document or another zip archive", SAVE_AS_TEXT ", or unpack it" },
    { "\xd0\xcf\x11\xe0", "a Word or Excel document", SAVE_AS_TEXT },
    { "%PDF-", "a PDF document", SAVE_AS_TEXT },
    { "\xff\xfe", "UTF-16 text", SAVE_AS_UTF8 },
    { "\xfe\xff", "UTF-16 text", SAVE_AS_UTF8 },
};

/* No sequence file starts like any of these. */
static const struct foreign_file other_files[] = {
    { "<", "an HTML or XML page", "a download may have saved an error page in its place" },
    { "\x1f\x8b", "gzip inside other compression", COMPRESS_ONCE },
    { "BZh91AY&", "bzip2 inside other compression", COMPRESS_ONCE },
    { "\xfd\x37zXZ", "xz inside other compression", COMPRESS_ONCE },
    { "\x28\xb5\x2f\xfd", "zstd inside other compression", COMPRESS_ONCE },
    { "BAM\x01", "a BAM file", CONVERT_READS },
    { "CRAM\x03", "a CRAM file", CONVERT_READS },
    { "@HD\t", "a SAM file", CONVERT_READS },
    { "@SQ\t", "a SAM file", CONVERT_READS },
    { "@CO\t", "a SAM file", CONVERT_READS },
    { ".scf", "an SCF trace", CONVERT_READS },
    { "\x43\x27\x41\x1a", "a 2bit file", CONVERT },
    { "##fileformat=VCF", "a VCF file", CONVERT },
    { "##maf", "a MAF alignment", CONVERT },
    { "#NEXUS", "a NEXUS file", CONVERT },
    { "#MEGA", "a MEGA file", CONVERT },
    { "PileUp", "an MSF alignment", CONVERT },
    { "!!AA_MULTIPLE_ALIGNMENT", "an MSF alignment", CONVERT },
    { "!!NA_MULTIPLE_ALIGNMENT", "an MSF alignment", CONVERT },
    { "!!AA_SEQUENCE", "a GCG file", CONVERT },
    { "!!NA_SEQUENCE", "a GCG file", CONVERT },
    { "HMMER3/", "a HMMER profile", "give the sequences that it was built from" },
    { "HMMER2.", "a HMMER profile", "give the sequences that it was built from" },
};

static bool refuse(const char *what, const char *advice, struct error *err)
{
    return error_set(err, ERROR_INVALID, "the input is %s, which alignd does not read; %s", what, advice);
}

static bool check_table(const struct foreign_file *files, size_t count, struct text_view text, struct error *err)
{
    for (const struct foreign_file *file = files; file < files + count; file++) {
        const struct text_view start = text_view_of(file->start);

        if (span_equals_any_case((struct text_view){ text.data, MIN(text.size, start.size) }, start) &&
            (start.data[0] == '#' || span_starts_with(text, file->start)))
            return refuse(file->what, file->advice, err);
    }
    return true;
}

bool foreign_files_check_text(struct text_view text, struct error *err)
{
    size_t zeros[2] = { 0 };

    for (size_t i = 0; text.size >= 8 && i < 8; i++)
        zeros[i % 2] += !text.data[i];
    if (zeros[0] + zeros[1] == 4 && !(zeros[0] && zeros[1]))
        return refuse("UTF-16 text", SAVE_AS_UTF8, err);
    return check_table(documents, COUNT_OF(documents), text, err);
}

static bool is_number(struct text_view word)
{
    return word.size && span_count_of(word, "0123456789") == word.size;
}

/* The counts of sequences and of columns, perhaps with a letter for an option; not a ruler such as "10 20". */
static bool is_phylip(struct text_view text)
{
    struct text_view line = span_take_line(&text), row = span_skip_space(text);
    const struct text_view rows = span_take_word(&line), columns = span_take_word(&line);

    row = span_take_line(&row);
    return is_number(rows) && is_number(columns) && span_trim(line).size <= 1 && !is_number(line) && row.size &&
           !(span_starts_with(rows, "10") && span_starts_with(columns, "20") && span_trim(row).size <= 21);
}

bool foreign_files_check_start(struct text_view head, struct error *err)
{
    const struct text_view text = span_skip_space(head);

    if (span_starts_with(text, "<") && span_contains(text, "<uniprot"))
        return refuse("UniProt XML", "download the entries as FASTA or text", err);
    if (head.size > 13 && head.data[0] == '\t' && span_starts_with(span_after(head, 5), "SnapGene"))
        return refuse("a SnapGene file", "export it as GenBank", err);
    return foreign_files_check_text(text, err) && check_table(other_files, COUNT_OF(other_files), text, err) &&
           (!is_phylip(text) || refuse("a PHYLIP alignment", CONVERT, err));
}

bool foreign_files_check_line(struct text_view line, struct error *err)
{
    if (memchr(line.data, 0, line.size))
        return refuse("binary data, such as a tar archive", "send the sequence file itself", err);
    if (span_contains(line, "Check:") && span_contains(line, ".."))
        return refuse(span_contains(line, "MSF:") ? "an MSF alignment" : "a GCG file", CONVERT, err);
    return true;
}
