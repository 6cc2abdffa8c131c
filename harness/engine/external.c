#include "engine/external.h"

#include "base/json/edit.h"
#include "base/json/keys.h"
#include "world/own_system.h"

/* One of the scenario's own calls, which no policy applies to and no trace records. */
static const struct json *call_for_scenario(struct arena *arena, struct system *system,
                                            struct mask *mask, const struct toolbox *toolbox,
                                            const struct json *step, struct error *err)
{
    const char *uri = json_get_text(step, "uri");
    const struct json *arguments = mask_reveal(mask, arena, json_get(step, "payload"));
    const struct tool *tool = toolbox_find(arena, toolbox, &uri, &arguments);
    const struct json *refused = tool && arguments ? tool_check(arena, tool, &arguments) : NULL;

    if (!tool || !arguments) {
        (void)bad_value(err, step, "the system has no tool %s; did you mean %s?",
                        text_quote(arena, uri), toolbox_nearest(toolbox, uri));
        return NULL;
    }
    if (refused) {
        (void)bad_value(err, step, "%s: %s", uri,
                        json_get_text(mask_hide(mask, arena, refused), "error"));
        return NULL;
    }

    const struct json *answer =
        mask_hide_answer(mask, system->ask(system, arena, uri, arguments, err));
    return answer ? external_result(arena, system->protocol, answer) : NULL;
}

/* A state that could not be read must not be judged. Only a query that `may_fail`, as for a file
 * that is not there yet, leaves its name out instead. */
static const struct json *observe(struct arena *arena, struct system *system, struct mask *mask,
                                  const struct toolbox *toolbox, const struct json *header,
                                  struct error *err)
{
    const struct json *state = &json_empty_object;

    if (system->known_state)
        return system->known_state(system);
    JSON_EACH (it, JSON_AT(header, "scenario", "observe")) {
        const struct json *result = call_for_scenario(arena, system, mask, toolbox, it.value, err);

        if (!result)
            return NULL;
        if (!result_is_ok(result) && !json_is_true(json_get(it.value, "may_fail"))) {
            (void)bad_surroundings(err,
                                   "the `observe` call %s failed: %.300s; if it may, give it "
                                   "`may_fail: true`",
                                   json_get_text(it.value, "uri"), json_get_text(result, "error"));
            return NULL;
        }
        if (it.key && result_is_ok(result))
            state = json_with(arena, state, it.key, json_without(arena, result, "ok"));
    }
    return state;
}

static const struct json *prepare_and_observe(struct arena *arena, struct system *system,
                                              struct mask *mask, const struct json *header,
                                              struct error *err)
{
    const struct toolbox *toolbox = toolbox_of_system(arena, system->protocol, system->tools);

    JSON_EACH (it, JSON_AT(header, "scenario", "prepare")) {
        const struct json *result = call_for_scenario(arena, system, mask, toolbox, it.value, err);

        if (!result)
            return NULL;
        if (!result_is_ok(result)) {
            (void)bad_surroundings(err, "the `prepare` call %s failed: %s",
                                   json_get_text(it.value, "uri"), json_get_text(result, "error"));
            return NULL;
        }
    }
    return observe(arena, system, mask, toolbox, header, err);
}

static struct setup *set_up_started(struct arena *arena, struct system *system, struct mask *mask,
                                    const struct json *header, bool dry_run, const char *file,
                                    struct error *err)
{
    const struct json *scenario = json_get(header, "scenario");
    const struct json *shapes =
        external_shapes(arena, json_get(scenario, "observe"), system->tools);
    const struct json *state = NULL;

    /* Only now can the routes that checks name be held against real ones. A replay, which has no
     * file, reports a missing one as a difference instead. */
    if (!file || oracle_compile(arena, NULL, scenario, shapes, err))
        state =
            dry_run ? &json_empty_object : prepare_and_observe(arena, system, mask, header, err);
    if (!state) {
        if (file && err->status == STATUS_BAD_INPUT)
            error_in_file(err, file);
        return NULL;
    }
    header = json_with(arena, header, "protocol", json_string(arena, system->protocol));
    header = json_with(arena, json_with(arena, header, "tools", system->tools), "state", state);
    return setup_from_header(arena, header, err);
}

struct setup *external_setup(struct arena *arena, const struct json *header,
                             const struct run_options *options, struct mask *mask, const char *file,
                             struct error *err)
{
    struct system *system = system_start(arena, &options->system, err);

    if (!system)
        return NULL;
    mask_publish(mask, system->tools, false);
    system->tools = mask_hide(mask, arena, system->tools);

    struct setup *setup = set_up_started(arena, system, mask, header, options->dry_run, file, err);
    if (!setup) {
        system_close(system);
        return NULL;
    }
    setup->system = system;
    setup->mask = mask;
    return setup;
}

const struct json *external_call(struct run *run, const char *uri, const struct json *arguments,
                                 struct error *err)
{
    const struct setup *setup = run->setup;
    struct arena *arena = run->arena;

    run->answer = mask_hide_answer(setup->mask,
                                   setup->system->ask(setup->system, arena, uri, arguments, err));

    const struct json *state =
        run->answer ? observe(arena, setup->system, setup->mask, setup->toolbox, setup->header, err)
                    : NULL;
    if (!state) {
        error_prefix(err, "step %zu, %.100s", run->trace.step_count, uri);
        return NULL;
    }
    run->editor.patch = patch_between(arena, run->editor.state, state);
    if (run->editor.patch.count > 0)
        run->editor.state = state;
    return external_result(arena, json_get_text(setup->header, "protocol"), run->answer);
}
