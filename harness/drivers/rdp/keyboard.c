#include "drivers/rdp/keyboard.h"

#include <freerdp/input.h>

#include "base/utf8.h"
#include "drivers/rdp/layout.h"
#include "input/keysym.h"

static void add_key(struct buffer *events, unsigned scancode, bool down)
{
    const unsigned flags = (down ? KBD_FLAGS_DOWN : KBD_FLAGS_RELEASE) |
                           (scancode & SCANCODE_EXTENDED ? KBD_FLAGS_EXTENDED : 0);

    events_add(events, (struct event){ .kind = EVENT_KEY,
                                       .flags = (uint16_t)flags,
                                       .code = scancode % SCANCODE_EXTENDED });
}

static void add_tap(struct buffer *events, unsigned scancode)
{
    add_key(events, scancode, true);
    add_key(events, scancode, false);
}

static void add_unit(struct buffer *events, uint32_t unit, bool down)
{
    events_add(events, (struct event){ .kind = EVENT_UNICODE,
                                       .flags = down ? KBD_FLAGS_DOWN : KBD_FLAGS_RELEASE,
                                       .code = (uint16_t)unit });
}

static void add_unicode(struct buffer *events, uint32_t c, bool down)
{
    if (c > 0xffff) {
        add_unit(events, utf16_high(c), down);
        c = utf16_low(c);
    }
    add_unit(events, c, down);
}

/* The VNC server behind xrdp ignores the release of a key that this connection did not press.
 * Pressed under Ctrl, Alt and Super open no menu. */
static void reset(struct keyboard *keyboard, struct buffer *events)
{
    static const unsigned modifiers[] = { SCANCODE_SHIFT,         SCANCODE_RIGHT_SHIFT,
                                          SCANCODE_RIGHT_CONTROL, SCANCODE_ALT,
                                          SCANCODE_SUPER,         SCANCODE_RIGHT_ALT };

    events_add(events, (struct event){ .kind = EVENT_LOCKS, .flags = KBD_SYNC_NUM_LOCK });
    if (keyboard->is_xrdp)
        add_key(events, SCANCODE_CONTROL, true);
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        if (keyboard->is_xrdp)
            add_key(events, modifiers[i], true);
        add_key(events, modifiers[i], false);
    }
    add_key(events, SCANCODE_CONTROL, false);
    keyboard->num_lock = true;
    keyboard->is_reset = true;
}

static void reach_level(struct keyboard *keyboard, struct buffer *events, unsigned level)
{
    static const unsigned keys[] = { SCANCODE_SHIFT, SCANCODE_RIGHT_SHIFT, SCANCODE_RIGHT_ALT };

    for (unsigned i = 0; i < COUNT_OF(keys); i++) {
        if ((keyboard->level ^ level) & 1U << i)
            add_key(events, keys[i], level & 1U << i);
    }
    keyboard->level = level;
}

/* A symbol is the same whatever locks the inputs have pressed before it. */
static void mind_locks(struct keyboard *keyboard, struct buffer *events, uint32_t keysym,
                       struct place place)
{
    if (place.scancode == SCANCODE_CAPS_LOCK)
        keyboard->caps_lock = !keyboard->caps_lock;
    if (place.scancode == SCANCODE_NUM_LOCK)
        keyboard->num_lock = !keyboard->num_lock;
    if (keyboard->caps_lock && keysym_character(keysym)) {
        add_tap(events, SCANCODE_CAPS_LOCK);
        keyboard->caps_lock = false;
    }
    if (!keyboard->num_lock && place.needs_num_lock) {
        add_tap(events, SCANCODE_NUM_LOCK);
        keyboard->num_lock = true;
    }
}

static unsigned level_for(const struct keyboard *keyboard, struct place place)
{
    /* Under Shift, xrdp takes Alt for the key that changes the layout. */
    if (keyboard->is_xrdp && (place.scancode & ~(unsigned)SCANCODE_EXTENDED) == SCANCODE_ALT)
        return 0;
    return keyboard->held ? keyboard->held | (place.level & LEVEL_ALT_GR) : place.level;
}

/* A key comes up at the level at which it went down. xrdp would otherwise release another symbol,
 * and leave the first one down. */
static void add_placed(struct keyboard *keyboard, struct buffer *events, struct place place,
                       bool down)
{
    if (down)
        keyboard->pressed_at[place.scancode] = (uint8_t)level_for(keyboard, place);
    reach_level(keyboard, events, keyboard->pressed_at[place.scancode]);
    add_key(events, place.scancode, down);
}

void keyboard_add(struct keyboard *keyboard, struct buffer *events, uint32_t keysym, bool down)
{
    const struct place place = layout_find(keyboard, keysym);

    if (!keyboard->is_reset)
        reset(keyboard, events);
    if (down)
        mind_locks(keyboard, events, keysym, place);
    if (place.scancode == SCANCODE_SHIFT || place.scancode == SCANCODE_RIGHT_SHIFT) {
        const unsigned bit = place.scancode == SCANCODE_SHIFT ? LEVEL_SHIFT : LEVEL_RIGHT_SHIFT;

        keyboard->held = down ? keyboard->held | bit : keyboard->held & ~bit;
        keyboard_rest(keyboard, events);
    } else if (place.scancode == SCANCODE_PAUSE) {
        if (down)
            events_add(events, (struct event){ .kind = EVENT_PAUSE });
    } else if (place.scancode) {
        add_placed(keyboard, events, place, down);
    } else {
        keyboard_rest(keyboard, events);
        add_unicode(events, keysym_character(keysym), down);
    }
}

void keyboard_rest(struct keyboard *keyboard, struct buffer *events)
{
    reach_level(keyboard, events, keyboard->held);
}

bool keyboard_check(const struct keyboard *keyboard, uint32_t keysym, struct error *err)
{
    const uint32_t c = keysym_character(keysym);

    if (layout_find(keyboard, keysym).scancode)
        return true;
    if (!c)
        return bad_input(err,
                         "this RDP server has no key for the keysym 0x%x; use another key, "
                         "such as shift+F10 for Menu",
                         keysym);
    if (keyboard->has_unicode || (keyboard->offers_unicode && keyboard->is_unguarded))
        return true;

    struct buffer shown = { 0 };
    utf8_add(&shown, c);
    error_format(err, STATUS_BAD_INPUT, 0,
                 "'%s' (U+%04X) is not on this RDP server's keyboard, and would be lost; paste it "
                 "from the clipboard%s",
                 buffer_text(&shown), c,
                 keyboard->offers_unicode
                     ? ", or give the machine `keyboard: any` if it does take Unicode keys"
                     : "");
    buffer_release(&shown);
    return false;
}
