#include "engines/match/packed_bases.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "engines/match/table.h"

static _Atomic uint64_t reserved_bytes;

/* The value is the bytes reserved, or 0. */
static void *reserve(const struct sequence_set *set, uint64_t variant, struct error *err)
{
    uint64_t *bytes = allocate(1, sizeof *bytes, err);

    (void)variant;
    if (!bytes)
        return NULL;
    *bytes = set->letter_count / 4 + SEQUENCE_SET_SLACK;
    if (atomic_fetch_add(&reserved_bytes, *bytes) + *bytes > PACKED_BASES_BUDGET) {
        reserved_bytes -= *bytes;
        *bytes = 0;
    }
    return bytes;
}

static void unreserve(void *bytes)
{
    reserved_bytes -= *(uint64_t *)bytes;
    free(bytes);
}

bool packed_bases_reserve(const struct sequence_set *set)
{
    static const struct set_memo memo = { reserve, unreserve };
    struct error err;

    if (!set->is_dataset || set->type != SEQUENCE_DNA)
        return false;
    const uint64_t *bytes = sequence_set_memo(set, &memo, 0, &err);
    return bytes && *bytes;
}

void pack_bases(const uint8_t *restrict letters, size_t count, uint8_t *restrict packed)
{
    for (size_t i = 0; i < divide_up(count, 4); i++)
        packed[i] = pack_four_bases(letters + 4 * i);
}

/* The copies on devices must go before the bases do, so each piece is their owner. */
struct packed_piece {
    struct resident_owner *owner;
    struct bytes bases;
};

static void destroy_piece(void *value)
{
    struct packed_piece *piece = value;

    resident_owner_destroy(piece->owner);
    bytes_free(&piece->bases);
    free(piece);
}

static void *pack_piece(const struct sequence_set *set, uint64_t index, struct error *err)
{
    const uint64_t first = index * RESIDENT_PIECE_LETTERS;
    const size_t count = MIN(set->letter_count - first, RESIDENT_PIECE_LETTERS + RESIDENT_PIECE_OVERLAP);
    struct packed_piece *piece = allocate(1, sizeof *piece, err);

    if (!piece)
        return NULL;
    if (!(piece->owner = resident_owner_create(err)) ||
        !table_create(&piece->bases, divide_up(count, 4) + SEQUENCE_SET_SLACK, err)) {
        destroy_piece(piece);
        return NULL;
    }
    pack_bases(set->letters + first, count, piece->bases.data);
    return piece;
}

struct buffer *packed_bases_of(struct worker *worker, const struct sequence_set *set, uint64_t piece, struct error *err)
{
    static const struct set_memo memo = { pack_piece, destroy_piece };
    const struct packed_piece *packed = sequence_set_memo(set, &memo, piece, err);

    return packed ? resident_bytes(worker, packed->owner, packed->bases.data, packed->bases.size, err) : NULL;
}
