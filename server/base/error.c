#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_fill(struct error *err, enum error_code code, const char *pointer, const char *format, ...)
{
    struct error filled = { .code = code };
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(filled.message, sizeof filled.message, format, arguments);
    va_end(arguments);
    snprintf(filled.pointer, sizeof filled.pointer, "%s", pointer);
    *err = filled;
}

void error_fill_system(struct error *err, int number, const char *format, ...)
{
    char action[sizeof err->message], reason[128];
    enum error_code code = ERROR_INTERNAL;
    va_list arguments;

    if (number == ENOSPC || number == EDQUOT)
        code = ERROR_DISK_FULL;
    else if (number == ENOMEM)
        code = ERROR_NO_MEMORY;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    error_fill(err, code, "", "%s: %s", action, strerror_r(number, reason, sizeof reason));
}

const char *error_code_name(enum error_code code)
{
    static const char *const names[] = {
        [ERROR_NONE] = "none",
        [ERROR_UNREADABLE] = "unreadable",
        [ERROR_INVALID] = "invalid",
        [ERROR_UNKNOWN_FIELD] = "unknown_field",
        [ERROR_LIMIT] = "limit_exceeded",
        [ERROR_TOO_LARGE] = "too_large",
        [ERROR_UNAUTHORIZED] = "unauthorized",
        [ERROR_FORBIDDEN] = "forbidden",
        [ERROR_NOT_FOUND] = "not_found",
        [ERROR_METHOD] = "method_not_allowed",
        [ERROR_CONFLICT] = "conflict",
        [ERROR_PRECONDITION] = "precondition_failed",
        [ERROR_QUOTA] = "quota_exceeded",
        [ERROR_SLOW_CLIENT] = "slow_client",
        [ERROR_BUSY] = "busy",
        [ERROR_UNAVAILABLE] = "unavailable",
        [ERROR_DEADLINE] = "deadline_exceeded",
        [ERROR_CANCELLED] = "cancelled",
        [ERROR_DISK_FULL] = "disk_full",
        [ERROR_NO_MEMORY] = "out_of_memory",
        [ERROR_DAMAGED] = "damaged",
        [ERROR_DEVICE] = "device_failed",
        [ERROR_INTERNAL] = "internal",
    };
    return names[code];
}

void *allocate(size_t count, size_t size, struct error *err)
{
    void *memory = calloc(MAX(count, 1), size);

    if (!memory)
        error_no_memory(err);
    return memory;
}
