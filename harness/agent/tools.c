#include "agent/tools.h"

const struct json *tools_for_mcp(struct arena *arena, const struct toolbox *toolbox)
{
    struct json_builder tools = { 0 };

    for (size_t i = 0; i < toolbox->count; i++) {
        const struct tool *tool = &toolbox->tools[i];

        json_build(arena, &tools, NULL,
                   JSON_OBJECT(arena, { "name", json_string(arena, tool->name) },
                               { "title", json_string(arena, tool->uri) },
                               { "description", json_string(arena, tool->description) },
                               { "inputSchema", tool->schema },
                               { "annotations",
                                 JSON_OBJECT(arena, { "readOnlyHint",
                                                      json_bool(tool_only_reads(tool)) }) }));
    }
    return json_built_array(arena, tools);
}
