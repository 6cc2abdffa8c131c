/* What can be done to a simulated host's windows, whether by pointer or by key. */
#pragma once

#include "world/dvv/limb.h"
#include "world/dvv/simulator/layout.h"

/* What the events call a pop-up, so no window may have this name. */
#define POPUP "popup"

#define WINDOW(limb, name) HOST(limb, "windows", name)

/* The window that has the keys: POPUP, or "" if none is open. */
const char *desk_front(const struct limb *limb);

/* The control with the focus there; its `name` is "" if there is none. */
struct control desk_focused(const struct limb *limb);

/* Opens a window if it is closed, and brings it to the front. */
void desk_raise(struct limb *limb, const char *window);
void desk_dismiss_popup(struct limb *limb);

/* These four act on the front window. */
void desk_focus(struct limb *limb, const char *control);
void desk_select(struct limb *limb, bool selected);
void desk_set_value(struct limb *limb, const char *field, const char *value);
void desk_press(struct limb *limb, const char *button);

void desk_log(struct limb *limb, const char *kind, const char *window, const char *control,
              const char *detail);
