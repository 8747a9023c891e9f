#include "seqio/unzip.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#define WINDOW_BYTES ((size_t)128 << 10)
#define GZIP_ONLY (16 + MAX_WBITS)

static const uint8_t gzip_magic[] = { 0x1f, 0x8b };

enum unzip_state { AT_START, AFTER_FIRST_MAGIC_BYTE, IN_PLAIN_BYTES, IN_MEMBER, BETWEEN_MEMBERS };

struct unzip {
    enum unzip_state state;
    struct byte_budget *budget;
    byte_consumer *consume;
    void *context;
    z_stream stream;
    uint8_t *window; /* Set once `stream` is. */
};

bool byte_budget_spend(struct byte_budget *budget, size_t size, struct error *err)
{
    if (!budget)
        return true;
    if (budget->is_cancelled && *budget->is_cancelled)
        return error_set(err, ERROR_CANCELLED, "the input is no longer wanted");
    budget->used += size;
    return budget->used <= budget->most ||
           error_set(err, ERROR_TOO_LARGE, "the input has more than %" PRIu64 " bytes after unzipping (%s)",
                     budget->most, budget->name);
}

struct unzip *unzip_create(struct byte_budget *budget, byte_consumer *consume, void *context, struct error *err)
{
    struct unzip *unzip = allocate(1, sizeof *unzip, err);

    if (unzip)
        *unzip = (struct unzip){ .budget = budget, .consume = consume, .context = context };
    return unzip;
}

static bool deliver(struct unzip *unzip, const uint8_t *data, size_t size, struct error *err)
{
    return !size || (byte_budget_spend(unzip->budget, size, err) && unzip->consume(unzip->context, data, size, err));
}

static bool refuse_damage(const z_stream *stream, struct error *err)
{
    const char *reason = stream->msg ? stream->msg : "unknown fault";

    if (strcmp(reason, "incorrect data check") == 0)
        reason = "its checksum does not match its content";
    else if (strcmp(reason, "incorrect header check") == 0)
        reason = "it is followed by bytes that are not gzip";
    return error_set(err, ERROR_UNREADABLE, "the gzip data is damaged: %s; copy or download the file again", reason);
}

static bool inflate_piece(struct unzip *unzip, const uint8_t *data, uInt size, struct error *err)
{
    z_stream *stream = &unzip->stream;

    stream->next_in = data;
    stream->avail_in = size;
    do {
        /* Archivers pad the last member with zeros. */
        for (; unzip->state == BETWEEN_MEMBERS && stream->avail_in && !*stream->next_in; stream->avail_in--)
            stream->next_in++;
        if (unzip->state == BETWEEN_MEMBERS && !stream->avail_in)
            break;
        stream->next_out = unzip->window;
        stream->avail_out = WINDOW_BYTES;
        const int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR)
            return error_no_memory(err);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            return refuse_damage(stream, err);
        if (!deliver(unzip, unzip->window, WINDOW_BYTES - stream->avail_out, err))
            return false;
        unzip->state = status == Z_STREAM_END ? BETWEEN_MEMBERS : IN_MEMBER;
        if (status == Z_STREAM_END)
            inflateReset(stream);
    } while (stream->avail_in || !stream->avail_out);
    return true;
}

static bool start_inflating(struct unzip *unzip, struct error *err)
{
    uint8_t *window = malloc(WINDOW_BYTES);

    if (!window || inflateInit2(&unzip->stream, GZIP_ONLY) != Z_OK) {
        free(window);
        return error_no_memory(err);
    }
    unzip->window = window;
    unzip->state = IN_MEMBER;
    return true;
}

static bool take(struct unzip *unzip, const uint8_t *data, size_t size, struct error *err)
{
    if (unzip->state == IN_PLAIN_BYTES)
        return deliver(unzip, data, size, err);
    for (size_t piece; size; data += piece, size -= piece) {
        piece = MIN(size, (size_t)1 << 30);
        if (!inflate_piece(unzip, data, (uInt)piece, err))
            return false;
    }
    return true;
}

bool unzip_feed(struct unzip *unzip, const void *data, size_t size, struct error *err)
{
    const uint8_t *bytes = data;

    if (size && unzip->state == AT_START) {
        unzip->state = bytes[0] == gzip_magic[0] ? AFTER_FIRST_MAGIC_BYTE : IN_PLAIN_BYTES;
        if (unzip->state == AFTER_FIRST_MAGIC_BYTE) {
            bytes++;
            size--;
        }
    }
    if (size && unzip->state == AFTER_FIRST_MAGIC_BYTE) {
        unzip->state = IN_PLAIN_BYTES;
        if ((bytes[0] == gzip_magic[1] && !start_inflating(unzip, err)) || !take(unzip, gzip_magic, 1, err))
            return false;
    }
    return take(unzip, bytes, size, err);
}

bool unzip_finish(struct unzip *unzip, struct error *err)
{
    if (unzip->state == AFTER_FIRST_MAGIC_BYTE)
        return deliver(unzip, gzip_magic, 1, err);
    return unzip->state != IN_MEMBER ||
           error_set(err, ERROR_UNREADABLE,
                     "the gzip data is cut off before its end (truncated); copy or download the file again");
}

void unzip_destroy(struct unzip *unzip)
{
    if (unzip && unzip->window) {
        inflateEnd(&unzip->stream);
        free(unzip->window);
    }
    free(unzip);
}
