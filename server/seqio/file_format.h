/* The formats of sequence files: each turns lines into the records of a set builder. */
#pragma once

#include "seqio/set_builder.h"

struct file_format {
    const char *name;
    size_t state_size; /* The state starts as zeros. */
    bool (*take)(void *state, struct set_builder *builder, const struct line *line, struct error *err);
    bool (*finish)(void *state, struct set_builder *builder, struct error *err);
    void (*clear)(void *state); /* Optional. */
    /* A binary format has this in place of `take`. */
    bool (*take_bytes)(void *state, struct text_view bytes, struct error *err);
};

extern const struct file_format fasta_format, fastq_format, genbank_format, embl_format, pir_format, clustal_format,
    stockholm_format, abi_format, bare_format;

/* The format is told from this much of the input. */
#define FORMAT_HEAD_BYTES ((size_t)64 << 10)

struct detected_format {
    const struct file_format *format;
    uint64_t first_line; /* Earlier lines are a title. */
};

/* Refuses a kind of file that holds no sequences by name, and warns of a title that it skips. */
MUST_USE bool file_format_detect(struct text_view head, struct detected_format *detected, struct warnings *warnings,
                                 struct error *err);

/* The format's name if `text` begins, beyond doubt, with a FASTA, FASTQ, GenBank or EMBL record; else NULL. */
const char *sequence_file_format_name(struct text_view text);

/* As in ">P1;name". */
bool pir_is_header(struct text_view line);
/* As in "CLUSTAL W (1.83) multiple sequence alignment". */
bool clustal_is_title(struct text_view line);

/* Whether a line of letters is surely words, and neither blocks nor stray spaces in a sequence. */
bool line_is_words(struct text_view text);
/* Reads `text` as one bare sequence into the builder's latest record, which its caller ends. */
MUST_USE bool bare_sequence_add(struct set_builder *builder, struct text_view text, struct error *err);

/* Begins a record from the first fragment of a FASTA or FASTQ header, given without its marker. */
MUST_USE bool begin_record_at_header(struct set_builder *builder, const struct line *line, struct text_view header,
                                     struct error *err);
