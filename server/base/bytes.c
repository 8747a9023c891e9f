#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool bytes_grow(struct bytes *bytes, size_t extra)
{
    if (!bytes->failed && extra < SIZE_MAX / 2 - bytes->size) {
        const size_t capacity = MAX(bytes->size + extra + 64, bytes->capacity + bytes->capacity / 2);
        uint8_t *data = realloc(bytes->data, capacity);

        if (data) {
            bytes->data = data;
            bytes->capacity = capacity;
            return true;
        }
    }
    bytes->failed = true;
    bytes->capacity = bytes->size;
    return false;
}

static void append_unsigned(struct bytes *bytes, uint64_t value)
{
    size_t digits = 1;

    for (uint64_t rest = value; rest >= 10; rest /= 10)
        digits++;
    char *room = bytes_extend(bytes, digits);
    for (; room && digits; value /= 10)
        room[--digits] = (char)('0' + value % 10);
}

/* Writes the sign, if any, and returns the magnitude. */
static uint64_t append_sign(struct bytes *bytes, int64_t value)
{
    if (value >= 0)
        return (uint64_t)value;
    bytes_append_byte(bytes, '-');
    return -(uint64_t)value;
}

void bytes_append_integer(struct bytes *bytes, int64_t value)
{
    append_unsigned(bytes, append_sign(bytes, value));
}

void bytes_append_thousandths(struct bytes *bytes, int64_t thousandths)
{
    const uint64_t magnitude = append_sign(bytes, thousandths);
    unsigned fraction = magnitude % 1000;

    append_unsigned(bytes, magnitude / 1000);
    if (fraction)
        bytes_append_byte(bytes, '.');
    for (; fraction; fraction = fraction % 100 * 10)
        bytes_append_byte(bytes, (uint8_t)('0' + fraction / 100));
}

void bytes_printf(struct bytes *bytes, const char *format, ...)
{
    size_t wanted = 128;

    for (;;) {
        char *room = bytes_extend(bytes, wanted);
        va_list arguments;

        if (!room)
            return;
        va_start(arguments, format);
        const int length = vsnprintf(room, wanted, format, arguments);
        va_end(arguments);
        bytes->size -= wanted;
        if (length < 0) {
            bytes->failed = true;
            return;
        }
        if ((size_t)length < wanted) {
            bytes->size += (size_t)length;
            return;
        }
        wanted = (size_t)length + 1;
    }
}

const char *bytes_text(struct bytes *bytes)
{
    bytes_append_byte(bytes, 0);
    if (bytes->failed)
        return "";
    bytes->size--;
    return (const char *)bytes->data;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){ 0 };
}
