#pragma once

#include <time.h>

#include "base/bytes.h"

/* Milliseconds since 1970 as a JSON string in RFC 3339's form, in UTC; null for 0. */
static inline void json_write_timestamp(struct bytes *out, int64_t milliseconds)
{
    const time_t seconds = milliseconds / 1000;
    struct tm parts;
    char text[40];

    if (milliseconds > 0 && gmtime_r(&seconds, &parts) && strftime(text, sizeof text, "%FT%T", &parts))
        bytes_printf(out, "\"%s.%03dZ\"", text, (int)(milliseconds % 1000));
    else
        bytes_append_text(out, "null");
}
