/* The report as a web page. */
#include "report/leaderboard/charts.h"
#include "report/leaderboard/forms.h"
#include "report/leaderboard/tables.h"
#include "report/leaderboard/wording.h"
#include "report/markup.h"
#include "report/terminal.h"

/* The policy is a second guard: even text that escaped could neither run nor load anything. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>deskproof report</title>\n";

/* The heat runs from orange to blue, which the colour-blind can tell apart. */
static const char style[] =
    ":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1b2029;--faint:#5d6675;"
    "--line:#e1e4ea;--accent:#2563c9;--none:#f3a469;--half:#f1eee8;--all:#74aeee}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#101318;--card:#1a1f27;--ink:#e7eaf0;"
    "--faint:#9aa4b4;--line:#2e3542;--accent:#79aef7;--none:#9c4a14;--half:#3a3e46;"
    "--all:#1f5fae}}\n"
    "body{margin:0 auto;padding:32px 20px;max-width:1080px;background:var(--page);"
    "color:var(--ink);font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0;font-size:28px}h2{margin:0;font-size:19px}h3{margin:0;font-size:15px}\n"
    "section{margin-top:20px;padding:20px 24px;background:var(--card);"
    "border:1px solid var(--line);border-radius:10px}\n"
    ".note{margin:4px 0 12px;color:var(--faint);font-weight:400}\n"
    ".scroll{overflow-x:auto}\n"
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:7px 10px;text-align:left}\n"
    "th{color:var(--faint);font-size:13px;font-weight:600}\n"
    ".sheet td{border-top:1px solid var(--line)}.l{min-width:9em}\n"
    ".r{text-align:right;white-space:nowrap}\n"
    "summary{margin-top:8px;color:var(--accent);cursor:pointer}\n"
    ".bar{position:relative;min-width:180px;height:10px;border-radius:5px;"
    "background:var(--line)}\n"
    ".bar i,.bar b{position:absolute;background:var(--accent);border-radius:7px}\n"
    ".bar i{height:10px;opacity:.4}.bar b{width:14px;height:14px;margin:-2px -7px}\n"
    "#heat-map{width:auto;border-collapse:separate;border-spacing:2px;font-size:13px}\n"
    "#heat-map td{min-width:44px;padding:8px 3px;border-radius:4px;text-align:center;"
    "white-space:nowrap}\n"
    "#heat-map small{display:block;font-size:10px}\n"
    "#heat-map [scope=row]{min-width:9em;color:var(--ink)}\n"
    "#heat-map [scope=col]{padding:4px 0;text-align:center;vertical-align:bottom}\n"
    "#heat-map span{max-height:16em;writing-mode:vertical-rl;rotate:180deg;text-align:left}\n"
    ".heat{background:color-mix(in srgb,var(--all) max(0%,var(--rate)*200% - 100%),"
    "color-mix(in srgb,var(--half) min(100%,var(--rate)*200%),var(--none)))}\n"
    ".scale{display:inline-block;width:120px;height:10px;border-radius:5px;"
    "background:linear-gradient(90deg,var(--none),var(--half),var(--all))}\n"
    ".plot{display:flex;flex-wrap:wrap;gap:8px 28px}.plot svg{flex:0 1 680px}\n"
    ".plot ul{flex:1 1 180px;margin:0;padding:0;list-style:none}\n"
    ".plot i{display:inline-block;width:11px;height:11px;margin-right:8px;border-radius:6px;"
    "background:currentColor}\n"
    "text{fill:var(--faint);font-size:11px}.grid{stroke:var(--line)}\n"
    "polyline{fill:none;stroke:currentColor;stroke-width:2}circle{fill:currentColor}\n"
    ".series0{color:#3b82e6}.series1{color:#e5801f}.series2{color:#17a57c}"
    ".series3{color:#cc66a8}.series4{color:#8d6fe0}.series5{color:#b99f16}"
    ".series6{color:#dc4c4c}.series7{color:#808a99}\n"
    "article{padding:12px 0;border-top:1px solid var(--line)}\n"
    "article p{margin:8px 0 0;padding-left:12px;border-left:3px solid var(--line)}\n"
    "article small{display:block;color:var(--faint)}\n";

