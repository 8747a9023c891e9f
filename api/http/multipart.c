#include "api/http/multipart.h"

#include <stdio.h>
#include <stdlib.h>

#include "seqio/lines.h"

#define MOST_BOUNDARY_BYTES 200 /* The RFC allows 70. */
#define MOST_HEADER_BYTES 8192
#define WINDOW_BYTES 16384
#define NAME_BYTES 256

enum form_part { IN_PREAMBLE, AFTER_BOUNDARY, AFTER_FIRST_DASH, IN_PADDING, IN_HEADERS, IN_CONTENT, IN_EPILOGUE };

struct multipart {
    struct multipart_sink sink;
    enum form_part part;
    bool has_parts;
    char delimiter[MOST_BOUNDARY_BYTES + 4]; /* A line feed, two dashes and the boundary. */
    size_t delimiter_size;
    bool starts_with_line_end; /* The window's first byte is a line feed that is no content. */
    size_t header_size, window_size;
    uint8_t headers[MOST_HEADER_BYTES]; /* Unfolded, and without carriage returns. */
    uint8_t window[WINDOW_BYTES];       /* What may yet turn out to be a delimiter, and then new bytes. */
};

#define refuse(err, ...) error_set(err, ERROR_UNREADABLE, __VA_ARGS__)

static struct text_view take_until(struct text_view *rest, const char *stops)
{
    struct text_view taken = { rest->data, 0 };

    while (taken.size < rest->size && !(taken.data[taken.size] && strchr(stops, taken.data[taken.size])))
        taken.size++;
    *rest = span_after(*rest, taken.size);
    return span_trim(taken);
}

/* Windows paths come with their backslashes unescaped, so a quotation mark that ends the parameter is never escaped. */
static struct text_view take_quoted(struct text_view *rest)
{
    struct text_view value = { rest->data + 1, 0 };

    for (*rest = span_after(*rest, 1); rest->size; value.size++) {
        const bool is_quote = rest->data[0] == '"', is_escaped = value.size && rest->data[-1] == '\\';

        *rest = span_after(*rest, 1);
        if (is_quote && (!is_escaped || !span_skip_space(*rest).size || span_starts_with(*rest, "; ")))
            break;
    }
    take_until(rest, ";");
    return value;
}

/* The value of a parameter, as in `form-data; name="a"`; empty if there is none. */
static struct text_view find_parameter(struct text_view rest, const char *wanted)
{
    for (take_until(&rest, ";"); rest.size;) {
        rest = span_after(rest, 1);

        const struct text_view name = take_until(&rest, "=;");
        if (!span_starts_with(rest, "="))
            continue;
        rest = span_skip_space(span_after(rest, 1));

        const struct text_view value = span_starts_with(rest, "\"") ? take_quoted(&rest) : take_until(&rest, ";");
        if (span_equals_any_case(name, text_view_of(wanted)))
            return value;
    }
    return text_view_of("");
}

static struct text_view find_header(const struct multipart *form, const char *wanted)
{
    for (struct text_view rest = { form->headers, form->header_size }; rest.size;) {
        struct text_view line = span_take_line(&rest);

        if (span_equals_any_case(take_until(&line, ":"), text_view_of(wanted)) && line.size)
            return span_trim(span_after(line, 1));
    }
    return text_view_of("");
}

struct multipart *multipart_create(const char *media_type, const struct multipart_sink *sink, struct error *err)
{
    const struct text_view boundary = find_parameter(text_view_of(media_type), "boundary");

    if (!boundary.size || boundary.size > MOST_BOUNDARY_BYTES || span_count_of(boundary, "\r\n")) {
        error_fill(err, ERROR_UNREADABLE, "", "the form's Content-Type names no usable boundary");
        return NULL;
    }

    struct multipart *form = allocate(1, sizeof *form, err);
    if (!form)
        return NULL;
    form->sink = *sink;
    strcpy(form->delimiter, "\n--");
    memcpy(form->delimiter + 3, boundary.data, boundary.size);
    form->delimiter_size = 3 + boundary.size;
    form->window[form->window_size++] = '\n'; /* The first boundary needs no line end before it. */
    return form;
}

static bool is_as_sent(struct text_view encoding)
{
    static const char *const identities[] = { "", "binary", "8bit", "7bit" };

    for (size_t i = 0; i < COUNT_OF(identities); i++)
        if (span_equals_any_case(encoding, text_view_of(identities[i])))
            return true;
    return false;
}

