/* The formats of sequence files: each turns lines into the records of a set builder. */
#pragma once

#include "seqio/set_builder.h"

struct file_format {
    size_t state_size; /* The state starts as zeros. */
    bool (*take)(void *state, struct set_builder *builder, const struct line *line, struct error *err);
    bool (*finish)(void *state, struct set_builder *builder, struct error *err);
    void (*clear)(void *state); /* Optional. */
};

/* FASTA takes letters before any header as an unnamed record, so it reads a bare sequence too. */
extern const struct file_format fasta_format, fastq_format, genbank_format, embl_format;

/* The format is told from this much of the input. */
#define FORMAT_HEAD_BYTES ((size_t)64 << 10)

struct detected_format {
    const struct file_format *format;
    uint64_t first_line; /* Earlier lines are a title. */
};

/* Refuses a kind of file that holds no sequences by name, and warns of a title that it skips. */
MUST_USE bool file_format_detect(struct text_view head, struct detected_format *detected, struct warnings *warnings,
                                 struct error *err);

/* Begins a record from the first piece of a FASTA or FASTQ header, given without its marker. */
MUST_USE bool begin_record_at_header(struct set_builder *builder, const struct line *line, struct text_view header,
                                     struct error *err);
