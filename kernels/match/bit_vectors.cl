/* A filter whose time does not depend on how selective a needle's parts are. Each lane holds the window of one needle
 * as bit vectors: Myers's for the edit distance, or Baeza-Yates and Gonnet's where no difference is allowed. The text
 * is read from right to left, so a window is met at its start. */
#include "match/scan.h"

#if GPU_FAMILY || VECTOR_BYTES == 16
#define LANES 4
#elif VECTOR_BYTES == 32
#define LANES 8
#else
#define LANES 16
#endif
typedef JOIN(uint, LANES) lanes;

/* Each step waits for the one before, so a CPU reads several parts of its chunk in turn. */
#define STREAMS (GPU_FAMILY ? 1 : 4)
#define WINDOW_CHUNK (GPU_FAMILY ? 512u : 16384u)
#define BLOCK_LETTERS 32 /* A lane has a bit for each, so matches are looked for once a block. */

enum window_form { WINDOW_EXACT, WINDOW_ONE_WORD, WINDOW_MANY_WORDS };

/* A column of the edit distance matrix, as the rows where it rises and falls. An exact window has only `rises`, for
 * the rows that match. */
struct column {
    lanes rises, falls;
};

INLINE lanes load_row(global const uint *table, uint word, uint row)
{
    global const uint *first = table + (word * WINDOW_ROWS + row) * WINDOW_LANES;

#if HAS_PTX
    return *(global const lanes *)first;
#else
    return JOIN(vload, LANES)(0, first);
#endif
}

/* Moves a word of the column on by one letter. `change` holds in bit 0 whether the row before the word rose or fell
 * from the last column, and gets the same for the word's own last row. */
INLINE void advance_column(struct column *column, lanes matches, struct column *change)
{
    const lanes vertical = matches | column->falls, open = matches | change->falls;
    const lanes horizontal = (((open & column->rises) + column->rises) ^ column->rises) | open;
    const lanes rose = column->falls | ~(horizontal | column->rises), fell = column->rises & horizontal;
    const lanes rose_before = (rose + rose) | change->rises, fell_before = (fell + fell) | change->falls;

    column->rises = fell_before | ~(vertical | rose_before);
    column->falls = rose_before & vertical;
    *change = (struct column){ rose >> 31, fell >> 31 };
}

/* Reads a letter, and returns 1 in each lane whose window starts there. `excess` is the distance less one more than is
 * allowed, so it is negative then. */
INLINE lanes read_letter(struct column *columns, lanes *excess, global const uint *table, uint words, uint code,
                         enum window_form form)
{
    struct column change = { 0, 0 };

    if (form == WINDOW_EXACT) {
        columns->rises = ((columns->rises + columns->rises) | 1) & load_row(table, 0, code);
        return columns->rises >> 31;
    }
    for (uint word = 0; word < words; word++)
        advance_column(columns + word, load_row(table, word, code), &change);
    *excess += change.rises - change.falls;
    return *excess >> 31;
}

INLINE bool has_any_bit(lanes bits)
{
#if LANES == 16
    const uint8 eight = bits.lo | bits.hi;
    const uint4 four = eight.lo | eight.hi;
#elif LANES == 8
    const uint4 four = bits.lo | bits.hi;
#else
    const uint4 four = bits;
#endif
    return (four.x | four.y | four.z | four.w) != 0;
}

INLINE void verify_block(struct scan *scan, global const uint *members, uint first_member, uint block, lanes starts)
{
    uint each[LANES];

    JOIN(vstore, LANES)(starts, 0, each);
#pragma nounroll
    for (uint lane = 0; lane < min((uint)LANES, scan->launch.shape.member_count - first_member); lane++)
        if (each[lane])
            verify_starts(scan, members[first_member + lane], block, each[lane]);
}

