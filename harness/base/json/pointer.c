#include "base/json/pointer.h"

struct pointer pointer_extend(struct arena *arena, struct pointer pointer, const char *key)
{
    const char **keys = arena_take(arena, (pointer.depth + 1) * sizeof *keys);

    for (size_t i = 0; i < pointer.depth; i++)
        keys[i] = pointer.keys[i];
    keys[pointer.depth] = key;
    return (struct pointer){ keys, pointer.depth + (key != NULL) };
}

bool pointer_parse(struct arena *arena, const char *text, struct pointer *pointer)
{
    struct texts keys = { 0 };
    char *out = arena_take(arena, strlen(text) + 1);

    if (*text && *text != '/')
        return false;
    while (*text++ == '/') {
        texts_add(arena, &keys, out);
        for (; *text && *text != '/'; text++) {
            if (*text == '~' && (text[1] == '0' || text[1] == '1'))
                *out++ = *++text == '0' ? '~' : '/';
            else
                *out++ = *text;
        }
        *out++ = '\0';
    }
    *pointer = (struct pointer){ keys.items, keys.count };
    return true;
}

const char *pointer_text(struct arena *arena, struct pointer pointer)
{
    size_t size = 1;

    for (size_t i = 0; i < pointer.depth; i++)
        size += 1 + 2 * strlen(pointer.keys[i]);

    char *text = arena_take(arena, size);
    char *out = text;
    for (size_t i = 0; i < pointer.depth; i++) {
        *out++ = '/';
        for (const char *at = pointer.keys[i]; *at; at++) {
            if (*at == '~' || *at == '/') {
                *out++ = '~';
                *out++ = *at == '~' ? '0' : '1';
            } else {
                *out++ = *at;
            }
        }
    }
    *out = '\0';
    return text;
}

bool json_child_index(const struct json *container, const char *key, size_t *index)
{
    if (json_is(container, JSON_ARRAY))
        return text_to_count(key, index) && *index < container->count;
    return json_find(container, key, index);
}

const struct json *json_child(const struct json *container, const char *key)
{
    size_t index = 0;

    if (!json_is(container, JSON_ARRAY))
        return json_get(container, key);
    return text_to_count(key, &index) ? json_at(container, index) : NULL;
}

const struct json *json_lookup(const struct json *root, struct pointer pointer)
{
    for (size_t i = 0; root && i < pointer.depth; i++)
        root = root->type == JSON_OBJECT ? json_get(root, pointer.keys[i])
                                         : json_child(root, pointer.keys[i]);
    return root;
}
