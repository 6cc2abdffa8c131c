/* The parts of one line of a trace, for the files that write a kind of line. Types and keys are the
 * program's own words, which need no escapes; inline, each costs one short copy. */
#pragma once

#include "base/json/write.h"
#include "trace/trace.h"

/* How every line ends: `,"hash":"<32 hex>"}` and a line feed. */
#define LINE_HASH_LEAD ",\"hash\":\""
#define LINE_SEAL_SIZE (sizeof LINE_HASH_LEAD - 1 + HASH_HEX_SIZE + 3)

static inline void line_add_between(struct buffer *out, const char *before, const char *word,
                                    const char *after)
{
    const size_t sizes[] = { strlen(before), strlen(word), strlen(after) };
    char *room = buffer_room(out, sizes[0] + sizes[1] + sizes[2]);

    memcpy(room, before, sizes[0]);
    memcpy(room + sizes[0], word, sizes[1]);
    memcpy(room + sizes[0] + sizes[1], after, sizes[2]);
    out->size += sizes[0] + sizes[1] + sizes[2];
}

static inline void line_add_key(struct buffer *out, const char *key)
{
    line_add_between(out, ",\"", key, "\":");
}

static inline void line_add_count(struct buffer *out, const char *key, uint64_t count)
{
    line_add_key(out, key);
    buffer_add_count(out, count);
}

/* These two add nothing for NULL. */

static inline void line_add_text(struct buffer *out, const char *key, const char *text)
{
    if (!text)
        return;
    line_add_key(out, key);
    json_write_text(out, text);
}

static inline void line_add_value(struct buffer *out, const char *key, const struct json *value)
{
    if (!value)
        return;
    line_add_key(out, key);
    json_write(out, value);
}

/* Returns the line's start, for line_seal. `step` may be NO_STEP. */
static inline size_t line_begin(struct buffer *out, const char *type, size_t step)
{
    const size_t start = out->size;

    line_add_between(out, "{\"type\":\"", type, "\"");
    if (step != NO_STEP)
        line_add_count(out, "step", step);
    return start;
}

/* Ends the line with its hash. */
void line_seal(struct buffer *out, size_t start);

/* Whether a line, with its line feed, ends in the hash of the rest of it. */
bool line_is_sealed(const char *line, size_t size);
