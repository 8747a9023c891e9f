/* Users' text and numbers, written so that they stay data in JSON and in tab-separated lines. */
#pragma once

#include "base/bytes.h"

/* A quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void json_write_bytes(struct bytes *out, const void *text, size_t size);

static inline void json_write_string(struct bytes *out, const char *text)
{
    json_write_bytes(out, text, strlen(text));
}

/* `value` to so many significant digits (17 keeps a double whole, 9 a float); null if it is not finite. */
void json_write_real(struct bytes *out, double value, int digits);

/* Text for one line. Each byte of a control character, which a terminal might obey, is written as \xHH. */
void line_write_text(struct bytes *out, const char *text);
/* The same for the content of an XML element. Bytes that are not UTF-8 become U+FFFD. */
void xml_write_text(struct bytes *out, const char *text);

/* One cell of a tab-separated line. Tab, line feed, carriage return, NUL and backslash are written as \t, \n, \r, \0
 * and \\, and other control characters as in a line. A cell that a spreadsheet would run as a formula or read as an
 * open quotation gets a leading apostrophe. */
void tsv_write_cell(struct bytes *out, const void *text, size_t size);
