/* A hash table of buckets of positions, in several sizes. An item goes into the smallest size that is no shorter than
 * itself, so it touches one bucket or two, and a bucket holds few items that lie far from a place in it. */
#include "search/interval_index.h"

#define LEAST_BUCKET_BITS 6
#define BITS_BETWEEN_SIZES 2
#define LEAST_HEADS 16

/* Links count entries from 1. */
struct entry {
    uint64_t track;
    uint32_t bucket, item, next;
    uint8_t bits; /* A position's bucket is what remains of it without so many. */
    bool is_first, is_forgotten;
};

static struct entry *entry_at(const struct interval_index *index, uint32_t link)
{
    return BYTES_ITEMS(&index->entries, struct entry) + link - 1;
}

static uint32_t *head_of(const struct interval_index *index, uint64_t track, unsigned bits, uint32_t bucket)
{
    const uint64_t hash = ((track << 6 | bits) * 0x9e3779b97f4a7c15U >> 32) + bucket;

    return BYTES_ITEMS(&index->heads, uint32_t) + (hash & (BYTES_COUNT(&index->heads, uint32_t) - 1));
}

static void link_entry(struct interval_index *index, uint32_t link)
{
    struct entry *entry = entry_at(index, link);
    uint32_t *head = head_of(index, entry->track, entry->bits, entry->bucket);

    entry->next = *head;
    *head = link;
}

static bool make_room(struct interval_index *index)
{
    const size_t entries = BYTES_COUNT(&index->entries, struct entry);

    if (entries < BYTES_COUNT(&index->heads, uint32_t))
        return true;
    if (!bytes_extend(&index->heads, MAX(index->heads.size, LEAST_HEADS * sizeof(uint32_t))))
        return false;
    memset(index->heads.data, 0, index->heads.size);
    for (uint32_t link = 1; link <= entries; link++)
        if (!entry_at(index, link)->is_forgotten)
            link_entry(index, link);
    return true;
}

static uint32_t last_position(uint32_t begin, uint32_t end)
{
    return end > begin ? end - 1 : begin;
}

void interval_index_add(struct interval_index *index, uint64_t track, uint32_t begin, uint32_t end, uint32_t item)
{
    const uint64_t first = begin, last = last_position(begin, end);
    uint8_t bits = LEAST_BUCKET_BITS;

    while ((last - first) >> bits)
        bits += BITS_BETWEEN_SIZES;
    index->sizes |= (uint64_t)1 << bits;
    for (uint32_t bucket = (uint32_t)(first >> bits); bucket <= last >> bits && make_room(index); bucket++) {
        struct entry *entry = bytes_extend(&index->entries, sizeof *entry);

        if (!entry)
            return;
        *entry = (struct entry){ track, bucket, item, .bits = bits, .is_first = bucket == first >> bits };
        link_entry(index, (uint32_t)BYTES_COUNT(&index->entries, struct entry));
    }
}

bool interval_index_check(const struct interval_index *index, struct error *err)
{
    return bytes_check(&index->entries, err) && bytes_check(&index->heads, err);
}

void interval_index_free(struct interval_index *index)
{
    bytes_free(&index->entries);
    bytes_free(&index->heads);
    index->sizes = 0;
}

/* Moves on to the range's next bucket, or to its first of the next size. False after the last. */
static bool enter_next_bucket(struct interval_cursor *cursor)
{
    if (cursor->link && cursor->bucket < cursor->last >> cursor->bits) {
        cursor->bucket++;
    } else if (cursor->sizes_left) {
        cursor->bits = (unsigned)__builtin_ctzll(cursor->sizes_left);
        cursor->sizes_left &= cursor->sizes_left - 1;
        cursor->bucket = (uint32_t)(cursor->first >> cursor->bits);
    } else {
        return false;
    }
    cursor->link = head_of(cursor->index, cursor->track, cursor->bits, cursor->bucket);
    return true;
}

struct interval_cursor interval_index_find(struct interval_index *index, uint64_t track, uint32_t begin, uint32_t end)
{
    return (struct interval_cursor){ index, track, begin, last_position(begin, end),
                                     .sizes_left = index->heads.size ? index->sizes : 0 };
}

bool interval_cursor_next(struct interval_cursor *cursor, uint32_t *item)
{
    if (cursor->is_at_entry)
        cursor->link = &entry_at(cursor->index, *cursor->link)->next;
    for (cursor->is_at_entry = false;;) {
        while (!cursor->link || !*cursor->link)
            if (!enter_next_bucket(cursor))
                return false;

        struct entry *entry = entry_at(cursor->index, *cursor->link);
        if (entry->track == cursor->track && entry->bits == cursor->bits && entry->bucket == cursor->bucket &&
            (entry->is_first || entry->bucket == cursor->first >> cursor->bits)) {
            *item = entry->item;
            return cursor->is_at_entry = true;
        }
        cursor->link = &entry->next;
    }
}

void interval_cursor_forget(struct interval_cursor *cursor)
{
    struct entry *entry = entry_at(cursor->index, *cursor->link);

    entry->is_forgotten = true;
    *cursor->link = entry->next;
    cursor->is_at_entry = false;
}
