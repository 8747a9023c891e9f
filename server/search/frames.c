#include "search/frames.h"

#include <stdlib.h>

#define MORE_TURNS 2
#define LEAST_UNROLLED_BITS 10

/* A reading as a memo's variant. `unrolled` is rounded up to a power of four, so that a set keeps few. */
static uint64_t variant_of(struct reading reading)
{
    uint64_t bits = reading.unrolled ? LEAST_UNROLLED_BITS : 0;

    while (reading.unrolled > (uint64_t)1 << bits && bits < 30)
        bits += 2;
    return reading.genetic_code | reading.frames << 8 | bits << 16 | (uint64_t)(bits && reading.is_all_circular) << 24;
}

static struct reading reading_of(uint64_t variant)
{
    const unsigned bits = variant >> 16 & 255;

    return (struct reading){ variant & 255, variant >> 8 & 255, bits ? (uint32_t)1 << bits : 0, variant >> 24 };
}

static uint64_t record_length(const struct sequence_set *set, struct reading reading, uint64_t index, unsigned frame)
{
    const uint64_t length = sequence_length(set, index), width = reading.genetic_code ? 3 : 1;
    const bool is_circle = reading.unrolled && (reading.is_all_circular || sequence_is_circular(set, index));
    const uint64_t letters = length + (is_circle ? MIN(width * (reading.unrolled + 1), MORE_TURNS * length) : 0);

    return MIN(reading.genetic_code ? frame_length(letters, frame_at(frame)) : letters, UINT32_MAX);
}

static uint64_t count_letters(const struct sequence_set *set, struct reading reading)
{
    uint64_t letters = 0;

    for (uint64_t index = 0; index < set->count; index++)
        for (unsigned frame = 0; frame < reading.frames; frame++)
            letters += record_length(set, reading, index, frame);
    return letters;
}

static bool changes_nothing(struct reading reading)
{
    return !reading.genetic_code && !reading.unrolled;
}

static uint64_t frames_size(const struct sequence_set *set, struct reading reading)
{
    return (set->count * reading.frames + 1) * sizeof(uint64_t) + count_letters(set, reading_of(variant_of(reading))) +
           SEQUENCE_SET_SLACK;
}

uint64_t frames_memory(const struct sequence_set *set, struct reading reading)
{
    return changes_nothing(reading) || set->memory_budget ? 0 : frames_size(set, reading);
}

static void write_record(const struct sequence_set *set, struct reading reading, uint64_t index, unsigned frame,
                         uint64_t count, uint8_t *letters)
{
    const uint64_t length = sequence_length(set, index);

    if (reading.genetic_code) {
        translate_frame(reading.genetic_code, sequence_letters(set, index), length, frame_at(frame), 0, count, letters);
        return;
    }
    for (uint64_t at = 0; at < count; at += length)
        memcpy(letters + at, sequence_letters(set, index), MIN(length, count - at));
}

static void *build_frames(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    const struct reading reading = reading_of(variant);
    struct sequence_set view = { .type = reading.genetic_code ? SEQUENCE_PROTEIN : set->type,
                                 .is_dataset = set->is_dataset,
                                 .memory_budget = set->memory_budget,
                                 .count = set->count * reading.frames };

    if (view.count > UINT32_MAX) {
        error_fill(err, ERROR_LIMIT, "", "there are too many sequences to translate; the most allowed is %u",
                   UINT32_MAX / reading.frames);
        return NULL;
    }
    const uint64_t size = frames_size(set, reading);
    if (!sequence_set_reserve(set, size, err))
        return NULL;
    uint64_t *starts = allocate(1, size, err);
    if (!starts) {
        sequence_set_unreserve(set, size);
        return NULL;
    }
    uint8_t *letters = (uint8_t *)(starts + view.count + 1);
    for (uint64_t record = 0; record < view.count; record++) {
        const uint64_t length = record_length(set, reading, record / reading.frames, record % reading.frames);

        write_record(set, reading, record / reading.frames, record % reading.frames, length, letters + starts[record]);
        starts[record + 1] = view.letter_count += length;
        view.longest = MAX(view.longest, length);
    }
    for (uint64_t i = 0; i < view.letter_count; i++)
        view.histogram[letters[i]]++;
    view.letters = letters;
    view.starts = starts;
    return sequence_set_create(&view, free, starts, err);
}

static void destroy_frames(void *frames)
{
    sequence_set_release(frames);
}

const struct sequence_set *frames_of(const struct sequence_set *set, struct reading reading, struct error *err)
{
    static const struct set_memo memo = { build_frames, destroy_frames };

    return changes_nothing(reading) ? set : sequence_set_memo(set, &memo, variant_of(reading), err);
}
