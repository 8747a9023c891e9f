#include "score/aligned_range.h"

#include <string.h>

_Static_assert(RANGE_FLANK <= RANGE_BLOCK && RANGE_BLOCK + 2 * RANGE_MARGIN <= REPEATS_MOST_CODES, "a read must fit");

static void read_letters(struct aligned_range *range, uint32_t begin, uint32_t end)
{
    const struct strand strand = range->strand;
    const uint8_t u = strand.alphabet == SEQUENCE_DNA ? letter_code('U') : LETTER_PAD;
    uint8_t *codes = range->padded_codes + LONGEST_PERIOD;

    range->read_first = begin;
    range->read_count = end - begin;
    for (uint32_t at = begin; at < end; at++) {
        const uint8_t code = letter_code(strand.is_reverse ? letter_complement(strand.letters[strand.length - 1 - at])
                                                           : strand.letters[at]);

        codes[at - begin] = code == u ? letter_code('T') : code;
    }
    range->has_repeats = repeats_mark(strand.alphabet, codes, end - begin, range->marks);
}

/* Returns the CODE_BIT() of all of these letters, counted or not. */
static uint32_t count_letters(const struct aligned_range *range, uint32_t begin, uint32_t end, uint32_t *counts)
{
    uint32_t codes = 0;

    for (uint32_t i = begin - range->read_first; i < end - range->read_first; i++) {
        counts[aligned_range_code(range, i)] += aligned_range_counts(range, i);
        codes |= CODE_BIT(aligned_range_code(range, i));
    }
    return codes;
}

static void count_flank(struct aligned_range *range, uint32_t begin, uint32_t end)
{
    read_letters(range, begin, end);
    count_letters(range, begin, end, range->flank_counts);
}

void aligned_range_read_block(struct aligned_range *range)
{
    const uint32_t begin = range->block_end;

    range->block_end += MIN(range->end - begin, RANGE_BLOCK);
    read_letters(range, begin - MIN(begin - range->begin, RANGE_MARGIN),
                 range->block_end + MIN(range->end - range->block_end, RANGE_MARGIN));
}

void aligned_range_open(struct aligned_range *range, struct strand strand, uint32_t begin, uint32_t end)
{
    memset(range, 0, offsetof(struct aligned_range, padded_codes) + LONGEST_PERIOD);
    range->strand = strand;
    range->begin = range->next = range->block_end = begin;
    range->end = end;
    count_flank(range, begin - MIN(begin, RANGE_FLANK), begin);
    count_flank(range, end, end + MIN(strand.length - end, RANGE_FLANK));
    for (uint32_t at = begin; at < end; at = range->block_end) {
        aligned_range_read_block(range);
        range->codes |= count_letters(range, at, range->block_end, range->counts);
    }
    if (end - begin > RANGE_BLOCK) /* Otherwise the first block is still in hand. */
        range->block_end = begin;
}
