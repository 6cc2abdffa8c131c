/* What was typed and clicked, in a form that is the same for any protocol and client: without key
 * releases, pointer moves, and the Shift or AltGr that only chooses a character. */
#pragma once

#include "trace/traffic.h"

enum actions_by {
    ACTIONS_BY_STEP, /* Without the clipboard, whose text RDP sends only when it is asked. */
    ACTIONS_BY_CONNECTION,
};

/* A list for each step, or for each of the traffic's connections, of {"typed"}, {"key"},
 * {"press","x","y"}, {"release","x","y"} and {"clipboard"}. The trace must have traffic. */
const struct json **actions_of(struct arena *arena, const struct trace *trace, enum actions_by by);
