/* The simulated terminal's shell: quoting, `;`, `&&`, and the commands `echo`, `printf` and
 * `clear`. */
#pragma once

#include "world/desktop/simulator/pane.h"

/* Runs one line, and writes what it prints to `out`. */
void shell_run(struct arena *arena, const char *line, struct pane *out);
