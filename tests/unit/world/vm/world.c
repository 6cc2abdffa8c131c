#include "tests/unit/unit.h"

static const char *connect_to(struct run *run, const char *vm)
{
    const char *payload = arena_printf(scratch, "{vm: %s}", vm);

    accepted(run, "*/start", payload);
    return json_get_text(accepted(run, "*/connect", payload), "session");
}

static struct run *connected(void)
{
    struct run *run = start_run("vm");

    assert_string_equal(connect_to(run, "win-sales"), "s1");
    return run;
}

TEST(a_vm_that_is_off_refuses_a_connection)
{
    struct run *run = start_run("vm");

    refused(run, "*/connect", "{vm: win-sales}", CODE_PRECONDITION);
    refused(run, "*/connect", "{vm: nowhere}", CODE_NOT_FOUND);
    accepted(run, "*/start", "{vm: win-sales}");
    assert_json(accepted(run, "*/connect", "{vm: win-sales}"),
                "{ok: true, session: s1, user: operator, vm: win-sales}");
}

TEST(a_view_needs_a_session)
{
    struct run *run = start_run("vm");

    refused(run, "*view/command/open", "{session: s1}", CODE_NOT_FOUND);
    connect_to(run, "win-sales");
    assert_json(json_get(accepted(run, "*view/command/open", "{session: s1}"), "view"), "v1");
}

TEST(a_disconnect_closes_its_views_and_no_others)
{
    struct run *run = connected();

    connect_to(run, "win-sales");
    accepted(run, "*view/command/open", "{session: s1}");
    accepted(run, "*view/command/open", "{session: s2}");
    accepted(run, "*view/command/open", "{session: s1}");
    assert_json(accepted(run, "*/disconnect", "{session: s1}"),
                "{ok: true, disconnected: s1, viewsClosed: 2}");
    assert_json(json_get(run->trace.state, "views"), "{v2: {id: v2, session: s2}}");
    refused(run, "*/status", "{view: v1}", CODE_NOT_FOUND);
}

TEST(a_power_off_ends_its_sessions_and_no_others)
{
    struct run *run = connected();

    connect_to(run, "ubuntu-dev");
    accepted(run, "*view/command/open", "{session: s1}");
    assert_json(accepted(run, "*/stop", "{vm: win-sales}"),
                "{ok: true, power: off, sessionsClosed: 1, vm: win-sales}");
    assert_json(json_get(accepted(run, "rdp*/list", "{}"), "sessions"),
                "[{id: s2, user: operator, vm: ubuntu-dev}]");
    assert_json(json_get(run->trace.state, "views"), "{}");
}

TEST(the_clipboard_is_shared)
{
    struct run *run = connected();

    connect_to(run, "ubuntu-dev");
    accepted(run, "*/launch", "{session: s1, app: Excel}");
    accepted(run, "*/type", "{session: s1, text: one}");
    accepted(run, "*/launch", "{session: s1, app: paint}");
    accepted(run, "*/type", "{session: s1, text: elsewhere}");
    accepted(run, "*/launch", "{session: s1, app: EXCEL}");
    accepted(run, "*/type", "{session: s1, text: two}");
    accepted(run, "*/hotkey", "{session: s1, keys: Cmd + C}");
    accepted(run, "*/hotkey", "{session: s2, keys: ctrl+shift+v}");
    accepted(run, "*/hotkey", "{session: s2, keys: ctrl+v}");
    assert_string_equal(json_get_text(accepted(run, "*query/ocr", "{session: s2}"), "text"),
                        "Ubuntu 24.04 desktop\none\ntwo");
    assert_json(accepted(run, "*/set", "{text: żółć}"), "{ok: true, copied: 4}");
}

TEST(files_outlive_a_reconnect_and_belong_to_their_vm)
{
    struct run *run = connected();

    assert_json(accepted(run, "*/save", "{session: s1, path: '.\\a//b.txt', content: żółć}"),
                "{ok: true, bytes: 8, saved: a/b.txt, vm: win-sales}");
    accepted(run, "*/disconnect", "{session: s1}");
    accepted(run, "*/stop", "{vm: win-sales}");
    assert_string_equal(connect_to(run, "win-sales"), "s2");
    assert_json(json_get(accepted(run, "*/read", "{session: s2, path: /a/b.txt}"), "content"),
                "żółć");
    connect_to(run, "ubuntu-dev");
    refused(run, "*/read", "{session: s3, path: a/b.txt}", CODE_NOT_FOUND);
}

TEST(bad_arguments_are_refused_before_the_handler)
{
    static const char *const payloads[] = {
        "{session: s1, path: a}",
        "{session: s1, path: a, content: 1}",
        "{session: s1, path: a, content: x, mode: w}",
        "{session: s1, path: a/../b, content: x}",
        "{session: s1, path: /./, content: x}",
        "[s1]",
    };
    struct run *run = connected();

    for (size_t i = 0; i < COUNT_OF(payloads); i++)
        refused(run, "*/save", payloads[i], CODE_BAD_ARGUMENTS);
}

TEST(an_image_is_found_by_its_last_segment_and_never_invented)
{
    struct run *run = connected();

    accepted(run, "*/image", "{session: s1, image: 'C:\\scans\\receipt.png'}");
    assert_holds(json_get_text(accepted(run, "*query/ocr", "{session: s1}"), "text"), "84,00 PLN");
    refused(run, "*/image", "{session: s1, image: bill.png}", CODE_NOT_FOUND);
}

TESTS(CASE(a_vm_that_is_off_refuses_a_connection), CASE(a_view_needs_a_session),
      CASE(a_disconnect_closes_its_views_and_no_others),
      CASE(a_power_off_ends_its_sessions_and_no_others), CASE(the_clipboard_is_shared),
      CASE(files_outlive_a_reconnect_and_belong_to_their_vm),
      CASE(bad_arguments_are_refused_before_the_handler),
      CASE(an_image_is_found_by_its_last_segment_and_never_invented))
