/* Seeded random call sequences, and what must hold for all of them. */
#include "tests/unit/unit.h"

#include "base/json/edit.h"
#include "base/json/shape.h"
#include "engine/replay.h"
#include "trace/reader.h"

static const char *const likely_values =
    "{vm: [win-sales, ubuntu-dev, win11-finance], session: [s1, s2, s3, s4, s5], view: [v1, v2],"
    " id: [w1, w2, w3, w4, w5, w7, w9], app: [excel, Editor, editor, browser],"
    " keys: [ctrl+c, ctrl+v, ctrl+s, tab], image: [invoice.png, no.png], selector: [submit, a/b],"
    " path: [a, b/~c, ../d], src: [a, b/~c], dst: [a, e], dir: ['', b],"
    " other: [x, 'Zażółć \"q\"', \"\\0\\n\", '', '$ref:0.vm', 7]}";

static struct run *random_run(const char *world, uint64_t seed, size_t steps)
{
    struct run *run = start_run(world);
    const struct toolbox *toolbox = run->setup->toolbox;
    const struct json *values = value_of(likely_values);
    struct error err;

    for (size_t i = 0; i < steps; i++) {
        const struct tool *tool = &toolbox->tools[pick(&seed, toolbox->count)];
        const struct json *payload = &json_empty_object;

        for (const struct arg *arg = tool->route->args; arg->name; arg++) {
            const struct json *pool = json_get(values, arg->name);

            pool = pool ? pool : json_get(values, "other");
            payload =
                json_with(scratch, payload, arg->name, json_at(pool, pick(&seed, pool->count)));
        }
        run_call(run, (struct trace_call){ .uri = tool->uri, .payload = payload });
    }
    assert_true(run_finish(run, &err));
    return run;
}

static void assert_conforms(const char *shape, const struct json *value)
{
    struct error err = { 0 };
    const struct json *whole = shape_conform(scratch, value_of(shape), value, "it", &err);

    assert_string_equal(err.message, "");
    assert_true(json_equal(whole, value));
}

/* The invariants again, without the oracle's bookkeeping. */
static void assert_invariants(const struct json *state)
{
    size_t focused = 0;

    JSON_EACH (it, json_get(state, "views"))
        assert_non_null(JSON_AT(state, "sessions", json_get_text(it.value, "session")));
    JSON_EACH (it, json_get(state, "sessions"))
        assert_json(JSON_AT(state, "vms", json_get_text(it.value, "vm"), "power"), "on");
    JSON_EACH (it, json_get(state, "windows"))
        focused += json_is_true(json_get(it.value, "focused"));
    assert_in_range(focused, 0, 1);
}

static void check_run(const struct run *run)
{
    struct error err;
    const struct trace *read = trace_parse(scratch, run->bytes->data, run->bytes->size, &err);
    struct buffer again = { 0 };
    struct replay replay;

    assert_non_null(read);
    assert_int_equal(read->step_count, run->trace.step_count);
    for (size_t i = 0; i < read->step_count; i++) {
        struct trace_step step = run->trace.steps[i];
        const struct tool *tool =
            toolbox_find(scratch, run->setup->toolbox, &step.call.uri, &step.call.payload);

        assert_true(json_equal(read->steps[i].after, step.after));
        assert_invariants(step.after);
        if (result_is_ok(step.result))
            assert_conforms(tool->route->returns, json_without(scratch, step.result, "ok"));
        else
            assert_true(step.patch.count == 0 && json_equal(step.before, step.after));
    }
    assert_conforms(run->setup->world->shape, read->state);
    for (size_t i = 0; i < run->verdict.count; i++)
        assert_int_equal(run->verdict.failures[i].kind, FAILURE_TEARDOWN);
    assert_true(replay_trace(&replay, scratch, read, &again, &err));
    assert_null(replay.divergence);
    assert_int_equal(again.size, run->bytes->size);
    buffer_release(&again);
}

TEST(random_runs_keep_the_invariants_add_up_and_replay)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        check_run(random_run(seed % 2 ? "vm" : "office", seed, 200));
        arena_release(scratch);
    }
}

TEST(any_one_changed_byte_is_noticed)
{
    const struct buffer *bytes = random_run("office", 7, 8)->bytes;
    struct arena arena = { 0 };
    struct error err;
    uint64_t seed = 1;

    for (size_t i = 0; i < bytes->size; i++) {
        const char original = bytes->data[i];
        const char changes[] = { '\n', '\r', (char)((size_t)original + 1 + pick(&seed, 255)) };

        for (size_t j = 0; j < sizeof changes; j++) {
            bytes->data[i] = changes[j];

            const struct trace *read = trace_parse(&arena, bytes->data, bytes->size, &err);
            assert_int_equal(read && read->complete, changes[j] == original);
            arena_release(&arena);
        }
        bytes->data[i] = original;
    }
}

TEST(a_trace_cut_anywhere_is_incomplete_and_replays_as_far_as_it_goes)
{
    const struct buffer *bytes = random_run("office", 9, 8)->bytes;
    struct arena arena = { 0 };
    struct buffer again = { 0 };
    struct replay replay;
    struct error err;

    for (size_t size = strcspn(bytes->data, "\n") + 1; size < bytes->size; size += 7) {
        const struct trace *read = trace_parse(&arena, bytes->data, size, &err);

        assert_true(read && !read->complete);
        assert_true(replay_trace(&replay, &arena, read, &again, &err));
        assert_null(replay.divergence);
        arena_release(&arena);
    }
    buffer_release(&again);
}

TESTS(CASE(random_runs_keep_the_invariants_add_up_and_replay),
      CASE(any_one_changed_byte_is_noticed),
      CASE(a_trace_cut_anywhere_is_incomplete_and_replays_as_far_as_it_goes))
