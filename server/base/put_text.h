/* Text written straight into reserved room, for rows that come by the million: one check of capacity a row.
 *
 * Each put function writes at `at` and returns where it stopped. */
#pragma once

#include <endian.h>

#include "base/bytes.h"

/* Room for `most` bytes after the end of `out`, or NULL. Nothing else may touch `out` before text_commit(). */
static inline char *text_reserve(struct bytes *out, size_t most)
{
    char *room = bytes_extend(out, most);

    if (room)
        out->size -= most;
    return room;
}

static inline void text_commit(struct bytes *out, const char *end)
{
    out->size = (size_t)(end - (const char *)out->data);
}

#define put_literal(at, literal) ((char *)memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)

/* No number below takes more than this. */
#define NUMBER_TEXT_BYTES 32

/* A value from 10 to 99,999,999: its eight digits are split out side by side, one in each byte. */
static inline char *put_eight_digits(char *at, uint64_t value)
{
    const uint64_t fours = value / 10000 | value % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f, twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f, digits = tens | (twos - 10 * tens) << 8;
    const unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;

    memcpy(at, &(uint64_t){ htole64((digits | 0x3030303030303030) >> 8 * zeros) }, sizeof digits);
    return at + sizeof digits - zeros;
}

/* It may write up to NUMBER_TEXT_BYTES, however short the number is. */
static inline char *put_unsigned(char *at, uint64_t value)
{
    char *end = at + 1;

    if (value >= 10 && value < 100000000)
        return put_eight_digits(at, value);
    for (uint64_t bound = 10; value >= bound && end - at < 20; bound *= 10)
        end++;
    for (char *digit = end; digit > at; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

/* `value` / 10^`decimals`, with that many decimals, from 1 to 9. */
char *put_decimal(char *at, int64_t value, unsigned decimals);

/* `thousandths` / 1000 exactly, without trailing zeros. */
static inline char *put_thousandths(char *at, int64_t thousandths)
{
    if (thousandths >= 0 && thousandths % 1000 == 0)
        return put_unsigned(at, (uint64_t)thousandths / 1000);
    at = put_decimal(at, thousandths, 3);
    while (at[-1] == '0')
        at--;
    return at - (at[-1] == '.');
}

/* A finite value of 0 or more to so many digits, from 2 to 9, as in 1.25e-07. Below 1e-300 it is 0.0. */
char *put_scientific(char *at, double value, unsigned digits);
