/* A writer turns a report into one format. A new one is a file here and a line in formats.h. */
#pragma once

#include "base/warnings.h"
#include "report/row.h"

/* A report on its way through a writer. Starts as zeros but for what writing_begin() sets. */
struct writing {
    const struct report *report;
    const struct writer *writer;
    const struct output *output;
    const struct warnings *warnings;

    struct report_reader reader;
    struct row row;
    uint64_t rows, query_rows; /* Written so far: in all, and of the current query. */
    uint64_t place;            /* The writer's own. */

    /* Of a writer that groups by target: the numbers in the reader's group of all the hits in the row's target. */
    const uint32_t *siblings;
    size_t sibling_count, sibling_index; /* The row's own place among them. */
    bool repeats_id;                     /* The target before the row's has the same id. */
    void *own;                           /* The writer's, freed by its clear(). */
    uint64_t covered[2]; /* For the columns: the letters of the query and the target that the siblings cover, or 0. */

    enum { WRITING_HEAD, WRITING_ROWS, WRITING_TAIL, WRITING_DONE } stage;
    bool is_in_query;
    size_t next_hit;
    struct bytes order; /* uint32_t */
};

/* Each function is optional. A writer that lacks memory sets `out->failed`. */
struct writer {
    /* NULL if it can hold the report; otherwise why not, in words that follow the format's name. */
    const char *(*refuse)(const struct report *report);
    bool skips_empty;        /* Alignments without a column get no row. */
    bool groups_by_target;   /* See order.h. */
    bool splits_at_origin;   /* A hit across the origin of a circular target gets a row for each side. */
    bool lists_references;   /* Its header has every target. */
    bool wants_significance; /* See struct report_reader. */
    bool mixes_queries;      /* See struct report_reader. */
    size_t most_own_bytes;   /* What `own` may come to hold. */

    /* These two are called until they are true, so that they can stop at RENDER_CHUNK_BYTES. */
    bool (*begin)(struct writing *writing, struct bytes *out);
    bool (*end)(struct writing *writing, struct bytes *out);
    /* Around the rows of the query of `writing->reader.group`, even if it has none. */
    void (*begin_query)(struct writing *writing, struct bytes *out);
    void (*end_query)(struct writing *writing, struct bytes *out);
    void (*write_row)(struct writing *writing, struct row *row, struct bytes *out);
    void (*clear)(struct writing *writing);
};

#define WRITER_DECLARATION(constant, name, media_type, writer_name) extern const struct writer writer_name;
FORMATS(WRITER_DECLARATION)

/* `no_writer` for a format that cannot hold alignments. */
const struct writer *format_writer(enum result_format format);
/* A refuse() for the formats that need more than scores. */
const char *writer_needs_traces(const struct report *report);
/* The same for those that also need each column to be one letter of each sequence. */
const char *writer_needs_letters(const struct report *report);

/* Borrows all three. For JSON, what is written is the value of `results`. */
void writing_begin(struct writing *writing, const struct report *report, const struct output *output,
                   const struct warnings *warnings);
/* Appends until `out` holds RENDER_CHUNK_BYTES or has failed. True after the end. */
bool writing_continue(struct writing *writing, struct bytes *out);
void writing_clear(struct writing *writing); /* Accepts a zeroed one. */
