/* Tells what a real terminal only echoed from what a program printed. The pixels are the same, so
 * this follows the keys: a typed line accounts for one line that appears with it and reads as it
 * does. What it remembers is the state's note `echoes`. */
#pragma once

#include "input/input.h"
#include "world/state.h"

struct echoes {
    const struct json *marked; /* The lines, with the simulator's prompt before each echo. */
    bool promptless;           /* The last line that was typed has shown, and after no prompt. */
    bool unanswered; /* The keys ended by entering a command, which has printed nothing yet. */
};

/* Call it at each reading of the screen, with what has been `sent` since the last one. */
struct echoes echoes_follow(struct state_editor *editor, struct inputs sent,
                            const struct json *lines);

/* The keys that follow go to another window. */
void echoes_start_line(struct state_editor *editor);
