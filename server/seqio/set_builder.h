/* Builds the arrays of a sequence set record by record, on the heap or through a sink. */
#pragma once

#include "seqio/duplicate_ids.h"
#include "seqio/lines.h"
#include "seqio/reader.h"

struct record_place {
    char text[160];
};

/* What tells the dots of an alignment from those that some programs write for stop codons. */
struct dropped_gaps {
    bool has_dashes;
    uint64_t dots, runs;               /* Of those that more letters of their record follow. */
    uint64_t last_dots, last_position; /* Those at the latest record's end so far. */
    struct record_place first_dot;
    uint64_t first_position;
};

/* Parsers may read the members and add to `summary.warnings`. */
struct set_builder {
    enum read_as as;
    enum read_topology topology;
    const char *unnamed;
    uint64_t most_rows, most_columns;
    const struct set_sink *sink;
    struct sequence_set summary;
    struct bytes sections[SECTION_SCRATCH]; /* What has not gone to the sink. */
    uint64_t names_size, topology_size;
    struct duplicate_ids ids;
    uint64_t record_number; /* Of the latest record, from 1; skipped ones count. */
    uint64_t record_line;   /* Where it began, or 0 if it came from no file. */
    uint64_t record_length; /* Its letters so far. */
    struct bytes name;      /* Its id, a NUL, its description and a NUL. */
    size_t id_size;
    bool is_circular, is_contig; /* Parsers set these after the record has begun. */
    bool has_contigs;
    uint8_t record_classes; /* Those that the record's first letters all have. */
    struct record_place first_dna_record;
    struct dropped_gaps gaps;
};

/* Borrows `sink`, which is NULL for the heap, and `options->unnamed`. */
void set_builder_init(struct set_builder *builder, const struct read_options *options, const struct set_sink *sink);
void set_builder_free(struct set_builder *builder);

/* Starts a record. Without an id it is named by its number. */
MUST_USE bool set_builder_begin(struct set_builder *builder, uint64_t line_number, struct text_view id,
                                struct text_view description, struct error *err);
/* Gives the latest record another name. */
MUST_USE bool set_builder_rename(struct set_builder *builder, struct text_view id, struct text_view description,
                                 struct error *err);
/* Keeps the letters of `line`, drops what is only layout, and refuses anything else. Its number may be 0, for none. */
MUST_USE bool set_builder_add_letters(struct set_builder *builder, const struct line *line, struct error *err);
/* Adds bytes unchecked: raw text to the letters, or qualities. */
MUST_USE bool set_builder_add_bytes(struct set_builder *builder, enum set_section section, struct text_view bytes,
                                    struct error *err);
/* Ends the record; one without letters is skipped with a warning. */
MUST_USE bool set_builder_end(struct set_builder *builder, struct error *err);

/* Fills `err` with the latest record's number and id, the line unless it is 0, and the message. */
void set_builder_fill_error(const struct set_builder *builder, uint64_t line_number, struct error *err,
                            const char *format, ...) PRINTF_LIKE(4);
#define set_builder_refuse(...) (set_builder_fill_error(__VA_ARGS__), error_result())

/* The bytes that the builder holds on the heap. */
size_t set_builder_memory(const struct set_builder *builder);

/* As sequence_reader_finish() and sequence_reader_finish_set(). */
MUST_USE bool set_builder_finish(struct set_builder *builder, struct sequence_set *summary, struct error *err);
struct sequence_set *set_builder_finish_set(struct set_builder *builder, struct error *err);
