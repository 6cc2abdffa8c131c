/* Sends keys and the pointer, and keeps them in order with copies and probes.
 *
 * A copy only announces text, which the server then fetches. Keys wait here until it has had the
 * chance to, or ctrl+v would paste what was there before. */
#include <freerdp/gdi/gdi.h>

#include "drivers/rdp/rdp.h"

#define WHEEL_NOTCH 120
#define WAKE_MS 500
#define BACKWARDS(notch) ((0x200 - (notch)) & WheelRotationMask)

static const struct {
    unsigned bit;
    uint16_t flags;
} buttons[] = {
    { BUTTON_LEFT, PTR_FLAGS_BUTTON1 },
    { BUTTON_MIDDLE, PTR_FLAGS_BUTTON3 },
    { BUTTON_RIGHT, PTR_FLAGS_BUTTON2 },
    { WHEEL_UP, PTR_FLAGS_WHEEL | WHEEL_NOTCH },
    { WHEEL_DOWN, PTR_FLAGS_WHEEL | BACKWARDS(WHEEL_NOTCH) },
    { WHEEL_LEFT, PTR_FLAGS_HWHEEL | BACKWARDS(WHEEL_NOTCH) },
    { WHEEL_RIGHT, PTR_FLAGS_HWHEEL | WHEEL_NOTCH },
};

static bool check_pointer(const struct client *client, const struct input *input, struct error *err)
{
    if (input->x > UINT16_MAX || input->y > UINT16_MAX)
        return bad_input(err, "%u,%u is outside the screen", input->x, input->y);
    if (input->buttons >= WHEEL_RIGHT * 2)
        return bad_input(err, "the pointer has three buttons and two wheels, and no more");
    return !(input->buttons & (WHEEL_LEFT | WHEEL_RIGHT)) ||
           client->context.settings->HasHorizontalWheel ||
           bad_input(err, "this RDP server cannot scroll sideways; use the arrow keys");
}

static void add_pointer(struct client *client, const struct input *input)
{
    struct event event = { .kind = EVENT_POINTER,
                           .flags = PTR_FLAGS_MOVE,
                           .x = (uint16_t)input->x,
                           .y = (uint16_t)input->y };
    const unsigned changed = input->buttons ^ client->pointer.buttons;

    keyboard_rest(&client->keyboard, &client->events);
    /* A wheel turns wherever the pointer is, and another user may have moved it. */
    events_add(&client->events, event);
    for (size_t i = 0; i < COUNT_OF(buttons); i++) {
        const bool down = input->buttons & buttons[i].bit;
        const bool is_wheel = buttons[i].bit >= WHEEL_UP;

        event.flags = buttons[i].flags | (down && !is_wheel ? PTR_FLAGS_DOWN : 0);
        if ((changed & buttons[i].bit) && (down || !is_wheel))
            events_add(&client->events, event);
    }
    client->pointer = *input;
}

static bool send_event(rdpInput *input, struct event event)
{
    switch (event.kind) {
    case EVENT_KEY:
        return freerdp_input_send_keyboard_event(input, event.flags, event.code);
    case EVENT_UNICODE:
        return freerdp_input_send_unicode_keyboard_event(input, event.flags, event.code);
    case EVENT_PAUSE:
        return freerdp_input_send_keyboard_pause_event(input);
    case EVENT_LOCKS:
        return freerdp_input_send_synchronize_event(input, event.flags);
    case EVENT_POINTER:
        return freerdp_input_send_mouse_event(input, event.flags, event.x, event.y);
    }
    return false;
}

bool input_flush(struct client *client)
{
    bool ok = true;

    for (size_t at = 0; ok && at < client->events.size; at += sizeof(struct event)) {
        struct event event;

        memcpy(&event, client->events.data + at, sizeof event);
        ok = send_event(client->context.input, event);
    }
    client->events.size = 0;
    return ok;
}

/* GNOME plugs in a keyboard and a mouse at their first events. On a machine that has no others, an
 * app gets nothing from them until it has noticed that. */
bool input_wake(struct client *client)
{
    rdpInput *input = client->context.input;

    if (client->is_woken || client->server != SERVER_GNOME)
        return true;
    client->is_woken = true;
    host_screen_lags(client->host, WAKE_MS);
    return freerdp_input_send_keyboard_event(input, KBD_FLAGS_DOWN, SCANCODE_SHIFT) &&
           freerdp_input_send_keyboard_event(input, KBD_FLAGS_RELEASE, SCANCODE_SHIFT) &&
           freerdp_input_send_mouse_event(input, PTR_FLAGS_WHEEL, 0, 0); /* A turn of nothing. */
}

bool input_check(struct client *client, struct inputs inputs, struct error *err)
{
    for (size_t i = 0; i < inputs.count; i++) {
        const struct input *input = &inputs.items[i];

        if (!(input->keysym ? keyboard_check(&client->keyboard, input->keysym, err)
                            : check_pointer(client, input, err)))
            return false;
    }
    return true;
}

bool input_send(struct client *client, struct inputs inputs, struct error *err)
{
    for (size_t i = 0; i < inputs.count; i++) {
        const struct input *input = &inputs.items[i];

        if (input->keysym)
            keyboard_add(&client->keyboard, &client->events, input->keysym, input->down);
        else
            add_pointer(client, input);
    }
    keyboard_rest(&client->keyboard, &client->events);
    return client->is_copying || input_flush(client) || rdp_explain(client, err);
}

/* GNOME says that it repaints on request and does not, and not every version of it is recognised.
 */
bool input_ask(struct client *client)
{
    const bool repaints = client->context.settings->RefreshRect && client->server != SERVER_GNOME;
    const bool may_not_repaint =
        !repaints || (client->has_pipeline && client->server == SERVER_OTHER);

    if (!repaints && host_revision(client->host) < 2)
        return input_caught_up(client);
    return (!repaints || paint_ask(client)) && (!may_not_repaint || clipboard_ask(client));
}

bool input_probe(struct client *client, struct error *err)
{
    client->is_probed = true;
    return client->is_copying || input_ask(client) || rdp_explain(client, err);
}

bool input_caught_up(struct client *client)
{
    client->paint.is_asking = client->clipboard.owes_probe = false;
    client->clipboard.awaited = 0;
    if (client->is_copying && !client->clipboard.is_ready)
        return true;
    if (client->is_copying) {
        client->is_copying = false;
        return input_flush(client) && (!client->is_probed || input_ask(client));
    }
    if (client->is_probed)
        host_answered(client->host);
    client->is_probed = false;
    return true;
}
