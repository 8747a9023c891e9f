#include "engines/scan/letters.h"

#include "device/resident.h"

uint64_t scan_streamed_letters(const struct device *device, const struct sequence_set *targets)
{
    const uint64_t largest_piece = MIN(targets->letter_count, RESIDENT_PIECE_LETTERS + RESIDENT_PIECE_OVERLAP);
    const uint64_t resident_bytes = targets->letter_count + targets->count * sizeof(struct span);

    if (device->shares_memory ||
        (resident_bytes <= device->resident_budget && largest_piece + SEQUENCE_SET_SLACK <= device->max_buffer_bytes))
        return 0;
    return MAX(MIN(MIN(device->resident_budget, device->max_buffer_bytes) / 2, RESIDENT_PIECE_LETTERS), 1);
}

bool scan_streams_from_pinned(const struct device *device, const struct sequence_set *targets)
{
    /* Windows hold a letter at most twice. */
    const uint64_t largest_part = 2 * MIN(targets->letter_count, RESIDENT_PIECE_LETTERS + RESIDENT_PIECE_OVERLAP);

    return targets->letter_count <= device->pinned_budget && largest_part <= device->max_buffer_bytes;
}

static void gather(const uint8_t *letters, const struct span *spans, size_t count, uint8_t *copy)
{
    /* Spans of one length lie far apart, so each one's letters are asked for well before they are copied. */
    enum { AHEAD = 8, LINE = 64, MOST_PREFETCHED = 512 };

    for (size_t i = 0; i < count; copy += spans[i++].length) {
        const struct span later = spans[MIN(i + AHEAD, count - 1)];

        for (uint32_t at = 0; at < MIN(later.length, MOST_PREFETCHED); at += LINE)
            __builtin_prefetch(letters + later.offset + at);
        memcpy(copy, letters + spans[i].offset, spans[i].length);
    }
}

static void gather_part(const void *source, uint8_t *copy)
{
    const struct span_part *part = source;

    gather(part->letters, part->spans, part->count, copy);
}

/* Sends the letters of the pass's spans end to end, and points `spans` at them. */
static bool send_letters(struct pass_letters *own, const struct scan_pass *pass, const struct scan_job *job,
                         bool is_listed, struct span *spans, struct worker *worker, struct error *err)
{
    const struct span_part *part = job->part;
    uint32_t size = 0;

    for (size_t i = 0; i < pass->span_count; size += spans[i++].length)
        spans[i].offset = size;
    if (!(own->letters = buffer_create(worker, (size_t)size + SEQUENCE_SET_SLACK, err)))
        return false;
    if (!is_listed && scan_streams_from_pinned(worker_device(worker), job->targets)) {
        struct resident_owner *owner = resident_owner_of(job->targets, err);
        const uint8_t *sorted =
            owner ? resident_pinned(worker, owner, part, span_part_letters_before(part, part->count), gather_part, err)
                  : NULL;

        return sorted && buffer_send_from(worker, own->letters,
                                          sorted + span_part_letters_before(part, (size_t)(pass->spans - part->spans)),
                                          size, err);
    }

    uint8_t *staged = buffer_stage(worker, own->letters, err);
    if (staged)
        gather(part->letters, pass->spans, pass->span_count, staged);
    return staged && buffer_send(worker, own->letters, size, err);
}

static bool copy_spans(struct pass_letters *own, const struct scan_pass *pass, const struct scan_job *job,
                       bool is_streamed, bool is_listed, struct worker *worker, struct error *err)
{
    const size_t size = pass->span_count * sizeof(struct span);
    struct span *spans = (own->spans = buffer_create(worker, size, err)) ? buffer_stage(worker, own->spans, err) : NULL;

    if (!spans)
        return false;
    memcpy(spans, pass->spans, size);
    return (!is_streamed || send_letters(own, pass, job, is_listed, spans, worker, err)) &&
           buffer_send(worker, own->spans, size, err);
}

bool pass_letters_bind(struct pass_letters *own, struct scan_pass *pass, const struct scan_job *job, bool is_listed,
                       struct worker *worker, struct error *err)
{
    const bool is_streamed = scan_streamed_letters(worker_device(worker), job->targets) > 0;
    const struct span_part *part = job->part;

    if (is_streamed || is_listed) {
        if (!own->spans && !copy_spans(own, pass, job, is_streamed, is_listed, worker, err))
            return false;
        pass->span_buffer = own->spans;
    } else {
        struct resident_owner *owner = resident_owner_of(job->targets, err);

        pass->span_buffer =
            owner ? resident_bytes(worker, owner, part->spans, part->count * sizeof *part->spans, err) : NULL;
        pass->first_span = (uint32_t)(pass->spans - part->spans);
    }
    return pass->span_buffer &&
           (pass->letters = is_streamed ? own->letters : resident_letters(worker, job->targets, part->piece, err));
}

void pass_letters_clear(struct pass_letters *own)
{
    buffer_release(own->letters);
    buffer_release(own->spans);
    *own = (struct pass_letters){ 0 };
}
