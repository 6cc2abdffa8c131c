/* The slow part of a call on a shared machine, done between steps so that calls on other machines
 * can go on. A world starts a task, a server polls it, and the call's own step finishes it: that
 * learns from the `clock` what the task has done, and does what is left, which is mostly nothing.
 */
#pragma once

#include "desktop/remote.h"

struct task {
    enum {
        TASK_NONE,
        TASK_SEND,
        TASK_WAIT,
        TASK_CLOSE,
    } kind;
    struct remote remote; /* With no listener, since no state may change between steps. */
    struct strokes strokes;
    struct wait wait;
    bool committed; /* It has sent input or begun to close, so its call has to become a step. */
};

/* Does what is due. Returns the milliseconds until more will be, or 0 once the step can be made. A
 * failure is left for the step to meet. */
size_t task_poll(struct task *task);
