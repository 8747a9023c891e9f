/* Stored sets: a file either is refused as damaged, or can be read in every way without leaving it. */
#include "kinds/sequence_field.h"
#include "store/datasets/set_file.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/reading.h"

/* The header's members up to its hash. */
#define COUNTS_BYTES offsetof(struct set_file_header, body_sha256)

static void use_set(const struct sequence_set *set)
{
    struct bytes text = { 0 };
    struct error err;
    uint64_t record;

    describe_set(set, &text);
    bytes_free(&text);
    for (uint64_t i = 0; i < set->count; i++)
        if (set_file_find(set, sequence_id(set, i), &record))
            REQUIRE(strcmp(sequence_id(set, record), sequence_id(set, i)) == 0);
    if (set->type != SEQUENCE_TEXT && !sequence_field_check_dna(set, "target", "it must be", &err))
        require_clear_refusal(&err);
}

/* Takes over `file`, which is exactly `size` bytes, so that ASan sees any read past it. */
static void load(void *file, size_t size)
{
    struct error err = { 0 };
    struct sequence_set *set = set_file_load(file, size, &err);

    if (set) {
        use_set(set);
        REQUIRE(set_file_check_sum(file, &err) || err.code == ERROR_DAMAGED);
    } else {
        REQUIRE(err.code == ERROR_DAMAGED && err.message[0]);
    }
    sequence_set_release(set);
    free(file);
}

/* The input is loaded as it is, and again as a header's counts followed by a body. The rest of that header is made to
 * agree, since mutations would hardly ever keep a histogram and a file's size right. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < COUNTS_BYTES)
        return 0;
    load(memcpy(malloc(size), data, size), size);

    const size_t body_size = size - COUNTS_BYTES, file_size = sizeof(struct set_file_header) + body_size;
    struct set_file_header *header = calloc(1, file_size);

    memcpy(header, data, COUNTS_BYTES);
    memcpy(header + 1, data + COUNTS_BYTES, body_size);
    header->histogram[header->body_crc32 % 256] = header->letter_count;
    header->warnings_size += file_size - set_file_layout(header).size;
    load(header, file_size);
    return 0;
}
