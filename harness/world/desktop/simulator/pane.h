/* The text in a window. It wraps and scrolls, so it holds just what can be seen. */
#pragma once

#include "base/json/value.h"

#define PANE_COLUMNS 64
#define PANE_ROWS 17

/* A zeroed struct is one empty row. The cursor is at the end of the last row. */
struct pane {
    struct pane_row {
        uint32_t cells[PANE_COLUMNS];
        size_t count;
    } rows[PANE_ROWS];
    size_t last;
};

/* A line feed starts a row, a tab moves to the next stop, and other controls are dropped. */
void pane_put(struct pane *pane, uint32_t c);
void pane_write(struct pane *pane, const char *text);

/* Takes back the last character or line break. */
void pane_erase(struct pane *pane);

void pane_from_json(struct pane *pane, const struct json *lines);
const struct json *pane_to_json(struct arena *arena, const struct pane *pane);
