/* The `office` world: one desktop with apps, a browser, mail, files and a calendar.
 *
 * Its notes are the one id counter, the window with the `focus`, the `windows_of` each app, the
 * `pages` by their normal URL, and each roster's ranks. */
#pragma once

#include "world/world.h"

#define ABOUT_IDS                                                                                  \
    "One counter numbers windows (w), tabs (t), screenshots (shot), sent mails (sent), events "    \
    "(ev) and notifications (n) in the order in which they are made: opening an app and then a "   \
    "page gives w1, t2, w3."

extern const struct rules office_rules;
extern const struct fault_ops office_fault_ops;
extern const struct route office_window_routes[], office_browser_routes[], office_mail_routes[],
    office_accessory_routes[];

static inline const struct json *office_next_id(struct call *call, const char *prefix)
{
    return json_string(call->arena, state_next_id(call->editor, "last_id", prefix));
}

/* Opens a focused window, starting the app if need be. Returns the window's id. */
const struct json *office_open_window(struct call *call, const char *app, const struct json *title);

const struct json *office_refuse_file(struct call *call, const char *path);

void office_prepare_windows(struct state_editor *editor);
void office_prepare_browser(struct state_editor *editor);

void office_lose_windows(struct state_editor *editor);
void office_lose_tabs(struct state_editor *editor);
