/* The log: one JSON object a line on standard error. Thread-safe. */
#pragma once

#include "base/bytes.h"

/* Writes {"time", "level", MEMBERS}, where `members` is JSON text such as `"path":"/","status":200`. */
void log_members(const char *level, const struct bytes *members);

/* Writes {"time", "level", "message"}. */
void log_message(const char *level, const char *format, ...) PRINTF_LIKE(2);
/* Passes those messages to `take` instead. Call it before there are threads. */
void log_divert(void (*take)(const char *level, const char *message));

#define log_info(...) log_message("info", __VA_ARGS__)
#define log_warning(...) log_message("warning", __VA_ARGS__)
#define log_error(...) log_message("error", __VA_ARGS__)