/* Looks for the LANES needles from `first_member` at the starts from `from`, a multiple of BLOCK_LETTERS, to `to`. */
INLINE void search_chunk(struct scan *scan, global const uint *tables, global const uint *members, uint first_member,
                         uint from, uint to, enum window_form form)
{
    const uint words = form == WINDOW_MANY_WORDS ? scan->launch.shape.window_words : 1, limit = scan->launch.limit;
    const uint stream_blocks = (to - from + STREAMS * BLOCK_LETTERS - 1) / (STREAMS * BLOCK_LETTERS);
    const uint lead_blocks = (scan->launch.shape.reach + BLOCK_LETTERS - 1) / BLOCK_LETTERS;
    global const uint *table = tables + (size_t)(first_member / WINDOW_LANES) * words * WINDOW_ROWS * WINDOW_LANES +
                               first_member % WINDOW_LANES;
    global const uchar *text = scan->text;
    struct column columns[STREAMS][MOST_WINDOW_WORDS];
    lanes excess[STREAMS];

#pragma unroll
    for (uint stream = 0; stream < STREAMS; stream++) {
        excess[stream] = ~scan->launch.max_differences;
        for (uint word = 0; word < words; word++) {
            const lanes window = load_row(table, word, WINDOW_CODES);

            columns[stream][word] = (struct column){ form == WINDOW_EXACT ? ~window : window, 0 };
            excess[stream] += popcount(window);
        }
    }
    for (uint number = stream_blocks + lead_blocks; number-- > 0;) {
        lanes starts[STREAMS] = { 0 }, any_starts = 0;
        uint blocks[STREAMS];

#pragma unroll
        for (uint stream = 0; stream < STREAMS; stream++)
            blocks[stream] = from + (stream * stream_blocks + number) * BLOCK_LETTERS;
#pragma nounroll
        for (int offset = BLOCK_LETTERS - 8; offset >= 0; offset -= 8) {
            ulong letters[STREAMS];

#pragma unroll
            for (uint stream = 0; stream < STREAMS; stream++)
                letters[stream] = load_word(text + min(blocks[stream], limit) + offset);
#if GPU_FAMILY
#pragma unroll
#else
#pragma nounroll
#endif
            for (int shift = 56; shift >= 0; shift -= 8)
#pragma unroll
                for (uint stream = 0; stream < STREAMS; stream++)
                    starts[stream] += starts[stream] + read_letter(columns[stream], excess + stream, table, words,
                                                                   letters[stream] >> shift & 31, form);
        }
#pragma unroll
        for (uint stream = 0; stream < STREAMS; stream++)
            any_starts |= starts[stream];
        if (number >= stream_blocks || !has_any_bit(any_starts))
            continue;
#pragma unroll
        for (uint stream = 0; stream < STREAMS; stream++)
            if (blocks[stream] < to)
                verify_block(scan, members, first_member, blocks[stream], starts[stream]);
    }
}

kernel void bit_vectors(SCAN_PARAMETERS, global const uint *tables, global const uint *members,
                        global const uchar *unused_1, global const uchar *unused_2)
{
    const uint begin = launch.begin / BLOCK_LETTERS * BLOCK_LETTERS;
    const uint vectors = (launch.shape.member_count + LANES - 1) / LANES;
    const ulong searches = (ulong)vectors * ((launch.end - begin + WINDOW_CHUNK - 1) / WINDOW_CHUNK);

    SCAN_BEGIN;
    for (ulong search; (search = next_turn(scan)) < searches && !scan->is_stopped;) {
        const uint from = begin + (uint)(search / vectors) * WINDOW_CHUNK, to = min(from + WINDOW_CHUNK, launch.end);
        const uint first_member = search % vectors * LANES;

        if (!launch.max_differences)
            search_chunk(scan, tables, members, first_member, from, to, WINDOW_EXACT);
        else if (launch.shape.window_words == 1)
            search_chunk(scan, tables, members, first_member, from, to, WINDOW_ONE_WORD);
        else
            search_chunk(scan, tables, members, first_member, from, to, WINDOW_MANY_WORDS);
    }
    scan_end(scan);
}
