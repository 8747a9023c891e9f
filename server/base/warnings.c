#include "base/warnings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text_out.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
    char text[512];
    va_list arguments;

    if (warnings->count++ >= WARNINGS_KEPT)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bytes_append(&warnings->texts, text, strlen(text) + 1);
}

void warnings_add_all(struct warnings *warnings, const char *prefix, const struct warnings *more)
{
    const uint64_t total = warnings->count + more->count;

    for (size_t at = 0; at < more->texts.size;) {
        const char *text = (const char *)more->texts.data + at;

        warnings_add(warnings, "%s%s%s", prefix ? prefix : "", prefix ? ": " : "", text);
        at += strlen(text) + 1;
    }
    warnings->count = total;
}

void warnings_write_json(const struct warnings *warnings, struct bytes *out)
{
    uint64_t written = 0;

    bytes_append_byte(out, '[');
    for (size_t at = 0; at < warnings->texts.size;) {
        const char *text = (const char *)warnings->texts.data + at;

        if (written++)
            bytes_append_byte(out, ',');
        json_write_string(out, text);
        at += strlen(text) + 1;
    }
    if (warnings->count > written)
        bytes_printf(out, "%s\"and %" PRIu64 " more warnings\"", written ? "," : "", warnings->count - written);
    bytes_append_byte(out, ']');
}

void warnings_free(struct warnings *warnings)
{
    bytes_free(&warnings->texts);
    warnings->count = 0;
}
