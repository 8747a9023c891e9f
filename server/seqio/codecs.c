#include "seqio/codecs.h"

#include <bzlib.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_ONLY (16 + MAX_WBITS)

static bool gzip_restart(void *decoder)
{
    z_stream *stream = decoder;

    return (stream->state ? inflateReset(stream) : inflateInit2(stream, GZIP_ONLY)) == Z_OK;
}

static enum codec_status gzip_status(const z_stream *stream, int status)
{
    if (status == Z_OK || status == Z_BUF_ERROR)
        return CODEC_GOES_ON;
    if (status == Z_STREAM_END)
        return CODEC_MEMBER_ENDED;
    if (status == Z_MEM_ERROR)
        return CODEC_NO_MEMORY;
    if (stream->msg && strcmp(stream->msg, "incorrect data check") == 0)
        return CODEC_BAD_CHECKSUM;
    return stream->msg && strcmp(stream->msg, "incorrect header check") == 0 ? CODEC_OTHER_FORMAT : CODEC_DAMAGED;
}

static struct codec_step gzip_decode(void *decoder, const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    z_stream *stream = decoder;

    stream->next_in = data;
    stream->avail_in = (uInt)size;
    stream->next_out = room;
    stream->avail_out = (uInt)room_size;
    const enum codec_status status = gzip_status(stream, inflate(stream, Z_NO_FLUSH));
    return (struct codec_step){ status, size - stream->avail_in, room_size - stream->avail_out };
}

static void gzip_clear(void *decoder)
{
    inflateEnd(decoder);
}

static bool xz_restart(void *decoder)
{
    const uint64_t beside_the_window = 1 << 20;

    return lzma_stream_decoder(decoder, ((uint64_t)1 << CODEC_WINDOW_BITS) + beside_the_window, 0) == LZMA_OK;
}

static struct codec_step xz_decode(void *decoder, const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    lzma_stream *stream = decoder;

    stream->next_in = data;
    stream->avail_in = size;
    stream->next_out = room;
    stream->avail_out = room_size;
    const lzma_ret result = lzma_code(stream, LZMA_RUN);
    const enum codec_status status = result == LZMA_OK || result == LZMA_BUF_ERROR ? CODEC_GOES_ON
                                     : result == LZMA_STREAM_END                   ? CODEC_MEMBER_ENDED
                                     : result == LZMA_FORMAT_ERROR                 ? CODEC_OTHER_FORMAT
                                     : result == LZMA_MEMLIMIT_ERROR               ? CODEC_TOO_WIDE
                                     : result == LZMA_MEM_ERROR                    ? CODEC_NO_MEMORY
                                                                                   : CODEC_DAMAGED;
    return (struct codec_step){ status, size - stream->avail_in, room_size - stream->avail_out };
}

static void xz_clear(void *decoder)
{
    lzma_end(decoder);
}

static void bzip2_clear(void *decoder)
{
    BZ2_bzDecompressEnd(decoder);
}

static bool bzip2_restart(void *decoder)
{
    bzip2_clear(decoder);
    return BZ2_bzDecompressInit(decoder, 0, 0) == BZ_OK;
}

static struct codec_step bzip2_decode(void *decoder, const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    bz_stream *stream = decoder;

    stream->next_in = (char *)data;
    stream->avail_in = (unsigned)size;
    stream->next_out = (char *)room;
    stream->avail_out = (unsigned)room_size;
    const int result = BZ2_bzDecompress(stream);
    const enum codec_status status = result == BZ_OK                 ? CODEC_GOES_ON
                                     : result == BZ_STREAM_END       ? CODEC_MEMBER_ENDED
                                     : result == BZ_DATA_ERROR_MAGIC ? CODEC_OTHER_FORMAT
                                     : result == BZ_MEM_ERROR        ? CODEC_NO_MEMORY
                                                                     : CODEC_DAMAGED;
    return (struct codec_step){ status, size - stream->avail_in, room_size - stream->avail_out };
}

struct zstd_decoder {
    ZSTD_DCtx *context;
};

static bool zstd_restart(void *opaque)
{
    struct zstd_decoder *decoder = opaque;

    return decoder->context ||
           ((decoder->context = ZSTD_createDCtx()) &&
            !ZSTD_isError(ZSTD_DCtx_setParameter(decoder->context, ZSTD_d_windowLogMax, CODEC_WINDOW_BITS)));
}

static struct codec_step zstd_decode(void *opaque, const uint8_t *data, size_t size, uint8_t *room, size_t room_size)
{
    const struct zstd_decoder *decoder = opaque;
    ZSTD_inBuffer in = { data, size, 0 };
    ZSTD_outBuffer out = { .size = room_size };

    out.dst = room;
    const size_t result = ZSTD_decompressStream(decoder->context, &out, &in);
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    const enum codec_status status = !result                                            ? CODEC_MEMBER_ENDED
                                     : code == ZSTD_error_no_error                      ? CODEC_GOES_ON
                                     : code == ZSTD_error_prefix_unknown                ? CODEC_OTHER_FORMAT
                                     : code == ZSTD_error_checksum_wrong                ? CODEC_BAD_CHECKSUM
                                     : code == ZSTD_error_frameParameter_windowTooLarge ? CODEC_TOO_WIDE
                                     : code == ZSTD_error_memory_allocation             ? CODEC_NO_MEMORY
                                                                                        : CODEC_DAMAGED;
    return (struct codec_step){ status, in.pos, out.pos };
}

static void zstd_clear(void *opaque)
{
    const struct zstd_decoder *decoder = opaque;

    ZSTD_freeDCtx(decoder->context);
}

static const struct codec gzip = { "gzip", sizeof(z_stream), gzip_restart, gzip_decode, gzip_clear };
static const struct codec xz = { "xz", sizeof(lzma_stream), xz_restart, xz_decode, xz_clear };
static const struct codec bzip2 = { "bzip2", sizeof(bz_stream), bzip2_restart, bzip2_decode, bzip2_clear };
static const struct codec zstd = { "zstd", sizeof(struct zstd_decoder), zstd_restart, zstd_decode, zstd_clear };

const struct codec *codec_find(const uint8_t *start, size_t size)
{
    if (size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0)
        return &gzip;
    if (size >= 4 && memcmp(start,
                            "\xfd"
                            "7zX",
                            4) == 0)
        return &xz;
    /* The block size, and then the first byte of a block or of the stream's end. */
    if (size >= 5 && memcmp(start, "BZh", 3) == 0 && start[3] >= '1' && start[3] <= '9' &&
        (start[4] == '1' || start[4] == 0x17))
        return &bzip2;
    /* pzstd starts with a frame that is to be skipped. */
    if (size >= 4 && (memcmp(start, "\x28\xb5\x2f\xfd", 4) == 0 || memcmp(start, "P*M\x18", 4) == 0))
        return &zstd;
    return NULL;
}
