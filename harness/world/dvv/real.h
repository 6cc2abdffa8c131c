/* The dvv world on real desktops. Its hosts have no `screen` or `windows`, since nothing but their
 * pixels can be known. */
#pragma once

#include "world/dvv/limb.h"
#include "world/world.h"

extern const struct real_backend dvv_real_backend;

/* Makes the limb's desktop the real one, as the state and its notes know it. */
void real_limb_init(struct limb *limb);
