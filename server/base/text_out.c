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

void tsv_write_cell(struct bytes *out, const void *text, size_t size)
{
    static const char escapes['\\' + 1] = { ['\0'] = '0', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\' };
    const uint8_t *bytes = text;

    if (size && bytes[0] && strchr("=+-@\"", bytes[0]))
        bytes_append_byte(out, '\'');
    for (size_t i = 0; i < size; i++) {
        const bool is_escaped = bytes[i] < sizeof escapes && escapes[bytes[i]];

        if (is_escaped)
            bytes_append_byte(out, '\\');
        bytes_append_byte(out, is_escaped ? (uint8_t)escapes[bytes[i]] : bytes[i]);
    }
}
