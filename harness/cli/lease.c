#include "desktop/lease/lease.h"
#include "base/json/edit.h"
#include "cli/command.h"
#include "report/terminal.h"

static const struct json *with_run(struct arena *arena, const struct json *host, const char *run)
{
    return json_with(arena, host, "run", json_string(arena, run));
}

/* The hosts of every run that --run and HOST allow. A run that is stuck hides no other. */
static const struct json *find_hosts(const struct args *args, const char *name, struct error *err)
{
    const char *wanted = args_value(args, "run");
    const struct json *found = &json_empty_array;
    struct texts runs = { 0 };

    if (!lease_runs(args->arena, &runs, err))
        return NULL;
    for (size_t i = 0; i < runs.count; i++) {
        const char *run = runs.items[i];
        const struct json *hosts = NULL;
        struct error stuck;

        if (wanted && !text_equal(run, wanted) &&
            !text_starts(run, arena_printf(args->arena, "%s.", wanted)))
            continue;
        if (!lease_ask(args->arena, run, "status", "", &hosts, &stuck))
            say(stderr, "deskproof: warning: %s\n", stuck.message);
        JSON_EACH (it, hosts) {
            if (!name || text_equal(json_get_text(it.value, "host"), name))
                found = json_append(args->arena, found, with_run(args->arena, it.value, run));
        }
    }
    return found;
}

/* Those of which `field` is true, or all if it is of none. */
static const struct json *prefer(struct arena *arena, const struct json *hosts, const char *field)
{
    const struct json *kept = &json_empty_array;

    JSON_EACH (it, hosts) {
        if (json_is_true(json_get(it.value, field)))
            kept = json_append(arena, kept, it.value);
    }
    return json_count(kept) > 0 ? kept : hosts;
}

/* Only the one who takes a host is told its address, which may hold a password. */
static void print_hosts(const struct args *args, const struct json *hosts, bool taking)
{
    const struct json *shown = &json_empty_array;

    JSON_EACH (it, hosts)
        shown = json_append(args->arena, shown,
                            taking ? it.value : json_without(args->arena, it.value, "address"));
    if (args_has(args, "json")) {
        say_json(stdout, JSON_OBJECT(args->arena, { "hosts", shown }));
        return;
    }
    JSON_EACH (it, shown) {
        say(stdout, "run %s  %s  %s%s\n", json_get_text(it.value, "run"),
            json_get_text(it.value, "host"),
            json_is_true(json_get(it.value, "open")) ? "open" : "not open",
            json_is_true(json_get(it.value, "person")) ? ", a person holds the lease" : "");
        if (*json_get_text(it.value, "address"))
            say(stdout, "act on it at %s\n", json_get_text(it.value, "address"));
    }
    if (json_count(shown) == 0)
        say(stderr, "no dvv run on real desktops is in progress\n");
}

static bool refuse_choice(struct arena *arena, const struct json *hosts, struct error *err)
{
    struct buffer choices = { 0 };

    JSON_EACH (it, hosts)
        buffer_printf(&choices, "%s`%s --run %s`", choices.size ? ", " : "",
                      json_get_text(it.value, "host"), json_get_text(it.value, "run"));
    return bad_input(err, "say which host is meant: %s", buffer_finish(&choices, arena));
}

static bool hand_over(const struct args *args, const char *verb, const struct json *hosts,
                      struct error *err)
{
    struct arena *arena = args->arena;
    const bool taking = text_equal(verb, "take");

    hosts = prefer(arena, hosts, taking ? "open" : "person");
    if (json_count(hosts) == 0)
        return bad_input(err, "no dvv run on real desktops has such a host; `deskproof lease "
                              "status` lists those that there are");
    if (json_count(hosts) > 1)
        return refuse_choice(arena, hosts, err);

    const char *run = json_get_text(json_at(hosts, 0), "run");
    const char *name = json_get_text(json_at(hosts, 0), "host");
    if (!lease_ask(arena, run, verb, name, &hosts, err))
        return false;
    JSON_EACH (it, hosts) {
        if (text_equal(json_get_text(it.value, "host"), name))
            print_hosts(args, json_single(arena, with_run(arena, it.value, run)), taking);
    }
    return hosts || bad_input(err, "run %s has just ended", run);
}

static bool lease(const struct args *args, struct error *err)
{
    const char *verb = args->operands.items[0];
    const bool looking = text_equal(verb, "status");

    if (!(looking || text_equal(verb, "take") || text_equal(verb, "give")))
        return bad_input(err, "say take, give or status, as in: %s", args->command->example);

    const struct json *hosts =
        find_hosts(args, args->operands.count > 1 ? args->operands.items[1] : NULL, err);
    if (hosts && looking)
        print_hosts(args, hosts, false);
    return hosts && (looking || hand_over(args, verb, hosts, err));
}

static enum status run_lease(const struct args *args, struct error *err)
{
    return lease(args, err) ? STATUS_PASSED : err->status;
}

const struct command lease_command = {
    .name = "lease",
    .operands = "take|give|status [HOST]",
    .summary = "Take a real dvv host over from a running agent, or give it back",
    .example = "deskproof lease take host1",
    .options =
        (const struct option_spec[]){
            { "run", "ID", "the run or its process id, if several have that host" },
            { "json", NULL, "print the hosts as JSON" },
            { 0 },
        },
    .run = run_lease,
};
