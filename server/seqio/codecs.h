/* The decompression libraries, behind one interface. */
#pragma once

#include "base/common.h"

/* This many first bytes tell the codecs from each other and from text. */
#define CODEC_MAGIC_BYTES 5
/* The widest window that is decoded, which bounds a decoder's memory. It admits xz -9 and zstd --long. */
#define CODEC_WINDOW_BITS 27

enum codec_status {
    CODEC_GOES_ON,
    CODEC_MEMBER_ENDED, /* Files may be several members, one after another. */
    CODEC_OTHER_FORMAT,
    CODEC_BAD_CHECKSUM,
    CODEC_DAMAGED,
    CODEC_TOO_WIDE,
    CODEC_NO_MEMORY,
};

struct codec_step {
    enum codec_status status;
    size_t read, written;
};

struct codec {
    const char *name;
    size_t decoder_size; /* A decoder starts as zeros. */
    /* Before each member. False without memory. */
    bool (*restart)(void *decoder);
    struct codec_step (*decode)(void *decoder, const uint8_t *data, size_t size, uint8_t *room, size_t room_size);
    void (*clear)(void *decoder);
};

/* The codec of a stream that starts with these bytes, or NULL. */
const struct codec *codec_find(const uint8_t *start, size_t size);
