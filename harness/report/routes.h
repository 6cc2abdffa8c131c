/* A world's reference page, in Markdown. */
#pragma once

#include "world/toolbox.h"

void write_route_reference(struct buffer *out, struct arena *arena, const struct world *world);
