#include "analysis/export/redact/state.h"

#include "analysis/export/redact/words.h"
#include "base/json/yaml.h"
#include "input/key.h"
#include "world/world.h"

static const struct json *find_keys(const struct json *mask, const struct json *value)
{
    const struct json *found = text_equal(json_get_text(mask, "*"), "key") ? value : NULL;

    JSON_EACH (it, mask)
        found = found ? found : find_keys(it.value, json_get(value, it.key));
    return found;
}

struct state_filter state_filter_of(struct arena *arena, const struct trace *trace)
{
    const struct world *world = world_of_trace(trace);
    const struct json *mask = world && world->redaction.state
                                  ? yaml_literal(arena, world->redaction.state)
                                  : &json_empty_object;

    return (struct state_filter){ arena, mask, .keys_left_down = find_keys(mask, trace->state) };
}

static const struct json *mask_below(const struct json *mask, const char *key)
{
    const struct json *any = json_get(mask, "*");

    return any || !key ? any : json_get(mask, key);
}

static const struct json *redact_key(const struct state_filter *filter, const struct json *value)
{
    size_t keysym = 0;
    size_t place = 0;

    json_to_count(value, &keysym);
    while (place < json_count(filter->keys_left_down) &&
           !json_equal(json_at(filter->keys_left_down, place), value))
        place++;
    return json_size(filter->arena, key_redacted((uint32_t)keysym, place));
}

static const struct json *filter_leaf(struct state_filter *filter, const char *kind,
                                      const struct json *value)
{
    if (text_equal(kind, "key"))
        return redact_key(filter, value);
    if (text_equal(kind, "name") && json_is(value, JSON_STRING)) {
        table_at(filter->arena, &filter->names, value->text);
        return value;
    }
    if (!json_is_set(value) || (text_equal(kind, "truth") && json_is(value, JSON_BOOL)))
        return value;
    return json_string(filter->arena, REDACTED);
}

static const struct json *filter_value(struct state_filter *filter, const struct json *mask,
                                       const struct json *value)
{
    struct arena *arena = filter->arena;
    struct json_builder kept = { 0 };

    if (!json_is_container(mask) || !json_is_container(value))
        return filter_leaf(filter, json_text(mask), value);
    JSON_EACH (it, value) {
        const struct json *below = mask_below(mask, it.key);

        if (below && it.key)
            table_at(arena, &filter->names, it.key);
        if (below)
            json_build(arena, &kept, it.key, filter_value(filter, below, it.value));
    }
    return json_is(value, JSON_ARRAY) ? json_built_array(arena, kept)
                                      : json_built_object(arena, kept, NULL);
}

const struct json *filter_state(struct state_filter *filter, const struct json *state)
{
    return filter_value(filter, filter->mask, state);
}

static bool filter_change(struct state_filter *filter, struct change *change)
{
    const struct json *mask = filter->mask;
    size_t depth = 0;

    while (depth < change->path.depth && json_is_container(mask))
        mask = mask_below(mask, change->path.keys[depth++]);
    if (!mask)
        return false;
    if (depth < change->path.depth) {
        /* All that shows of a change within a leaf is that there was one. */
        *change = (struct change){
            CHANGE_REPLACE, { change->path.keys, depth }, json_string(filter->arena, REDACTED), NULL
        };
        return true;
    }
    if (depth > 0)
        table_at(filter->arena, &filter->names, change->path.keys[depth - 1]);
    if (change->value)
        change->value = filter_value(filter, mask, change->value);
    return true;
}

struct patch filter_patch(struct state_filter *filter, const struct json *patch)
{
    struct patch kept = { 0 };

    JSON_EACH (it, patch) {
        struct change change = { 0 };

        if (change_from_json(filter->arena, it.value, &change) && filter_change(filter, &change))
            *ARENA_PUSH(filter->arena, kept.changes, kept.count) = change;
    }
    return kept;
}
