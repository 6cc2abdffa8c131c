/* Stands between an MCP client, on stdio, and the server that `spec` starts. Every byte passes
 * unchanged, and a trace of the calls goes into `out`. */
#pragma once

#include "external/system.h"

/* Returns when the client leaves or a signal comes; call stop_watch first. Fails, with exit 3, if
 * the server does. */
bool proxy_serve(struct arena *arena, const struct system_spec *spec, const char *out,
                 struct error *err);
