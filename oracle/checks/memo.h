/* What tests made of the parts of large lists.
 *
 * A list at one step shares nearly all its parts with the list at the step before. So a check that
 * looks through a long list at every step need only look at what is new. */
#pragma once

#include "oracle/checks/test.h"

typedef enum outcome judge_items(const struct subject *subject, const struct test *test,
                                 const struct json *items);

/* What `judge` makes of `items`, a container that must last as long as the subject's memo. It is
 * called only if the answer is not known. A test must always come with the same `judge`. */
enum outcome memo_judge(const struct subject *subject, const struct test *test,
                        const struct json *items, judge_items *judge);

/* Fills in the two parts of a container that is large enough for them to be worth remembering. */
bool memo_halve(const struct json *items, struct json halves[2]);
