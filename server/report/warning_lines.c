#include "report/warning_lines.h"

#include <inttypes.h>

void warnings_write_lines(const struct warnings *warnings, const char *before, const char *after, struct bytes *out)
{
    uint64_t written = 0;

    for (size_t at = 0; at < warnings->texts.size; at++, written++) {
        bytes_append_text(out, before);
        for (uint8_t byte; (byte = warnings->texts.data[at]); at++) {
            if (byte >= ' ' && byte <= '~')
                bytes_append_byte(out, byte);
            else
                bytes_printf(out, "\\x%02x", byte);
        }
        bytes_append_text(out, after);
    }
    if (warnings->count > written)
        bytes_printf(out, "%sand %" PRIu64 " more warnings%s", before, warnings->count - written, after);
}
