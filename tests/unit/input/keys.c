#include "input/key.h"
#include "input/key_names.h"
#include "input/keyboard.h"
#include "input/mouse.h"
#include "tests/unit/unit.h"

static void assert_inputs(struct inputs inputs, const char *yaml)
{
    assert_json(inputs_to_json(scratch, inputs), yaml);
}

static struct inputs chords(const char *keys)
{
    struct inputs inputs = { 0 };
    struct error err;

    assert_true(inputs_add_chords(scratch, &inputs, keys, &err));
    return inputs;
}

TEST(every_spelling_of_a_key_gives_one_keysym)
{
    static const struct {
        uint32_t keysym;
        const char *names;
    } keys[] = {
        { 0xff0d, "Return RETURN enter 0xff0d" },
        { 0xff55, "Prior page_up PageUp PGUP" },
        { 0xffeb, "super Super_L MetaLeft cmd Command win windows" },
        { 0xffe7, "meta Meta_L" },
        { 0xffca, "F13 f13 F013 L3" },
        { 0xffb0, "KP_0 kp_0 Numpad0" },
        { 0x1008ff12, "XF86AudioMute xf86audiomute" },
        { 0xe9, "é eacute EACUTE U00E9" },
        { 0xc9, "É Eacute" },
        { 0x1000142, "ł lstroke u0142" },
        { 0x10020ac, "€ EuroSign" },
        { KEYSYM_NONE, "F0 F36 Numpad10 nothing 65 0x1 0xffffffff NoSymbol VoidSymbol UD800x " },
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct texts names = text_split(scratch, keys[i].names, ' ');

        for (size_t j = 0; j < names.count; j++)
            assert_int_equal(key_named(scratch, names.items[j]), keys[i].keysym);
    }
}

TEST(a_name_that_is_written_is_read_as_the_same_key)
{
    for (uint32_t keysym = ' '; keysym <= 0xffff; keysym += keysym == 0x20ff ? 0xdc01 : 1) {
        const uint32_t c = keysym_is_function(keysym) ? 0 : key_character(keysym);
        const uint32_t usual = c ? keysym_of_character(c) : keysym;

        assert_int_equal(key_named(scratch, key_x11_name(scratch, keysym)), usual);
        assert_int_equal(key_named(scratch, key_xdotool_name(scratch, usual)), usual);
        assert_int_equal(key_named(scratch, key_browser_name(scratch, usual)), usual);
    }
}

/* A replay at the wire compares what the VNC driver sends, so these may not follow the library. */
TEST(only_letters_and_the_euro_are_sent_by_their_old_keysyms)
{
    size_t count = 0;

    for (uint32_t c = 0; c <= 0xffff; c++) {
        count += key_legacy_keysym(c) != 0;
        assert_true(!key_legacy_keysym(c) || key_character(key_legacy_keysym(c)) == c);
    }
    assert_int_equal(count, 429);
    assert_int_equal(key_legacy_keysym(0x142), 0x1b3);
    assert_int_equal(key_legacy_keysym(0x2014), 0);
}

TEST(a_key_that_types_nothing_has_no_character)
{
    assert_int_equal(key_character(KEYSYM_BACKSPACE), 0);
    assert_int_equal(key_character(KEYSYM_DELETE), 0);
    assert_int_equal(key_character(KEYSYM_UNICODE + 0xd800), 0);
    assert_int_equal(key_character(KEYSYM_KEYPAD + '7'), '7');
    assert_int_equal(key_character(KEYSYM_KEYPAD_ENTER), '\n');
}

TEST(chords_go_down_in_order_and_come_up_in_reverse)
{
    assert_inputs(chords(" ctrl+l  a"),
                  "[[65507, 1], [108, 1], [108, 0], [65507, 0], [97, 1], [97, 0]]");
    assert_inputs(chords("ctrl++"), "[[65507, 1], [43, 1], [43, 0], [65507, 0]]");
    assert_inputs(chords("+"), "[[43, 1], [43, 0]]");
}

TEST(a_chord_with_a_missing_key_is_refused)
{
    static const char *const wrong[] = { "ctrl+", "+a", "ctrl + a", "a ctrl+nothing" };
    struct error err;

    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(inputs_add_chords(scratch, &(struct inputs){ 0 }, wrong[i], &err));
        assert_holds(err.message, "there is no key");
    }
}

TEST(text_has_one_return_for_a_line_break_and_no_control_character)
{
    struct inputs inputs = { 0 };
    struct error err;

    assert_true(inputs_add_text(scratch, &inputs, "ł\r\n", &err));
    assert_inputs(inputs, "[[16777538, 1], [16777538, 0], [65293, 1], [65293, 0]]");
    assert_false(inputs_add_text(scratch, &inputs, "\a", &err));
}

TEST(a_held_button_stays_down_through_moves_and_the_wheel)
{
    struct inputs inputs = { 0 };
    struct mouse mouse = { 1, 2, 0 };

    mouse_press(scratch, &inputs, &mouse, BUTTON_RIGHT);
    mouse_click(scratch, &inputs, &mouse, WHEEL_UP, 1);
    mouse_drag(scratch, &inputs, &mouse, BUTTON_LEFT, 7, 8);
    mouse_release(scratch, &inputs, &mouse, BUTTON_RIGHT);
    assert_inputs(inputs,
                  "[[1, 2, 4], [1, 2, 12], [1, 2, 4], [1, 2, 5], [7, 8, 5], [7, 8, 4], [7, 8, 0]]");
}

TESTS(CASE(every_spelling_of_a_key_gives_one_keysym),
      CASE(a_name_that_is_written_is_read_as_the_same_key),
      CASE(only_letters_and_the_euro_are_sent_by_their_old_keysyms),
      CASE(a_key_that_types_nothing_has_no_character),
      CASE(chords_go_down_in_order_and_come_up_in_reverse),
      CASE(a_chord_with_a_missing_key_is_refused),
      CASE(text_has_one_return_for_a_line_break_and_no_control_character),
      CASE(a_held_button_stays_down_through_moves_and_the_wheel))
