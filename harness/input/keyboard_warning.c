#include "input/keyboard_warning.h"

#include "base/json/edit.h"
#include "input/key.h"

/* In the order of their bits. */
static const struct {
    const char *name, *meaning;
} kinds[] = {
    { "caps_lock", "the server does not tell whether Caps Lock is on, and if it is, letters may "
                   "arrive in the other case" },
    { "num_lock", "the server does not tell whether Num Lock is on, and if it is not, the keypad's "
                  "digits may move the cursor" },
    { "spare_keys", "the server does not tell whether it has keys to spare for characters outside "
                    "its layout, and if earlier users have used them up, it drops those" },
};

unsigned keyboard_warning_of_locks(uint32_t keysym)
{
    if (keysym_keypad_digit(keysym))
        return KEYBOARD_WARNING_NUM_LOCK;

    const uint32_t c = key_character(keysym);
    return c >= 0x80 || (c | 0x20) - 'a' <= 'z' - 'a' ? KEYBOARD_WARNING_CAPS_LOCK : 0;
}

const char *keyboard_warning_explain(unsigned keyboard_warnings)
{
    size_t i = 0;

    while (i + 1 < COUNT_OF(kinds) && !(keyboard_warnings & 1U << i))
        i++;
    return kinds[i].meaning;
}

const struct json *keyboard_warnings_to_json(struct arena *arena, unsigned keyboard_warnings)
{
    const struct json *list = &json_empty_array;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (keyboard_warnings & 1U << i)
            list = json_append(arena, list, json_string(arena, kinds[i].name));
    }
    return list;
}

unsigned keyboard_warnings_from_json(const struct json *list)
{
    unsigned keyboard_warnings = 0;

    JSON_EACH (it, list) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (text_equal(json_text_or(it.value, ""), kinds[i].name))
                keyboard_warnings |= 1U << i;
        }
    }
    return keyboard_warnings;
}
