/* RDP's input events, on both paths, in the terms that VNC has for them. */
#include "input/input.h"

#include "input/keysym.h"
#include "wire/rdp/rdp.h"
#include "wire/words.h"

#define BUTTON_BACK 128U
#define BUTTON_FORWARD 256U

enum {
    KEY_EXTENDED = 0x100,
    KEY_PAUSE_PREFIX = 0x200,
    KEY_RELEASE = 0x8000,
    FAST_RELEASE = 1,
    FAST_EXTENDED = 2,
    FAST_PAUSE_PREFIX = 4,
    WHEEL_NEGATIVE = 0x100,
    WHEEL_VERTICAL = 0x200,
    WHEEL_HORIZONTAL = 0x400,
    POINTER_DOWN = 0x8000,
};

enum pointer_form {
    POINTER_PLAIN,
    POINTER_SIDE_BUTTONS,
    POINTER_RELATIVE,
};

static void scancode_key(const struct stream *client, uint8_t code, bool extended, bool prefixed,
                         bool down)
{
    struct rdp *rdp = client->state;
    const uint32_t scancode = code | (prefixed   ? RDP_PREFIX_PAUSE
                                      : extended ? RDP_PREFIX_EXTENDED
                                                 : 0);
    const uint32_t keysym = rdp_keyboard_key(&rdp->keyboard, scancode, down);

    stream_report(client,
                  (struct wire_event){ WIRE_KEY, .numbers = { keysym, scancode }, .down = down });
}

static void unicode_key(const struct stream *client, uint16_t unit, bool down)
{
    struct rdp *rdp = client->state;
    const uint16_t high = rdp->high_surrogates[down];

    rdp->high_surrogates[down] = is_high_surrogate(unit) ? unit : 0;
    if (is_high_surrogate(unit))
        return;

    const uint32_t c = high && is_low_surrogate(unit) ? join_surrogates(high, unit) : unit;
    stream_report(client, (struct wire_event){ WIRE_KEY, .numbers = { keysym_of_character(c) },
                                               .down = down });
}

static void synchronise(const struct stream *client, uint32_t flags)
{
    struct rdp *rdp = client->state;

    if (rdp_keyboard_synchronise(&rdp->keyboard, flags))
        stream_report(client, (struct wire_event){ .kind = WIRE_KEYS_RELEASED });
}

static void report_pointer(const struct stream *client, unsigned wheel)
{
    const struct rdp *rdp = client->state;

    stream_report(client, (struct wire_event){
                              WIRE_POINTER, .numbers = { rdp->x, rdp->y, rdp->buttons | wheel } });
}

static unsigned buttons_named(uint16_t flags, enum pointer_form form)
{
    const unsigned front = (flags & 0x1000 ? BUTTON_LEFT : 0U) |
                           (flags & 0x2000 ? BUTTON_RIGHT : 0U) |
                           (flags & 0x4000 ? BUTTON_MIDDLE : 0U);
    const unsigned side = (flags & 1 ? BUTTON_BACK : 0) | (flags & 2 ? BUTTON_FORWARD : 0);

    return (form != POINTER_SIDE_BUTTONS ? front : 0) | (form != POINTER_PLAIN ? side : 0);
}

static void pointer(const struct stream *client, struct cursor event, enum pointer_form form)
{
    struct rdp *rdp = client->state;
    const uint16_t flags = cursor_le16(&event);
    const bool negative = flags & WHEEL_NEGATIVE;

    /* A turn of the wheel has no position of its own. */
    if (form == POINTER_PLAIN && (flags & (WHEEL_VERTICAL | WHEEL_HORIZONTAL))) {
        report_pointer(client, flags & WHEEL_VERTICAL ? (negative ? WHEEL_DOWN : WHEEL_UP)
                                                      : (negative ? WHEEL_LEFT : WHEEL_RIGHT));
        report_pointer(client, 0);
        return;
    }
    if (form != POINTER_RELATIVE) {
        rdp->x = cursor_le16(&event);
        rdp->y = cursor_le16(&event);
    }
    if (flags & POINTER_DOWN)
        rdp->buttons |= buttons_named(flags, form);
    else
        rdp->buttons &= ~buttons_named(flags, form);
    report_pointer(client, 0);
}

static bool read_fast_event(const struct stream *client, struct cursor *events)
{
    enum {
        SCANCODE,
        MOUSE,
        SIDE_BUTTONS,
        SYNC,
        UNICODE,
        RELATIVE,
        TIMESTAMP
    };
    static const uint8_t sizes[] = { 1, 6, 6, 0, 2, 6, 4 };
    const uint8_t header = cursor_byte(events);
    const unsigned type = header >> 5;

    if (type > TIMESTAMP)
        return false;

    struct cursor event = cursor_part(events, sizes[type]);
    if (event.overrun)
        return false;
    if (type == SCANCODE)
        scancode_key(client, cursor_byte(&event), header & FAST_EXTENDED,
                     header & FAST_PAUSE_PREFIX, !(header & FAST_RELEASE));
    else if (type == UNICODE)
        unicode_key(client, cursor_le16(&event), !(header & FAST_RELEASE));
    else if (type == SYNC)
        synchronise(client, header);
    else if (type != TIMESTAMP)
        pointer(client, event,
                type == MOUSE      ? POINTER_PLAIN
                : type == RELATIVE ? POINTER_RELATIVE
                                   : POINTER_SIDE_BUTTONS);
    return true;
}

bool rdp_read_fast_input(struct stream *client, struct cursor events, unsigned count)
{
    for (count = count ? count : cursor_byte(&events); count > 0; count--) {
        if (!read_fast_event(client, &events))
            return false;
    }
    return !events.overrun;
}

static void read_slow_event(const struct stream *client, struct cursor event)
{
    enum {
        SYNC = 0,
        SCANCODE = 4,
        UNICODE,
        MOUSE = 0x8001,
        SIDE_BUTTONS,
        RELATIVE = 0x8004
    };

    cursor_le32(&event);

    const uint16_t type = cursor_le16(&event);
    const struct cursor fields = event;
    const uint16_t flags = cursor_le16(&event);
    if (type == SCANCODE)
        scancode_key(client, cursor_byte(&event), flags & KEY_EXTENDED, flags & KEY_PAUSE_PREFIX,
                     !(flags & KEY_RELEASE));
    else if (type == UNICODE)
        unicode_key(client, cursor_le16(&event), !(flags & KEY_RELEASE));
    else if (type == SYNC)
        synchronise(client, cursor_le32(&event));
    else if (type == MOUSE)
        pointer(client, fields, POINTER_PLAIN);
    else if (type == SIDE_BUTTONS || type == RELATIVE)
        pointer(client, fields, type == RELATIVE ? POINTER_RELATIVE : POINTER_SIDE_BUTTONS);
}

bool rdp_read_slow_input(struct stream *client, struct cursor body)
{
    size_t count = cursor_le16(&body);

    for (cursor_le16(&body); count > 0; count--) {
        const struct cursor event = cursor_part(&body, 12);

        if (event.overrun)
            break;
        read_slow_event(client, event);
    }
    return !body.overrun;
}
