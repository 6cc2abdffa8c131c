/* `input` lines as a person would tell them: typed text, chords and clicks. */
#pragma once

#include "report/viewer/story.h"
#include "trace/event.h"

/* Adds the event to `input`, as part of its last remark where it carries that on. */
void tell_input(struct arena *arena, struct remarks *input, struct peer *peer,
                const struct wire_event *event);
