#include "store/datasets/set_file.h"

#include <inttypes.h>
#include <nettle/sha2.h>
#include <zlib.h>

#include "seq/composition.h"
#include "store/files.h"

_Static_assert(sizeof(struct set_file_header) == SET_FILE_HEADER_BYTES, "the letters start on a page");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are mapped as they are");
_Static_assert(SEQUENCE_DNA == 0 && SEQUENCE_PROTEIN == 1 && SEQUENCE_TEXT == 2, "files hold these numbers");

#define FILE_SLACK 256
_Static_assert(SEQUENCE_SET_SLACK <= FILE_SLACK, "more slack takes a new version of the file");

/* No part is larger, so no sum of their sizes wraps. */
#define LARGEST_PART ((uint64_t)1 << 56)

#define refuse(err, ...) error_set(err, ERROR_DAMAGED, __VA_ARGS__)

struct set_file_layout set_file_layout(const struct set_file_header *header)
{
    struct set_file_layout layout;

    layout.starts = round_up(SET_FILE_HEADER_BYTES + header->letter_count + FILE_SLACK, sizeof(uint64_t));
    layout.name_starts = layout.starts + (header->count + 1) * sizeof(uint64_t);
    layout.index = layout.name_starts + (header->count + 1) * sizeof(uint64_t);
    layout.qualities = layout.index + header->count * sizeof(uint64_t);
    layout.topology = layout.qualities + (header->flags & SET_FILE_HAS_QUALITIES ? header->letter_count : 0);
    layout.names = layout.topology + (header->flags & SET_FILE_HAS_TOPOLOGY ? header->count : 0);
    layout.warnings = layout.names + header->names_size;
    layout.size = layout.warnings + header->warnings_size;
    return layout;
}

struct set_key set_file_key(const struct set_file_header *header)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    struct sha256_ctx hash;
    struct set_key key;

    sha256_init(&hash);
    sha256_update(&hash, sizeof *header, (const uint8_t *)header);
    sha256_digest(&hash, sizeof digest, digest);
    hex_write(key.text, digest, sizeof digest);
    return key;
}

/* Version 1 detected DNA by this test, so a set that passes it is protein only because its uploader said so. */
static bool was_declared_protein(const uint64_t histogram[256])
{
    uint64_t plain = 0, ambiguous = 0;

    for (int byte = 'A'; byte <= 'z'; byte++)
        *(strchr("ACGTUNacgtun", byte) ? &plain : &ambiguous) += histogram[byte];
    return !(composition_codes(histogram) & ~IUPAC_CODES) && plain >= 9 * ambiguous;
}

enum sequence_type set_file_type(const struct set_file_header *header)
{
    const bool is_mistyped = header->version == 1 && header->type == SEQUENCE_PROTEIN &&
                             composition_evidence(header->histogram).verdict == VERDICT_DNA &&
                             !was_declared_protein(header->histogram);

    return is_mistyped ? SEQUENCE_DNA : (enum sequence_type)header->type;
}

static bool header_is_sane(const struct set_file_header *header)
{
    const uint32_t known_flags =
        SET_FILE_IS_DATASET | SET_FILE_HAS_QUALITIES | (header->version >= 2 ? SET_FILE_HAS_TOPOLOGY : 0);
    uint64_t counted = 0;

    for (size_t i = 0; i < COUNT_OF(header->histogram); i++)
        if (__builtin_add_overflow(counted, header->histogram[i], &counted))
            return false;
    return header->type <= SEQUENCE_TEXT && !(header->flags & ~known_flags) && header->count >= 1 &&
           header->count <= (header->type == SEQUENCE_TEXT ? 1 : UINT32_MAX) && counted == header->letter_count &&
           (header->letter_count | header->names_size | header->warnings_size) < LARGEST_PART;
}

bool set_file_check_header(const struct set_file_header *header, const struct set_key *key, uint64_t size,
                           struct error *err)
{
    if (size < sizeof *header)
        return refuse(err, "it is cut short");
    if (key && strcmp(set_file_key(header).text, key->text) != 0)
        return refuse(err, "its header does not match its key");
    if (memcmp(header->magic, SET_FILE_MAGIC, sizeof header->magic) != 0)
        return refuse(err, "it is no sequence file of alignd's");
    if (header->version < 1 || header->version > SET_FILE_VERSION)
        return refuse(err, "it has format version %" PRIu32 ", and this alignd reads up to version %d", header->version,
                      SET_FILE_VERSION);
    if (!header_is_sane(header))
        return refuse(err, "its header holds impossible values");
    const uint64_t expected = set_file_layout(header).size;
    if (size != expected)
        return refuse(err, "it is %s: %" PRIu64 " bytes in place of %" PRIu64,
                      size < expected ? "cut short" : "too long", size, expected);
    return true;
}

bool set_file_check_sum(const void *file, struct error *err)
{
    const struct set_file_header *header = file;
    const uint64_t body_size = set_file_layout(header).size - sizeof *header;

    return crc32_z(0, (const uint8_t *)(header + 1), body_size) == header->body_crc32 ||
           refuse(err, "its content does not match its checksum");
}

