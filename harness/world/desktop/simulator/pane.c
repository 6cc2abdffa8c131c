#include "world/desktop/simulator/pane.h"

#define TAB_STOP 8

static void start_row(struct pane *pane)
{
    if (pane->last + 1 == PANE_ROWS)
        memmove(pane->rows, pane->rows + 1, pane->last * sizeof *pane->rows);
    else
        pane->last++;
    pane->rows[pane->last].count = 0;
}

static void add_cell(struct pane *pane, uint32_t c)
{
    if (pane->rows[pane->last].count == PANE_COLUMNS)
        start_row(pane);

    struct pane_row *row = &pane->rows[pane->last];
    row->cells[row->count++] = c;
}

void pane_put(struct pane *pane, uint32_t c)
{
    if (c == '\n') {
        start_row(pane);
    } else if (c == '\t') {
        do
            add_cell(pane, ' ');
        while (pane->rows[pane->last].count % TAB_STOP != 0);
    } else if (c >= ' ') {
        add_cell(pane, c);
    }
}

void pane_write(struct pane *pane, const char *text)
{
    while (*text)
        pane_put(pane, utf8_next(&text));
}

void pane_erase(struct pane *pane)
{
    if (pane->rows[pane->last].count == 0) {
        if (pane->last == 0)
            return;
        pane->last--;
        /* A full row ran on into the next, with no line break to take back. */
        if (pane->rows[pane->last].count < PANE_COLUMNS)
            return;
    }
    pane->rows[pane->last].count--;
}

void pane_from_json(struct pane *pane, const struct json *lines)
{
    *pane = (struct pane){ 0 };
    JSON_EACH (it, lines) {
        if (it.index > 0)
            start_row(pane);
        pane_write(pane, json_text(it.value));
    }
}

const struct json *pane_to_json(struct arena *arena, const struct pane *pane)
{
    struct texts lines = { 0 };

    for (const struct pane_row *row = pane->rows; row <= pane->rows + pane->last; row++) {
        struct buffer line = { 0 };

        for (size_t i = 0; i < row->count; i++)
            utf8_add(&line, row->cells[i]);
        texts_add(arena, &lines, buffer_finish(&line, arena));
    }
    return json_strings(arena, lines);
}
