/* Cuts a stream into lines that end in LF, CR LF or CR. What comes out does not depend on how the stream was chunked.
 */
#pragma once

#include "base/bytes.h"

/* A longer line comes in several pieces, never cut inside a UTF-8 character. */
#define LINE_PIECE_BYTES ((size_t)64 << 10)

/* Borrowed text without a terminator. */
struct span {
    const uint8_t *data;
    size_t size;
};

struct line {
    struct span text;
    uint64_t number; /* From 1. */
    uint64_t offset; /* The line's bytes in earlier pieces. */
    bool is_last_piece;
};

/* Set `take` and `context`, and the rest to zero. */
struct line_splitter {
    bool (*take)(void *context, const struct line *line, struct error *err);
    void *context;
    struct bytes carried;
    uint64_t finished_lines, offset;
    bool is_after_return;
};

MUST_USE bool line_splitter_feed(struct line_splitter *splitter, const uint8_t *data, size_t size, struct error *err);
/* Hands on a last line that has no line end. */
MUST_USE bool line_splitter_finish(struct line_splitter *splitter, struct error *err);
void line_splitter_free(struct line_splitter *splitter);

static inline struct span span_of(const char *text)
{
    return (struct span){ (const uint8_t *)text, strlen(text) };
}

static inline struct span span_after(struct span span, size_t skipped)
{
    return (struct span){ span.data + skipped, span.size - skipped };
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

/* The bytes of the white space character that `span` starts with, or 0. Unicode's spaces, which come with text copied
 * from a web page, and the byte-order mark count. */
size_t span_leading_space(struct span span);
struct span span_skip_space(struct span span);
/* Without white space at either end. */
struct span span_trim(struct span span);
/* Takes the first word off `rest`, and the white space around it. */
struct span span_take_word(struct span *rest);
/* Takes the first line off `rest`, and its line end. */
struct span span_take_line(struct span *rest);
