/* A trace as the rows of a timeline. A run has one for each step, and a capture one for each thing
 * that a connection did. Everything lives in the arena, and may point into the trace. */
#pragma once

#include "oracle/verdict.h"
#include "trace/stroke.h"

/* What one moment keeps of a text, and of each of its lists. */
#define MOST_CHARACTERS 4000
#define MOST_REMARKS 100

struct remark {
    const char *kind;
    const char *text;
    size_t conn;     /* 0 if it is not about one. */
    uint64_t time;   /* Of the connection's last packet. */
    uint32_t *typed; /* In place of `text`, characters that keys spell. */
    size_t typed_count;
};

struct remarks {
    struct remark *items;
    size_t count;
    size_t left_out;
};

/* The payload that one connection carried in one moment, by `enum side`. */
struct volume {
    size_t conn;
    size_t packets[2];
    size_t bytes[2];
    uint64_t first, last;
};

enum moment_kind {
    MOMENT_START,
    MOMENT_STEP,
    MOMENT_OPEN, /* This and the next three are a capture's. */
    MOMENT_WIRE,
    MOMENT_INPUT,
    MOMENT_CLOSE,
    MOMENT_END,
    MOMENT_CLEANUP,
};

struct moment {
    enum moment_kind kind;
    size_t index; /* In the story. A step's is one more than its number. */
    size_t conn;
    uint64_t time;
    const struct trace_line *last_line; /* Of its traffic. */
    const struct moment *next;          /* In a capture, of the same connection. */
    struct remarks notes;
    struct remarks input;
    struct remarks events;
    struct volume *volumes;
    size_t volume_count;
    struct failure *failures;
    size_t failure_count;
};

/* What a connection's input has left pressed. */
struct hands {
    struct typist typist;
    unsigned buttons;
    size_t x, y; /* Where a button last went down. */
};

struct peer {
    size_t conn;
    struct moment *opened;
    struct moment *ended;      /* NULL if it never did. */
    struct moment *latest;     /* Of its lines so far. */
    struct moment *last_input; /* In a capture. */
    uint64_t time;
    uint64_t input_time;
    struct hands hands;
};

struct timeline {
    struct arena *arena;
    const struct trace *trace;
    bool is_capture;
    struct moment **moments;
    size_t count;
    struct moment *end;
    struct peer **peers; /* In the order of their first lines. */
    size_t peer_count;
    struct table peer_places; /* By number, one more than the index. */
    struct moment **blamed;   /* The moment of each of the verdict's failures. */
};

/* `verdict` may be NULL. */
struct timeline *timeline_of(struct arena *arena, const struct trace *trace,
                             const struct verdict *verdict);

static inline struct moment *timeline_step(const struct timeline *timeline, size_t step)
{
    return timeline->moments[step + 1];
}

/* NULL if no connection has that number. */
struct peer *timeline_peer(const struct timeline *timeline, size_t conn);

/* What follows the `#` of a link to it. */
const char *moment_id(struct arena *arena, const struct moment *moment);

/* Its `text`, or what was `typed`. */
const char *remark_text(struct arena *arena, const struct remark *remark);

/* Gives the new remark; or NULL if the list is full, and then only counts it. */
struct remark *remarks_add(struct arena *arena, struct remarks *remarks, struct remark remark);
