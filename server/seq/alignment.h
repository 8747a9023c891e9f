/* Alignments as plain data. */
#pragma once

#include "base/bytes.h"

/* Which letters may be left out of an alignment at no cost. 0 is global. */
enum alignment_mode {
    FREE_QUERY_START = 1,
    FREE_QUERY_END = 2,
    FREE_TARGET_START = 4,
    FREE_TARGET_END = 8,
    MODE_GLOBAL = 0,
    MODE_SEMIGLOBAL = FREE_TARGET_START | FREE_TARGET_END,
    MODE_OVERLAP = 15, /* At each end, one of the two may be left over. */
    MODE_LOCAL = 31,   /* Both may. */
};

/* `free_ends` names the ends of the query as given, so they swap for its reverse complement. */
static inline enum alignment_mode alignment_mode_on_strand(enum alignment_mode mode, bool is_reverse)
{
    const unsigned both = FREE_QUERY_START | FREE_QUERY_END, ends = mode & both;

    return is_reverse && ends && ends != both ? mode ^ both : mode;
}

/* With query and target in each other's place. */
static inline enum alignment_mode alignment_mode_transposed(enum alignment_mode mode)
{
    return mode == MODE_LOCAL ? mode : (mode & (FREE_QUERY_START | FREE_QUERY_END)) << 2 | mode >> 2;
}

/* For a part of a target. The query may overhang only the target's true ends. */
static inline enum alignment_mode alignment_mode_in_part(enum alignment_mode mode, bool is_at_start, bool is_at_end)
{
    return mode == MODE_LOCAL ? mode
                              : mode & ~((is_at_start ? 0U : FREE_QUERY_START) | (is_at_end ? 0U : FREE_QUERY_END));
}

/* A CIGAR operation is its length << 2 | its kind. A run too long for 30 bits takes several. */
enum operation_kind { OPERATION_SAME, OPERATION_DIFFERENT, OPERATION_INSERTION, OPERATION_DELETION };
#define OPERATION_LETTERS "=XID"
#define OPERATION(kind, length) ((uint32_t)(length) << 2 | (kind))
#define OPERATION_KIND(operation) ((enum operation_kind)((operation)&3))
#define OPERATION_LENGTH(operation) ((operation) >> 2)

/* Ranges count from 0 and leave out their end. When `is_reverse`, the query's range is in its reverse complement. */
struct alignment {
    uint32_t query_index, target_index;
    int32_t score; /* Scaled. */
    uint32_t query_begin, query_end, target_begin, target_end;
    uint32_t operation_count;
    uint64_t first_operation; /* Index into the operations of the list that holds it. */
    bool is_reverse;
    float forward_nats; /* Only where engines/forward has run. */
};

/* Alignments with their CIGARs. Starts as { 0 }. */
struct alignment_list {
    struct bytes alignments; /* struct alignment */
    struct bytes operations; /* uint32_t */
};

static inline size_t alignment_list_count(const struct alignment_list *list)
{
    return BYTES_COUNT(&list->alignments, struct alignment);
}

static inline struct alignment *alignment_list_at(const struct alignment_list *list, size_t index)
{
    return BYTES_ITEMS(&list->alignments, struct alignment) + index;
}

/* NULL for an alignment without operations. */
static inline const uint32_t *alignment_operations(const struct alignment_list *list, const struct alignment *alignment)
{
    return alignment->operation_count ? BYTES_ITEMS(&list->operations, uint32_t) + alignment->first_operation : NULL;
}

/* Copies `alignment` and its `operation_count` operations to the end of the list. */
void alignment_list_add(struct alignment_list *list, const struct alignment *alignment, const uint32_t *operations);
/* False, with `err` filled, if any addition failed. */
MUST_USE bool alignment_list_check(const struct alignment_list *list, struct error *err);
void alignment_list_free(struct alignment_list *list);

/* A list as plain bytes, for a shard's partial result, and back onto the end of a list. */
void alignment_list_pack(const struct alignment_list *list, struct bytes *packed);
MUST_USE bool alignment_list_unpack(struct alignment_list *list, const struct bytes *packed, struct error *err);

struct alignment_counts {
    uint64_t length, identities, mismatches;
    uint64_t gaps, gap_opens; /* Letters that face a gap, and runs of them. */
};

struct alignment_counts cigar_count(const uint32_t *operations, size_t count);
/* The CIGAR as text, without quotes. Neighbours of one kind are joined. */
void cigar_write(const uint32_t *operations, size_t count, struct bytes *out);
