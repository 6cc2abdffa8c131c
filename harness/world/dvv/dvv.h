/* DeskVNC's `dvv` tools: many machines, driven by pixels, behind fences and leases. */
#pragma once

#include "world/world.h"

extern const struct world dvv_world;
extern const struct rules dvv_rules;
extern const struct dialect dvv_dialect;
