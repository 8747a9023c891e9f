/* The formats that a result can take, and a client's choice among them. */
#pragma once

#include "base/bytes.h"

#define MEDIA_JSON "application/json"
#define MEDIA_TABLE "text/tab-separated-values; charset=utf-8"
#define MEDIA_TEXT "text/plain; charset=utf-8"

/* X(constant, name, media type, writer of alignments). Stored jobs hold these numbers, so a new format goes last. */
#define FORMATS(X)                                                                                                     \
    X(FORMAT_JSON, "json", MEDIA_JSON, json_writer)                                                                    \
    X(FORMAT_TSV, "tsv", MEDIA_TABLE, tabular_writer)                                                                  \
    X(FORMAT_SAM, "sam", MEDIA_TEXT, sam_writer)                                                                       \
    X(FORMAT_PAIR, "pair", MEDIA_TEXT, pair_writer)                                                                    \
    X(FORMAT_BED, "bed", MEDIA_TEXT, no_writer)                                                                        \
    X(FORMAT_FASTA, "fasta", MEDIA_TEXT, fasta_writer)                                                                 \
    X(FORMAT_BLAST_XML, "blast-xml", "application/xml", blast_xml_writer)                                              \
    X(FORMAT_PAF, "paf", MEDIA_TEXT, paf_writer)                                                                       \
    X(FORMAT_VCF, "vcf", MEDIA_TEXT, vcf_writer)                                                                       \
    X(FORMAT_BLAST_TEXT, "blast-text", MEDIA_TEXT, blast_text_writer)                                                  \
    X(FORMAT_A3M, "a3m", MEDIA_TEXT, a3m_writer)                                                                       \
    X(FORMAT_STOCKHOLM, "stockholm", MEDIA_TEXT, stockholm_writer)

#define FORMAT_CONSTANT(constant, name, media_type, writer) constant,
enum result_format { FORMATS(FORMAT_CONSTANT) FORMAT_COUNT };
#define FORMAT_BIT(format) (1u << (format))

extern const char *const format_names[FORMAT_COUNT + 1]; /* Ends in NULL. */
const char *format_media_type(enum result_format format);

/* Text is made in chunks: a writer may stop once it has this much. */
#define RENDER_CHUNK_BYTES ((size_t)128 << 10)

/* Where a kind that writes its own text stands. Starts as zeros; `item` and `part` are the kind's to use. */
struct render_cursor {
    uint64_t item, part;
    bool is_done;
};

/* How many of each query's targets blast-text lists, and how many it aligns. */
struct target_limits {
    bool are_set;
    uint32_t descriptions, alignments;
};

/* The parameters `format`, `columns` and `header` as a client wrote them; NULL for what is absent. */
struct output_request {
    const char *format, *columns, *header;
    struct target_limits limits;
};

/* What one result can be written as. */
struct output_offer {
    unsigned formats; /* FORMAT_BIT() of each. */
    bool has_columns;
    const char *reasons[FORMAT_COUNT]; /* Why a format is missing, as in "needs detail cigar or full"; or NULL. */
};

#define OUTPUT_MOST_COLUMNS 64

/* How a result is to be written. { 0 } is JSON. */
struct output {
    enum result_format format;
    uint8_t columns[OUTPUT_MOST_COLUMNS]; /* Numbers in the table of columns. */
    size_t column_count;                  /* 0 for the result's own. */
    bool has_header;
    struct target_limits limits;
};

/* The format of that name, in any case; JSON for NULL, and FORMAT_COUNT if there is none. */
enum result_format format_find(const char *name);
/* A refusal says what the offer has, and why it lacks what was asked for. */
MUST_USE bool output_choose(const struct output_request *asked, const struct output_offer *offer, struct output *output,
                            struct error *err);
