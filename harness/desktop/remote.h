/* The real back end of the desktop interface: one connection over VNC, WebSocket or RDP. All that
 * it knows comes through `outside`, so it is made anew for each call, and replays. */
#pragma once

#include "desktop/desktop.h"
#include "desktop/outside.h"

struct remote;

/* For a world that keeps these in its state. */
struct remote_listener {
    void (*on_status)(struct remote *remote);
    void (*on_clock)(struct remote *remote, const struct json *clock);
    void (*on_drop)(struct remote *remote);
};

/* A machine that is shared with a person opens in the background, has a clock, stops taking input
 * when the person comes, and may drop its connection, which is a refusal. On any other, each call
 * returns once the server has answered, and so fails on one that is dead or silent. */
struct sharing {
    bool is_shared;
    const struct remote_listener *listener; /* May be NULL. */
    struct screen_status start;             /* The driver's counts when the screen first stood. */
    size_t now_ms;                          /* Since the run began. */
    size_t takes;                           /* How often a person is known to have come. */

    /* What a task has done for this call already; see task.h. */
    size_t began_ms;
    size_t sent;
    bool settled;
    size_t read; /* One more than the changes of the screen that was last read, or 0. */
};

struct remote {
    struct desktop desktop;
    struct arena *arena;
    struct outside *outside;
    const char *machine;
    size_t conn; /* 0 until it is opened. */
    struct sharing sharing;

    /* Set these before a call, to change what it does. */
    bool view;           /* Connect over WebSocket, to watch. */
    const char *user;    /* Rather than the machine's own. */
    bool by_name;        /* Launch takes an app's name, not a command line. */
    bool without_titles; /* The lines that are read leave out those of windows' titles. */

    /* From the driver's answers. */
    struct screen_status status;
    size_t copies;
    size_t changes_before_input;
    const struct json *picture;
    size_t revision;  /* Of the driver that opened it; see docs/contributing/drivers.md. */
    const char *page; /* Where a person can watch, or "". */
};

/* Nothing needs to be freed. */
struct desktop *remote_init(struct remote *remote, struct arena *arena, struct outside *outside,
                            const char *machine, size_t conn);

/* Makes one request about the machine, such as "power". NULL on failure. */
const struct json *remote_ask_machine(struct remote *remote, const char *op,
                                      const struct json *fields, struct error *err);

/* Makes one request of the driver. The answer is in `arena`, and NULL on failure. The second also
 * takes the status from it. */
const struct json *remote_ask(struct remote *remote, struct arena *arena, const char *op,
                              const struct json *fields, struct error *err);
const struct json *remote_follow(struct remote *remote, struct arena *arena, const char *op,
                                 const struct json *fields, struct error *err);

/* Returns once the server has taken all that was sent. */
bool remote_sync(struct remote *remote, struct error *err);

/* On a shared machine, learns the time and who holds it, once it is `at_ms` or a person has come.
 */
bool remote_tell_time(struct remote *remote, size_t at_ms, struct error *err);

/* Waits at most `timeout_ms` for the count of changes to pass `since`. */
bool remote_await_change(struct remote *remote, size_t since, size_t timeout_ms, struct error *err);

/* Waits for the screen to be still for `quiet_ms`. One that never is, is taken as it is. */
bool remote_settle(struct remote *remote, size_t quiet_ms, struct error *err);

/* The screen's lines by OCR, once the last input has had `patience_ms` to show. NULL on failure. */
const struct json *remote_read_after_input(struct remote *remote, size_t patience_ms,
                                           struct error *err);

/* How long to wait for the screen to show typed text, and a chord, which may well change nothing.
 */
#define TEXT_PATIENCE_MS 3000
#define CHORD_PATIENCE_MS 500

/* The parts of the back end that have files of their own. */
bool remote_send(struct desktop *desktop, struct strokes strokes, size_t *sent, struct error *err);
bool remote_wait(struct desktop *desktop, const struct wait *wait, bool *settled,
                 struct error *err);
bool remote_launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                   struct error *err);

/* Sends the strokes from `*sent` up to `end`, at their time, unless a person has come. */
bool remote_send_part(struct remote *remote, struct strokes strokes, size_t *sent, size_t end,
                      struct error *err);
