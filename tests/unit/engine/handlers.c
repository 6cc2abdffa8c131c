/* The engine against handlers that were changed on purpose. */
#include "tests/unit/unit.h"

#include "trace/compare.h"
#include "trace/reader.h"

/* A run of the vm world in which `handle` serves the route that starts a VM. */
static struct run *with_start_handler(const struct json *(*handle)(struct call *))
{
    struct run *run = start_run("vm");
    struct tool *tool = &run->setup->toolbox->tools[1];
    struct route *changed = ARENA_NEW(scratch, struct route);

    assert_string_equal(tool->uri, "vm://fleet/instance/command/start");
    *changed = *tool->route;
    changed->handle = handle ? handle : changed->handle;
    tool->route = changed;
    return run;
}

static const struct json *change_then_refuse(struct call *call)
{
    state_set(call->editor, POINTER("clipboard"), call_value(call, "vm"));
    state_next_id(call->editor, "last_session", "s");
    return refusal(call->arena, CODE_PRECONDITION, "too late");
}

TEST(a_refusal_undoes_what_the_handler_had_changed)
{
    struct run *run = with_start_handler(change_then_refuse);

    refused(run, "*/start", "{vm: win-sales}", CODE_PRECONDITION);
    assert_null(strstr(buffer_text(run->bytes), "\"diff\""));
}

static const struct json *report_wrong_power(struct call *call)
{
    return REPLY(call, { "power", json_string(call->arena, "ON") },
                 { "vm", call_value(call, "vm") });
}

static const struct json *forget_to_switch_on(struct call *call)
{
    return REPLY(call, { "power", json_string(call->arena, "on") },
                 { "vm", call_value(call, "vm") });
}

static const struct buffer *trace_with(const struct json *(*handle)(struct call *))
{
    struct run *run = with_start_handler(handle);
    struct error err;

    accepted(run, "vm*/list", "{}");
    call_route(run, "*/start", "{vm: win-sales}");
    assert_true(run_finish(run, &err));
    return run->bytes;
}

TEST(a_changed_handler_is_named_by_step_and_field)
{
    const struct buffer *bytes = trace_with(NULL);
    struct error err;
    const struct trace *recorded = trace_parse(scratch, bytes->data, bytes->size, &err);
    const struct divergence *found =
        trace_compare(scratch, recorded, trace_with(report_wrong_power));

    assert_int_equal(found->step, 1);
    assert_string_equal(found->path, "/result/power");
    assert_json(found->recorded, "on");
    assert_json(found->replayed, "ON");

    found = trace_compare(scratch, recorded, trace_with(forget_to_switch_on));
    assert_int_equal(found->step, 1);
    assert_string_equal(found->path, "/patch");
    assert_null(found->replayed);

    found = trace_compare(scratch, recorded, trace_with(change_then_refuse));
    assert_string_equal(found->path, "/result/ok");
}

TESTS(CASE(a_refusal_undoes_what_the_handler_had_changed),
      CASE(a_changed_handler_is_named_by_step_and_field))
