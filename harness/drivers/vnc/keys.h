/* Inputs as RFB messages. VNC names symbols and leaves the keys to the server, and servers differ
 * in how much they do, so this does what a person at a US keyboard would. */
#pragma once

#include "drivers/remote/client.h"

/* Start with only `layout` set. */
struct keys {
    const char *layout; /* The machine's `keyboard`, or "". */
    bool caps_lock;     /* As the server last reported it, or the inputs have left it since. */
    bool locks_reported;
    bool reported_caps_lock;
    bool as_scancodes; /* The server turns each symbol into a key of a US keyboard, as QEMU does. */
    bool names_left_tab; /* Off to replay a trace of version 0.1, which sent Tab with Shift. */
    bool tidied;
    bool own_shift;        /* Shift is down for a symbol, and not because it was asked for. */
    struct buffer pressed; /* What was asked for, and what was sent for it. */
};

/* These three are `check`, `keyboard_warnings` and `send` of drivers/remote/client.h. */
bool keys_check(struct client *client, struct inputs inputs, struct error *err);
unsigned keys_keyboard_warnings(const struct client *client, uint32_t keysym);
void keys_write(struct keys *keys, struct inputs inputs, struct buffer *out);

void keys_note_caps_lock(struct keys *keys, bool on);

void keys_release(struct keys *keys);
