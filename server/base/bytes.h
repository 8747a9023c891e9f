/* A growing run of bytes: text being written, or an array of plain structs. Starts as { 0 }.
 *
 * A failed allocation sets `failed` and turns later appends into nothing, so a writer checks once, at its end. */
#pragma once

#include <string.h>

#include "base/error.h"

struct bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

bool bytes_grow(struct bytes *bytes, size_t extra);

/* Adds `size` bytes for the caller to fill and returns them, or NULL on failure. Earlier pointers may move. */
static inline void *bytes_extend(struct bytes *bytes, size_t size)
{
    if (size >= bytes->capacity - bytes->size && !bytes_grow(bytes, size))
        return NULL;
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

/* Makes room for `size` more, so that they need not grow it step by step. */
static inline void bytes_reserve(struct bytes *bytes, size_t size)
{
    if (bytes_extend(bytes, size))
        bytes->size -= size;
}

static inline void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
    void *room = bytes_extend(bytes, size);

    if (room && size)
        memcpy(room, data, size);
}

static inline void bytes_append_text(struct bytes *bytes, const char *text)
{
    bytes_append(bytes, text, strlen(text));
}

static inline void bytes_append_byte(struct bytes *bytes, uint8_t byte)
{
    bytes_append(bytes, &byte, 1);
}

void bytes_append_integer(struct bytes *bytes, int64_t value);
/* `thousandths` / 1000 exactly, without trailing zeros: 293500 is 293.5. */
void bytes_append_thousandths(struct bytes *bytes, int64_t thousandths);
void bytes_printf(struct bytes *bytes, const char *format, ...) PRINTF_LIKE(2);

/* The content as a C string; the terminator is not counted in `size`. "" after a failure. */
const char *bytes_text(struct bytes *bytes);

/* False, with `err` filled, if any append failed. */
static inline MUST_USE bool bytes_check(const struct bytes *bytes, struct error *err)
{
    return !bytes->failed || error_no_memory(err);
}

/* Frees the memory and leaves `bytes` empty and usable. */
void bytes_free(struct bytes *bytes);

/* A view of `bytes` as an array of `type`. */
#define BYTES_ITEMS(bytes, type) ((type *)(void *)(bytes)->data)
#define BYTES_COUNT(bytes, type) ((bytes)->size / sizeof(type))
