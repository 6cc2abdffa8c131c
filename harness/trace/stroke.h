/* What a connection's key events mean: text, chords, or nothing. Every command that tells of input
 * reads it through here, so they cannot disagree on what was typed. */
#pragma once

#include "input/keysym.h"
#include "trace/event.h"

#define KEYSET_MOST_KEYS 12 /* Every modifier, and a key. */

/* Keysyms, in the order in which they went down. */
struct keyset {
    uint32_t keys[KEYSET_MOST_KEYS];
    size_t count;
};

/* Its modifiers, as bits. */
unsigned keyset_modifiers(const struct keyset *keys);

enum stroke_kind {
    STROKE_NONE, /* A release, or a key such as Shift that shows in the keysyms after it. */
    STROKE_TEXT,
    STROKE_CHORD, /* A key that is no text, with or without modifiers. */
    STROKE_LOCK,  /* Caps Lock or Num Lock. */
    STROKE_HOLD,  /* A modifier went down. */
    STROKE_TAP,   /* Modifiers come up, and nothing was pressed with them. */
};

struct stroke {
    enum stroke_kind kind;
    uint32_t keysym; /* 0 if only the scancode is known. */
    uint32_t scancode;
    uint32_t character; /* What it types, or 0. Shift+Return is a chord that types a line feed. */
    struct keyset modifiers;
};

/* One connection's. A zeroed struct has no key down. */
struct typist {
    struct keyset modifiers;
    bool alt_gr;
    bool tapping; /* Nothing has been pressed since the last modifier. */
};

/* Takes every event of the connection, of whatever kind. */
struct stroke typist_take(struct typist *typist, const struct wire_event *event);

/* For a sentence, as key_name gives it; or "scancode 0x10". */
const char *stroke_key_name(struct arena *arena, const struct stroke *stroke);
