/* The `desktop` world: urirun's desktop://novnc routes, over the desktop interface. */
#pragma once

#include "world/world.h"

extern const struct world desktop_world;
extern const struct hazards desktop_hazards;
