#include <stdlib.h>

#include "input/gesture.h"
#include "input/key_names.h"
#include "tests/unit/unit.h"

static void describe(struct buffer *out, struct gesture gesture)
{
    static const char *const kinds[] = { "",    "text", "chord", "lock",  "hold",
                                         "tap", "move", "press", "click", "drag" };

    if (gesture.kind == GESTURE_NONE)
        return;
    buffer_printf(out, "%s%s", out->size ? " " : "", kinds[gesture.kind]);
    if (gesture.kind >= GESTURE_PRESS)
        buffer_printf(out, "%u%s", gesture.button, gesture.repeats ? "+" : "");
    if (gesture.modifiers.count > 0)
        buffer_printf(out, "(%s)",
                      keyset_spell(scratch, &gesture.modifiers, "+", key_xdotool_name));
}

/* An event is a key's name after + or -; the pointer's x, a colon and its buttons; or a pause. */
static const char *folded(const char *events)
{
    const struct texts words = text_split(scratch, events, ' ');
    struct input_state state = { 0 };
    struct gesture gestures[POINTER_BUTTONS];
    struct buffer out = { 0 };
    uint64_t time = 0;

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        char *rest = NULL;

        if (text_equal(word, "pause")) {
            time += 1000000;
        } else if (*word == '+' || *word == '-') {
            describe(&out, gesture_of_key(&state, key_named(scratch, word + 1), 0, *word == '+'));
        } else {
            const struct point at = { strtoul(word, &rest, 10), 0 };
            const size_t count = gestures_of_pointer(
                &state, at, (unsigned)strtoul(rest + 1, NULL, 10), time, gestures);

            for (size_t j = 0; j < count; j++)
                describe(&out, gestures[j]);
        }
    }
    return buffer_finish(&out, scratch);
}

TEST(shift_and_alt_gr_choose_text_and_other_modifiers_make_chords)
{
    assert_string_equal(folded("+shift +A -A -shift +b -b"), "text(shift) text");
    assert_string_equal(folded("+ISO_Level3_Shift +at -at -ISO_Level3_Shift"), "text");
    assert_string_equal(folded("+ctrl +c -c -ctrl +F5 +Caps_Lock"),
                        "hold(ctrl) chord(ctrl) chord lock");
    assert_string_equal(folded("+Alt_R +at +f"), "hold(Alt_R) text(Alt_R) chord(Alt_R)");
}

TEST(a_modifier_is_tapped_only_if_nothing_is_done_under_it)
{
    assert_string_equal(folded("+super -super"), "hold(super) tap(super)");
    assert_string_equal(folded("+ctrl 0:1 0:0 -ctrl"), "hold(ctrl) press0(ctrl) click0(ctrl)");
    assert_string_equal(folded("0:1 +ctrl 9:0 -ctrl"), "press0 hold(ctrl) drag0(ctrl)");
}

TEST(a_button_that_leaves_its_place_drags)
{
    assert_string_equal(folded("5:1 8:1 8:0"), "press0 move click0");
    assert_string_equal(folded("5:1 9:0"), "press0 drag0");
    assert_string_equal(folded("5:4 50:4 5:4 5:0 5:4 5:0"), "press2 move move drag2 press2 click2");
}

TEST(a_press_repeats_only_soon_at_the_same_place_with_the_same_keys)
{
    assert_string_equal(folded("5:1 5:0 6:1"), "press0 click0 press0+");
    assert_string_equal(folded("5:1 5:0 pause 5:1"), "press0 click0 press0");
    assert_string_equal(folded("5:1 5:0 20:1"), "press0 click0 press0");
    assert_string_equal(folded("5:1 5:0 +shift 5:1"), "press0 click0 press0(shift)");
    assert_string_equal(folded("5:8 5:0 pause 5:8"), "press3 click3 press3+");
}

TEST(every_button_may_change_in_one_event)
{
    assert_string_equal(folded("0:4 0:1"), "press2 click2 press0");
    assert_string_equal(folded("0:65535"),
                        "press0 press1 press2 press3 press4 press5 press6 press7 press8");
}

TESTS(CASE(shift_and_alt_gr_choose_text_and_other_modifiers_make_chords),
      CASE(a_modifier_is_tapped_only_if_nothing_is_done_under_it),
      CASE(a_button_that_leaves_its_place_drags),
      CASE(a_press_repeats_only_soon_at_the_same_place_with_the_same_keys),
      CASE(every_button_may_change_in_one_event))
