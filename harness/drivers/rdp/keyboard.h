/* Keysyms, which name symbols, as RDP's events, which name keys. Nothing here sends. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "input/scancode.h"

struct event {
    enum {
        EVENT_KEY,
        EVENT_UNICODE,
        EVENT_PAUSE,
        EVENT_LOCKS,
        EVENT_POINTER
    } kind;
    uint16_t flags;
    uint16_t code;
    uint16_t x, y;
};

static inline void events_add(struct buffer *events, struct event event)
{
    buffer_add(events, &event, sizeof event);
}

/* The modifiers that choose among a key's symbols, as bits. */
enum {
    LEVEL_SHIFT = 1,
    LEVEL_RIGHT_SHIFT = 2,
    LEVEL_ALT_GR = 4
};

/* Set the first five, and zero the rest. */
struct keyboard {
    bool is_xrdp;
    bool is_us;          /* Otherwise the Polish programmer's layout was announced. */
    bool offers_unicode; /* What the server says. */
    bool has_unicode;    /* What it is known to do. */
    bool is_unguarded;
    bool is_reset;
    bool caps_lock, num_lock;
    unsigned held;  /* The level that the inputs hold. */
    unsigned level; /* The one that the server has. */
    uint8_t pressed_at[SCANCODES];
};

/* Refuses a key that would not arrive as itself. */
bool keyboard_check(const struct keyboard *keyboard, uint32_t keysym, struct error *err);

/* Adds the events for a key that passed the check. */
void keyboard_add(struct keyboard *keyboard, struct buffer *events, uint32_t keysym, bool down);

/* Ends a run of keys: releases any Shift or AltGr that was added for them. */
void keyboard_rest(struct keyboard *keyboard, struct buffer *events);

/* The two UTF-16 units of a character above U+FFFF. */
static inline uint32_t utf16_high(uint32_t c)
{
    return 0xd800 + ((c - 0x10000) >> 10);
}

static inline uint32_t utf16_low(uint32_t c)
{
    return 0xdc00 + (c & 0x3ff);
}
