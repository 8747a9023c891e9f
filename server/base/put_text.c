#include "base/put_text.h"

#include <math.h>

static const uint32_t powers_of_ten[] = { 1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000 };

/* clang-format off */
#define TEN(start, zeros) start "0" zeros start "1" zeros start "2" zeros start "3" zeros start "4" zeros \
                          start "5" zeros start "6" zeros start "7" zeros start "8" zeros start "9" zeros
#define HUNDRED(start, first_zeros, zeros) TEN(start "0", first_zeros) TEN(start "1", zeros) TEN(start "2", zeros) \
    TEN(start "3", zeros) TEN(start "4", zeros) TEN(start "5", zeros) TEN(start "6", zeros) TEN(start "7", zeros) \
    TEN(start "8", zeros) TEN(start "9", zeros)
#define FULL_HUNDRED(start) HUNDRED(start, "\0", "\0")

const char digit_triples[] = HUNDRED("0", "\2", "\1") FULL_HUNDRED("1") FULL_HUNDRED("2") FULL_HUNDRED("3")
    FULL_HUNDRED("4") FULL_HUNDRED("5") FULL_HUNDRED("6") FULL_HUNDRED("7") FULL_HUNDRED("8") FULL_HUNDRED("9");
/* clang-format on */

char *put_million_or_more(char *at, uint64_t value)
{
    uint16_t triples[7];
    size_t count = 0;

    for (; value >= 1000; value /= 1000)
        triples[count++] = value % 1000;
    for (at = put_below_thousand(at, value); count;)
        at = put_triple(at, triples[--count]);
    return at;
}

char *put_decimal(char *at, int64_t value, unsigned decimals)
{
    const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value, one = powers_of_ten[decimals];

    if (value < 0)
        *at++ = '-';
    /* The leading 1 keeps the fraction's zeros, and then gives way to the point. */
    char *const point = put_unsigned(at, magnitude / one), *const end = put_unsigned(point, one + magnitude % one);
    *point = '.';
    return end;
}

char *put_scientific(char *at, double value, unsigned digits)
{
    if (value < 1e-300)
        return put_literal(at, "0.0");

    int exponent = (int)floor(log10(value));
    int64_t mantissa = llround(value * pow(10, -exponent) * powers_of_ten[digits - 1]);

    if (mantissa >= powers_of_ten[digits]) {
        mantissa /= 10;
        exponent++;
    }
    at = put_decimal(at, mantissa, digits - 1);
    at = exponent < 0 ? put_literal(at, "e-") : put_literal(at, "e+");
    if (exponent > -10 && exponent < 10)
        *at++ = '0';
    return put_unsigned(at, (uint64_t)(exponent < 0 ? -exponent : exponent));
}
