/* Text written straight into reserved room, for rows that come by the million: one check of capacity a row.
 *
 * Each put function writes at `at` and returns where it stopped. */
#pragma once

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

/* For each number below 1,000, four bytes: its three digits, and how many of them are leading zeros. */
extern const char digit_triples[];

static inline char *put_below_thousand(char *at, uint64_t value)
{
    const char *triple = digit_triples + 4 * value;
    const size_t zeros = (uint8_t)triple[3];

    memcpy(at, triple + zeros, 4);
    return at + 3 - zeros;
}

static inline char *put_triple(char *at, uint64_t value)
{
    memcpy(at, digit_triples + 4 * value, 4);
    return at + 3;
}

char *put_million_or_more(char *at, uint64_t value);

/* It may write up to NUMBER_TEXT_BYTES, however short the number is. */
static inline char *put_unsigned(char *at, uint64_t value)
{
    if (value < 1000)
        return put_below_thousand(at, value);
    if (value < 1000000)
        return put_triple(put_below_thousand(at, (uint32_t)value / 1000), (uint32_t)value % 1000);
    return put_million_or_more(at, value);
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
