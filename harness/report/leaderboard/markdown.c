/* The report in GitHub's Markdown. */
#include "report/leaderboard/forms.h"
#include "report/leaderboard/sheets.h"
#include "report/leaderboard/wording.h"
#include "report/markup.h"

static void add_row(struct buffer *out, const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, "| ");
        add_markdown_text(out, cells[i]);
        buffer_add_char(out, ' ');
    }
    buffer_add_text(out, "|\n");
}

/* Sentences go in a table too: at the start of a list item, a name could open a heading. */
static void add_sheet(struct buffer *out, const struct sheet *sheet)
{
    static const char *const finding[] = { "Finding" };
    const size_t columns = sheet_width(sheet);

    buffer_printf(out, "\n## %s\n\n%s\n\n", sheet->title, sheet->note);
    if (sheet->heads.count)
        add_row(out, sheet->heads.items, columns);
    else
        add_row(out, finding, 1);
    for (size_t i = 0; i < columns; i++)
        buffer_add_text(out, sheet->layout[i] == 'r' ? "| ---: " : "| --- ");
    buffer_add_text(out, "|\n");
    for (size_t i = 0; i < sheet->cells.count; i += columns)
        add_row(out, sheet->cells.items + i, columns);
}

void write_scores_markdown(struct buffer *out, struct arena *arena, const struct scores *scores)
{
    const struct sheet *sheets = make_sheets(arena, scores);

    buffer_printf(out, "# deskproof report\n\n%s\n", describe_scores(arena, scores));
    for (size_t i = 0; i < SHEET_COUNT; i++) {
        if (sheets[i].cells.count)
            add_sheet(out, &sheets[i]);
    }
}
