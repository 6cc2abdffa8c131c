#include "report/leaderboard/sheets.h"

#include "report/leaderboard/wording.h"

#define MOST_ROWS 2000

#define ADD(arena, to, ...) texts_add_all(arena, to, TEXTS(__VA_ARGS__))

/* Whether another row may be added. If not, it is counted as left out. */
static bool take_row(struct sheet *sheet)
{
    const bool fits = sheet->cells.count < MOST_ROWS * sheet_width(sheet);

    sheet->left_out += !fits;
    return fits;
}

static const char *number(struct arena *arena, size_t count)
{
    return text_numbered(arena, "", count);
}

#define SCORE_HEADS "Pass rate", "95% interval", "Passed", "Runs", "Errors"

static void add_score(struct arena *arena, struct sheet *sheet, const struct score *score)
{
    ADD(arena, &sheet->cells, shown_rate(arena, score), shown_interval(arena, score),
        number(arena, score->graded.passed), shown_graded(arena, score),
        number(arena, score->errors));
}

static struct sheet leaderboard(struct arena *arena, const struct scores *scores)
{
    struct sheet sheet = {
        .title = "Leaderboard",
        .note = "The interval allows for trials of one scenario being alike.",
        .layout = "lrrrrrr",
    };

    ADD(arena, &sheet.heads, "Model", SCORE_HEADS, "Scenarios");
    for (size_t i = 0; i < scores->model_count; i++) {
        const struct model_scores *model = scores->models[i];

        if (!take_row(&sheet))
            continue;
        ADD(arena, &sheet.cells, shown_model(arena, model));
        add_score(arena, &sheet, &model->score);
        ADD(arena, &sheet.cells, number(arena, model->graded_scenarios));
    }
    return sheet;
}

static struct sheet comparisons(struct arena *arena, const struct scores *scores)
{
    struct sheet sheet = {
        .title = "Comparisons",
        .note = "Paired by scenario; each scenario weighs the same.",
        .layout = "l",
    };

    for (size_t i = 0; i < scores->comparison_count; i++) {
        if (take_row(&sheet))
            ADD(arena, &sheet.cells, describe_comparison(arena, &scores->comparisons[i]));
    }
    return sheet;
}

static struct sheet pass_k(struct arena *arena, const struct scores *scores)
{
    struct sheet sheet = {
        .title = "Repeated trials",
        .note =
            "pass^k is the chance that all of k trials pass, and pass@k that at least one does.",
        .layout = "lrrr",
    };

    ADD(arena, &sheet.heads, "Model", "k", "pass^k", "pass@k");
    for (size_t i = 0; i < scores->model_count; i++) {
        const struct model_scores *model = scores->models[i];

        for (size_t k = 1; k <= model->most_k; k++) {
            const bool telling = k <= 5 || k == 10 || (k & (k - 1)) == 0 || k == model->most_k;

            if (telling && take_row(&sheet))
                ADD(arena, &sheet.cells, shown_model(arena, model), number(arena, k),
                    arena_printf(arena, "%.3f", model->pass_hat_k[k - 1]),
                    arena_printf(arena, "%.3f", model->pass_at_k[k - 1]));
        }
    }
    return sheet;
}

static struct sheet scenarios(struct arena *arena, const struct scores *scores)
{
    struct sheet sheet = {
        .title = "Scenarios",
        .note = "Versions of one scenario are kept apart, and marked with their hashes.",
        .layout = "llrrrrr",
    };

    ADD(arena, &sheet.heads, "Model", "Scenario", SCORE_HEADS);
    for (size_t i = 0; i < scores->model_count; i++) {
        const struct model_scores *model = scores->models[i];

        for (size_t j = 0; j < model->cell_count; j++) {
            if (!take_row(&sheet))
                continue;
            ADD(arena, &sheet.cells, shown_model(arena, model),
                shown_version(arena, model->cells[j]->version));
            add_score(arena, &sheet, &model->cells[j]->score);
        }
    }
    return sheet;
}

static struct sheet failures(struct arena *arena, const struct scores *scores, bool by_check)
{
    struct sheet sheet = {
        .title = by_check ? "Failures by check" : "Failures by kind",
        .note = by_check ? "A run counts once for each check that it failed."
                         : "A run counts once for each kind of failure that it had.",
        .layout = by_check ? "lllrr" : "llrr",
    };

    ADD(arena, &sheet.heads, "Model", "Kind");
    if (by_check)
        ADD(arena, &sheet.heads, "Check");
    ADD(arena, &sheet.heads, "Runs", "Of graded");
    for (size_t i = 0; i < scores->model_count; i++) {
        const struct model_scores *model = scores->models[i];
        const struct faults faults = by_check ? model->checks : model->kinds;

        for (size_t j = 0; j < faults.count; j++) {
            const struct mistake *fault = faults.items[j];

            if (!take_row(&sheet))
                continue;
            ADD(arena, &sheet.cells, shown_model(arena, model), shown_text(arena, fault->kind));
            if (by_check)
                ADD(arena, &sheet.cells, shown_text(arena, fault->check));
            ADD(arena, &sheet.cells, number(arena, fault->runs),
                shown_percent(arena, (double)fault->runs / (double)model->score.graded.runs));
        }
    }
    return sheet;
}

static struct sheet examples(struct arena *arena, const struct scores *scores)
{
    struct sheet sheet = {
        .title = "Commonest failures",
        .note = "Counted over all models. The digest names the trace of an example in its store.",
        .layout = "lrllll",
    };

    ADD(arena, &sheet.heads, "Check", "Runs", "Model", "Row", "Digest", "Message");
    for (size_t i = 0; i < scores->checks.count && i < COMMONEST_SHOWN; i++) {
        const struct mistake *fault = scores->checks.items[i];
        const struct example *example = &fault->examples[0];

        ADD(arena, &sheet.cells, shown_text(arena, fault->check), number(arena, fault->runs),
            shown_model(arena, example->model), shown_text(arena, example->id),
            shown_text(arena, example->digest), shown_text(arena, example->message));
    }
    return sheet;
}

const struct sheet *make_sheets(struct arena *arena, const struct scores *scores)
{
    struct sheet *sheets = ARENA_ARRAY(arena, struct sheet, SHEET_COUNT);

    sheets[SHEET_LEADERBOARD] = leaderboard(arena, scores);
    sheets[SHEET_COMPARISONS] = comparisons(arena, scores);
    sheets[SHEET_PASS_K] = pass_k(arena, scores);
    sheets[SHEET_SCENARIOS] = scenarios(arena, scores);
    sheets[SHEET_KINDS] = failures(arena, scores, false);
    sheets[SHEET_CHECKS] = failures(arena, scores, true);
    sheets[SHEET_EXAMPLES] = examples(arena, scores);
    for (struct sheet *sheet = sheets; sheet < sheets + SHEET_COUNT; sheet++) {
        if (sheet->left_out)
            sheet->note = arena_printf(arena, "%s Rows left out: %zu; --json has them all.",
                                       sheet->note, sheet->left_out);
    }
    return sheets;
}
