#include "drivers/rdp/layout.h"

#include "base/utf8.h"
#include "desktop/keysym.h"

#define EXTENDED(code) (SCANCODE_EXTENDED | (code))
#define KEYSYM_MENU 0xff67
#define KEYSYM_KEYPAD_0 0xffb0
#define XRDP_PAUSE 0x66

static const struct {
    unsigned first;
    const char *plain, *shifted;
} rows[] = {
    { 0x02, "1234567890-=", "!@#$%^&*()_+" },
    { 0x10, "qwertyuiop[]", "QWERTYUIOP{}" },
    { 0x1e, "asdfghjkl;'`", "ASDFGHJKL:\"~" },
    { 0x2b, "\\zxcvbnm,./", "|ZXCVBNM<>?" },
    { 0x39, " ", "" },
};

static const struct {
    uint32_t keysym;
    unsigned scancode;
} named[] = {
    { KEYSYM_BACKSPACE, 0x0e },
    { KEYSYM_TAB, 0x0f },
    { KEYSYM_RETURN, 0x1c },
    { KEYSYM_KEYPAD_ENTER, EXTENDED(0x1c) },
    { KEYSYM_SHIFT, SCANCODE_SHIFT },
    { KEYSYM_SHIFT + 1, SCANCODE_RIGHT_SHIFT },
    { KEYSYM_CONTROL, SCANCODE_CONTROL },
    { KEYSYM_CONTROL + 1, SCANCODE_RIGHT_CONTROL },
    { KEYSYM_META, SCANCODE_ALT },
    { KEYSYM_META + 1, SCANCODE_RIGHT_ALT },
    { KEYSYM_ALT, SCANCODE_ALT },
    { KEYSYM_ALT + 1, SCANCODE_RIGHT_ALT },
    { KEYSYM_SUPER, SCANCODE_SUPER },
    { KEYSYM_SUPER + 1, SCANCODE_RIGHT_SUPER },
    { KEYSYM_MENU, EXTENDED(0x5d) },
    { 0xff13, SCANCODE_PAUSE },
    { 0xff7f, SCANCODE_NUM_LOCK },
    { KEYSYM_CAPS_LOCK, SCANCODE_CAPS_LOCK },
    { 0xff14, 0x46 },           /* Scroll_Lock */
    { 0xff1b, 0x01 },           /* Escape */
    { 0xff61, EXTENDED(0x37) }, /* Print */
    { 0xffaa, 0x37 },           /* KP_Multiply */
    { 0xffab, 0x4e },           /* KP_Add */
    { 0xffad, 0x4a },           /* KP_Subtract */
    { 0xffae, 0x34 },           /* KP_Decimal, as the full stop: a Polish keypad has a comma. */
    { 0xffaf, EXTENDED(0x35) }, /* KP_Divide */
};

/* The keypad's twins go as these too, so that Num Lock makes no difference. */
static const struct {
    uint32_t keysym, on_keypad;
    unsigned code;
} navigation[] = {
    { 0xff50, 0xff95, 0x47 }, /* Home */
    { 0xff51, 0xff96, 0x4b }, /* Left */
    { 0xff52, 0xff97, 0x48 }, /* Up */
    { 0xff53, 0xff98, 0x4d }, /* Right */
    { 0xff54, 0xff99, 0x50 }, /* Down */
    { 0xff55, 0xff9a, 0x49 }, /* Page_Up */
    { 0xff56, 0xff9b, 0x51 }, /* Page_Down */
    { 0xff57, 0xff9c, 0x4f }, /* End */
    { 0xff63, 0xff9e, 0x52 }, /* Insert */
    { 0xffff, 0xff9f, 0x53 }, /* Delete */
};

static const uint8_t keypad_digits[] = {
    0x52, 0x4f, 0x50, 0x51, 0x4b, 0x4c, 0x4d, 0x47, 0x48, 0x49
};
static const uint8_t function_keys[] = {
    0x3b, 0x3c, 0x3d, 0x3e, 0x3f, 0x40, 0x41, 0x42, 0x43, 0x44,
    0x57, 0x58, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0x6a, 0x6b
};

static struct place find_ascii(char c)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *plain = strchr(rows[i].plain, c);
        const char *shifted = strchr(rows[i].shifted, c);

        if (plain)
            return (struct place){ .scancode = rows[i].first + (unsigned)(plain - rows[i].plain) };
        if (shifted)
            return (struct place){ .scancode =
                                       rows[i].first + (unsigned)(shifted - rows[i].shifted),
                                   .level = LEVEL_SHIFT };
    }
    return (struct place){ 0 };
}

/* The letters, and the no-break space that groups digits. The layout has more, but an Xvnc behind
 * xrdp has just 19 spare keys for them. */
static struct place find_polish(uint32_t c)
{
    const char *letters = "ąćęłńóśźżĄĆĘŁŃÓŚŹŻ\u00a0";

    for (const char *key = "acelnosxzACELNOSXZ "; *key; key++) {
        if (utf8_next(&letters) == c) {
            struct place place = find_ascii(*key);

            place.level |= LEVEL_ALT_GR;
            return place;
        }
    }
    return (struct place){ 0 };
}

static struct place find_character(const struct keyboard *keyboard, uint32_t c)
{
    /* In Windows' Polish layout the tilde waits for a letter. */
    if (c == '~' && keyboard->has_unicode && !keyboard->is_us)
        return (struct place){ 0 };
    if (c < 0x80)
        return find_ascii((char)c);
    /* Other servers may keep a layout of their own, whatever was announced. */
    return keyboard->is_xrdp && !keyboard->is_us ? find_polish(c) : (struct place){ 0 };
}

static unsigned find_named(uint32_t keysym)
{
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (named[i].keysym == keysym)
            return named[i].scancode;
    }
    for (size_t i = 0; i < COUNT_OF(navigation); i++) {
        if (navigation[i].keysym == keysym || navigation[i].on_keypad == keysym)
            return EXTENDED(navigation[i].code);
    }
    return keysym - KEYSYM_F1 < COUNT_OF(function_keys) ? function_keys[keysym - KEYSYM_F1] : 0;
}

/* xrdp's keymaps have no Menu, give other keys for F13 and up, and Compose for the right Super. */
static unsigned correct_for_xrdp(const struct keyboard *keyboard, uint32_t keysym, unsigned code)
{
    if (code == SCANCODE_PAUSE)
        return XRDP_PAUSE;
    if (code == SCANCODE_RIGHT_SUPER)
        return SCANCODE_SUPER;
    if (keysym == KEYSYM_MENU || (keysym >= KEYSYM_F1 + 12 && keysym < KEYSYM_SHIFT))
        return keyboard->is_unguarded ? code : 0;
    return code;
}

struct place layout_find(const struct keyboard *keyboard, uint32_t keysym)
{
    if (keysym_character(keysym))
        return find_character(keyboard, keysym_character(keysym));
    if (keysym - KEYSYM_KEYPAD_0 < COUNT_OF(keypad_digits))
        return (struct place){ .scancode = keypad_digits[keysym - KEYSYM_KEYPAD_0],
                               .needs_num_lock = true };

    unsigned code = find_named(keysym);
    /* In the Polish layout that key is AltGr. */
    if (code == SCANCODE_RIGHT_ALT && !keyboard->is_us)
        code = SCANCODE_ALT;
    return (struct place){ .scancode = keyboard->is_xrdp ? correct_for_xrdp(keyboard, keysym, code)
                                                         : code };
}
