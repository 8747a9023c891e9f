#include "compute/scan/letters.h"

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

static bool copy_letters(struct pass_letters *own, const struct scan_pass *pass, const uint8_t *source,
                         struct span *spans, struct worker *worker, struct error *err)
{
    /* Spans of one length lie far apart, so each one's letters are asked for well before they are copied. */
    enum { AHEAD = 8, LINE = 64, MOST_PREFETCHED = 512 };
    uint32_t size = 0;

    own->letters =
        buffer_create(worker, spans_estimate_letters(pass->spans, pass->span_count) + SEQUENCE_SET_SLACK, err);
    uint8_t *letters = own->letters ? buffer_stage(worker, own->letters, err) : NULL;
    if (!letters)
        return false;
    for (size_t i = 0; i < pass->span_count; size += spans[i++].length) {
        const struct span later = pass->spans[MIN(i + AHEAD, pass->span_count - 1)];

        for (uint32_t at = 0; at < MIN(later.length, MOST_PREFETCHED); at += LINE)
            __builtin_prefetch(source + later.offset + at);
        memcpy(letters + size, source + spans[i].offset, spans[i].length);
        spans[i].offset = size;
    }
    return buffer_send(worker, own->letters, size, err);
}

static bool copy_spans(struct pass_letters *own, const struct scan_pass *pass, const struct scan_job *job,
                       bool is_streamed, struct worker *worker, struct error *err)
{
    const size_t size = pass->span_count * sizeof(struct span);
    struct span *spans = (own->spans = buffer_create(worker, size, err)) ? buffer_stage(worker, own->spans, err) : NULL;

    if (!spans)
        return false;
    memcpy(spans, pass->spans, size);
    return (!is_streamed || copy_letters(own, pass, span_part_letters(job->targets, job->part), spans, worker, err)) &&
           buffer_send(worker, own->spans, size, err);
}

bool pass_letters_bind(struct pass_letters *own, struct scan_pass *pass, const struct scan_job *job, bool is_listed,
                       struct worker *worker, struct error *err)
{
    const bool is_streamed = scan_streamed_letters(worker_device(worker), job->targets) > 0;
    const struct span_part *part = job->part;

    if (is_streamed || is_listed) {
        if (!own->spans && !copy_spans(own, pass, job, is_streamed, worker, err))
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
