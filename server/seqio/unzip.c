#include "seqio/unzip.h"

#include <inttypes.h>
#include <stdlib.h>

#include "seqio/codecs.h"

#define WINDOW_BYTES ((size_t)128 << 10)

struct unzip {
    struct byte_budget *budget;
    byte_consumer *consume;
    void *context;
    uint8_t magic[CODEC_MAGIC_BYTES]; /* Held back until there are enough to tell the codec. */
    size_t magic_size;
    bool is_told;
    const struct codec *codec; /* NULL for plain bytes. */
    void *decoder;
    uint8_t *window;
    bool is_between_members, has_whole_member;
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
    return byte_budget_spend(unzip->budget, size, err) && (!size || unzip->consume(unzip->context, data, size, err));
}

static bool refuse_damage(const struct unzip *unzip, const struct codec_step *step, struct error *err)
{
    if (step->status == CODEC_NO_MEMORY)
        return error_no_memory(err);
    if (step->status == CODEC_TOO_WIDE)
        return error_set(err, ERROR_TOO_LARGE, "the %s data needs a window of over %d MiB; compress it with less",
                         unzip->codec->name, 1 << (CODEC_WINDOW_BITS - 20));
    if (step->status == CODEC_OTHER_FORMAT && unzip->has_whole_member)
        return error_set(
            err, ERROR_UNREADABLE,
            "the %s data is damaged: it is followed by bytes that are not %s; copy or download the file again",
            unzip->codec->name, unzip->codec->name);
    return error_set(err, ERROR_UNREADABLE, "the %s data is damaged%s; copy or download the file again",
                     unzip->codec->name,
                     step->status == CODEC_BAD_CHECKSUM ? ": its checksum does not match its content" : "");
}

static bool decode(struct unzip *unzip, const uint8_t *data, size_t size, struct error *err)
{
    for (bool is_window_full = false; size || is_window_full;) {
        /* Archivers pad members with zeros. */
        for (; unzip->is_between_members && size && !*data; size--)
            data++;
        if (unzip->is_between_members && !size)
            break;
        if (unzip->is_between_members && !unzip->codec->restart(unzip->decoder))
            return error_no_memory(err);

        const struct codec_step step =
            unzip->codec->decode(unzip->decoder, data, MIN(size, WINDOW_BYTES), unzip->window, WINDOW_BYTES);
        if (step.status != CODEC_GOES_ON && step.status != CODEC_MEMBER_ENDED)
            return refuse_damage(unzip, &step, err);
        if (!deliver(unzip, unzip->window, step.written, err))
            return false;
        data += step.read;
        size -= step.read;
        is_window_full = step.written == WINDOW_BYTES;
        unzip->is_between_members = step.status == CODEC_MEMBER_ENDED;
        unzip->has_whole_member |= unzip->is_between_members;
    }
    return true;
}

static bool take(struct unzip *unzip, const uint8_t *data, size_t size, struct error *err)
{
    return unzip->codec ? decode(unzip, data, size, err) : deliver(unzip, data, size, err);
}

static bool tell_codec(struct unzip *unzip, struct error *err)
{
    unzip->is_told = true;
    unzip->codec = codec_find(unzip->magic, unzip->magic_size);
    unzip->is_between_members = true;
    if (unzip->codec &&
        (!(unzip->window = malloc(WINDOW_BYTES)) || !(unzip->decoder = calloc(1, unzip->codec->decoder_size))))
        return error_no_memory(err);
    return take(unzip, unzip->magic, unzip->magic_size, err);
}

bool unzip_feed(struct unzip *unzip, const void *data, size_t size, struct error *err)
{
    const uint8_t *bytes = data;

    for (; size && !unzip->is_told; size--) {
        unzip->magic[unzip->magic_size++] = *bytes++;
        if (unzip->magic_size == sizeof unzip->magic && !tell_codec(unzip, err))
            return false;
    }
    return take(unzip, bytes, size, err);
}

bool unzip_finish(struct unzip *unzip, struct error *err)
{
    return (unzip->is_told || tell_codec(unzip, err)) &&
           (unzip->is_between_members ||
            error_set(err, ERROR_UNREADABLE,
                      "the %s data is cut off before its end (truncated); copy or download the file again",
                      unzip->codec->name));
}

void unzip_destroy(struct unzip *unzip)
{
    if (!unzip)
        return;
    if (unzip->decoder)
        unzip->codec->clear(unzip->decoder);
    free(unzip->decoder);
    free(unzip->window);
    free(unzip);
}
