/* The life of the driver's one connection: its time limits, its errors and the steps of its end. */
#pragma once

#include "drivers/remote/tap.h"

enum phase {
    PHASE_NONE,
    PHASE_CONNECTING,
    PHASE_CONNECTED,
    PHASE_RELEASING, /* Waits for the server to have taken all input, and the releases. */
    PHASE_ENDING,
    PHASE_CLOSED,
};

/* Start with only the first three set. */
struct connection {
    const struct client_kind *kind;
    struct outbox *outbox;
    int wake;

    enum phase phase;
    struct arena arena;
    const struct json *settings;
    struct address address;
    size_t timeout_ms;
    struct host *worker;
    struct progress progress;
    struct timing timing; /* As far as no answer has told of it. */
    struct tap tap;
    bool attached;

    /* Time stands still while stdout is full, since that is no fault of the server's. */
    deadline_t now;
    deadline_t last_tick;
    bool was_stalled;
    deadline_t alarm; /* The first time that connection_is_past was asked about in vain. */
    deadline_t deadline, starve_at, quiet_since;
    deadline_t connected_at, fed_at; /* The second is when the server's last bytes came. */
    deadline_t piece_at;             /* When the last piece of input was sent. */
    deadline_t stale_since;          /* When the screen was first wanted in vain, or 0. */
    bool screen_wanted;
    bool steady; /* The painting that follows the connection is over. */

    struct arena job_arena;
    bool close_asked, quitting;
    bool released; /* The last job is the one that closing gave. */
    const char *error;
};

/* A failure leaves it closed, with `error`. */
void connection_open(struct connection *connection, const struct json *request);

/* Does all that can be done without waiting. */
void connection_advance(struct connection *connection);

/* If it is not, the next advance is due by then. */
bool connection_is_past(struct connection *connection, deadline_t time);

/* For poll(2). */
int connection_patience(const struct connection *connection);

/* The request is copied. The last job must be done. */
void connection_give(struct connection *connection, enum job_kind kind, const struct json *request);

/* Whether the last job is done and on the wire; and whether its probe has been answered. */
bool connection_has_sent(const struct connection *connection);
bool connection_is_answered(const struct connection *connection);

/* For as long as a request is served. Returns whether the picture and the counts are up to date. */
bool connection_want_screen(struct connection *connection);
void connection_leave_screen(struct connection *connection);

/* Whether the library has handled every byte that has come. */
bool connection_is_caught_up(const struct connection *connection);

/* Whether it has been waiting a while for the rest of a message, and so can send no input. */
bool connection_is_stuck(const struct connection *connection);

/* These start its end, which takes less than a second. */
void connection_close(struct connection *connection);
void connection_quit(struct connection *connection); /* A replay too is then given no more time. */
void connection_fail(struct connection *connection, const char *stage, const char *reason);
void connection_time_out(struct connection *connection, const char *stage, size_t milliseconds);

/* Once it is closed. False if the library's thread is stuck, and so still needs it all. */
bool connection_release(struct connection *connection);
