#include "base/put_text.h"

#include <math.h>

static const uint32_t powers_of_ten[] = { 1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000 };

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
