#include "trace/compare.h"

#include "base/json/edit.h"
#include "base/json/parse.h"

/* The field that a line of this type is there for. */
static const char *main_field(const char *type)
{
    return text_equal(type, "diff") ? "patch" : text_equal(type, "call") ? "uri" : type;
}

/* One run has a line that the other lacks: a diff, or a whole step. */
static void blame_extra_line(struct arena *arena, struct divergence *divergence,
                             const struct json *old, const struct json *new)
{
    const char *old_type = json_get_text(old, "type");
    const char *new_type = json_get_text(new, "type");
    const bool in_new = text_equal(new_type, "diff") || text_equal(new_type, "input") ||
                        text_equal(new_type, "wire") || text_equal(old_type, "verdict") ||
                        (text_equal(old_type, "call") && !text_equal(new_type, "verdict"));
    const struct json *line = in_new ? new : old;
    const char *field = main_field(in_new ? new_type : old_type);

    if (!json_get(line, field))
        field = "type";
    divergence->type = in_new ? new_type : old_type;
    divergence->path = pointer_text(arena, POINTER(field));
    *(in_new ? &divergence->replayed : &divergence->recorded) = json_get(line, field);
    json_to_count(json_get(line, "step"), &divergence->step);
}

void blame_change(struct arena *arena, struct divergence *divergence, struct patch patch)
{
    const struct change *first = &patch.changes[0];

    /* When a call is newly refused, or newly accepted, the other fields only follow from that. */
    for (size_t i = 0; i < patch.count; i++) {
        if (pointer_within(patch.changes[i].path, POINTER("result", "ok")))
            first = &patch.changes[i];
    }
    divergence->path = pointer_text(arena, first->path);
    divergence->recorded = first->old;
    divergence->replayed = first->value;
}

static void blame_field(struct arena *arena, struct divergence *divergence, const struct json *old,
                        const struct json *new)
{
    const struct patch patch =
        patch_between(arena, json_without(arena, old, "hash"), json_without(arena, new, "hash"));

    if (patch.count == 0) {
        /* The same values in other bytes: something other than deskproof wrote the line. */
        divergence->path = "/hash";
        divergence->recorded = json_get(old, "hash");
        divergence->replayed = json_get(new, "hash");
        return;
    }

    blame_change(arena, divergence, patch);
}

static struct divergence *explain(struct arena *arena, const struct trace_line *line,
                                  const char *bytes, size_t size)
{
    struct divergence *divergence = ARENA_NEW(arena, struct divergence);
    struct json_stop stop;
    const struct json *new = json_parse_start(arena, bytes, size, JSON_DEEPER, &stop);

    divergence->step = line->step;
    divergence->type = line->type;
    if (text_equal(line->type, json_get_text(new, "type")))
        blame_field(arena, divergence, line->fields, new);
    else
        blame_extra_line(arena, divergence, line->fields, new);
    return divergence;
}

/* Whether the line at `bytes` is only concluded from the others. */
static bool is_derived(const char *bytes, size_t size)
{
    static const char *const starts[] = { "{\"type\":\"input\"", "{\"type\":\"wire\"",
                                          "{\"type\":\"verdict\"", "{\"type\":\"end\"" };

    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (size > strlen(starts[i]) && memcmp(bytes, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return false;
}

static struct divergence *first_difference(struct arena *arena, const struct trace *recorded,
                                           const struct buffer *replayed, bool skip_derived)
{
    const char *at = replayed->data;
    const char *end = at + replayed->size;

    for (size_t i = 0; i < recorded->line_count; i++) {
        const struct trace_line *line = &recorded->lines[i];

        if (skip_derived && is_derived(line->bytes, line->size))
            continue;
        while (skip_derived && is_derived(at, (size_t)(end - at)))
            at = (const char *)rawmemchr(at, '\n') + 1;
        if ((size_t)(end - at) < line->size || memcmp(at, line->bytes, line->size) != 0)
            return explain(arena, line, at, (size_t)(end - at));
        at += line->size;
    }
    return NULL;
}

const struct divergence *trace_compare(struct arena *arena, const struct trace *recorded,
                                       const struct buffer *replayed)
{
    struct divergence *first = first_difference(arena, recorded, replayed, false);

    if (!first || !(text_equal(first->type, "input") || text_equal(first->type, "wire") ||
                    text_equal(first->type, "verdict")))
        return first;

    const struct divergence *deeper = first_difference(arena, recorded, replayed, true);
    first->derived = !deeper;
    return deeper ? deeper : first;
}
