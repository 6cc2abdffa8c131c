/* `input` lines as a person would tell them: typed text, chords and clicks. */
#pragma once

#include "report/viewer/timeline.h"
#include "trace/event.h"

/* Takes an event of any kind. Input is added, as part of the last entry where it carries that on.
 */
void tell_input(struct arena *arena, struct entries *input, struct peer *peer,
                const struct wire_event *event);
