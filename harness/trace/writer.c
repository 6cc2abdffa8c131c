#include "trace/writer.h"

#include "base/json/write.h"

static size_t begin_line(struct buffer *out, const char *type, size_t step)
{
    const size_t start = out->size;

    buffer_add_text(out, "{\"type\":\"");
    buffer_add_text(out, type);
    buffer_add_char(out, '"');
    if (step != NO_STEP) {
        buffer_add_text(out, ",\"step\":");
        buffer_add_count(out, step);
    }
    return start;
}

static void add_key(struct buffer *out, const char *key)
{
    buffer_add_char(out, ',');
    json_write_key(out, key);
}

static void add_field(struct buffer *out, const char *key, const struct json *value)
{
    if (!value)
        return;
    add_key(out, key);
    json_write(out, value);
}

static void add_text(struct buffer *out, const char *key, const char *text)
{
    if (!text)
        return;
    add_key(out, key);
    json_write_text(out, text);
}

void trace_seal_line(struct buffer *out, size_t start)
{
    const struct hash hash = hash_bytes(out->data + start, out->size - start);

    buffer_add_text(out, TRACE_HASH_LEAD);
    buffer_add(out, hash.hex, HASH_HEX_SIZE);
    buffer_add_text(out, "\"}\n");
}

void trace_write_header(struct buffer *out, const struct json *header)
{
    static const char *const order[] = {
        "world",  "world_version",   "scenario",   "seed",       "policy",
        "faults", "stop_on_refusal", "plan_error", "protocol",   "transparent",
        "tools",  "machines",        "redacted",   "start_time",
    };
    const size_t start = begin_line(out, "header", NO_STEP);

    add_text(out, "format", TRACE_FORMAT);
    add_key(out, "version");
    buffer_add_count(out, TRACE_VERSION);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        add_field(out, order[i], json_get(header, order[i]));
    add_field(out, "state", json_get(header, "state"));
    trace_seal_line(out, start);
}

void trace_write_call(struct buffer *out, size_t step, const struct trace_call *call)
{
    const size_t start = begin_line(out, "call", step);

    add_text(out, "uri", call->uri);
    add_field(out, "payload", call->payload);
    add_field(out, "refs", call->refs);
    add_text(out, "dead_ref", call->dead_ref);
    trace_seal_line(out, start);
}

void trace_write_diff(struct buffer *out, struct arena *arena, size_t step, const char *cause,
                      struct patch patch)
{
    const size_t start = begin_line(out, "diff", step);

    add_text(out, "cause", cause);
    add_key(out, "patch");
    patch_write(out, arena, patch);
    trace_seal_line(out, start);
}

void trace_write_line(struct buffer *out, const char *type, size_t step,
                      const struct json_member *fields, size_t count)
{
    const size_t start = begin_line(out, type, step);

    for (size_t i = 0; i < count; i++)
        add_field(out, fields[i].key, fields[i].value);
    trace_seal_line(out, start);
}

void trace_write_note(struct buffer *out, const char *type, const struct json *fields)
{
    const size_t start = begin_line(out, type, NO_STEP);

    JSON_EACH (it, fields) {
        if (!text_equal(it.key, "type") && !text_equal(it.key, "hash"))
            add_field(out, it.key, it.value);
    }
    trace_seal_line(out, start);
}

void trace_write_end(struct buffer *out, struct hash digest)
{
    const size_t start = begin_line(out, "end", NO_STEP);

    add_text(out, "digest", digest.hex);
    trace_seal_line(out, start);
}
