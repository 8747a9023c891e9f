/* For each query and span, how many q-grams of the query, no two of which overlap, occur nowhere in the span.
 *
 * A table has a row for each q-gram, and in it a bit for each of QGRAM_GROUP spans. The counts are sliced into planes
 * of bits likewise, so one operation works on many spans. -DWIDE=1 gives a work-item a whole row, for a CPU. */
#include "letters.h"
#include "scan/layout.h"

#define ROW_WORDS (QGRAM_GROUP / 32)

#if WIDE
typedef uint8 bits;
#define PARTS 1
#define set_bits(word, mask) (*(word) |= (mask))
#else
typedef uint bits;
#define PARTS ROW_WORDS
#define set_bits atomic_or
#endif

/* Marks those that end from `begin` to `end`. */
INLINE void mark_span(global const uchar *letters, uint begin, uint end, uint q, global uint *column, uint bit)
{
    const uint mask = (1u << 2 * q) - 1;
    uint qgram = 0, run = 0;

    for (uint at = begin - min(begin, q - 1); at < end; at++) {
        qgram = (qgram << 2 | QGRAM_DIGIT(letters[at])) & mask;
        run = QGRAM_IS_BASE(letters[at]) ? run + 1 : 0;
        if (run >= q)
            set_bits(column + qgram * ROW_WORDS, bit);
    }
}

/* `tables` is zero at first. A work-item takes a group of spans if it is WIDE, and else a piece of one span. */
kernel void mark_qgrams(global const uchar *letters, global const uint2 *spans, uint first_span, uint span_count,
                        uint q, global uint *tables)
{
    const uint item = get_global_id(0), pieces = WIDE ? 1 : QGRAM_PIECES, piece = item % pieces;
    const uint first = WIDE ? item * QGRAM_GROUP : item / pieces;

    for (uint index = first; index < min(first + (WIDE ? QGRAM_GROUP : 1), span_count); index++) {
        const uint2 span = spans[first_span + index];
        const uint length = (span.y + pieces - 1) / pieces;

        mark_span(letters + span.x, piece * length, min((piece + 1) * length, span.y), q,
                  tables + ((size_t)(index / QGRAM_GROUP) << 2 * q) * ROW_WORDS + index % QGRAM_GROUP / 32,
                  1u << index % 32);
    }
}

/* Each span takes the first absent q-gram that starts after the last one that it took, which gives the most. A query's
 * q-grams lie from `starts[query]` to the next start, and are padded to a multiple of q with NO_QGRAM. `counts` is by
 * group, query and plane. */
kernel void count_absent(global const bits *tables, global const uint *qgrams, global const uint *starts,
                         uint query_count, uint group_count, uint q, uint plane_count, global bits *counts)
{
    const uint item = get_global_id(0) / PARTS, part = get_global_id(0) % PARTS, query = item % query_count;
    bits taken[MOST_Q], planes[MOST_QGRAM_PLANES], busy = 0;

    if (item / query_count >= group_count)
        return;
    tables += ((size_t)(item / query_count) << 2 * q) * PARTS + part;
    for (uint i = 0; i < q; i++)
        taken[i] = 0;
    for (uint plane = 0; plane < plane_count; plane++)
        planes[plane] = 0;

    for (uint at = starts[query]; at < starts[query + 1]; at += q) {
        for (uint i = 0; i < q; i++) {
            const uint qgram = qgrams[at + i];

            busy ^= taken[i];
            taken[i] = qgram == NO_QGRAM ? (bits)0 : ~(tables[qgram * PARTS] | busy);
            busy |= taken[i];
        }
        /* Those that are busy now took one in these q steps. */
        bits carry = busy;
        for (uint plane = 0; plane < plane_count; plane++) {
            planes[plane] ^= carry;
            carry &= ~planes[plane];
        }
    }
    for (uint plane = 0; plane < plane_count; plane++)
        counts[((size_t)item * plane_count + plane) * PARTS + part] = planes[plane];
}
