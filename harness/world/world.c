#include "world/world.h"

#include "base/json/edit.h"
#include "base/json/keys.h"
#include "base/json/shape.h"
#include "base/json/yaml.h"
#include "world/desktop/desktop_world.h"
#include "world/dvv/dvv.h"
#include "world/external/external.h"
#include "world/office/office.h"
#include "world/vm/vm.h"

const struct world *const worlds[] = { &vm_world,  &office_world,   &desktop_world,
                                       &dvv_world, &external_world, NULL };

const struct world *world_named(struct arena *arena, const char *name, struct error *err)
{
    struct texts names = { 0 };

    for (const struct world *const *world = worlds; *world; world++) {
        if (text_equal_any_case((*world)->name, name))
            return *world;
        texts_add(arena, &names, (*world)->name);
    }
    (void)bad_input(err, "there is no world %s; %s", text_quote(arena, name),
                    keys_hint(arena, name, names));
    return NULL;
}

bool world_open(struct arena *arena, const struct world *world, const struct json *state,
                struct state_editor *editor, struct error *err)
{
    *editor = (struct state_editor){
        .arena = arena,
        .state = shape_conform(arena, yaml_literal(arena, world->shape), state, "state", err),
    };
    if (!editor->state || !world->prepare(editor, err))
        return false;
    editor->patch = (struct patch){ 0 };
    return true;
}

const struct json *world_first_state(struct arena *arena, const struct world *world,
                                     const struct json *changes, struct error *err)
{
    const struct json *state = yaml_literal(arena, world->first_state);
    struct state_editor editor;

    if (json_is_set(changes))
        state = json_merge(arena, state, changes);
    return world_open(arena, world, state, &editor, err) ? editor.state : NULL;
}

static const char *arg_shape(const struct arg *arg)
{
    if (arg->kind == ARG_LIST || arg->kind == ARG_OBJECT)
        return "any";
    if (arg->kind == ARG_BOOLEAN)
        return "boolean";
    return arg_is_text(arg) ? "text" : "number";
}

static const struct json *route_shapes(struct arena *arena, const struct route *route)
{
    const struct json *text = json_string(arena, "text");
    const struct json *payload = &json_empty_object;
    const struct json *result = yaml_literal(arena, route->returns);

    for (const struct arg *arg = route->args; arg->name; arg++)
        payload = json_with(arena, payload, arg->name, json_string(arena, arg_shape(arg)));
    result = json_with(arena, result, "ok", json_string(arena, "boolean"));
    result = json_with(arena, json_with(arena, result, "code", text), "error", text);
    return JSON_OBJECT(arena, { "payload", payload }, { "result", result });
}

const struct json *world_shapes(struct arena *arena, const struct world *world,
                                const struct json *first_state)
{
    const struct json *state = yaml_literal(arena, world->shape);
    const struct json *item = shape_item(json_get(state, world->fixed_keys));
    const struct json *fixed = NULL;
    const struct json *routes = NULL;

    JSON_EACH (it, json_get(first_state, world->fixed_keys))
        fixed = json_with(arena, fixed, it.key, item);
    if (fixed)
        state = json_with(arena, state, world->fixed_keys, fixed);
    for (const struct route *const *table = world->tables; *table; table++) {
        for (const struct route *route = *table; route->uri; route++)
            routes = json_with(arena, routes, route->uri, route_shapes(arena, route));
    }
    return JSON_OBJECT(arena, { "routes", routes }, { "state", state });
}
