/* The `desktop` world: urirun's desktop://novnc routes, over the desktop interface. */
#pragma once

#include "world/world.h"

extern const struct rules desktop_rules;
extern const struct dialect desktop_dialect;
extern const struct fault_ops desktop_fault_ops;
extern const struct route desktop_routes[];
