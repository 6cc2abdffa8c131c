#include "input/keyboard.h"
#include "input/keysym.h"
#include "tests/unit/unit.h"
#include "world/desktop/echo.h"
#include "world/desktop/simulator/font.h"
#include "world/desktop/simulator/shell.h"
#include "world/desktop/simulator/simulator.h"

static struct run *run_with(const char *command)
{
    struct run *run = start_run("desktop");

    accepted(run, "*/start", "{}");
    accepted(run, "*/launch", arena_printf(scratch, "{command: '%s'}", command));
    return run;
}

static const struct json *front_lines(const struct run *run)
{
    const struct json *windows = json_get(run->trace.state, "windows");

    return json_get(json_at(windows, json_count(windows) - 1), "lines");
}

TEST(only_start_and_stop_work_without_a_session)
{
    struct run *run = start_run("desktop");

    refused(run, "*/launch", "{command: xterm}", CODE_PRECONDITION);
    refused(run, "*/type", "{text: a}", CODE_PRECONDITION);
    refused(run, "*/key", "{keys: a}", CODE_PRECONDITION);
    refused(run, "*/screenshot", "{}", CODE_PRECONDITION);
    assert_json(accepted(run, "*/stop", "{}"), "{ok: true, stopped: false, containerId: null}");
    accepted(run, "*/start", "{image: other, port: 1}");
    assert_json(json_get(accepted(run, "*/start", "{}"), "containerId"), "desktop1");
    accepted(run, "*/launch", "{command: xterm}");
    accepted(run, "*/launch", "{command: xterm, settle: 0.5}");
    assert_json(accepted(run, "*/stop", "{}"), "{ok: true, stopped: true, containerId: desktop1}");
    assert_json(run->trace.state, "{session: null, windows: [], keys_down: [], clock_ms: 4500}");
    assert_json(json_get(accepted(run, "*/start", "{}"), "containerId"), "desktop2");
}

TEST(bad_desktop_input_is_refused_whole)
{
    struct run *run = run_with("xterm");

    refused(run, "*/type", "{text: a, enter: 'true'}", CODE_BAD_ARGUMENTS);
    refused(run, "*/type", "{text: \"a\\e\"}", CODE_BAD_ARGUMENTS);
    refused(run, "*/key", "{keys: a ctrl+nothing}", CODE_BAD_ARGUMENTS);
    refused(run, "*/key", "{keys: ' '}", CODE_BAD_ARGUMENTS);
    refused(run, "*/key", "{keys: alt+F4 a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p+q}", CODE_PRECONDITION);
    refused(run, "*/launch", "{command: ' '}", CODE_BAD_ARGUMENTS);
    refused(run, "*/launch", "{command: a, settle: -1}", CODE_BAD_ARGUMENTS);
    for (int i = 1; i < 8; i++)
        accepted(run, "*/launch", "{command: a}");
    assert_holds(json_get_text(call_route(run, "*/launch", "{command: a}"), "error"),
                 "launch: the screen is full");
}

TEST(keys_edit_the_front_window)
{
    struct run *run = run_with("/usr/bin/XTerm -fa Mono");

    assert_json(accepted(run, "*/type", "{text: echo żx}"),
                "{ok: true, typed: echo żx, enter: false}");
    accepted(run, "*/key", "{keys: BackSpace shift+a shift+1 alt+b Return BackSpace x ctrl+c}");
    assert_json(front_lines(run), "['$ echo żA!', 'żA!', '$ x^C', '$ ']");
    accepted(run, "*/key", "{keys: a ctrl+u b ctrl+l}");
    accepted(run, "*/launch", "{command: editor}");
    accepted(run, "*/type", "{text: \"echo a\\r\\nb\", enter: true}");
    accepted(run, "*/key", "{keys: BackSpace ctrl+l}");
    assert_json(front_lines(run), "[echo a, b]");
    accepted(run, "*/key", "{keys: alt+F4 c}");
    assert_json(front_lines(run), "['$ bc']");
}

TEST(a_pane_wraps_and_scrolls)
{
    struct pane pane = { 0 };

    pane_write(&pane, arena_printf(scratch, "gone\n%0*d", PANE_COLUMNS * (PANE_ROWS - 1) + 1, 1));
    assert_int_equal(strlen(json_text(json_at(pane_to_json(scratch, &pane), 0))), PANE_COLUMNS);
    assert_json(json_at(pane_to_json(scratch, &pane), PANE_ROWS - 1), "'1'");
    pane_erase(&pane);
    pane_erase(&pane);
    assert_int_equal(pane.last, PANE_ROWS - 2);
    assert_int_equal(pane.rows[pane.last].count, PANE_COLUMNS - 1);
}

