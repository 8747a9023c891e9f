/* The letters go straight to their place. The other parts wait in drafts of their own until the letters have ended. */
#include "store/datasets/set_writer.h"

#include <nettle/sha2.h>
#include <stdlib.h>
#include <zlib.h>

#include "store/datasets/set_file.h"

/* Small enough to stay in the cache between the two sums and the write. */
#define BLOCK_BYTES ((size_t)256 << 10)

struct set_writer {
    struct draft parts[SECTION_COUNT]; /* That of the letters becomes the file. */
    struct sha256_ctx body_sha256;
    uint32_t body_crc32;
    uint64_t circular_count;

    struct draft index;
    struct bytes run, spare_run;
    uint64_t name_strings; /* Those that have ended: ids and descriptions by turns. */
    uint32_t id_crc32;     /* Of the id that has not ended. */
};

struct set_writer *set_writer_create(int drafts, struct error *err)
{
    static const struct set_file_header blank;
    struct set_writer *writer = allocate(1, sizeof *writer, err);

    if (!writer)
        return NULL;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        writer->parts[i] = draft_begin(drafts);
    writer->index = draft_begin(drafts);
    sha256_init(&writer->body_sha256);
    if (draft_append(&writer->parts[SECTION_LETTERS], &blank, sizeof blank, err))
        return writer;
    set_writer_destroy(writer);
    return NULL;
}

void set_writer_destroy(struct set_writer *writer)
{
    if (!writer)
        return;
    for (size_t i = 0; i < SECTION_COUNT; i++)
        draft_end(&writer->parts[i]);
    draft_end(&writer->index);
    bytes_free(&writer->run);
    bytes_free(&writer->spare_run);
    free(writer);
}

static bool add_to_body(struct set_writer *writer, const uint8_t *data, size_t size, struct error *err)
{
    for (size_t at = 0; at < size; at += BLOCK_BYTES) {
        const size_t block = MIN(size - at, BLOCK_BYTES);

        sha256_update(&writer->body_sha256, block, data + at);
        writer->body_crc32 = (uint32_t)crc32_z(writer->body_crc32, data + at, block);
        if (!draft_append(&writer->parts[SECTION_LETTERS], data + at, block, err))
            return false;
    }
    return true;
}

static void sort_by_byte(const uint64_t *from, uint64_t *to, size_t count, unsigned shift)
{
    size_t places[257] = { 0 };

    for (size_t i = 0; i < count; i++)
        places[(from[i] >> shift & 255) + 1]++;
    for (size_t i = 1; i < 256; i++)
        places[i] += places[i - 1];
    for (size_t i = 0; i < count; i++)
        to[places[from[i] >> shift & 255]++] = from[i];
}

static bool flush_run(struct set_writer *writer, struct error *err)
{
    const size_t size = writer->run.size, count = size / sizeof(uint64_t);

    writer->spare_run.size = 0;
    uint64_t *entries = BYTES_ITEMS(&writer->run, uint64_t), *spare = bytes_extend(&writer->spare_run, size);
    if (!spare || writer->run.failed)
        return error_no_memory(err);
    /* The records' numbers are in order already, and the sort is stable. */
    for (unsigned shift = 32; shift < 64; shift += 16) {
        sort_by_byte(entries, spare, count, shift);
        sort_by_byte(spare, entries, count, shift + 8);
    }
    writer->run.size = 0;
    return draft_append(&writer->index, entries, size, err);
}

static bool index_names(struct set_writer *writer, const uint8_t *at, const uint8_t *end, struct error *err)
{
    while (at < end) {
        const uint8_t *stop = memchr(at, 0, (size_t)(end - at));
        const bool is_id = writer->name_strings % 2 == 0;

        if (is_id)
            writer->id_crc32 = (uint32_t)crc32_z(writer->id_crc32, at, (size_t)((stop ? stop : end) - at));
        if (!stop)
            break;
        if (is_id) {
            const uint64_t entry = (uint64_t)writer->id_crc32 << 32 | writer->name_strings / 2;

            bytes_append(&writer->run, &entry, sizeof entry);
            writer->id_crc32 = 0;
            if (BYTES_COUNT(&writer->run, uint64_t) == SET_FILE_INDEX_RUN && !flush_run(writer, err))
                return false;
        }
        writer->name_strings++;
        at = stop + 1;
    }
    return true;
}

static bool append_section(void *context, enum set_section section, const void *data, size_t size, struct error *err)
{
    struct set_writer *writer = context;

    if (size == 0)
        return true;
    if (section == SECTION_LETTERS)
        return add_to_body(writer, data, size, err);
    if (section == SECTION_NAMES && !index_names(writer, data, (const uint8_t *)data + size, err))
        return false;
    for (size_t i = 0; section == SECTION_TOPOLOGY && i < size; i++)
        writer->circular_count += ((const uint8_t *)data)[i];
    return draft_append(&writer->parts[section], data, size, err);
}

