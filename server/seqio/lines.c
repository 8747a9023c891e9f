#include "seqio/lines.h"

#include <ctype.h>

static bool emit(struct line_splitter *splitter, const uint8_t *data, size_t size, bool is_last_fragment,
                 struct error *err)
{
    const struct line line = { { data, size }, splitter->finished_lines + 1, splitter->offset, is_last_fragment };

    splitter->finished_lines += is_last_fragment;
    splitter->offset = is_last_fragment ? 0 : splitter->offset + size;
    return splitter->take(splitter->context, &line, err);
}

/* Adds part of a line to what is carried, and emits each fragment that fills. */
static bool carry(struct line_splitter *splitter, const uint8_t *data, size_t size, struct error *err)
{
    struct bytes *carried = &splitter->carried;

    for (size_t taken; size; data += taken, size -= taken) {
        taken = MIN(size, LINE_FRAGMENT_BYTES + 1 - carried->size);
        bytes_append(carried, data, taken);
        if (!bytes_check(carried, err))
            return false;
        if (carried->size <= LINE_FRAGMENT_BYTES)
            continue;
        size_t cut = LINE_FRAGMENT_BYTES;
        while (cut > LINE_FRAGMENT_BYTES - 3 && (carried->data[cut] & 0xc0) == 0x80)
            cut--;
        if (!emit(splitter, carried->data, cut, false, err))
            return false;
        carried->size -= cut;
        memmove(carried->data, carried->data + cut, carried->size);
    }
    return true;
}

static bool end_line(struct line_splitter *splitter, const uint8_t *data, size_t size, struct error *err)
{
    if (!splitter->carried.size && size <= LINE_FRAGMENT_BYTES)
        return emit(splitter, data, size, true, err);
    return carry(splitter, data, size, err) && line_splitter_finish(splitter, err);
}

static const uint8_t *find_or_end(const uint8_t *from, const uint8_t *end, uint8_t byte)
{
    const uint8_t *found = memchr(from, byte, (size_t)(end - from));

    return found ? found : end;
}

bool line_splitter_feed(struct line_splitter *splitter, const uint8_t *data, size_t size, struct error *err)
{
    if (!size)
        return true;

    /* Each kind of line end is looked for only once it has been passed, so a kind that is absent costs one scan. */
    const uint8_t *const end = data + size;
    const uint8_t *next_feed = find_or_end(data, end, '\n'), *next_return = find_or_end(data, end, '\r');

    for (;;) {
        const uint8_t *const line_end = MIN(next_feed, next_return);

        if (line_end == end)
            break;
        const bool ends_pair = splitter->is_after_return && *data == '\n';
        if (!ends_pair && !end_line(splitter, data, (size_t)(line_end - data), err))
            return false;
        data = line_end + 1;
        splitter->is_after_return = line_end == next_return;
        if (splitter->is_after_return)
            next_return = find_or_end(data, end, '\r');
        else
            next_feed = find_or_end(data, end, '\n');
    }
    splitter->is_after_return &= data == end;
    return carry(splitter, data, (size_t)(end - data), err);
}

bool line_splitter_finish(struct line_splitter *splitter, struct error *err)
{
    const size_t size = splitter->carried.size;

    splitter->carried.size = 0;
    return !size || emit(splitter, splitter->carried.data, size, true, err);
}

void line_splitter_free(struct line_splitter *splitter)
{
    bytes_free(&splitter->carried);
}

bool span_equals_any_case(struct text_view span, struct text_view other)
{
    for (size_t i = 0; span.size == other.size && i < span.size; i++)
        if (tolower(span.data[i]) != tolower(other.data[i]))
            return false;
    return span.size == other.size;
}

size_t span_count_of(struct text_view span, const char *bytes)
{
    bool is_counted[256] = { false };
    size_t count = 0;

    for (; *bytes; bytes++)
        is_counted[(uint8_t)*bytes] = true;
    for (size_t i = 0; i < span.size; i++)
        count += is_counted[span.data[i]];
    return count;
}

bool span_is_capitalized(struct text_view span)
{
    if (span.size < 2 || !isupper(span.data[0]) || !islower(span.data[1]))
        return false;
    for (size_t i = 2; i < span.size; i++)
        if (isupper(span.data[i]))
            return false;
    return true;
}

static bool is_ascii_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

size_t span_leading_space(struct text_view span)
{
    const uint8_t *text = span.data;

    if (!span.size || text[0] < 0x80)
        return span.size && is_ascii_space(text[0]);
    if (span_starts_with(span, "\u00a0"))
        return 2;
    if (span_starts_with(span, "\xe2\x80") && span.size > 2 && text[2] >= 0x80 && text[2] <= 0x8b)
        return 3; /* U+2000 to U+200B. */
    return span_starts_with(span, "\u202f") || span_starts_with(span, "\u3000") || span_starts_with(span, "\ufeff") ? 3
                                                                                                                    : 0;
}

struct text_view span_skip_space(struct text_view span)
{
    for (size_t space; (space = span_leading_space(span));)
        span = span_after(span, space);
    return span;
}

static size_t trailing_space(struct text_view span)
{
    if (!span.size || span.data[span.size - 1] < 0x80)
        return span.size && is_ascii_space(span.data[span.size - 1]);
    for (size_t size = 2; size <= MIN(span.size, 3); size++)
        if (span_leading_space(span_after(span, span.size - size)) == size)
            return size;
    return 0;
}

struct text_view span_trim(struct text_view span)
{
    span = span_skip_space(span);
    for (size_t space; (space = trailing_space(span));)
        span.size -= space;
    return span;
}

struct text_view span_take_word(struct text_view *rest)
{
    const struct text_view text = span_skip_space(*rest);
    size_t size = 0;

    while (size < text.size && ((int8_t)text.data[size] > ' ' || !span_leading_space(span_after(text, size))))
        size++;
    *rest = span_skip_space(span_after(text, size));
    return (struct text_view){ text.data, size };
}

struct text_view span_take_line(struct text_view *rest)
{
    struct text_view line = { rest->data, 0 };

    while (line.size < rest->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *rest = span_after(*rest, line.size);
    *rest = span_after(*rest, span_starts_with(*rest, "\r\n") ? 2 : MIN(rest->size, 1));
    return line;
}
