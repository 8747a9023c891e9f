#include "report/excerpt.h"

#include <zlib.h>

#include "report/packing.h"

/* The last of the part's items whose first member is at most `key`. */
static const void *find(struct text_view part, size_t item_size, uint64_t key)
{
    size_t first = 0;

    for (size_t past = part.size / item_size; past - first > 1;) {
        const size_t middle = first + (past - first) / 2;

        *(*(const uint64_t *)(const void *)(part.data + middle * item_size) <= key ? &first : &past) = middle;
    }
    return part.data + first * item_size;
}

struct named_sequence excerpt_target(const struct excerpt *excerpt, uint32_t index)
{
    const struct excerpt_target *target = find(excerpt->parts[EXCERPT_TARGETS], sizeof *target, index);
    const char *names = (const char *)excerpt->parts[EXCERPT_NAMES].data;

    return (struct named_sequence){ names + target->names, target->length, names + excerpt->parts[EXCERPT_NAMES].size };
}

const uint8_t *excerpt_letters(const struct excerpt *excerpt, uint32_t index, uint64_t position)
{
    const uint64_t place = PLACE(index, position);
    const struct excerpt_stretch *stretch = find(excerpt->parts[EXCERPT_STRETCHES], sizeof *stretch, place);

    return excerpt->parts[EXCERPT_LETTERS].data + stretch->letters + (place - stretch->place);
}

const char *excerpt_reference_name(const struct excerpt *excerpt, uint32_t index)
{
    const struct named_sequence target = excerpt_target(excerpt, index);
    const char *description = description_of(&target);

    return description + strlen(description) + 1;
}

/* The references are blocks: a size, and a run that zlib expands to it. In a block each is the number of bytes that its
 * name shares with the one before, the rest of the name as a run, and its length. */

static void pack_reference(const char *name, uint64_t length, struct bytes *out)
{
    pack_string(out, name);
    pack_number(out, length);
}

static void pack_block(const struct bytes *listed, struct bytes *out)
{
    struct unpacking in = { .rest = { listed->data, listed->size } };
    struct bytes block = { 0 }, compressed = { 0 };

    for (const char *previous = "", *name; in.rest.size && !listed->failed; previous = name) {
        size_t shared = 0;

        for (name = unpack_string(&in); name[shared] && name[shared] == previous[shared];)
            shared++;
        pack_number(&block, shared);
        pack_run(&block, name + shared, strlen(name + shared));
        pack_number(&block, unpack_number(&in));
    }
    uLongf size = compressBound(block.size);
    if (listed->failed || block.failed || !bytes_extend(&compressed, size) ||
        compress2(compressed.data, &size, block.data, block.size, Z_BEST_SPEED) != Z_OK) {
        out->failed = true;
    } else {
        pack_number(out, block.size);
        pack_run(out, compressed.data, size);
    }
    bytes_free(&compressed);
    bytes_free(&block);
}

void excerpt_pack_references(const struct report *report, struct bytes *out)
{
    struct bytes listed = { 0 };
    uint64_t place = 0;

    for (bool is_done = false; !is_done && !out->failed; listed.size = 0) {
        is_done = report_list_references(report, &place, pack_reference, &listed);
        pack_block(&listed, out);
        /* A list that heads for twice the limit is given up early. */
        const double share = MIN(1, 0.05 + 2.0 * (double)place / (double)report->targets->count);
        if ((double)out->size > share * EXCERPT_MOST_REFERENCE_BYTES) {
            out->size = 0;
            break;
        }
    }
    bytes_free(&listed);
}

static bool list_block(struct text_view part, uint64_t *place, reference_writer *write, struct bytes *out)
{
    struct unpacking blocks = { .rest = { part.data + *place, part.size - *place } };
    struct bytes block = { 0 }, name = { 0 };
    uLongf size = unpack_number(&blocks);
    const struct text_view compressed = unpack_run(&blocks);

    out->failed |=
        !bytes_extend(&block, size) || uncompress(block.data, &size, compressed.data, compressed.size) != Z_OK;
    for (struct unpacking in = { .rest = { block.data, size } }; in.rest.size && !out->failed;) {
        const uint64_t shared = unpack_number(&in);
        const struct text_view rest = unpack_run(&in);

        name.size = MIN(shared, name.size);
        bytes_append(&name, rest.data, rest.size);
        write(bytes_text(&name), unpack_number(&in), out);
        out->failed |= name.failed || in.has_failed;
    }
    bytes_free(&name);
    bytes_free(&block);
    *place = part.size - blocks.rest.size;
    return !blocks.rest.size;
}

bool excerpt_list_references(const struct excerpt *excerpt, uint64_t *place, reference_writer *write, struct bytes *out)
{
    const struct excerpt_target *targets = (const void *)excerpt->parts[EXCERPT_TARGETS].data;
    const uint64_t count = excerpt->parts[EXCERPT_TARGETS].size / sizeof *targets;

    if (excerpt->parts[EXCERPT_REFERENCES].size)
        return list_block(excerpt->parts[EXCERPT_REFERENCES], place, write, out);
    for (const uint64_t end = MIN(*place + REFERENCES_AT_ONCE, count); *place < end; ++*place)
        write(excerpt_reference_name(excerpt, (uint32_t)targets[*place].index), targets[*place].length, out);
    return *place == count;
}
