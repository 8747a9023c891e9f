#include "seqio/file_format.h"

#include <ctype.h>
#include <inttypes.h>

#include "seqio/foreign_files.h"

bool clustal_is_title(struct text_view line)
{
    static const char *const programs[] = { "CLUSTAL", "MUSCLE", "Kalign", "PROBCONS", "MSAPROBS", "Biopython" };
    const struct text_view program = span_take_word(&line);

    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (span_starts_with(program, programs[i]) &&
            (i == 0 || span_contains(line, "lignment") || span_contains(line, "ClustalW")))
            return true;
    return false;
}

static const struct file_format *format_begun_by(struct text_view line)
{
    if (span_starts_with(line, ">"))
        return &fasta_format;
    if (span_starts_with(line, "@"))
        return &fastq_format;
    if (span_starts_with(line, "LOCUS ") || span_starts_with(line, "LOCUS\t"))
        return &genbank_format;
    if (span_starts_with(line, "# STOCKHOLM"))
        return &stockholm_format;
    if (clustal_is_title(line))
        return &clustal_format;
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

/* A FASTA id may start like a PIR header, as in ">P1;size=3", but then letters follow in place of a title. */
static bool is_pir(struct text_view header, struct text_view rest)
{
    if (!pir_is_header(header))
        return false;

    const struct text_view title = span_trim(span_take_line(&rest));
    struct text_view words = title;
    const struct text_view body = span_skip_space(rest);
    const uint8_t *next = memchr(body.data, '>', body.size);
    const struct text_view record = { body.data, next ? (size_t)(next - body.data) : body.size };

    span_take_word(&words);
    return record.size && !looks_like_sequence(title) &&
           (words.size || span_contains(record, "*") || !title.size || span_count_of(title, ":_,;"));
}

static void accept_title(struct text_view head, struct detected_format *detected, struct warnings *warnings)
{
    struct text_view title = { 0 };

    for (uint64_t number = 1; number < detected->first_line; number++) {
        const struct text_view line = span_trim(span_take_line(&head));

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
}

bool file_format_detect(struct text_view head, struct detected_format *detected, struct warnings *warnings,
                        struct error *err)
{
    struct text_view rest = head;

    *detected = (struct detected_format){
        span_starts_with(head, "ABIF") && memchr(head.data, 0, head.size) ? &abi_format : NULL, 1
    };
    if (detected->format)
        return true;
    if (!foreign_files_check_start(head, err))
        return false;
    for (uint64_t number = 1; rest.size; number++) {
        const struct text_view line = span_skip_space(span_take_line(&rest));

        *detected = (struct detected_format){ format_begun_by(line), number };
        if (detected->format == &fasta_format && is_pir(line, rest))
            detected->format = &pir_format;
        if (detected->format) {
            accept_title(head, detected, warnings);
            return true;
        }
        if (!foreign_files_check_line(line, err))
            return false;
    }
    *detected = (struct detected_format){ &bare_format, 1 };
    return true;
}

const char *sequence_file_format_name(struct text_view text)
{
    text = span_skip_space((struct text_view){ text.data, MIN(text.size, FORMAT_HEAD_BYTES) });

    const struct text_view first = span_take_line(&text);
    const struct file_format *format = format_begun_by(first);
    const struct text_view second = span_trim(span_take_line(&text));

    if (format == &genbank_format || format == &embl_format)
        return span_contains(first, " bp") || span_contains(first, " BP.") ? format->name : NULL;
    return (format == &fasta_format || format == &fastq_format) && looks_like_sequence(second) ? format->name : NULL;
}

bool begin_record_at_header(struct set_builder *builder, const struct line *line, struct text_view header,
                            struct error *err)
{
    const struct text_view id = span_take_word(&header);

    if (!line->is_last_fragment)
        warnings_add(&builder->summary.warnings, "the header on line %" PRIu64 " was cut to its first %zu bytes",
                     line->number, line->text.size);
    return set_builder_begin(builder, line->number, id, span_trim(header), err);
}
