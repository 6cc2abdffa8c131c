#include "world/store.h"

#include <assert.h>

#include "base/json/edit.h"

static void apply(struct store *store, enum change_op op, struct pointer path,
                  const struct json *value)
{
    struct change *change = ARENA_PUSH(store->arena, store->patch.changes, store->patch.count);

    *change = (struct change){ .op = op, .path = path, .value = value };
    store->state = change_apply(store->arena, store->state, change);
    assert(store->state);
}

void store_set(struct store *store, struct pointer path, const struct json *value)
{
    const struct json *old = json_lookup(store->state, path);

    if (!json_equal(old, value))
        apply(store, old ? CHANGE_REPLACE : CHANGE_ADD, pointer_extend(store->arena, path, NULL),
              value);
}

void store_append(struct store *store, struct pointer list, const struct json *value)
{
    const char *index =
        text_numbered(store->arena, "", json_count(json_lookup(store->state, list)));

    apply(store, CHANGE_ADD, pointer_extend(store->arena, list, index), value);
}

void store_remove(struct store *store, struct pointer path)
{
    apply(store, CHANGE_REMOVE, pointer_extend(store->arena, path, NULL), NULL);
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

void store_note(struct store *store, struct pointer path, const struct json *value)
{
    store->notes = with_note(store->arena, store->notes, path, value);
}

const char *store_next_id(struct store *store, const char *counter, const char *prefix)
{
    const size_t number = json_get_count(store->notes, counter) + 1;

    store_note(store, POINTER(counter), json_size(store->arena, number));
    return text_numbered(store->arena, prefix, number);
}

void store_reserve_id(struct store *store, const char *counter, const char *prefix, const char *id)
{
    size_t number = 0;

    if (text_starts(id, prefix) && text_to_count(id + strlen(prefix), &number) &&
        number > json_get_count(store->notes, counter) && number < UINT32_MAX)
        store_note(store, POINTER(counter), json_size(store->arena, number));
}
