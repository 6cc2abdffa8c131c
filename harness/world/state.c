#include "world/state.h"

#include <assert.h>

#include "base/json/edit.h"

static void apply(struct state_editor *editor, enum change_op op, struct pointer path,
                  const struct json *value)
{
    struct change *change = ARENA_PUSH(editor->arena, editor->patch.changes, editor->patch.count);

    *change = (struct change){ .op = op, .path = path, .value = value };
    editor->state = change_apply(editor->arena, editor->state, change);
    assert(editor->state);
}

void state_set(struct state_editor *editor, struct pointer path, const struct json *value)
{
    const struct json *old = json_lookup(editor->state, path);

    if (!json_equal(old, value))
        apply(editor, old ? CHANGE_REPLACE : CHANGE_ADD, pointer_extend(editor->arena, path, NULL),
              value);
}

void state_append(struct state_editor *editor, struct pointer list, const struct json *value)
{
    const char *index =
        text_numbered(editor->arena, "", json_count(json_lookup(editor->state, list)));

    apply(editor, CHANGE_ADD, pointer_extend(editor->arena, list, index), value);
}

void state_remove(struct state_editor *editor, struct pointer path)
{
    apply(editor, CHANGE_REMOVE, pointer_extend(editor->arena, path, NULL), NULL);
}

static const struct json *with_note(struct arena *arena, const struct json *notes,
                                    struct pointer path, const struct json *value)
{
    const char *key = path.keys[0];

    if (path.depth > 1)
        value = with_note(arena, json_get(notes, key),
                          (struct pointer){ path.keys + 1, path.depth - 1 }, value);
    return value ? json_with(arena, notes, key, value) : json_without(arena, notes, key);
}

void state_note(struct state_editor *editor, struct pointer path, const struct json *value)
{
    editor->notes = with_note(editor->arena, editor->notes, path, value);
}

const char *state_next_id(struct state_editor *editor, const char *counter, const char *prefix)
{
    const size_t number = json_get_count(editor->notes, counter) + 1;

    state_note(editor, POINTER(counter), json_size(editor->arena, number));
    return text_numbered(editor->arena, prefix, number);
}

void state_reserve_id(struct state_editor *editor, const char *counter, const char *prefix,
                      const char *id)
{
    size_t number = 0;

    if (text_starts(id, prefix) && text_to_count(id + strlen(prefix), &number) &&
        number > json_get_count(editor->notes, counter) && number < UINT32_MAX)
        state_note(editor, POINTER(counter), json_size(editor->arena, number));
}
