/* Finds the items near a range of positions, among many on several tracks. Starts as { 0 }. */
#pragma once

#include "base/bytes.h"

struct interval_index {
    struct bytes entries, heads;
    uint64_t sizes; /* The sizes of bucket that are in use, each a power of two. */
};

/* A failed allocation shows in interval_index_check(). */
void interval_index_add(struct interval_index *index, uint64_t track, uint32_t begin, uint32_t end, uint32_t item);
MUST_USE bool interval_index_check(const struct interval_index *index, struct error *err);
void interval_index_free(struct interval_index *index);

static inline uint64_t interval_index_memory(const struct interval_index *index)
{
    return index->entries.capacity + index->heads.capacity;
}

/* Nothing may be added while one is in use. */
struct interval_cursor {
    struct interval_index *index;
    uint64_t track;
    uint64_t first, last; /* Positions. */
    uint64_t sizes_left;
    unsigned bits; /* Of the size that it has come to. */
    uint32_t bucket;
    uint32_t *link; /* To the entry that was given last. */
    bool is_at_entry;
};

struct interval_cursor interval_index_find(struct interval_index *index, uint64_t track, uint32_t begin, uint32_t end);
/* Gives each item that overlaps the range once, and some that only lie near it. False after the last. */
bool interval_cursor_next(struct interval_cursor *cursor, uint32_t *item);
/* The item just given is of no more use. Other searches may still give it. */
void interval_cursor_forget(struct interval_cursor *cursor);
