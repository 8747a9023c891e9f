/* A form's body: any bytes give parts or a clear error, and the same however they are cut. The first line of the input
 * is the Content-Type. */
#include "seqio/lines.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text_view body = { data, size };
    const struct text_view type = span_take_line(&body);
    char *media_type = strndup((const char *)type.data, type.size);
    struct bytes whole = form_outcome(media_type, body, SIZE_MAX);
    const size_t chunks[] = { 1, 2 + size % 97 };

    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        struct bytes cut = form_outcome(media_type, body, chunks[i]);

        REQUIRE(cut.size == whole.size && memcmp(cut.data, whole.data, cut.size) == 0);
        bytes_free(&cut);
    }
    REQUIRE(whole.data[0] == '[' || span_starts_with((struct text_view){ whole.data, whole.size }, "unreadable: "));
    bytes_free(&whole);
    free(media_type);
    return 0;
}
