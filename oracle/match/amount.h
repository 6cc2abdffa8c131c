/* Finds a number in a text, however people write it. */
#pragma once

#include "oracle/match/span.h"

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

/* The first at or after `found->end`, with its sign, its scale and a currency that is beside it. */
bool find_amount(const char *text, bool point_is_decimal, struct span *found,
                 struct amount *amount);

/* Whether they measure the same: a number with no currency can be in any. */
bool amounts_share_unit(const struct amount *a, const struct amount *b);

bool amounts_are_equal(const struct amount *a, const struct amount *b);
