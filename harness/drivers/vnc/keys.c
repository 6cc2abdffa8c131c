#include "drivers/vnc/keys.h"

#include "drivers/vnc/vnc.h"
#include "input/key.h"

struct press {
    uint32_t asked, sent;
};

static void add_key(struct buffer *out, uint32_t keysym, bool down)
{
    rfb_add8(out, rfbKeyEvent);
    rfb_add8(out, down);
    rfb_add16(out, 0);
    rfb_add32(out, keysym);
}

static void add_tap(struct buffer *out, uint32_t keysym)
{
    add_key(out, keysym, true);
    add_key(out, keysym, false);
}

/* Servers ignore the release of a key that this client did not press, so each is pressed first. On
 * Windows, Alt or Super alone would open a menu, and Shift with Ctrl or Alt change the layout. */
static void lift_modifiers(struct buffer *out)
{
    add_tap(out, KEYSYM_SHIFT);
    add_tap(out, KEYSYM_SHIFT + 1);
    add_key(out, KEYSYM_CONTROL, true);
    add_tap(out, KEYSYM_ALT);
    add_tap(out, KEYSYM_ALT + 1);
    add_tap(out, KEYSYM_SUPER);
    add_tap(out, KEYSYM_SUPER + 1);
    add_tap(out, KEYSYM_CONTROL + 1);
    add_key(out, KEYSYM_CONTROL, false);
}

static struct press *find_press(const struct keys *keys, uint32_t asked)
{
    struct press *presses = (struct press *)(void *)keys->pressed.data;

    for (size_t i = 0; i < keys->pressed.size / sizeof *presses; i++) {
        if (presses[i].asked == asked)
            return &presses[i];
    }
    return NULL;
}

static void set_own_shift(struct keys *keys, bool down, struct buffer *out)
{
    if (keys->own_shift != down)
        add_key(out, KEYSYM_SHIFT, down);
    keys->own_shift = down;
}

static uint32_t keysym_to_send(uint32_t asked, bool shift)
{
    /* Keyboard layouts still name their letters this way, and many servers know no other. */
    const uint32_t legacy = key_legacy_keysym(key_character(asked));

    /* Xvnc would lift Shift to give the very symbol that was named. */
    if (shift && asked < 0x80)
        return keysym_shifted(asked);
    /* Xlib makes no character of the two Greek ones that are not letters. */
    return legacy && legacy != 0x7ae && legacy != 0x7af ? legacy : asked;
}

static void press(struct keys *keys, uint32_t asked, struct buffer *out)
{
    const bool shift = find_press(keys, KEYSYM_SHIFT) || find_press(keys, KEYSYM_SHIFT + 1);
    const struct press *repeated = find_press(keys, asked);
    struct press key = { asked, keysym_to_send(asked, shift) };

    /* x11vnc and QEMU would press the key, whatever Num Lock makes of it. In a chord, the key is
     * meant. */
    if ((!keys->locks_reported || keys->as_scancodes) && keys->pressed.size == 0 &&
        keysym_keypad_digit(asked))
        key.sent = keysym_keypad_digit(asked);
    /* x11vnc would lift Shift to give a Tab. QEMU drops the other name. */
    if (keys->names_left_tab && !keys->locks_reported && !keys->as_scancodes && shift &&
        asked == KEYSYM_TAB)
        key.sent = KEYSYM_LEFT_TAB;
    if (repeated)
        key = *repeated;
    else
        buffer_add(&keys->pressed, &key, sizeof key);
    set_own_shift(keys, !shift && keysym_unshifted(key.sent) != key.sent, out);
    add_key(out, key.sent, true);
}

static void lift(struct keys *keys, uint32_t asked, struct buffer *out)
{
    struct press *key = find_press(keys, asked);

    add_key(out, key ? key->sent : asked, false);
    set_own_shift(keys, false, out);
    if (key) {
        keys->pressed.size -= sizeof *key;
        memmove(key, keys->pressed.data + keys->pressed.size, sizeof *key);
    }
}

static bool check_input(const struct keys *keys, const struct input *input, struct error *err)
{
    const uint32_t c = key_character(input->keysym);

    if (!input->keysym && (input->x > UINT16_MAX || input->y > UINT16_MAX))
        return bad_input(err, "%u,%u is outside any screen", input->x, input->y);
    if (c >= 0x80 && input->down && keys->as_scancodes && !text_equal(keys->layout, "any"))
        return bad_input(err,
                         "QEMU drops U+%04X, which is not on its US keyboard; if it was started "
                         "with another layout, give the machine `keyboard: any` in the fleet file",
                         c);
    return c < 0x80 || !input->down || !text_equal(keys->layout, "us") ||
           bad_input(err, "U+%04X is not on this machine's US keyboard; use the clipboard", c);
}

static void add_input(struct keys *keys, const struct input *input, struct buffer *out)
{
    if (!input->keysym) {
        rfb_add8(out, rfbPointerEvent);
        rfb_add8(out, input->buttons);
        rfb_add16(out, input->x);
        rfb_add16(out, input->y);
    } else if (input->down) {
        const bool toggles = input->keysym == KEYSYM_CAPS_LOCK;

        if (keys->caps_lock && !toggles)
            add_tap(out, KEYSYM_CAPS_LOCK);
        keys->caps_lock = toggles && !keys->caps_lock;
        press(keys, input->keysym, out);
    } else {
        lift(keys, input->keysym, out);
    }
}

bool keys_check(struct client *client, struct inputs inputs, struct error *err)
{
    for (size_t i = 0; i < inputs.count; i++) {
        if (!check_input(&client->keys, &inputs.items[i], err))
            return false;
    }
    return true;
}

unsigned keys_keyboard_warnings(const struct client *client, uint32_t keysym)
{
    return (client->keys.locks_reported
                ? 0
                : keyboard_warning_of_locks(keysym) & KEYBOARD_WARNING_CAPS_LOCK) |
           (key_character(keysym) >= 0x80 ? KEYBOARD_WARNING_SPARE_KEYS : 0);
}

void keys_write(struct keys *keys, struct inputs inputs, struct buffer *out)
{
    for (size_t i = 0; i < inputs.count; i++) {
        if (inputs.items[i].keysym && !keys->tidied) {
            lift_modifiers(out);
            keys->tidied = true;
        }
        add_input(keys, &inputs.items[i], out);
    }
}

void keys_note_caps_lock(struct keys *keys, bool on)
{
    /* QEMU repeats it with each ping, when its guest may not have seen the key yet. */
    if (!keys->as_scancodes || !keys->locks_reported || on != keys->reported_caps_lock)
        keys->caps_lock = on;
    keys->reported_caps_lock = on;
    keys->locks_reported = true;
}

void keys_release(struct keys *keys)
{
    buffer_release(&keys->pressed);
}