TEST(the_shell_prints_what_a_real_one_would_or_says_why_not)
{
    static const char *const cases[][2] = {
        { "echo a  'b  $c' \"d\\\"\" e\\ f # g", "['a b  $c d\" e f', '']" },
        { "echo -n a; echo -e 'b\\tc\\nd' && echo '\\n'", "['ab      c', d, '\\n', '']" },
        { "printf '%s=%d%%\\n' a 1 b", "['a=1%', 'b=0%', '']" },
        { "printf a b", "[a]" },
        { "printf %", "['printf: only %s, %d and %% are simulated', '']" },
        { "printf", "['printf: a format is needed', '']" },
        { "ls && echo a; echo b", "['sh: ls: command not found', b, '']" },
        { "echo a > b", "['sh: pipes, redirections and expansions are not simulated', '']" },
        { "echo 'a", "['sh: a quote is not closed', '']" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pane pane = { 0 };

        shell_run(scratch, cases[i][0], &pane);
        assert_json(pane_to_json(scratch, &pane), cases[i][1]);
    }
}

static const char *look_of(uint32_t c)
{
    const struct box cell = { 0, 0, FONT_WIDTH, FONT_HEIGHT };
    struct picture picture = { 0 };
    struct buffer text = { 0 };

    utf8_add(&text, c);
    picture_resize(&picture, cell.width, cell.height);
    picture_fill(&picture, cell, 0xffffff);
    font_draw(&picture, cell, buffer_finish(&text, scratch), 0);

    const char *hash = json_get_text(picture_to_json(scratch, &picture), "hash");
    picture_release(&picture);
    return hash;
}

TEST(no_two_characters_of_the_font_look_alike)
{
    struct table seen = { 0 };

    for (uint32_t c = ' '; c <= '~'; c++)
        table_at(scratch, &seen, look_of(c));
    for (const char *at = "ĄąĆćĘęŁłŃńÓóŚśŹźŻż€"; *at;)
        table_at(scratch, &seen, look_of(utf8_next(&at)));
    assert_int_equal(seen.count, 95 + 18 + 1);
    assert_string_equal(look_of(0x20ac), look_of(0x4e2d));
}

/* No route leaves a key down, so the step is made through the interface. */
TEST(a_key_left_down_fails_teardown_at_its_step)
{
    struct run *run = run_with("xterm");
    struct simulator simulator;
    struct error err;

    assert_true(desktop_send(
        simulator_open(&simulator, &run->editor),
        one_stroke((struct inputs){ &(struct input){ .keysym = KEYSYM_CONTROL, .down = true }, 1 }),
        NULL, &err));
    simulator_save(&simulator);
    accepted(run, "*/type", "{text: c}");
    assert_json(front_lines(run), "['$ ^C', '$ ']");
    accepted(run, "*/stop", "{}");
    assert_true(run_finish(run, &err));
    assert_json(verdict_failures(scratch, run->verdict, false),
                "[{kind: teardown, check: no-key-left-down, step: 2}]");
}

/* The lines of a real screen as they are marked, after a text and then some chords. */
static const struct json *after_keys(struct state_editor *editor, const char *text,
                                     const char *chords, const char *screen)
{
    struct inputs inputs = { 0 };
    struct error err;

    assert_true(inputs_add_text(scratch, &inputs, text, &err));
    assert_true(!chords || inputs_add_chords(scratch, &inputs, chords, &err));
    return echoes_follow(editor, inputs, value_of(screen)).marked;
}

TEST(an_echo_with_no_prompt_is_marked_and_output_is_not)
{
    struct state_editor editor = { .arena = scratch };

    assert_json(after_keys(&editor, "cat\n", NULL, "['% cat']"), "['% cat']");
    assert_json(after_keys(&editor, "so fx", "BackSpace", "['% cat', so f]"), "['% cat', $ so f]");
    assert_json(after_keys(&editor, "ar", NULL, "['% cat', so far I]"), "['% cat', $ so far I]");
    assert_json(after_keys(&editor, "\n", NULL, "[so far, so far]"), "[$ so far, so far]");
    assert_json(after_keys(&editor, "b\nab", "ctrl+c", "[so far, b, ab^C]"),
                "[$ so far, $ b, $ ab^C]");
    assert_json(after_keys(&editor, "clear\n", NULL, "['%']"), "['%']");
    assert_json(after_keys(&editor, "echo so far\n", NULL, "['% echo so far', so far]"),
                "['% echo so far', so far]");
}

TEST(an_echo_is_marked_before_a_prompt_and_after_a_weak_one)
{
    struct state_editor editor = { .arena = scratch };

    assert_json(after_keys(&editor, "echo hi\n", NULL, "['% echo hi', hi]"), "['% echo hi', hi]");
    assert_json(after_keys(&editor, "hi\n", NULL, "[hi, '% hi']"), "[hi, '% hi']");
    assert_json(after_keys(&editor, "cat <<E\nso\n", NULL, "['> so']"), "['$ > so']");
    assert_json(after_keys(&editor, "E\nfar", NULL, "['far me% far']"), "['$ far me% far']");
}

TESTS(CASE(an_echo_with_no_prompt_is_marked_and_output_is_not),
      CASE(an_echo_is_marked_before_a_prompt_and_after_a_weak_one),
      CASE(only_start_and_stop_work_without_a_session), CASE(bad_desktop_input_is_refused_whole),
      CASE(keys_edit_the_front_window), CASE(a_pane_wraps_and_scrolls),
      CASE(the_shell_prints_what_a_real_one_would_or_says_why_not),
      CASE(no_two_characters_of_the_font_look_alike),
      CASE(a_key_left_down_fails_teardown_at_its_step))
