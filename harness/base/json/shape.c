#include "base/json/shape.h"

#include "base/json/keys.h"
#include "base/json/pointer.h"
#include "base/json/write.h"

enum shape_kind shape_kind(const struct json *shape)
{
    if (!shape)
        return SHAPE_UNKNOWN;
    if (shape->type == JSON_ARRAY)
        return SHAPE_LIST;
    if (shape->type == JSON_OBJECT)
        return shape->count == 1 && json_member_at(shape, 0)->key[0] == '<' ? SHAPE_MAP
                                                                            : SHAPE_RECORD;
    if (text_equal(json_text(shape), "number"))
        return SHAPE_NUMBER;
    return text_equal(json_text(shape), "boolean") ? SHAPE_BOOLEAN : SHAPE_TEXT;
}

const char *shape_kind_name(const struct json *shape)
{
    static const char *const names[] = {
        "anything", "text", "a number", "true or false", "a list", "an object", "an object",
    };

    return names[shape_kind(shape)];
}

static const struct json *unless_any(const struct json *shape)
{
    return text_equal(json_text(shape), "any") ? NULL : shape;
}

const struct json *shape_item(const struct json *shape)
{
    JSON_EACH (it, shape) {
        if (it.value != json_at(shape, 0))
            return NULL;
    }
    return unless_any(json_at(shape, 0));
}

static size_t field_name_size(const char *spelt)
{
    return strlen(spelt) - (text_ends(spelt, "|null") ? strlen("|null") : 0);
}

bool shape_child(const struct json *shape, const char *key, const struct json **child)
{
    const enum shape_kind kind = shape_kind(shape);
    size_t index = 0;

    *child = kind == SHAPE_RECORD ? NULL : shape_item(shape);
    JSON_EACH (it, kind == SHAPE_RECORD ? shape : NULL) {
        if (field_name_size(it.key) == strlen(key) && text_starts(it.key, key))
            *child = it.value;
    }
    if (kind == SHAPE_LIST)
        return text_to_count(key + (key[0] == '-'), &index);

    const bool exists = kind == SHAPE_UNKNOWN || kind == SHAPE_MAP || *child != NULL;
    *child = unless_any(*child);
    return exists;
}

struct texts shape_fields(struct arena *arena, const struct json *shape)
{
    struct texts fields = { 0 };

    JSON_EACH (it, shape_kind(shape) == SHAPE_RECORD ? shape : NULL)
        texts_add(arena, &fields, arena_strndup(arena, it.key, field_name_size(it.key)));
    return fields;
}

static const struct json *empty_value(struct arena *arena, const struct json *shape)
{
    switch (shape_kind(shape)) {
    case SHAPE_TEXT:
        return json_string(arena, "");
    case SHAPE_NUMBER:
        return json_number(arena, 0);
    case SHAPE_BOOLEAN:
        return &json_false;
    case SHAPE_LIST:
        return &json_empty_array;
    default:
        return &json_empty_object;
    }
}

static struct json *conform_record(struct arena *arena, const struct json *shape,
                                   const struct json *value, const char *name, struct error *err)
{
    const struct texts fields = shape_fields(arena, shape);
    struct json_builder filled = { 0 };
    const struct json *unused = NULL;

    JSON_EACH (it, value) {
        if (!shape_child(shape, it.key, &unused)) {
            (void)bad_value(err, it.value, "unknown key %s in %s; %s", text_quote(arena, it.key),
                            name, keys_hint(arena, it.key, fields));
            return NULL;
        }
    }
    for (size_t i = 0; i < fields.count; i++) {
        const struct json_member it = *json_member_at(shape, i);
        const char *key = fields.items[i];
        const struct json *field = json_get(value, key);

        if (!json_is_set(field) && text_ends(it.key, "|null"))
            field = &json_null;
        else
            field = shape_conform(arena, it.value, field ? field : empty_value(arena, it.value),
                                  arena_printf(arena, "%s.%s", name, key), err);
        if (!field)
            return NULL;
        json_build(arena, &filled, key, field);
    }
    return json_built_object(arena, filled, NULL);
}

static struct json *conform_items(struct arena *arena, const struct json *shape,
                                  const struct json *value, const char *name, struct error *err)
{
    struct json_builder filled = { 0 };

    JSON_EACH (it, value) {
        const char *key =
            it.key ? text_clip(arena, it.key, 80) : text_numbered(arena, "", it.index);
        const struct json *item = shape_conform(arena, shape_item(shape), it.value,
                                                arena_printf(arena, "%s[%s]", name, key), err);

        if (!item)
            return NULL;
        json_build(arena, &filled, it.key, item);
    }
    return value->type == JSON_ARRAY ? json_built_array(arena, filled)
                                     : json_built_object(arena, filled, NULL);
}

const struct json *shape_conform(struct arena *arena, const struct json *shape,
                                 const struct json *value, const char *name, struct error *err)
{
    if (value->type != empty_value(arena, shape)->type) {
        const bool quotable = shape_kind(shape) == SHAPE_TEXT && !json_is_container(value);

        (void)bad_value(err, value, "%s must be %s, not %s%s", name, shape_kind_name(shape),
                        json_type_name(value), quotable ? "; put it in quotes" : "");
        return NULL;
    }
    if (!json_is_container(value))
        return value;

    struct json *filled = shape_kind(shape) == SHAPE_RECORD
                              ? conform_record(arena, shape, value, name, err)
                              : conform_items(arena, shape, value, name, err);
    if (filled)
        filled->line = value->line;
    return filled;
}
