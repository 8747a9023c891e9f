/* One error type: filled where the cause is known, and given an HTTP status only in api/. */
#pragma once

#include "base/common.h"

enum error_code {
    ERROR_NONE,
    ERROR_UNREADABLE,    /* The bytes are not what they claim to be: broken JSON, gzip or form. */
    ERROR_INVALID,       /* Readable, but not something that can be run. */
    ERROR_UNKNOWN_FIELD, /* The request names a field that does not exist. */
    ERROR_LIMIT,         /* A value or a job's size is past a configured limit. */
    ERROR_TOO_LARGE,     /* A body or an upload is past a configured limit. */
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_NOT_FOUND,
    ERROR_METHOD,
    ERROR_CONFLICT,
    ERROR_PRECONDITION, /* If-None-Match does not hold. */
    ERROR_QUOTA,        /* The key has used up its room on the disk. */
    ERROR_SLOW_CLIENT,
    ERROR_BUSY,        /* The queue is full; the same request may succeed later. */
    ERROR_UNAVAILABLE, /* Starting, stopping, or without a working device. */
    ERROR_DEADLINE,
    ERROR_CANCELLED,
    ERROR_DISK_FULL,
    ERROR_NO_MEMORY,
    ERROR_DAMAGED, /* A stored file fails its checks. */
    ERROR_DEVICE,  /* An OpenCL call failed; the work may succeed on another device. */
    ERROR_INTERNAL,
};

struct error {
    enum error_code code; /* Stable; clients switch on its name. */
    char message[512];    /* What was wrong, where, and what is accepted. May hold invalid UTF-8. */
    char pointer[128];    /* RFC 6901 path into the request, or "". */
};

/* Fills `err` without allocating. The arguments may point into `err` itself. */
void error_fill(struct error *err, enum error_code code, const char *pointer, const char *format, ...) PRINTF_LIKE(4);

static inline bool error_result(void)
{
    return false;
}

/* These fill `err` and are false, in a way that the compiler and the analyser can see. */
#define error_at(err, code, pointer, ...) (error_fill(err, code, pointer, __VA_ARGS__), error_result())
#define error_set(err, code, ...) error_at(err, code, "", __VA_ARGS__)
#define error_no_memory(err) error_set(err, ERROR_NO_MEMORY, "the server is out of memory")
#define error_system(err, number, ...) (error_fill_system(err, number, __VA_ARGS__), error_result())

/* Appends the text of errno value `number`; a full disk and a lack of memory get their own codes. */
void error_fill_system(struct error *err, int number, const char *format, ...) PRINTF_LIKE(3);

const char *error_code_name(enum error_code code);

/* Zeroed memory for `count` items, or NULL with `err` filled. A count of 0 succeeds. */
void *allocate(size_t count, size_t size, struct error *err) __attribute__((malloc));
