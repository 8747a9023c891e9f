/* Numbers and runs of bytes as a saved result has them: a number is LEB128, and a run is its size and its bytes. */
#pragma once

#include "base/bytes.h"
#include "base/text_view.h"

static inline void pack_number(struct bytes *out, uint64_t value)
{
    for (; value > 127; value >>= 7)
        bytes_append_byte(out, (uint8_t)(value | 128));
    bytes_append_byte(out, (uint8_t)value);
}

/* Zigzag: the sign is the lowest bit. */
static inline void pack_signed(struct bytes *out, int64_t value)
{
    pack_number(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static inline void pack_real(struct bytes *out, double value)
{
    bytes_append(out, &value, sizeof value);
}

static inline void pack_run(struct bytes *out, const void *data, size_t size)
{
    pack_number(out, size);
    bytes_append(out, data, size);
}

static inline void pack_string(struct bytes *out, const char *text)
{
    pack_run(out, text, strlen(text) + 1);
}

/* Reading past the end sets `has_failed`, and gives zeros and empty runs. */
struct unpacking {
    struct text_view rest;
    bool has_failed;
};

static inline struct text_view unpack_bytes(struct unpacking *in, uint64_t size)
{
    const struct text_view taken = { in->rest.data, size <= in->rest.size ? size : 0 };

    in->has_failed |= taken.size != size;
    in->rest = (struct text_view){ taken.data + taken.size, in->rest.size - taken.size };
    return taken;
}

static inline uint64_t unpack_number(struct unpacking *in)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && in->rest.size; shift += 7) {
        const uint8_t byte = *unpack_bytes(in, 1).data;

        value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return value;
    }
    in->has_failed = true;
    return 0;
}

static inline int64_t unpack_signed(struct unpacking *in)
{
    const uint64_t value = unpack_number(in);

    return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}

static inline double unpack_real(struct unpacking *in)
{
    double value = 0;
    const struct text_view taken = unpack_bytes(in, sizeof value);

    memcpy(&value, taken.data, taken.size);
    return value;
}

static inline struct text_view unpack_run(struct unpacking *in)
{
    return unpack_bytes(in, unpack_number(in));
}

static inline const char *unpack_string(struct unpacking *in)
{
    const struct text_view run = unpack_run(in);

    in->has_failed |= !run.size || run.data[run.size - 1];
    return in->has_failed ? "" : (const char *)run.data;
}
