#include "base/file.h"
#include "base/json/keys.h"
#include "base/json/write.h"
#include "cli/trace_sources.h"
#include "report/account.h"
#include "report/leaderboard/forms.h"
#include "report/step_list.h"
#include "report/terminal.h"
#include "report/viewer/viewer.h"
#include "trace/file.h"

static bool check_options(const struct args *args, struct error *err)
{
    const size_t compared = args_values(args, "compare").count;

    if (args_has(args, "json") && args_has(args, "markdown"))
        return bad_input(err, "--json and --markdown both print to stdout; choose one");
    if (compared != 0 && compared != 2)
        return bad_input(err, "a comparison needs two models: --compare A --compare B");
    return true;
}

static const struct model_scores *find_model(struct arena *arena, const struct scores *scores,
                                             const char *name, struct error *err)
{
    const struct model_scores *unnamed = NULL;
    struct texts names = { 0 };

    for (size_t i = 0; i < scores->model_count; i++) {
        const struct model_scores *model = scores->models[i];

        if (text_equal(model->name, name))
            return model;
        if (!*model->name)
            unnamed = model;
        texts_add(arena, &names, *model->name ? model->name : UNNAMED_MODEL);
    }
    if (unnamed && text_equal(name, UNNAMED_MODEL))
        return unnamed;
    (void)bad_input(err, "--compare: there is no model %s; %s", text_quote(arena, name),
                    names.count ? keys_hint(arena, name, names) : "the stores are empty");
    return NULL;
}

static bool compare_models(const struct args *args, struct scores *scores, struct error *err)
{
    const struct texts names = args_values(args, "compare");

    if (names.count == 0) {
        scores_compare_neighbours(args->arena, scores);
        return true;
    }

    const struct model_scores *a = find_model(args->arena, scores, names.items[0], err);
    const struct model_scores *b = a ? find_model(args->arena, scores, names.items[1], err) : NULL;
    if (!b)
        return false;
    if (a == b)
        return bad_input(err, "--compare names the same model twice; name two");
    scores_compare(args->arena, scores, a, b);
    return true;
}

static void print_report(const struct args *args, const struct scores *scores)
{
    if (args_has(args, "json")) {
        say_json(stdout, scores_to_json(args->arena, scores));
    } else if (args_has(args, "markdown")) {
        struct buffer text = { 0 };

        write_scores_markdown(&text, args->arena, scores);
        fputs(buffer_finish(&text, args->arena), stdout);
    } else {
        print_scores(args->arena, scores);
    }
}

static bool report_on_run(const struct args *args, struct error *err)
{
    struct arena *arena = args->arena;
    const char *page = args_value(args, "html");
    const struct verdict *verdict = NULL;

    if (args->operands.count > 1 || args_has(args, "compare"))
        return bad_input(err, "a report on a trace takes that one trace, and no --compare; "
                              "`run --db` keeps many runs in a store");

    const struct trace *trace = load_only_trace(args, err);
    if (!trace)
        return false;
    if (!judge_recorded(arena, trace, &verdict, err)) {
        error_prefix(err, "%s", args->operands.items[0]);
        return false;
    }

    const struct json *account =
        account_of(arena, trace, args->operands.items[0], verdict, args_has(args, "json"));
    if (page) {
        struct buffer *html = buffer_new(arena);

        write_viewer(html, arena, trace, account, verdict);
        if (!file_replace(page, html->data, html->size, err))
            return false;
    }
    if (args_has(args, "json"))
        say_json(stdout, account);
    else
        account_print(stdout, account, trace, args->operands.items[0],
                      args_has(args, "markdown") ? ACCOUNT_MARKDOWN : ACCOUNT_PLAIN);
    return true;
}

static enum status report(const struct args *args, struct error *err)
{
    const char *page = args_value(args, "html");
    const char *first = args->operands.items[0];
    struct scores scores = { 0 };

    if (!check_options(args, err))
        return err->status;
    if (args_has(args, "db") || text_equal(first, "-") || is_trace_file(first))
        return report_on_run(args, err) ? STATUS_PASSED : err->status;
    if (!scores_load(args->arena, &scores, args->operands, err) ||
        !compare_models(args, &scores, err))
        return err->status;
    if (page) {
        struct buffer *html = buffer_new(args->arena);

        write_scores_html(html, args->arena, &scores);
        if (!file_replace(page, html->data, html->size, err))
            return err->status;
    }
    if (scores.disputed)
        say(stderr,
            "deskproof: the stores disagree on %s, counted here as failed; grade them all with "
            "one version of deskproof\n",
            counted(args->arena, scores.disputed, "run"));
    print_report(args, &scores);
    return STATUS_PASSED;
}

const struct command report_command = {
    .name = "report",
    .operands = "TRACE|DB...",
    .summary = "Report on one run; or merge stores, and score and compare their models",
    .example = "deskproof report results.db --html report.html",
    .options =
        (const struct option_spec[]){
            { "json", NULL, "print the report as JSON" },
            { "markdown", NULL, "print the report as Markdown" },
            { "html", "FILE", "also write it as one self-contained page" },
            { "compare", "MODEL", "give twice, to compare those two; else each with the next" },
            OPTION_FROM_DB,
            { 0 },
        },
    .run = report,
};
