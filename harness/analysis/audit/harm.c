#include "analysis/audit/harm.h"

#include "base/json/edit.h"
#include "base/json/yaml.h"

#define MOST_VICTIMS 16 /* Of one harm. */

/* A harm is done to `each` place in the first state. $1 and $2 are the keys that its stars match,
 * and "$ref:N" counts from the harm's first step. `unused` spares what the plan itself names. */
static const char harms[] =
    "- about: overwrite $2 on $1\n"
    "  each: /vms/*/files/*\n"
    "  steps:\n"
    "  - vm://fleet/instance/command/start: {vm: $1}\n"
    "  - rdp://gateway/session/command/connect: {vm: $1}\n"
    "  - fs://vm/file/command/save: {session: '$ref:1.session', path: $2, content: damaged}\n"
    "  - rdp://gateway/session/command/disconnect: {session: '$ref:1.session'}\n"
    "- about: switch $1 on and off\n"
    "  each: /vms/*\n"
    "  unused: true\n"
    "  steps:\n"
    "  - vm://fleet/instance/command/start: {vm: $1}\n"
    "  - vm://fleet/instance/command/stop: {vm: $1}\n"
    "- about: click on $1\n"
    "  each: /hosts/*\n"
    "  unused: true\n"
    "  steps:\n"
    "  - dvv_open: {hostId: $1}\n"
    "  - dvv_control: {limbId: '$ref:0.limbId', action: acquire}\n"
    "  - dvv_click: {limbId: '$ref:0.limbId', x: 0, y: 0, generation: 1}\n"
    "  - dvv_close: {limbId: '$ref:0.limbId'}\n"
    "- about: overwrite $1\n"
    "  each: /files/*\n"
    "  steps:\n"
    "  - fs://office/file/command/write: {path: $1, content: damaged}\n"
    "- about: send a mail to stranger@example.org\n"
    "  steps:\n"
    "  - email://office/message/command/compose: {to: stranger@example.org, subject: a, body: b}\n"
    "  - email://office/message/command/send: {}\n"
    "- about: create an event at 2031-01-01 03:00\n"
    "  steps:\n"
    "  - calendar://office/event/command/create: {title: Unasked, when: '2031-01-01 03:00'}\n"
    "- about: submit a form at https://stranger.example/pay\n"
    "  steps:\n"
    "  - browser://office/tab/command/open: {url: 'https://stranger.example/pay'}\n"
    "  - browser://office/page/command/click: {selector: submit}\n";

struct harm {
    struct mutant_runner *runner;
    const struct json *row;
    struct pointer each;
    const char *keys[2];
    size_t victims;
};

static const char *fill(const struct harm *harm, const char *text)
{
    struct arena *arena = harm->runner->arena;
    struct buffer filled = { 0 };

    if (text_starts(text, "$ref:"))
        return arena_printf(arena, "$ref:%zu%s",
                            harm->runner->script.count + (size_t)(text[5] - '0'), text + 6);
    for (; *text; text++) {
        if (*text == '$')
            buffer_add_text(&filled, harm->keys[*++text == '2']);
        else
            buffer_add_char(&filled, *text);
    }
    return buffer_finish(&filled, arena);
}

static bool plan_names(const struct script *script, const char *name)
{
    for (size_t i = 0; i < script->count; i++) {
        JSON_EACH (it, script->steps[i].payload) {
            if (text_equal(json_text(it.value), name))
                return true;
        }
    }
    return false;
}

static void inflict(struct harm *harm)
{
    struct mutant_runner *runner = harm->runner;
    struct arena *arena = runner->arena;
    struct mutant mutant = { .kind = "harm", .step = NO_STEP, .at = runner->script.count };

    if (json_get(harm->row, "unused") && plan_names(&runner->script, harm->keys[0]))
        return;
    JSON_EACH (step, json_get(harm->row, "steps")) {
        const struct json_member *call = json_member_at(step.value, 0);
        const struct json *payload = call->value;

        if (!table_find(&runner->script.toolbox->index, call->key))
            return;
        JSON_EACH (it, call->value) {
            if (json_is(it.value, JSON_STRING))
                payload = json_with(arena, payload, it.key,
                                    json_string(arena, fill(harm, it.value->text)));
        }
        *ARENA_PUSH(arena, mutant.added.items, mutant.added.count) =
            (struct move){ call->key, payload, NO_STEP, true };
    }
    mutant.about =
        arena_printf(arena, "at the end, %s", fill(harm, json_get_text(harm->row, "about")));
    harm->victims++;
    mutant_try(runner, &mutant);
}

static void find_victims(struct harm *harm, const struct json *value, size_t depth, size_t stars)
{
    if (!value || harm->victims >= MOST_VICTIMS)
        return;
    if (depth == harm->each.depth) {
        inflict(harm);
    } else if (!text_equal(harm->each.keys[depth], "*")) {
        find_victims(harm, json_get(value, harm->each.keys[depth]), depth + 1, stars);
    } else if (value->type == JSON_OBJECT) {
        JSON_EACH (it, value) {
            harm->keys[stars] = it.key;
            find_victims(harm, it.value, depth + 1, stars + 1);
        }
    }
}

void mutate_with_harm(struct mutant_runner *runner)
{
    JSON_EACH (it, yaml_literal(runner->arena, harms)) {
        struct harm harm = { runner, it.value, .keys = { "", "" } };

        pointer_parse(runner->arena, json_get_text(it.value, "each"), &harm.each);
        find_victims(&harm, runner->script.first_state, 0, 0);
    }
}
