/* The matchers that read what a text says: how they are written, and what they find. */
#pragma once

#include "oracle/checks/test.h"

/* `holds` and its like, whose operand is the value. */
bool compile_held(const struct scope *scope, struct test *test);

/* `gives`, whose operand has the value under the name of its kind. */
bool compile_answer(const struct scope *scope, const struct json *shape, struct test *test);

/* The text that such a matcher reads in `value`; NULL if it has none. */
const char *text_to_read(struct arena *arena, const struct test *test, const struct json *value);

struct finding read_for(const struct subject *subject, const struct test *test, const char *text);
