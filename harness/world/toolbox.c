#include "world/toolbox.h"

#include "base/json/edit.h"
#include "base/json/schema.h"
#include "world/uri.h"

static const struct json *schema_of(struct arena *arena, const struct route *route)
{
    const struct json *properties = &json_empty_object;
    struct texts required = { 0 };

    for (const struct arg *arg = route->args; arg->name; arg++) {
        properties = json_with(arena, properties, arg->name,
                               JSON_OBJECT(arena, { "description", json_string(arena, arg->about) },
                                           { "type", json_string(arena, "string") }));
        if (arg->kind != ARG_OPTIONAL)
            texts_add(arena, &required, arg->name);
    }
    return JSON_OBJECT(arena, { "additionalProperties", &json_false }, { "properties", properties },
                       { "required", json_strings(arena, required) },
                       { "type", json_string(arena, "object") });
}

const struct toolbox *toolbox_of(struct arena *arena, const struct world *world)
{
    struct toolbox *toolbox = ARENA_NEW(arena, struct toolbox);

    for (const struct route *const *table = world->tables; *table; table++) {
        for (const struct route *route = *table; route->uri; route++) {
            const struct tool tool = {
                .uri = route->uri,
                .name = uri_tool_name(arena, route->uri),
                .description = route->about,
                .schema = schema_of(arena, route),
                .route = route,
            };

            *table_at(arena, &toolbox->index, tool.uri) = toolbox->count;
            *table_at(arena, &toolbox->index, tool.name) = toolbox->count;
            *ARENA_PUSH(arena, toolbox->tools, toolbox->count) = tool;
        }
    }
    return toolbox;
}

const struct tool *toolbox_find(struct arena *arena, const struct toolbox *toolbox,
                                const char **uri, const struct json **payload)
{
    const size_t *index = table_find(&toolbox->index, *uri);

    if (!index) {
        *uri = uri_normalise(arena, *uri, payload);
        index = table_find(&toolbox->index, *uri);
    }
    if (!index)
        return NULL;
    *uri = toolbox->tools[*index].uri;
    return &toolbox->tools[*index];
}

const char *toolbox_nearest(const struct toolbox *toolbox, const char *wanted)
{
    struct nearest nearest = { .wanted = wanted };
    const char *uri = "";

    for (size_t i = 0; i < toolbox->count; i++) {
        const struct tool *tool = &toolbox->tools[i];
        const char *spelling = strstr(wanted, "://") ? tool->uri : tool->name;

        nearest_consider(&nearest, spelling);
        if (nearest.best == spelling)
            uri = tool->uri;
    }
    return uri;
}

/* What schema_of asks, read straight from the row, which is several times as quick. */
static bool plainly_fits(const struct route *route, const struct json *payload)
{
    size_t strings = 0;

    for (const struct arg *arg = route->args; arg->name; arg++) {
        if (json_is(json_get(payload, arg->name), JSON_STRING))
            strings++;
        else if (arg->kind != ARG_OPTIONAL)
            return false;
    }
    return json_is(payload, JSON_OBJECT) && payload->count == strings;
}

const struct json *tool_check(struct arena *arena, const struct tool *tool,
                              const struct json **payload)
{
    const char *violation = plainly_fits(tool->route, *payload)
                                ? NULL
                                : schema_violation(arena, tool->schema, *payload);

    if (violation)
        return refusal(arena, CODE_BAD_ARGUMENTS, "%s", violation);
    for (const struct arg *arg = tool->route->args; arg->name; arg++) {
        if (arg->kind != ARG_PATH && arg->kind != ARG_FOLDER)
            continue;

        const char *written = json_get_text(*payload, arg->name);
        const char *path = path_normalise(arena, written);
        if (!path || (!*path && arg->kind == ARG_PATH))
            return refusal(arena, CODE_BAD_ARGUMENTS,
                           "\"%s\" is %s, which %s; give a path such as notes/a.txt", arg->name,
                           text_quote(arena, written), path ? "names no file" : "holds \"..\"");
        if (!text_equal(path, written))
            *payload = json_with(arena, *payload, arg->name, json_string(arena, path));
    }
    return NULL;
}
