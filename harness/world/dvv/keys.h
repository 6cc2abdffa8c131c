/* dvv's names for keys, which are those of a browser's KeyboardEvent, and chords of them. */
#pragma once

#include "input/input.h"
#include "world/route.h"

/* A zeroed struct is empty. */
struct chord {
    struct inputs presses;
    struct json_builder resolved; /* An {alias, key} for each alias. */
};

/* Adds the keys of `names`, which are joined by "+". Returns a refusal, or NULL. */
const struct json *chord_read(struct arena *arena, struct chord *chord, const char *names);

/* Whether it has only Shift, Control, Alt and Meta. */
bool chord_only_modifies(const struct chord *chord);
bool key_is_modifier(uint32_t keysym);

void chord_press(struct arena *arena, const struct chord *chord, struct inputs *inputs);
void chord_release(struct arena *arena, const struct chord *chord, struct inputs *inputs);

/* The key's own name, never an alias. */
const char *chord_key_name(struct arena *arena, uint32_t keysym);
