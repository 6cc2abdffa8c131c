/* The `desktop` world on a real desktop: the remote back end, and the state that it leaves.
 *
 * Nothing tells a real screen's windows apart, so the front window's `lines` are all that OCR
 * reads. A session starts with one window, `screen`, for whatever is there already. */
#pragma once

#include "desktop/remote.h"
#include "world/world.h"

struct real_desktop {
    struct desktop desktop;
    struct remote remote;
    struct call *call;
};

/* Nothing needs to be freed. */
struct desktop *real_desktop_open(struct real_desktop *real, struct call *call);

/* Where a person can watch the session, or "". */
const char *real_desktop_page(struct call *call);

extern const struct real_backend desktop_real_backend;
