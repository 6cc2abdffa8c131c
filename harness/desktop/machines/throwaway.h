/* The desktop of --live: Xvnc, a window manager, websockify and perhaps xrdp, on loopback and
 * without root. The driver deskproof-desktop keeps them, and ends them whatever becomes of this
 * program. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"
#include "image/box.h"

/* The colours of its title bars, by which OCR knows a title wherever a window has been moved. */
#define THROWAWAY_ACTIVE_TITLE "#cfe0f7"
#define THROWAWAY_INACTIVE_TITLE "#ececec"

/* Fails, naming the packages, if a program that it needs is missing. Leaves NULL in `*unconfined`
 * if apps can be confined here, and otherwise the reason. */
bool throwaway_check(struct arena *arena, const char **unconfined, struct error *err);

/* The strings live until throwaway_close. Those after `folder` are set while it is on. */
struct throwaway {
    const char *folder; /* The files that its apps see, in their working folder. */
    const char *password;
    const char *vnc_url;
    const char *ws_url;
    const char *rdp_url;   /* NULL unless it was asked for. */
    const char *page_url;  /* noVNC's page. */
    const char *watch_url; /* The same, with a password that can only watch. */
};

/* Makes its empty folder, and nothing runs yet. NULL on failure. */
struct throwaway *throwaway_open(struct error *err);

/* Returns once it takes connections. */
bool throwaway_start(struct throwaway *desktop, unsigned width, unsigned height, bool rdp,
                     struct error *err);
void throwaway_stop(struct throwaway *desktop);

/* Stops it, and removes its folder. Accepts NULL. */
void throwaway_close(struct throwaway *desktop);

enum app_kind {
    APP_PROGRAM,     /* The words are its arguments. */
    APP_COMMAND,     /* The one word is a line for its shell. Any terminal's name starts xterm. */
    APP_TEXT_WINDOW, /* The one word is its title. It shows what is typed, copies and pastes. */
    APP_VIEWER,      /* A title and a text, shown beside the other windows without the focus. */
};

/* Returns once the app has a window with the focus, or has ended, or after `timeout_ms`, which for
 * a text window or a viewer is a failure. One that has ended with an error is STATUS_BAD_INPUT. */
bool throwaway_launch(struct throwaway *desktop, size_t owner, enum app_kind kind,
                      struct texts words, size_t timeout_ms, struct error *err);

struct throwaway_app {
    pid_t pid;         /* 0 once it has ended, with all that it started. */
    struct box window; /* Empty unless a new one has the focus. */
    bool ready;        /* It is one that says when it takes keys, and it has said so. */
};

/* Looks again at the app that was launched last, and fails as throwaway_launch does. */
bool throwaway_last_app(struct throwaway *desktop, size_t timeout_ms, struct throwaway_app *app,
                        struct error *err);

void throwaway_end_apps(struct throwaway *desktop, size_t owner, size_t timeout_ms);

/* Its text windows put the next text on a new line. Other apps take no notice. */
bool throwaway_end_line(struct throwaway *desktop, size_t timeout_ms, struct error *err);
