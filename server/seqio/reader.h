/* Reads a file of sequences, or raw text, from chunks of any size, plain or compressed.
 *
 * The formats of file_format.h are told apart by their content. With a sink, the heap is bounded however long the input
 * is, and letters whose type is in doubt are refused, since a stored set keeps its type. Errors name the record, line
 * and letter, and leave `pointer` to the caller. */
#pragma once

#include "seq/sequence_set.h"
#include "seqio/set_sink.h"
#include "seqio/unzip.h"

enum read_as {
    READ_DETECT, /* Sequences; DNA or protein by their letters. */
    READ_DNA,    /* Refuses a letter that DNA cannot have. */
    READ_PROTEIN,
    READ_TEXT,    /* Raw bytes. */
    READ_ALIGNED, /* The rows of a multiple alignment, which keep their gaps. The set's type is text. */
};

enum read_topology {
    TOPOLOGY_AS_STATED, /* Circular where a GenBank or EMBL header says so. */
    TOPOLOGY_LINEAR,
    TOPOLOGY_CIRCULAR,
};

struct read_options {
    enum read_as as;
    enum read_topology topology;
    const char *unnamed;              /* Records without an id are called this and their number; NULL for "sequence". */
    struct byte_budget *budget;       /* Borrowed; NULL for no bound. */
    bool is_unzipped;                 /* Take the bytes as they are, even if they start like compressed data. */
    uint64_t most_rows, most_columns; /* Under READ_ALIGNED. */
};

struct sequence_reader;

/* Copies `options` and `sink`, and borrows what they point to. Without a sink the set is built on the heap. */
struct sequence_reader *sequence_reader_create(const struct read_options *options, const struct set_sink *sink,
                                               struct error *err);
/* After a failure the reader can only be destroyed. */
MUST_USE bool sequence_reader_feed(struct sequence_reader *reader, const void *data, size_t size, struct error *err);
/* Ends a reader that has a sink: writes out what is left and fills the type, counts, histogram and warnings of
 * `summary`, whose pointers stay NULL. On success the caller owns the warnings. */
MUST_USE bool sequence_reader_finish(struct sequence_reader *reader, struct sequence_set *summary, struct error *err);
/* Ends a reader that has no sink. NULL on failure. */
struct sequence_set *sequence_reader_finish_set(struct sequence_reader *reader, struct error *err);
void sequence_reader_destroy(struct sequence_reader *reader); /* Finished or not. Accepts NULL. */

/* A heap set from a whole input. NULL on failure. */
struct sequence_set *sequence_set_read(const void *data, size_t size, const struct read_options *options,
                                       struct error *err);
