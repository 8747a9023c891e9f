/* For general passes: which letters match a needle's, and where a match may begin and end. */
#ifndef MATCH_STRETCH_H
#define MATCH_STRETCH_H

#include "letters.h"
#include "match/scan.h"

#define OUT_OF_LINE static __attribute__((noinline))

/* A needle with its letters at hand. */
struct pattern {
    global const uchar *letters, *masks;
    global const uint *classes; /* Only with NEEDLE_HAS_CLASSES. */
    uint number, length, flags;
    uint2 fixed;
    bool is_dna;
};

/* oclgrind cannot run an inlined function that returns a struct. */
INLINE void load_pattern(const struct scan *scan, uint number, struct pattern *pattern)
{
    const struct needle needle = scan->needles[number];
    const size_t word = 2 * (size_t)needle.first_block, blocks = (needle.length + NEEDLE_BLOCK - 1) / NEEDLE_BLOCK;

    *pattern = (struct pattern){ (global const uchar *)(scan->letters + word),
                                 (global const uchar *)(scan->masks + word),
                                 (global const uint *)(scan->letters + word + 2 * blocks),
                                 number,
                                 needle.length,
                                 needle.flags,
                                 fixed_ends(scan, needle),
                                 scan->launch.shape.is_dna };
}

INLINE bool letter_fits(const struct pattern *pattern, uint index, uchar byte)
{
    const uchar letter = pattern->letters[index], mask = pattern->masks[index];

    if (mask)
        return !((byte ^ letter) & mask);
    return pattern->is_dna ? bases_fit(letter, byte) : pattern->classes[index] >> letter_code(byte) & 1;
}

/* Whether `count` letters from `index` all match the text from `position`. */
INLINE bool letters_fit(struct scan *scan, const struct pattern *pattern, uint index, uint position, uint count)
{
    uint i = 0;

    while (i < count && letter_fits(pattern, index + i, scan->text[position + i]))
        i++;
    spend(scan, i + 1);
    return i == count;
}

/* Whether the UTF-8 character that holds this byte of the current record belongs in a word. Past ASCII all do but the
 * blocks of spaces, punctuation, symbols and emoji. Bytes that are not UTF-8 are taken for some other code's letters.
 */
OUT_OF_LINE bool is_word_character(const struct scan *scan, uint position)
{
    global const uchar *text = scan->text;
    uint first = position;

    if (text[position] < 0x80)
        return (uchar)((text[position] | 0x20) - 'a') < 26 || (uchar)(text[position] - '0') < 10 ||
               text[position] == '_';
    while (first > scan->record_begin && position - first < 3 && (text[first] & 0xc0) == 0x80)
        first--;
    const uint size = clz((uint)(uchar)~text[first]) - 24;
    if (size < 2 || size > 4 || position >= first + size || first + size > scan->record_end)
        return true;
    uint code = text[first] & 0x7f >> size;
    for (uint i = 1; i < size; i++) {
        if ((text[first + i] & 0xc0) != 0x80)
            return true;
        code = code << 6 | (text[first + i] & 0x3f);
    }
    if (code < 0xc0)
        return code == 0xaa || code == 0xb5 || code == 0xba;
    return !(code == 0xd7 || code == 0xf7 || (code >= 0x2000 && code < 0x2c00) || (code >= 0x3000 && code < 0x3005) ||
             (code >= 0x3008 && code < 0x3021) || code == 0xfeff || (code >= 0xff01 && code < 0xff10) ||
             (code >= 0xff1a && code < 0xff21) || (code >= 0x1f000 && code < 0x1fb00));
}

/* Positions here lie between letters, in the current record or at its ends. */
INLINE bool may_start(const struct scan *scan, const struct pattern *pattern, uint start)
{
    return start == scan->record_begin ||
           !(pattern->flags & NEEDLE_AT_START || (scan->launch.whole_words && is_word_character(scan, start - 1)));
}

INLINE bool may_end(const struct scan *scan, const struct pattern *pattern, uint end)
{
    return end == scan->record_end ||
           !(pattern->flags & NEEDLE_AT_END || (scan->launch.whole_words && is_word_character(scan, end)));
}

#endif
