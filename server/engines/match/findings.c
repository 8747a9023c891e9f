#include "engines/match/findings.h"

#include <stdlib.h>

#define SPARE_ROWS 65536
#define DIGIT_BITS 11

/* Packed findings are this, the counts that are not 0, and the rows. */
struct packed_head {
    uint64_t count_count;
    uint32_t methods, version;
};

#define PACKED_VERSION 2

struct packed_count {
    uint64_t needle, count;
};

uint64_t findings_fixed_bytes(uint64_t needle_count)
{
    return needle_count * (sizeof(uint64_t) + sizeof(struct packed_count));
}

bool findings_start(struct findings *findings, uint32_t needle_count, struct row_bounds bounds, struct error *err)
{
    *findings = (struct findings){ .needle_count = needle_count, .bounds = bounds };
    findings->counts = allocate(needle_count, sizeof *findings->counts, err);
    return findings->counts != NULL;
}

void findings_clear(struct findings *findings)
{
    free(findings->counts);
    bytes_free(&findings->rows);
    *findings = (struct findings){ 0 };
}

enum row_key { KEY_LENGTH, KEY_START, KEY_NEEDLE };

static uint64_t key_of(const struct match_row *row, enum row_key key)
{
    return key == KEY_START ? row->start : key == KEY_NEEDLE ? row->needle : (uint64_t)(row->length_change - INT16_MIN);
}

static size_t digit_of(const struct match_row *row, enum row_key key, unsigned shift)
{
    return key_of(row, key) >> shift & ((1 << DIGIT_BITS) - 1);
}

/* A stable sort from `*rows`, with the two arrays changing places as it goes. */
static void sort_by(struct match_row **rows, struct match_row **spare, size_t count, enum row_key key)
{
    uint64_t differing = 0;

    for (const struct match_row *first = *rows, *row = first; row < first + count; row++)
        differing |= key_of(row, key) ^ key_of(first, key);
    for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        struct match_row *from = *rows, *to = *spare;
        size_t next[(1 << DIGIT_BITS) + 1] = { 0 };

        for (size_t i = 0; i < count; i++)
            next[digit_of(&from[i], key, shift) + 1]++;
        for (size_t digit = 1; digit < COUNT_OF(next); digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[digit_of(&from[i], key, shift)]++] = from[i];
        *rows = to;
        *spare = from;
    }
}

bool findings_sort(struct findings *findings, struct error *err)
{
    const size_t count = BYTES_COUNT(&findings->rows, struct match_row);
    struct match_row *rows = BYTES_ITEMS(&findings->rows, struct match_row), *sorted = rows;
    struct match_row *room = allocate(count, sizeof *room, err), *spare = room;
    size_t kept = 0;

    if (!room)
        return false;
    for (enum row_key key = KEY_LENGTH; count > 1 && key <= KEY_NEEDLE; key++)
        sort_by(&sorted, &spare, count, key);
    for (size_t i = 0, rank = 0; i < count; i++) {
        rank = kept && sorted[i].needle == rows[kept - 1].needle ? rank + 1 : 0;
        if (rank < findings->bounds.per_needle)
            rows[kept++] = sorted[i];
    }
    findings->rows.size = kept * sizeof *rows;
    free(room);
    return true;
}

bool findings_settle(struct findings *findings, struct error *err)
{
    const uint64_t needed = findings->needed_rows;

    if (needed > findings->bounds.total)
        return error_set(err, ERROR_LIMIT, "there are too many positions");
    return bytes_check(&findings->rows, err) &&
           (BYTES_COUNT(&findings->rows, struct match_row) <= needed + needed / 2 + SPARE_ROWS ||
            findings_sort(findings, err));
}

bool findings_pack(struct findings *findings, struct bytes *packed, struct error *err)
{
    struct packed_head head = { .methods = findings->methods, .version = PACKED_VERSION };

    if (BYTES_COUNT(&findings->rows, struct match_row) > findings->needed_rows && !findings_sort(findings, err))
        return false;
    for (uint32_t needle = 0; needle < findings->needle_count; needle++)
        head.count_count += findings->counts[needle] != 0;
    bytes_append(packed, &head, sizeof head);
    for (uint32_t needle = 0; needle < findings->needle_count; needle++)
        if (findings->counts[needle])
            bytes_append(packed, &(struct packed_count){ needle, findings->counts[needle] },
                         sizeof(struct packed_count));
    bytes_append(packed, findings->rows.data, findings->rows.size);
    return bytes_check(packed, err);
}

static bool refuse_packed(struct error *err)
{
    return error_set(err, ERROR_INTERNAL, "a shard's matches are not in the form that this version writes");
}

bool findings_add_packed(struct findings *findings, const struct bytes *packed, struct error *err)
{
    const struct packed_head *head = BYTES_ITEMS(packed, struct packed_head);

    if (packed->size < sizeof *head || head->version != PACKED_VERSION ||
        head->count_count > (packed->size - sizeof *head) / sizeof(struct packed_count))
        return refuse_packed(err);
    const struct packed_count *counts = (const struct packed_count *)(head + 1);
    const size_t row_bytes = packed->size - sizeof *head - head->count_count * sizeof *counts;
    for (size_t i = 0; i < head->count_count; i++) {
        if (counts[i].needle >= findings->needle_count)
            return refuse_packed(err);
        findings_count(findings, counts[i].needle, counts[i].count);
    }
    findings->methods |= head->methods;
    bytes_append(&findings->rows, counts + head->count_count, row_bytes);
    return findings_settle(findings, err);
}
