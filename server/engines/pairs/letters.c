/* Brings the pairs' letters to the device: copied into one buffer, or read from its copy of a set. */
#include "device/resident.h"
#include "engines/pairs/run.h"

struct letter_span {
    const uint8_t *letters;
    const int8_t *scores;
    uint64_t offset;
    uint32_t length;
};

static uint64_t add_span(struct letter_pack *pack, const uint8_t *letters, const int8_t *scores, uint32_t length)
{
    uint32_t *recent = &pack->recent[(uintptr_t)letters * 0x9e3779b97f4a7c15u >> 56];
    const struct letter_span added = { letters, scores, pack->size, length };

    if (*recent && !pack->spans.failed) {
        const struct letter_span *earlier = BYTES_ITEMS(&pack->spans, struct letter_span) + *recent - 1;

        if (earlier->letters == letters &&
            (scores ? earlier->scores == scores && earlier->length == length : earlier->length >= length))
            return earlier->offset;
    }
    bytes_append(&pack->spans, &added, sizeof added);
    *recent = BYTES_COUNT(&pack->spans, struct letter_span);
    pack->size += (uint64_t)length * (scores ? 1 + SCORING_ROW : 1);
    return added.offset;
}

uint64_t letter_pack_add(struct letter_pack *pack, const uint8_t *letters, uint32_t length)
{
    return add_span(pack, letters, NULL, length);
}

uint64_t letter_pack_add_query(struct letter_pack *pack, const struct pair *pair)
{
    return add_span(pack, pair->query, pair->scores, pair->query_length);
}

bool letter_pack_send(const struct letter_pack *pack, struct worker *worker, struct buffer *buffer, struct error *err)
{
    uint8_t *staged = buffer && bytes_check(&pack->spans, err) ? buffer_stage(worker, buffer, err) : NULL;
    const struct letter_span *spans = BYTES_ITEMS(&pack->spans, struct letter_span);

    for (size_t i = 0; staged && i < BYTES_COUNT(&pack->spans, struct letter_span); i++) {
        memcpy(staged + spans[i].offset, spans[i].letters, spans[i].length);
        if (spans[i].scores)
            memcpy(staged + spans[i].offset + spans[i].length, spans[i].scores, (size_t)spans[i].length * SCORING_ROW);
    }
    return staged && buffer_send(worker, buffer, pack->size, err);
}

struct buffer *letter_source_buffer(struct worker *worker, const struct letter_source *source, struct buffer *copies,
                                    struct error *err)
{
    return source->set ? resident_letters(worker, source->set, source->piece, err) : copies;
}
