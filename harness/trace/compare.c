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
    const bool in_new = text_equal(new_type, "diff") || text_equal(old_type, "verdict") ||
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

static const struct divergence *explain(struct arena *arena, const struct trace_line *line,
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
    divergence->derived = text_equal(divergence->type, "verdict");
    return divergence;
}

const struct divergence *trace_compare(struct arena *arena, const struct trace *recorded,
                                       const struct buffer *replayed)
{
    size_t at = 0;

    for (size_t i = 0; i < recorded->line_count; i++) {
        const struct trace_line *line = &recorded->lines[i];
        const size_t left = replayed->size - at;

        if (left < line->size || memcmp(replayed->data + at, line->bytes, line->size) != 0)
            return explain(arena, line, replayed->data + at, left);
        at += line->size;
    }
    return NULL;
}
