/* The report as tables of plain text. The forms for people all draw these, so they agree. */
#pragma once

#include "results/scores/scores.h"

struct sheet {
    const char *title;
    const char *note;
    const char *layout; /* A letter for each column: l for words, r for figures. */
    struct texts heads; /* None if the rows are sentences. */
    struct texts cells; /* Row after row. */
    size_t left_out;    /* Rows past the limit. */
};

enum sheet_name {
    SHEET_LEADERBOARD,
    SHEET_COMPARISONS,
    SHEET_PASS_K,
    SHEET_SCENARIOS,
    SHEET_KINDS,
    SHEET_CHECKS,
    SHEET_EXAMPLES,
    SHEET_COUNT,
};

/* How many checks are shown with examples. */
#define COMMONEST_SHOWN 10

/* Returns SHEET_COUNT sheets. One with no cells is not worth drawing. */
const struct sheet *make_sheets(struct arena *arena, const struct scores *scores);

static inline size_t sheet_width(const struct sheet *sheet)
{
    return strlen(sheet->layout);
}
