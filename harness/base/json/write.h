/* JSON in its canonical bytes: sorted keys, no spaces, the fewest escapes, and numbers in their
 * shortest exact form. NULL is written as null. */
#pragma once

#include "base/json/value.h"

void json_write(struct buffer *out, const struct json *value);

/* Writes `text` as a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
void json_write_text(struct buffer *out, const char *text);

/* The same with a colon after it. */
void json_write_key(struct buffer *out, const char *key);

/* The same values, indented for people. */
void json_write_indented(struct buffer *out, const struct json *value);

const char *json_to_text(struct arena *arena, const struct json *value);

/* The start of the value, short enough for a sentence. It costs the same for any size of value. */
const char *json_brief(struct arena *arena, const struct json *value);

/* The start of `text`, in quotes. */
const char *text_quote(struct arena *arena, const char *text);

/* Two values that differ, each as json_brief gives it, but from a little before the difference. */
struct contrast {
    const char *a;
    const char *b;
};

struct contrast json_contrast(struct arena *arena, const struct json *a, const struct json *b);
