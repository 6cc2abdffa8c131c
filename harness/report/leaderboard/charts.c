#include "report/leaderboard/charts.h"

#include "report/leaderboard/wording.h"
#include "report/markup.h"
#include "report/terminal.h"

/* The map has a square for every pair, so without limits a sparse store could fill a disk. */
#define MAP_MODELS 50
#define MAP_SCENARIOS 300
#define CURVES 8 /* One for each colour. */

enum {
    PLOT_LEFT = 44,
    PLOT_TOP = 12,
    PLOT_WIDTH = 540,
    PLOT_HEIGHT = 260,
};

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

void add_interval_bar(struct buffer *out, const struct score *score)
{
    const struct estimate *rate = &score->rate;

    if (score->graded.runs)
        buffer_printf(out,
                      "<div class=\"bar\"><i style=\"left:%.1f%%;width:%.1f%%\"></i>"
                      "<b style=\"left:%.1f%%\"></b></div>",
                      100 * rate->low, 100 * (rate->high - rate->low), 100 * rate->value);
}

static void add_square(struct buffer *out, struct arena *arena, const struct score *score)
{
    if (score->graded.runs)
        buffer_printf(out, "<td class=\"heat\" style=\"--rate:%.3f\" title=\"%s (%s), %s\">%zu/%zu",
                      score->rate.value, shown_rate(arena, score), shown_interval(arena, score),
                      shown_graded(arena, score), score->graded.passed, score->graded.runs);
    else
        buffer_add_text(out, "<td>-");
    if (score->errors)
        buffer_printf(out, " <small>%s</small>", counted(arena, score->errors, "error"));
    buffer_add_text(out, "</td>");
}

void add_heat_map(struct buffer *out, struct arena *arena, const struct scores *scores)
{
    const size_t rows = at_most(scores->model_count, MAP_MODELS);
    const size_t columns = at_most(scores->version_count, MAP_SCENARIOS);

    buffer_add_text(out, "<div class=\"scroll\"><table id=\"heat-map\"><tr><td></td>");
    for (size_t i = 0; i < columns; i++) {
        buffer_add_text(out, "<th scope=\"col\"><span>");
        add_xml_text(out, shown_version(arena, scores->versions[i]));
        buffer_add_text(out, "</span></th>");
    }
    buffer_add_text(out, "</tr>\n");
    for (size_t i = 0; i < rows; i++) {
        const struct model_scores *model = scores->models[i];

        buffer_add_text(out, "<tr><th scope=\"row\">");
        add_xml_text(out, shown_model(arena, model));
        buffer_add_text(out, "</th>");
        for (size_t column = 0, next = 0; column < columns; column++) {
            if (next < model->cell_count && model->cells[next]->version->index == column)
                add_square(out, arena, &model->cells[next++]->score);
            else
                buffer_add_text(out, "<td></td>");
        }
        buffer_add_text(out, "</tr>\n");
    }
    buffer_add_text(out, "</table></div><p class=\"note\">Passed out of graded runs: "
                         "none <span class=\"scale\"></span> all.");
    if (rows < scores->model_count || columns < scores->version_count)
        buffer_printf(out, " The map shows the first %s and %s.", counted(arena, rows, "model"),
                      counted(arena, columns, "scenario"));
    buffer_add_text(out, "</p>\n");
}

static double plot_x(size_t k, size_t most_k)
{
    return PLOT_LEFT + PLOT_WIDTH * (most_k > 1 ? (double)(k - 1) / (double)(most_k - 1) : 0.5);
}

static double plot_y(double chance)
{
    return PLOT_TOP + PLOT_HEIGHT * (1 - chance);
}

static void add_axes(struct buffer *out, size_t most_k)
{
    const size_t stride = most_k <= 12 ? 1 : most_k <= 50 ? 5 : 10;

    for (int quarter = 0; quarter <= 4; quarter++) {
        const double y = plot_y(quarter / 4.0);

        buffer_printf(out,
                      "<path class=\"grid\" d=\"M%d %.1fh%d\"/>"
                      "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.2f</text>",
                      PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 10, y + 4, quarter / 4.0);
    }
    for (size_t k = 1; k <= most_k; k++) {
        if (k == 1 || k % stride == 0)
            buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\">%s%zu</text>",
                          plot_x(k, most_k), plot_y(0) + 22, k == 1 ? "k = " : "", k);
    }
}

static void add_curve(struct buffer *out, const struct model_scores *model, size_t colour,
                      size_t most_k)
{
    buffer_printf(out, "\n<g class=\"series%zu\"><polyline points=\"", colour);
    for (size_t k = 1; k <= model->most_k; k++)
        buffer_printf(out, "%.1f,%.1f ", plot_x(k, most_k), plot_y(model->pass_hat_k[k - 1]));
    buffer_add_text(out, "\"/>");
    for (size_t k = 1; k <= model->most_k; k++)
        buffer_printf(out,
                      "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>pass^%zu = %.3f</title>"
                      "</circle>",
                      plot_x(k, most_k), plot_y(model->pass_hat_k[k - 1]), most_k > 25 ? 2 : 4, k,
                      model->pass_hat_k[k - 1]);
    buffer_add_text(out, "</g>");
}

void add_pass_k_curves(struct buffer *out, struct arena *arena, const struct scores *scores)
{
    size_t graded = 0;
    size_t most_k = 1;

    while (graded < scores->model_count && scores->models[graded]->most_k)
        graded++;

    const size_t curves = at_most(graded, CURVES);
    for (size_t i = 0; i < curves; i++)
        most_k = scores->models[i]->most_k > most_k ? scores->models[i]->most_k : most_k;
    buffer_printf(out,
                  "<div class=\"plot\"><svg viewBox=\"0 0 %d %d\" role=\"img\" "
                  "aria-label=\"pass^k against k for each model\">",
                  PLOT_LEFT + PLOT_WIDTH + 16, PLOT_TOP + PLOT_HEIGHT + 32);
    add_axes(out, most_k);
    for (size_t i = 0; i < curves; i++)
        add_curve(out, scores->models[i], i, most_k);
    buffer_add_text(out, "</svg><ul><li class=\"note\">pass^k of</li>");
    for (size_t i = 0; i < curves; i++) {
        buffer_printf(out, "<li><i class=\"series%zu\"></i>", i);
        add_xml_text(out, shown_model(arena, scores->models[i]));
        buffer_add_text(out, "</li>");
    }
    if (graded > curves)
        buffer_printf(out, "<li class=\"note\">and %zu more, not drawn</li>", graded - curves);
    buffer_add_text(out, "</ul></div>\n");
}
