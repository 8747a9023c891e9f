/* A hash table of buckets of positions. An item has an entry in each bucket that it touches. */
#include "search/interval_index.h"

#define BUCKET_BITS 11
#define LEAST_HEADS 16

/* Links count entries from 1. */
struct entry {
    uint64_t track;
    uint32_t bucket, item, next;
    bool is_first, is_forgotten;
};

static struct entry *entry_at(const struct interval_index *index, uint32_t link)
{
    return BYTES_ITEMS(&index->entries, struct entry) + link - 1;
}

static uint32_t *head_of(const struct interval_index *index, uint64_t track, uint32_t bucket)
{
    const uint64_t hash = (track * 0x9e3779b97f4a7c15U >> 32) + bucket;

    return BYTES_ITEMS(&index->heads, uint32_t) + (hash & (BYTES_COUNT(&index->heads, uint32_t) - 1));
}

static void link_entry(struct interval_index *index, uint32_t link)
{
    struct entry *entry = entry_at(index, link);
    uint32_t *head = head_of(index, entry->track, entry->bucket);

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

static uint32_t last_bucket(uint32_t begin, uint32_t end)
{
    return (end > begin ? end - 1 : begin) >> BUCKET_BITS;
}

void interval_index_add(struct interval_index *index, uint64_t track, uint32_t begin, uint32_t end, uint32_t item)
{
    for (uint32_t bucket = begin >> BUCKET_BITS; bucket <= last_bucket(begin, end) && make_room(index); bucket++) {
        struct entry *entry = bytes_extend(&index->entries, sizeof *entry);

        if (!entry)
            return;
        *entry = (struct entry){ track, bucket, item, .is_first = bucket == begin >> BUCKET_BITS };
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
}

struct interval_cursor interval_index_find(struct interval_index *index, uint64_t track, uint32_t begin, uint32_t end)
{
    const uint32_t first = begin >> BUCKET_BITS;

    return (struct interval_cursor){ index,
                                     track,
                                     first,
                                     first,
                                     last_bucket(begin, end),
                                     .link = index->heads.size ? head_of(index, track, first) : NULL };
}

bool interval_cursor_next(struct interval_cursor *cursor, uint32_t *item)
{
    if (!cursor->link)
        return false;
    if (cursor->is_at_entry)
        cursor->link = &entry_at(cursor->index, *cursor->link)->next;
    for (cursor->is_at_entry = false; *cursor->link || cursor->bucket < cursor->last_bucket;) {
        if (!*cursor->link) {
            cursor->link = head_of(cursor->index, cursor->track, ++cursor->bucket);
            continue;
        }
        struct entry *entry = entry_at(cursor->index, *cursor->link);
        if (entry->track == cursor->track && entry->bucket == cursor->bucket &&
            (entry->is_first || entry->bucket == cursor->first_bucket)) {
            *item = entry->item;
            return cursor->is_at_entry = true;
        }
        cursor->link = &entry->next;
    }
    return false;
}

void interval_cursor_forget(struct interval_cursor *cursor)
{
    struct entry *entry = entry_at(cursor->index, *cursor->link);

    entry->is_forgotten = true;
    *cursor->link = entry->next;
    cursor->is_at_entry = false;
}
