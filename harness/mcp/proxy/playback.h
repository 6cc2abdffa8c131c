/* Looks up what a recorded server said, for `serve --from`. */
#pragma once

#include "engine/setup.h"

#define CODE_NOT_RECORDED "NOT_RECORDED"

/* Start with playback_open. One thread at a time uses it. */
struct playback {
    struct arena *arena;
    const struct trace *trace;
    const struct setup *setup;
    struct table index;
    struct queue *queues; /* The recorded answers to each distinct request. */
    size_t queue_count;
    size_t *masked; /* The queues whose requests hold secrets. */
    size_t masked_count;
    size_t misses;
};

/* How far one client has come. A zeroed struct is at the start. */
struct playback_cursor {
    struct arena arena;
    size_t *first;     /* For each queue, all before this were played. */
    bool *played;      /* For each step. */
    size_t position;   /* After the latest step that was played. */
    struct mask *mask; /* What the client has sent for the trace's markers; or NULL. */
};

void playback_cursor_release(struct playback_cursor *cursor);

bool playback_open(struct playback *playback, struct arena *arena, const struct trace *trace,
                   struct error *err);

/* Each recorded step is played once. Of several with the same call, that is the next one after
 * the latest played, so a read after a write sees the write. If there is none, returns NULL,
 * counts a miss and fills `err`. */
const struct trace_step *playback_call(struct playback *playback, struct playback_cursor *cursor,
                                       struct arena *arena, const char *name,
                                       const struct json *arguments, struct error *err);

/* The `exchange` line for any other request, or NULL. The last of several stays. */
const struct json *playback_exchange(struct playback *playback, struct playback_cursor *cursor,
                                     struct arena *arena, const char *method,
                                     const struct json *params);

/* The result of a step that playback_call gave, with its screenshot if that can be had. */
const struct json *playback_result(struct arena *arena, const struct playback *playback,
                                   const struct trace_step *step);
