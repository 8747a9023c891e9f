/* Cuts a stream into lines that end in LF, CR LF or CR. What comes out does not depend on how the stream was chunked.
 */
#pragma once

#include "base/bytes.h"
#include "base/text_view.h"

/* A longer line comes in several fragments, never cut inside a UTF-8 character. */
#define LINE_FRAGMENT_BYTES ((size_t)64 << 10)

struct line {
    struct text_view text;
    uint64_t number; /* From 1. */
    uint64_t offset; /* The line's bytes in earlier fragments. */
    bool is_last_fragment;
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
/* Emits a last line that has no line end. */
MUST_USE bool line_splitter_finish(struct line_splitter *splitter, struct error *err);
void line_splitter_free(struct line_splitter *splitter);

static inline struct text_view span_after(struct text_view span, size_t skipped)
{
    return (struct text_view){ span.data + skipped, span.size - skipped };
}

static inline bool span_starts_with(struct text_view span, const char *prefix)
{
    return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

static inline bool span_contains(struct text_view span, const char *text)
{
    return span.size && memmem(span.data, span.size, text, strlen(text));
}

bool span_equals_any_case(struct text_view span, struct text_view other);
/* How many of its bytes are among `bytes`. */
size_t span_count_of(struct text_view span, const char *bytes);
/* Whether it starts as a sentence does, with a capital and a small letter, and goes on without capitals. */
bool span_is_capitalized(struct text_view span);

/* The bytes of the white space character that `span` starts with, or 0. Unicode's spaces, which come with text copied
 * from a web page, and the byte-order mark count. */
size_t span_leading_space(struct text_view span);
struct text_view span_skip_space(struct text_view span);
/* Without white space at either end. */
struct text_view span_trim(struct text_view span);
/* Takes the first word off `rest`, and the white space around it. */
struct text_view span_take_word(struct text_view *rest);
/* Takes the first line off `rest`, and its line end. */
struct text_view span_take_line(struct text_view *rest);
