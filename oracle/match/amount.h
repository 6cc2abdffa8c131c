/* Whether text holds a number by value, however people write it. */
#pragma once

#include <stdbool.h>

/* The value is `digits` times ten to `exponent`. Decimal, so that nothing is rounded. */
struct amount {
    char digits[40]; /* With no zeros at either end, so zero has none. */
    long exponent;
    bool negative;
    const char *unit; /* See unit_named; NULL if none is written. */
};

/* Reads a text that holds just one number, such as "1 480 000 PLN". With `point_is_decimal`,
 * "1.125" is not 1125. */
bool amount_parse(const char *text, bool point_is_decimal, struct amount *amount);

/* A number with no currency will do, and one next to another currency will not. */
bool holds_amount(const char *text, const struct amount *wanted);
