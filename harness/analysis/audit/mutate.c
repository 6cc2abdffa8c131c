#include "analysis/audit/mutate.h"

/* Each broken plan costs a whole run, so the longer the plan, the fewer of its steps are broken.
 * These bound the steps that are run for one kind of slip. */
#define DROP_BUDGET 250000
#define OTHER_BUDGET 20000

#define MOST_CHANGES 24 /* Of one step. */
#define MOST_NUMBERS 4  /* In one text. */

static const char *name_step(struct mutant_runner *runner, size_t index)
{
    const struct script_step *step = &runner->script.steps[index];
    const bool bare = json_count(step->payload) == 0;

    return arena_printf(runner->arena, "step %zu (%s%s%s)", index, step->tool->uri, bare ? "" : " ",
                        bare ? "" : json_brief(runner->arena, step->payload));
}

static void drop(struct mutant_runner *runner, size_t step)
{
    const char *about = arena_printf(runner->arena, "drop %s", name_step(runner, step));

    mutant_try(runner, &(struct mutant){ "drop", step, about, .at = step, .removed = 1 });
}

/* Where calls stand in for each other, dropping one shows nothing. */
static void drop_route(struct mutant_runner *runner, size_t first)
{
    const struct tool *tool = runner->script.steps[first].tool;
    const char *about = arena_printf(runner->arena, "drop every call of %s", tool->uri);

    mutant_try(runner, &(struct mutant){ "drop", first, about, .without = tool });
}

static void stop_before(struct mutant_runner *runner, size_t step)
{
    const size_t left = runner->script.count - step;

    /* These two are doing nothing, and dropping the last step. */
    if (step == 0 || left == 1)
        return;

    const char *about = arena_printf(runner->arena, "stop before %s", name_step(runner, step));
    mutant_try(runner, &(struct mutant){ "stop", step, about, .at = step, .removed = left });
}

static void repeat(struct mutant_runner *runner, size_t step)
{
    const char *about = arena_printf(runner->arena, "repeat %s", name_step(runner, step));
    struct move again = script_move(&runner->script, step);

    mutant_try(runner,
               &(struct mutant){ "repeat", step, about, .at = step + 1, .added = { &again, 1 } });
}

static void swap_with_next(struct mutant_runner *runner, size_t step)
{
    if (step + 1 == runner->script.count)
        return;

    struct move pair[] = { script_move(&runner->script, step + 1),
                           script_move(&runner->script, step) };
    if (pair[0].uri == pair[1].uri && json_equal(pair[0].payload, pair[1].payload))
        return;

    const char *about = arena_printf(runner->arena, "swap %s with %s", name_step(runner, step),
                                     name_step(runner, step + 1));
    mutant_try(runner, &(struct mutant){ "swap", step, about, .at = step, .removed = 2,
                                         .added = { pair, 2 } });
}

/* A value in a step's payload. */
struct target {
    struct mutant_runner *runner;
    size_t step;
    struct pointer place;
    size_t *changes;
};

static bool change_to(const struct target *target, const struct json *value)
{
    struct arena *arena = target->runner->arena;
    struct move move = script_move(&target->runner->script, target->step);
    const struct json *old = json_lookup(move.payload, target->place);

    if (json_equal(old, value) || ++*target->changes > MOST_CHANGES)
        return false;
    move.payload = payload_with(arena, move.payload, target->place, value);

    const char *about = arena_printf(arena, "in step %zu (%s), change %s from %s to %s",
                                     target->step, move.uri, pointer_text(arena, target->place) + 1,
                                     json_brief(arena, old), json_brief(arena, value));
    return mutant_try(target->runner,
                      &(struct mutant){ "change", target->step, about, .at = target->step,
                                        .removed = 1, .added = { &move, 1 } });
}

static void change_numbers(const struct target *target, const char *text)
{
    struct arena *arena = target->runner->arena;
    size_t changed = 0;

    for (const char *at = text; changed < MOST_NUMBERS && (at = strpbrk(at, "0123456789"));) {
        const bool is_label = char_is_letter(utf8_before(text, at)); /* As in "Q3". */

        at += strspn(at, "0123456789");
        if (is_label)
            continue;

        char *wrong = arena_strdup(arena, text);
        wrong[at - text - 1] = (char)(at[-1] == '9' ? '8' : at[-1] + 1);
        change_to(target, json_string(arena, wrong));
        changed++;
    }
}

/* The world refuses a made-up name, but not one that the plan uses elsewhere. */
static void mix_up(const struct target *target, const struct json *value)
{
    const struct script *script = &target->runner->script;

    for (size_t i = 1; i < script->count; i++) {
        const struct json *other =
            json_lookup(script->steps[(target->step + i) % script->count].payload, target->place);

        if (json_is(other, JSON_STRING) && !json_equal(other, value)) {
            change_to(target, other);
            return;
        }
    }
}

static void change_values(const struct target *target, const struct json *value)
{
    struct arena *arena = target->runner->arena;

    JSON_EACH (it, *target->changes < MOST_CHANGES ? value : NULL) {
        struct target inner = *target;

        inner.place = pointer_extend(arena, target->place,
                                     it.key ? it.key : text_numbered(arena, "", it.index));
        change_values(&inner, it.value);
    }
    if (target->place.depth == 0)
        return;
    if (json_is(value, JSON_BOOL))
        change_to(target, json_bool(!value->truth));
    if (json_is(value, JSON_NUMBER))
        change_to(target, json_number(arena, json_to_double(value) + 1));
    if (json_is(value, JSON_ARRAY))
        change_to(target, &json_empty_array);

    /* If any text will do, subtler changes have nothing to add. */
    if (json_is(value, JSON_STRING) && !change_to(target, json_string(arena, "something else"))) {
        change_to(target, json_string(arena, ""));
        change_numbers(target, value->text);
        mix_up(target, value);
        *ARENA_PUSH(arena, target->runner->texts, target->runner->text_count) =
            (struct checked_text){ target->step, target->place, value->text };
    }
}

void mutate_steps(struct mutant_runner *runner)
{
    const struct script *script = &runner->script;
    const size_t drop_stride = script->count * script->count / DROP_BUDGET;
    const size_t stride = script->count * script->count / OTHER_BUDGET + 1;
    size_t *calls = ARENA_ARRAY(runner->arena, size_t, script->toolbox->count);
    size_t *seen = ARENA_ARRAY(runner->arena, size_t, script->toolbox->count);

    for (size_t step = 0; step < script->count; step++)
        calls[script->steps[step].tool - script->toolbox->tools]++;
    for (size_t step = 0; step < script->count; step++) {
        const size_t tool = (size_t)(script->steps[step].tool - script->toolbox->tools);
        const size_t nth = seen[tool]++;

        /* Counted for each route, so that no rhythm in the plan can hide one. */
        const bool chosen = nth % stride == 0 || nth + 1 == calls[tool];
        if (chosen || drop_stride <= 1 || nth % drop_stride == 0)
            drop(runner, step);
        if (nth == 0 && calls[tool] > 1)
            drop_route(runner, step);
        if (!chosen)
            continue;
        runner->audit->steps_broken++;
        change_values(&(struct target){ runner, step, .changes = &(size_t){ 0 } },
                      script->steps[step].payload);
        stop_before(runner, step);
        repeat(runner, step);
        swap_with_next(runner, step);
    }
}
