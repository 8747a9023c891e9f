#include "base/put_text.h"
#include "seq/alignment.h"

struct alignment_counts cigar_count(const uint32_t *operations, size_t count)
{
    uint64_t letters[4] = { 0 }, gap_opens = 0;
    enum operation_kind previous = OPERATION_SAME;

    for (size_t i = 0; i < count; i++) {
        const enum operation_kind kind = OPERATION_KIND(operations[i]);

        letters[kind] += OPERATION_LENGTH(operations[i]);
        gap_opens += kind >= OPERATION_INSERTION && kind != previous;
        previous = kind;
    }

    const uint64_t gaps = letters[OPERATION_INSERTION] + letters[OPERATION_DELETION];
    return (struct alignment_counts){ .length = letters[OPERATION_SAME] + letters[OPERATION_DIFFERENT] + gaps,
                                      .identities = letters[OPERATION_SAME],
                                      .mismatches = letters[OPERATION_DIFFERENT],
                                      .gaps = gaps,
                                      .gap_opens = gap_opens };
}

void cigar_write(const uint32_t *operations, size_t count, struct bytes *out)
{
    char *at = text_reserve(out, count * sizeof "1073741823=");

    if (!at)
        return;
    for (size_t i = 0; i < count;) {
        const enum operation_kind kind = OPERATION_KIND(operations[i]);
        uint64_t length = 0;

        for (; i < count && OPERATION_KIND(operations[i]) == kind; i++)
            length += OPERATION_LENGTH(operations[i]);
        at = put_unsigned(at, length);
        *at++ = OPERATION_LETTERS[kind];
    }
    text_commit(out, at);
}
