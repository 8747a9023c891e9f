#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/text_out.h"

static void (*diverted)(const char *level, const char *message);

void log_divert(void (*take)(const char *level, const char *message))
{
    diverted = take;
}

void log_members(const char *level, const struct bytes *members)
{
    struct bytes line = { 0 };
    struct timespec now;
    struct tm calendar;
    char seconds[32];

    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &calendar));
    bytes_printf(&line, "{\"time\":\"%s.%03ldZ\",\"level\":\"%s\",", seconds, now.tv_nsec / 1000000, level);
    bytes_append(&line, members->data, members->size);
    bytes_append_text(&line, "}\n");
    if (!line.failed && !members->failed)
        fwrite(line.data, 1, line.size, stderr);
    bytes_free(&line);
}

void log_message(const char *level, const char *format, ...)
{
    struct bytes members = { 0 };
    char message[4096];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (diverted) {
        diverted(level, message);
        return;
    }
    bytes_append_text(&members, "\"message\":");
    json_write_string(&members, message);
    log_members(level, &members);
    bytes_free(&members);
}