/* `markup` is trusted, and `text` is not. */
static void add_after(struct buffer *out, const char *markup, const char *text)
{
    buffer_add_text(out, markup);
    add_xml_text(out, text);
}

static void add_cells(struct buffer *out, const char *tag, const char *layout,
                      const char *const *cells)
{
    for (size_t i = 0; layout[i]; i++) {
        buffer_printf(out, "<%s class=\"%c\">", tag, layout[i]);
        add_xml_text(out, cells[i]);
        buffer_printf(out, "</%s>", tag);
    }
}

/* If there are `models`, one for each row, the rows end with their intervals drawn. */
static void add_table(struct buffer *out, const struct text_table *table,
                      struct model_scores *const *models)
{
    const size_t columns = table_width(table);

    buffer_add_text(out, "<div class=\"scroll\"><table class=\"sheet\">");
    if (table->heads.count) {
        buffer_add_text(out, "<tr>");
        add_cells(out, "th", table->layout, table->heads.items);
        buffer_add_text(out, models ? "<th>0 to 100%</th></tr>\n" : "</tr>\n");
    }
    for (size_t row = 0; row * columns < table->cells.count; row++) {
        buffer_add_text(out, "<tr>");
        add_cells(out, "td", table->layout, table->cells.items + row * columns);
        if (models) {
            buffer_add_text(out, "<td>");
            add_interval_bar(out, &models[row]->score);
            buffer_add_text(out, "</td>");
        }
        buffer_add_text(out, "</tr>\n");
    }
    buffer_add_text(out, "</table></div>");
}

static void add_folded_table(struct buffer *out, const struct text_table *table)
{
    buffer_add_text(out, "<details><summary>Show the table</summary>");
    add_table(out, table, NULL);
    buffer_add_text(out, "</details>");
}

static void add_examples(struct buffer *out, struct arena *arena, const struct mistake *fault)
{
    add_after(out, "<article><h3>", shown_text(arena, fault->check));
    add_after(out, " <span class=\"note\">", shown_text(arena, fault->kind));
    buffer_printf(out, ", %s</span></h3>\n", counted(arena, fault->runs, "run"));
    for (size_t i = 0; i < fault->example_count; i++) {
        const struct example *example = &fault->examples[i];

        add_after(out, "<p>", shown_text(arena, example->message));
        add_after(out, "<small>", shown_model(arena, example->model));
        add_after(out, " &middot; ", shown_version(arena, example->version));
        if (*example->id)
            add_after(out, " &middot; row ", shown_text(arena, example->id));
        add_after(out, " &middot; <code>", shown_text(arena, example->digest));
        buffer_add_text(out, "</code></small></p>\n");
    }
    buffer_add_text(out, "</article>");
}

static void add_section(struct buffer *out, struct arena *arena, const struct scores *scores,
                        const struct text_table *table, enum table_name name)
{
    add_after(out, "<section><h2>", table->title);
    add_after(out, "</h2><p class=\"note\">", table->note);
    buffer_add_text(out, "</p>\n");
    switch (name) {
    case TABLE_PASS_K:
        add_pass_k_curves(out, arena, scores);
        add_folded_table(out, table);
        break;
    case TABLE_SCENARIOS:
        add_heat_map(out, arena, scores);
        add_folded_table(out, table);
        break;
    case TABLE_CHECKS:
        add_folded_table(out, table);
        break;
    case TABLE_EXAMPLES:
        for (size_t i = 0; i < scores->checks.count && i < COMMONEST_SHOWN; i++)
            add_examples(out, arena, scores->checks.items[i]);
        break;
    default:
        add_table(out, table, name == TABLE_LEADERBOARD ? scores->models : NULL);
    }
    buffer_add_text(out, "</section>\n");
}

void write_scores_html(struct buffer *out, struct arena *arena, const struct scores *scores)
{
    const struct text_table *tables = make_tables(arena, scores);

    buffer_printf(out, "%s<style>\n%s</style></head>\n", head, style);
    add_after(out, "<body><h1>deskproof report</h1><p class=\"note\">",
              describe_scores(arena, scores));
    buffer_add_text(out, "</p>\n");
    for (enum table_name name = 0; name < TABLE_COUNT; name++) {
        if (tables[name].cells.count)
            add_section(out, arena, scores, &tables[name], name);
    }
    buffer_add_text(out, "</body></html>\n");
}
