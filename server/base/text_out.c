#include "base/text_out.h"

#include <math.h>

/* The length of the well-formed UTF-8 character that starts with a byte above 127, or 0. */
static size_t utf8_length(const uint8_t *text, size_t size)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const size_t length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;

    if (!length || length > size)
        return 0;
    uint32_t point = text[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    return point < smallest[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000) ? 0 : length;
}

void json_write_bytes(struct bytes *out, const void *text, size_t size)
{
    const uint8_t *bytes = text;
    size_t written = 0;

    bytes_append_byte(out, '"');
    for (size_t i = 0; i < size;) {
        const uint8_t byte = bytes[i];
        const size_t plain =
            byte >= 0x80 ? utf8_length(bytes + i, size - i) : byte >= ' ' && byte != '"' && byte != '\\';

        if (plain) {
            i += plain;
            continue;
        }
        bytes_append(out, bytes + written, i - written);
        if (byte == '"' || byte == '\\')
            bytes_printf(out, "\\%c", byte);
        else
            bytes_printf(out, "\\u%04x", byte < 0x80 ? byte : 0xfffd);
        written = ++i;
    }
    if (written < size)
        bytes_append(out, bytes + written, size - written);
    bytes_append_byte(out, '"');
}

void json_write_real(struct bytes *out, double value, int digits)
{
    if (isfinite(value))
        bytes_printf(out, "%.*g", digits, value);
    else
        bytes_append_text(out, "null");
}

/* Appends the first byte of `text`, or its first character if that is a control, and returns the bytes taken. */
static size_t write_shown(struct bytes *out, const uint8_t *text, size_t size)
{
    const size_t control =
        text[0] == 0xc2 && size > 1 && (text[1] & 0xe0) == 0x80 ? 2 : text[0] < ' ' || text[0] == 0x7f;

    for (size_t i = 0; i < control; i++)
        bytes_printf(out, "\\x%02x", text[i]);
    if (!control)
        bytes_append_byte(out, text[0]);
    return MAX(control, 1);
}

void line_write_text(struct bytes *out, const char *text)
{
    for (size_t i = 0, size = strlen(text); i < size;)
        i += write_shown(out, (const uint8_t *)text + i, size - i);
}

void xml_write_text(struct bytes *out, const char *text)
{
    static const char *const entities['>' + 1] = { ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;" };

    for (size_t i = 0, size = strlen(text); i < size;) {
        const uint8_t *at = (const uint8_t *)text + i;
        const size_t length = *at < 0x80 ? 1 : utf8_length(at, size - i), end = i + MAX(length, 1);

        if (!length || (at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe)) /* XML has no U+FFFE or U+FFFF either. */
            bytes_append_text(out, "\ufffd");
        else if (*at < COUNT_OF(entities) && entities[*at])
            bytes_append_text(out, entities[*at]);
        else
            while (i < end)
                i += write_shown(out, (const uint8_t *)text + i, size - i);
        i = end;
    }
}

void tsv_write_cell(struct bytes *out, const void *text, size_t size)
{
    static const char escapes['\\' + 1] = { ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\' };
    const uint8_t *bytes = text;

    if (size && bytes[0] && strchr("=+-@\"", bytes[0]))
        bytes_append_byte(out, '\'');
    for (size_t i = 0; i < size;) {
        if (bytes[i] < sizeof escapes && escapes[bytes[i]])
            bytes_append(out, (char[]){ '\\', escapes[bytes[i++]] }, 2);
        else
            i += write_shown(out, bytes + i, size - i);
    }
}