static bool read_section(void *context, enum set_section section, uint64_t offset, void *data, size_t size,
                         struct error *err)
{
    const struct set_writer *writer = context;

    if (section == SECTION_LETTERS)
        offset += SET_FILE_HEADER_BYTES;
    return file_read(writer->parts[section].descriptor, offset, data, size, err);
}

struct set_sink set_writer_sink(struct set_writer *writer)
{
    return (struct set_sink){ .append = append_section, .read = read_section, .context = writer };
}

uint64_t set_writer_circular_count(const struct set_writer *writer)
{
    return writer->circular_count;
}

bool set_writer_add_set(struct set_writer *writer, const struct sequence_set *set, struct error *err)
{
    const size_t table_size = (set->count + 1) * sizeof(uint64_t);

    return append_section(writer, SECTION_LETTERS, set->letters, set->letter_count, err) &&
           append_section(writer, SECTION_STARTS, set->starts, table_size, err) &&
           append_section(writer, SECTION_QUALITIES, set->qualities, set->qualities ? set->letter_count : 0, err) &&
           append_section(writer, SECTION_TOPOLOGY, set->topology, set->topology ? set->count : 0, err) &&
           append_section(writer, SECTION_NAMES, set->names, set->name_starts[set->count], err) &&
           append_section(writer, SECTION_NAME_STARTS, set->name_starts, table_size, err);
}

static bool move_to_body(struct set_writer *writer, struct draft *part, struct error *err)
{
    uint8_t *buffer = allocate(MIN(part->size, BLOCK_BYTES), 1, err);
    bool ok = buffer != NULL;

    for (uint64_t at = 0; ok && at < part->size; at += BLOCK_BYTES) {
        const size_t block = MIN(part->size - at, BLOCK_BYTES);

        ok = file_read(part->descriptor, at, buffer, block, err) && add_to_body(writer, buffer, block, err);
    }
    free(buffer);
    draft_end(part);
    return ok;
}

static struct set_file_header describe(const struct set_writer *writer, const struct sequence_set *summary)
{
    struct set_file_header header = {
        .version = 1,
        .type = summary->type,
        .flags = (summary->is_dataset ? SET_FILE_IS_DATASET : 0) |
                 (writer->parts[SECTION_QUALITIES].size ? SET_FILE_HAS_QUALITIES : 0) |
                 (writer->parts[SECTION_TOPOLOGY].size ? SET_FILE_HAS_TOPOLOGY : 0),
        .count = summary->count,
        .letter_count = summary->letter_count,
        .longest = summary->longest,
        .names_size = writer->parts[SECTION_NAMES].size,
        .warnings_size = summary->warnings.texts.size,
        .warning_count = summary->warnings.count,
    };

    memcpy(header.magic, SET_FILE_MAGIC, sizeof header.magic);
    memcpy(header.histogram, summary->histogram, sizeof header.histogram);
    /* The lowest version that can hold the set, so that its key stays the same from one release to the next. */
    if (header.flags & SET_FILE_HAS_TOPOLOGY || set_file_type(&header) != summary->type)
        header.version = 2;
    return header;
}

struct draft *set_writer_finish(struct set_writer *writer, const struct sequence_set *summary, struct set_key *key,
                                struct error *err)
{
    struct set_file_header header = describe(writer, summary);
    struct draft *parts = writer->parts, *file = &parts[SECTION_LETTERS];
    const size_t padding = set_file_layout(&header).starts - sizeof header - header.letter_count;

    draft_end(&parts[SECTION_SCRATCH]);
    if (!flush_run(writer, err) || !add_to_body(writer, header.zeros, padding, err) ||
        !move_to_body(writer, &parts[SECTION_STARTS], err) || !move_to_body(writer, &parts[SECTION_NAME_STARTS], err) ||
        !move_to_body(writer, &writer->index, err) || !move_to_body(writer, &parts[SECTION_QUALITIES], err) ||
        !move_to_body(writer, &parts[SECTION_TOPOLOGY], err) || !move_to_body(writer, &parts[SECTION_NAMES], err) ||
        !add_to_body(writer, summary->warnings.texts.data, header.warnings_size, err))
        return NULL;
    header.body_crc32 = writer->body_crc32;
    sha256_digest(&writer->body_sha256, sizeof header.body_sha256, header.body_sha256);
    if (!set_file_check_header(&header, NULL, file->size, err)) {
        error_fill(err, ERROR_INTERNAL, "", "a set's file came out wrong: %s", err->message);
        return NULL;
    }
    *key = set_file_key(&header);
    return draft_overwrite(file, 0, &header, sizeof header, err) ? file : NULL;
}
