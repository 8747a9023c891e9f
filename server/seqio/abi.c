/* Applied Biosystems' ABIF (.ab1), the trace of one Sanger read: its called bases, their qualities and its sample's
 * name.
 *
 * Numbers are big-endian. A directory, which may lie anywhere, has an entry for each item, so the file is held whole.
 */
#include "seqio/file_format.h"

#define MOST_BYTES ((size_t)32 << 20)
#define HIGHEST_QUALITY ('~' - '!')

/* Offsets in an entry. Data of up to four bytes stands in place of its offset. */
enum { ENTRY_NAME = 0, ENTRY_NUMBER = 4, ENTRY_COUNT = 12, ENTRY_SIZE = 16, ENTRY_DATA = 20, ENTRY_BYTES = 28 };
/* The entry that describes the directory itself follows the magic and the version. */
#define ROOT_ENTRY 6

static uint32_t number_at(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static bool refuse_cut_off(struct error *err)
{
    return error_set(err, ERROR_INVALID, "the .ab1 file is cut off (truncated) or damaged; copy it again, as binary");
}

static bool take_range(struct text_view file, uint64_t offset, uint64_t size, struct text_view *range,
                       struct error *err)
{
    if (offset + size > file.size)
        return refuse_cut_off(err);
    *range = (struct text_view){ file.data + offset, size };
    return true;
}

/* Leaves `*item` empty if there is none. */
static bool find_item(struct text_view file, const char *name, uint32_t number, struct text_view *item,
                      struct error *err)
{
    struct text_view root, entries;

    *item = text_view_of("");
    if (!take_range(file, ROOT_ENTRY, ENTRY_BYTES, &root, err) ||
        !take_range(file, number_at(root.data + ENTRY_DATA), (uint64_t)number_at(root.data + ENTRY_COUNT) * ENTRY_BYTES,
                    &entries, err))
        return false;
    for (const uint8_t *entry = entries.data; entry < entries.data + entries.size; entry += ENTRY_BYTES) {
        const uint32_t size = number_at(entry + ENTRY_SIZE);

        if (memcmp(entry + ENTRY_NAME, name, 4) == 0 && number_at(entry + ENTRY_NUMBER) == number)
            return take_range(file,
                              size <= 4 ? (uint64_t)(entry - file.data) + ENTRY_DATA : number_at(entry + ENTRY_DATA),
                              size, item, err);
    }
    return true;
}

/* Item 2 is the base caller's, and item 1 the same after any editing. */
static bool find_calls(struct text_view file, struct text_view *bases, struct text_view *qualities, struct error *err)
{
    for (uint32_t number = 2; number; number--) {
        if (!find_item(file, "PBAS", number, bases, err))
            return false;
        if (bases->size)
            return find_item(file, "PCON", number, qualities, err);
    }
    return error_set(err, ERROR_INVALID, "the .ab1 file has no called bases; is it from fragment analysis?");
}

static bool add_qualities(struct set_builder *builder, struct text_view qualities, struct error *err)
{
    if (qualities.size && qualities.size != builder->record_length)
        return set_builder_refuse(builder, 0, err, "the .ab1 file has %zu quality values for %zu bases", qualities.size,
                                  (size_t)builder->record_length);
    for (size_t i = 0; i < qualities.size; i++) {
        const uint8_t quality = '!' + MIN(qualities.data[i], HIGHEST_QUALITY);

        if (!set_builder_add_bytes(builder, SECTION_QUALITIES, (struct text_view){ &quality, 1 }, err))
            return false;
    }
    return true;
}

/* Some base callers write - for a base that they cannot tell, which keeps its place as N. */
static bool add_bases(struct set_builder *builder, struct text_view bases, struct error *err)
{
    for (size_t i = 0; i < bases.size; i++) {
        const struct line base = { .text = bases.data[i] == '-' ? text_view_of("N")
                                                                : (struct text_view){ bases.data + i, 1 },
                                   .offset = i };

        if (!set_builder_add_letters(builder, &base, err))
            return false;
    }
    return true;
}

static bool abi_finish(void *state, struct set_builder *builder, struct error *err)
{
    const struct bytes *held = state;
    const struct text_view file = { held->data, held->size };
    struct text_view bases, qualities, sample;

    if (!find_calls(file, &bases, &qualities, err) || !find_item(file, "SMPL", 1, &sample, err))
        return false;
    sample = span_after(sample, sample.size != 0); /* Its first byte is its length. */

    const struct text_view id = span_take_word(&sample);
    return set_builder_begin(builder, 0, id, span_trim(sample), err) && add_bases(builder, bases, err) &&
           add_qualities(builder, qualities, err) && set_builder_end(builder, err);
}

static bool abi_take_bytes(void *state, struct text_view bytes, struct error *err)
{
    struct bytes *held = state;

    if (held->size + bytes.size > MOST_BYTES)
        return error_set(err, ERROR_TOO_LARGE, "an .ab1 file may have at most %zu MiB", MOST_BYTES >> 20);
    bytes_append(held, bytes.data, bytes.size);
    return bytes_check(held, err);
}

static void abi_clear(void *state)
{
    bytes_free(state);
}

const struct file_format abi_format = { "ABIF", sizeof(struct bytes), NULL, abi_finish, abi_clear, abi_take_bytes };
