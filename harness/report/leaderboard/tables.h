/* The report as tables of plain text. The forms for people all draw these, so they agree. */
#pragma once

#include "results/scores/scores.h"

struct text_table {
    const char *title;
    const char *note;
    const char *layout; /* A letter for each column: l for words, r for figures. */
    struct texts heads; /* None if the rows are sentences. */
    struct texts cells; /* Row after row. */
    size_t left_out;    /* Rows past the limit. */
};

enum table_name {
    TABLE_LEADERBOARD,
    TABLE_COMPARISONS,
    TABLE_PASS_K,
    TABLE_SCENARIOS,
    TABLE_KINDS,
    TABLE_CHECKS,
    TABLE_EXAMPLES,
    TABLE_COUNT,
};

/* How many checks are shown with examples. */
#define COMMONEST_SHOWN 10

/* Returns TABLE_COUNT tables. One with no cells is not worth drawing. */
const struct text_table *make_tables(struct arena *arena, const struct scores *scores);

static inline size_t table_width(const struct text_table *table)
{
    return strlen(table->layout);
}