static bool begin_part(struct multipart *form, struct error *err)
{
    const struct text_view disposition = find_header(form, "Content-Disposition");
    const struct text_view name = find_parameter(disposition, "name");
    const struct text_view encoding = find_header(form, "Content-Transfer-Encoding");
    struct text_view type = find_header(form, "Content-Type");
    char text[NAME_BYTES] = "", file_name[NAME_BYTES] = "";

    if (!name.size || memchr(name.data, 0, name.size))
        return refuse(err, "a part of the form has no name=\"...\" in its Content-Disposition");
    memcpy(text, name.data, MIN(name.size, sizeof text - 1));
    if (!is_as_sent(encoding))
        return refuse(err, "the form's part \"%.60s\" has Content-Transfer-Encoding %.*s; send its bytes as they are",
                      text, (int)MIN(encoding.size, 30), encoding.data);
    if (span_equals_any_case(take_until(&type, "/"), text_view_of("multipart")))
        return refuse(err, "the form's part \"%.60s\" has parts of its own; send one file for each field", text);
    form->part = IN_CONTENT;
    form->has_parts = true;
    const struct text_view file =
        find_parameter(disposition, find_parameter(disposition, "filename").size ? "filename" : "filename*");
    if (file.size)
        snprintf(file_name, sizeof file_name, "%.*s", (int)file.size, file.data);
    return form->sink.begin_part(form->sink.context, text, file_name, err);
}

static bool take_header_byte(struct multipart *form, uint8_t byte, struct error *err)
{
    const bool is_at_line_start = !form->header_size || form->headers[form->header_size - 1] == '\n';

    if (byte == '\r')
        return true;
    if (is_at_line_start && byte == '\n')
        return begin_part(form, err);
    if (is_at_line_start && form->header_size && (byte == ' ' || byte == '\t'))
        form->header_size--;
    if (form->header_size == sizeof form->headers)
        return refuse(err, "a part of the form has more than %d bytes of headers", MOST_HEADER_BYTES);
    form->headers[form->header_size++] = byte;
    return true;
}

/* Two dashes after a boundary close the form. Otherwise the line ends, perhaps after spaces, and headers follow. */
static bool take_byte(struct multipart *form, uint8_t byte, struct error *err)
{
    if (form->part == IN_HEADERS)
        return take_header_byte(form, byte, err);
    if (byte == '-' && form->part != IN_PADDING)
        form->part = form->part == AFTER_BOUNDARY ? AFTER_FIRST_DASH : IN_EPILOGUE;
    else if (form->part != AFTER_FIRST_DASH && byte && strchr(" \t\r\n", byte))
        form->part = byte == '\n' ? IN_HEADERS : IN_PADDING;
    else
        return refuse(err, "the form's parts do not follow its boundary");
    form->header_size = 0;
    return true;
}

/* Takes off `rest` what is surely content, and the delimiter if that is there whole. */
static bool take_content(struct multipart *form, struct text_view *rest, struct error *err)
{
    const uint8_t *found = memmem(rest->data, rest->size, form->delimiter, form->delimiter_size);
    const size_t end = found ? (size_t)(found - rest->data) : rest->size - MIN(rest->size, form->delimiter_size);
    const size_t first = MIN(end, form->starts_with_line_end);
    const size_t size = end - first - (found && end > first && found[-1] == '\r');
    const bool ok =
        form->part == IN_PREAMBLE || !size || form->sink.append(form->sink.context, rest->data + first, size, err);

    form->starts_with_line_end &= !end && !found;
    *rest = span_after(*rest, end + (found ? form->delimiter_size : 0));
    if (found)
        form->part = AFTER_BOUNDARY;
    return ok;
}

static bool is_in_body(const struct multipart *form)
{
    return form->part == IN_PREAMBLE || form->part == IN_CONTENT;
}

static bool take_window(struct multipart *form, struct error *err)
{
    struct text_view rest = { form->window, form->window_size };

    while (rest.size && form->part != IN_EPILOGUE) {
        if (is_in_body(form)) {
            if (!take_content(form, &rest, err))
                return false;
            if (is_in_body(form))
                break;
        } else {
            if (!take_byte(form, rest.data[0], err))
                return false;
            /* The line end that closes the headers opens the delimiter too, if the part is empty. */
            form->starts_with_line_end = form->part == IN_CONTENT;
            rest = span_after(rest, !form->starts_with_line_end);
        }
    }
    memmove(form->window, rest.data, rest.size);
    form->window_size = rest.size;
    return true;
}

bool multipart_feed(struct multipart *form, const void *data, size_t size, struct error *err)
{
    for (struct text_view rest = { data, size }; rest.size && form->part != IN_EPILOGUE;) {
        const size_t taken = MIN(rest.size, sizeof form->window - form->window_size);

        memcpy(form->window + form->window_size, rest.data, taken);
        form->window_size += taken;
        rest = span_after(rest, taken);
        if (!take_window(form, err))
            return false;
    }
    return true;
}

bool multipart_finish(const struct multipart *form, struct error *err)
{
    if (form->part != IN_PREAMBLE && form->part != IN_EPILOGUE)
        return refuse(err, "the form is cut off: its closing boundary is missing");
    return form->has_parts || refuse(err, "the form has no part that starts with its boundary");
}

void multipart_destroy(struct multipart *form)
{
    free(form);
}
