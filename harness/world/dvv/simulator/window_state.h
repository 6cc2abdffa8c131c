/* What can be done to a simulated host's windows, whether by pointer or by key. */
#pragma once

#include "world/dvv/limb.h"
#include "world/dvv/simulator/layout.h"

/* What the events call a pop-up, so no window may have this name. */
#define POPUP "popup"

#define WINDOW(limb, name) HOST(limb, "windows", name)

/* The window that has the keys: POPUP, or "" if none is open. */
const char *window_front(const struct limb *limb);

/* The control with the focus there; its `name` is "" if there is none. */
struct control window_focused(const struct limb *limb);

/* Opens a window if it is closed, and brings it to the front. */
void window_raise(struct limb *limb, const char *window);
void window_dismiss_popup(struct limb *limb);

/* These four act on the front window. */
void window_focus(struct limb *limb, const char *control);
void window_select(struct limb *limb, bool selected);
void window_set_value(struct limb *limb, const char *field, const char *value);
void window_press(struct limb *limb, const char *button);

void window_log(struct limb *limb, const char *kind, const char *window, const char *control,
                const char *detail);
