/* Sequence files: any bytes give a sound set or a clear error, and the same one however they are cut. */
#include <ctype.h>

#include "seqio/lines.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/reading.h"

#define MOST_UNZIPPED ((size_t)1 << 20)

static void require_sound_set(const struct sequence_set *set)
{
    uint64_t histogram[256] = { 0 }, longest = 0;

    REQUIRE(set->count && set->starts[0] == 0 && set->starts[set->count] == set->letter_count);
    for (uint64_t i = 0; i < set->count; i++) {
        const char *description = sequence_description(set, i);

        REQUIRE(set->type == SEQUENCE_TEXT || (sequence_length(set, i) && *sequence_id(set, i)));
        REQUIRE(description + strlen(description) + 1 == set->names + set->name_starts[i + 1]);
        longest = MAX(longest, sequence_length(set, i));
    }
    for (uint64_t i = 0; i < set->letter_count; i++) {
        REQUIRE(set->type == SEQUENCE_TEXT || isalpha(set->letters[i]) || set->letters[i] == '*');
        REQUIRE(!set->qualities || isgraph(set->qualities[i]));
        histogram[set->letters[i]]++;
    }
    for (uint64_t i = 0; set->topology && i < set->count; i++)
        REQUIRE(set->topology[i] <= 1);
    REQUIRE(longest == set->longest && memcmp(histogram, set->histogram, sizeof histogram) == 0);
    REQUIRE(set->letters[set->letter_count + SEQUENCE_SET_SLACK - 1] == 0);
}

static void read_whole_and_cut(const uint8_t *data, size_t size, enum read_as as, size_t chunk)
{
    struct byte_budget budget = { .name = "limit", .most = MOST_UNZIPPED };
    const struct read_options options = { .as = as, .budget = &budget };
    struct error err;
    struct sequence_set *set = sequence_set_read(data, size, &options, &err);
    struct bytes whole = { 0 };

    if (set) {
        require_sound_set(set);
        describe_set(set, &whole);
    } else {
        require_clear_refusal(&err);
        bytes_printf(&whole, "%s: %s", error_code_name(err.code), err.message);
    }
    budget.used = 0;

    /* Of two faults, a small chunk may meet the one in the text before the one in its compression. */
    struct bytes cut = reading_outcome(data, size, chunk, &options);
    if (set || err.code == ERROR_INVALID)
        REQUIRE(cut.size == whole.size && memcmp(cut.data, whole.data, cut.size) == 0);
    sequence_set_release(set);
    bytes_free(&whole);
    bytes_free(&cut);
}

/* The last three bytes are settings: the type, the chunks' size, and where to repeat a byte until it nearly fills a
 * fragment of a line, which short inputs would never do. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    size -= 3;

    const uint8_t type = data[size], chunk = data[size + 1], place = data[size + 2];
    const enum read_as as = type % 16 <= READ_TEXT ? (enum read_as)(type % 16) : READ_DETECT;
    struct bytes stretched = { 0 };

    if (type < 0xfc || place >= size) {
        read_whole_and_cut(data, size, as, 1 + (size_t)chunk);
        return 0;
    }
    bytes_append(&stretched, data, place);
    memset(bytes_extend(&stretched, LINE_FRAGMENT_BYTES - 64), data[place], LINE_FRAGMENT_BYTES - 64);
    bytes_append(&stretched, data + place, size - place);
    read_whole_and_cut(stretched.data, stretched.size, as, 1 + (size_t)chunk);
    bytes_free(&stretched);
    return 0;
}