static struct sequence_set members_of(const void *file)
{
    const struct set_file_header *header = file;
    const struct set_file_layout layout = set_file_layout(header);
    const uint8_t *base = file;
    struct sequence_set set = {
        .type = set_file_type(header),
        .is_dataset = header->flags & SET_FILE_IS_DATASET,
        .count = header->count,
        .letter_count = header->letter_count,
        .longest = header->longest,
        .letters = base + sizeof *header,
        .starts = (const uint64_t *)(base + layout.starts),
        .qualities = header->flags & SET_FILE_HAS_QUALITIES ? base + layout.qualities : NULL,
        .topology = header->flags & SET_FILE_HAS_TOPOLOGY ? base + layout.topology : NULL,
        .names = (const char *)base + layout.names,
        .name_starts = (const uint64_t *)(base + layout.name_starts),
    };

    memcpy(set.histogram, header->histogram, sizeof set.histogram);
    return set;
}

static bool starts_are_sound(const struct sequence_set *set)
{
    uint64_t longest = 0;

    for (uint64_t i = 0; i < set->count; i++) {
        if (set->starts[i + 1] <= set->starts[i] && set->type != SEQUENCE_TEXT)
            return false;
        longest = MAX(longest, sequence_length(set, i));
    }
    return set->starts[0] == 0 && set->starts[set->count] == set->letter_count && longest == set->longest;
}

static bool names_are_sound(const struct sequence_set *set, uint64_t size)
{
    for (uint64_t i = 0; i < set->count; i++) {
        const uint64_t first = set->name_starts[i], end = set->name_starts[i + 1];

        if (end <= first || end > size || set->names[end - 1] || !memchr(set->names + first, 0, end - 1 - first))
            return false;
    }
    return set->name_starts[0] == 0 && set->name_starts[set->count] == size;
}

static uint8_t is_no_letter(uint8_t byte)
{
    return ((uint8_t)((byte | 32) - 'a') >= 26) & (byte != '*');
}

static bool letters_are_sound(const uint8_t *letters, uint64_t count)
{
    enum { BLOCK = 256 }; /* A fixed count lets the compiler use vectors. */
    uint8_t flawed = 0;

    for (; count >= BLOCK; count -= BLOCK, letters += BLOCK)
        for (size_t i = 0; i < BLOCK; i++)
            flawed |= is_no_letter(letters[i]);
    for (size_t i = 0; i < count; i++)
        flawed |= is_no_letter(letters[i]);
    return !flawed;
}

bool set_file_check_structure(const void *file, struct error *err)
{
    const struct set_file_header *header = file;
    const struct sequence_set set = members_of(file);

    if (!starts_are_sound(&set))
        return refuse(err, "its table of sequences is out of order");
    if (!names_are_sound(&set, header->names_size))
        return refuse(err, "its table of names is out of order");
    if (set.type != SEQUENCE_TEXT && !letters_are_sound(set.letters, set.letter_count))
        return refuse(err, "it holds bytes that are no letters");
    if (header->warnings_size && set.names[header->names_size + header->warnings_size - 1])
        return refuse(err, "its last warning has no end");
    return true;
}

struct sequence_set *set_file_view(const void *file, void (*release)(void *storage), void *storage, struct error *err)
{
    const struct set_file_header *header = file;
    struct sequence_set view = members_of(file);

    if (header->warnings_size)
        bytes_append(&view.warnings.texts, view.names + header->names_size, header->warnings_size);
    view.warnings.count = header->warning_count;
    return sequence_set_create(&view, release, storage, err);
}

static void release_nothing(void *storage)
{
    (void)storage;
}

struct sequence_set *set_file_load(const void *file, size_t size, struct error *err)
{
    if (!set_file_check_header(file, NULL, size, err) || !set_file_check_structure(file, err))
        return NULL;
    return set_file_view(file, release_nothing, NULL, err);
}

static uint64_t first_not_below(const uint64_t *entries, uint64_t low, uint64_t high, uint64_t wanted)
{
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;

        if (entries[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_from(const struct sequence_set *set, const char *id, uint64_t least, uint64_t *record)
{
    const uint64_t *index = set->name_starts + set->count + 1;
    const uint64_t hash = crc32_z(0, (const uint8_t *)id, strlen(id));

    for (uint64_t first = least - least % SET_FILE_INDEX_RUN; first < set->count; first += SET_FILE_INDEX_RUN) {
        const uint64_t end = MIN(first + SET_FILE_INDEX_RUN, set->count);

        for (uint64_t at = first_not_below(index, first, end, hash << 32 | least); at < end && index[at] >> 32 == hash;
             at++) {
            *record = (uint32_t)index[at];
            if (*record < set->count && strcmp(sequence_id(set, *record), id) == 0)
                return true;
        }
    }
    return false;
}

bool set_file_find(const struct sequence_set *set, const char *id, uint64_t *record)
{
    return find_from(set, id, 0, record);
}

bool set_file_find_next(const struct sequence_set *set, uint64_t record, uint64_t *next)
{
    return find_from(set, sequence_id(set, record), record + 1, next);
}
