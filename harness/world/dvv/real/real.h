/* The dvv world on real desktops. Its hosts have no `screen` or `windows`, since nothing but their
 * pixels can be known. */
#pragma once

#include "world/dvv/limb.h"
#include "world/world.h"

extern const struct limb_back_end real_limbs;
extern const struct real_backend dvv_real_backend;

/* Parts of the back end. */
bool real_wait(struct limb *limb, const struct wait *wait, bool *settled, struct error *err);
bool real_send(struct limb *limb, struct strokes strokes, size_t *sent, struct error *err);
