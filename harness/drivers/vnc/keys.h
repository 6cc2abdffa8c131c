/* Inputs as RFB messages. VNC names symbols and leaves the keys to the server, and servers differ
 * in how much they do, so this does what a person at a US keyboard would. */
#pragma once

#include "base/error.h"
#include "desktop/input.h"

/* Start with only `layout` set. */
struct keys {
    const char *layout; /* The machine's `keyboard`, or "". */
    bool caps_lock;     /* As the server last reported it, or the inputs have left it since. */
    bool tidied;
    bool own_shift;        /* Shift is down for a symbol, and not because it was asked for. */
    struct buffer pressed; /* What was asked for, and what was sent for it. */
    struct buffer foreign; /* The different characters typed that a US keyboard lacks. */
};

/* Refuses what keys_write would. The characters that pass are counted as typed. */
bool keys_check(struct keys *keys, struct inputs inputs, struct error *err);

/* Adds the messages to `out`, or refuses and adds none. */
bool keys_write(struct keys *keys, struct inputs inputs, struct buffer *out, struct error *err);

void keys_release(struct keys *keys);
