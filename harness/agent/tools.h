/* A world's tools, as agents are shown them. */
#pragma once

#include "world/toolbox.h"

/* The `tools` of an MCP `tools/list` result. */
const struct json *tools_for_mcp(struct arena *arena, const struct toolbox *toolbox);
