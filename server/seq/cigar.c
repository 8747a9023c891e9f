#include "base/put_text.h"
#include "seq/alignment.h"

struct alignment_counts cigar_count(const uint32_t *operations, size_t count)
{
    uint64_t all = 0, same = 0, gaps = 0, gap_opens = 0;
    enum operation_kind previous = OPERATION_SAME;

    for (size_t i = 0; i < count; i++) {
        const enum operation_kind kind = OPERATION_KIND(operations[i]);
        const uint64_t length = OPERATION_LENGTH(operations[i]), is_gap = kind >= OPERATION_INSERTION;

        /* Without branches, since the kinds follow no pattern. */
        all += length;
        same += length * (kind == OPERATION_SAME);
        gaps += length * is_gap;
        gap_opens += is_gap & (kind != previous);
        previous = kind;
    }
    return (struct alignment_counts){
        .length = all, .identities = same, .mismatches = all - same - gaps, .gaps = gaps, .gap_opens = gap_opens
    };
}

void cigar_write(const uint32_t *operations, size_t count, struct bytes *out)
{
    char *at = text_reserve(out, count * sizeof "1073741823=");

    if (!at)
        return;
    for (const uint32_t *next = operations; count--; next++) {
        uint64_t length = OPERATION_LENGTH(*next);

        for (; __builtin_expect(count && OPERATION_KIND(next[1]) == OPERATION_KIND(*next), false); count--)
            length += OPERATION_LENGTH(*++next);
        at = put_unsigned(at, length);
        *at++ = OPERATION_LETTERS[OPERATION_KIND(*next)];
    }
    text_commit(out, at);
}
