#include "agent/tools.h"
#include "cli/choice.h"
#include "report/routes.h"
#include "report/terminal.h"

static bool print_tools(struct arena *arena, const struct world *world, const char *format,
                        struct error *err)
{
    struct buffer page = { 0 };

    if (text_equal(format, "markdown")) {
        write_route_reference(&page, arena, world);
        fputs(buffer_finish(&page, arena), stdout);
        return true;
    }
    if (!text_equal(format, "mcp"))
        return bad_input(err, "there is no --format \"%s\"; use mcp or markdown", format);
    say_json(stdout,
             JSON_OBJECT(arena, { "tools", tools_for_mcp(arena, toolbox_of(arena, world)) }));
    return true;
}

static enum status tools(const struct args *args, struct error *err)
{
    const char *format = args_has(args, "format") ? args_value(args, "format") : "mcp";
    const struct world *world = NULL;
    const bool ok = choose_world(args, &world, err) &&
                    (world ? print_tools(args->arena, world, format, err)
                           : bad_input(err, "tools needs --world, such as vm or office"));

    return ok ? STATUS_PASSED : err->status;
}

const struct command tools_command = {
    .name = "tools",
    .operands = "",
    .summary = "Print a world's routes as tools for an agent",
    .example = "deskproof tools --world vm",
    .options =
        (const struct option_spec[]){
            { "world", "W", "vm or office" },
            { "format", "F", "mcp (the default), or markdown for people" },
            { "json", NULL, "accepted; every format but markdown is JSON" },
            { 0 },
        },
    .run = tools,
};
