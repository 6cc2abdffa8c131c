#include "input/input.h"
#include "input/key_names.h"
#include "world/dvv/dvv.h"
#include "world/dvv/keys.h"
#include "world/dvv/limb.h"

#define HOST_ID "desktop" /* What --target calls a machine that is given no name. */

#define CALL(tool, ...) ((struct trace_call){ .uri = tool, JSON_OBJECT(arena, __VA_ARGS__) })

static struct trace_call type(struct arena *arena, const char *text, bool enter)
{
    return CALL("dvv_type", { "text", json_string(arena, arena_printf(arena, "%s%s", text,
                                                                      enter ? "\n" : "")) });
}

static const char *limb_key(struct arena *arena, uint32_t keysym)
{
    /* X11 calls Alt "Meta" while Shift is down. */
    if (keysym == KEYSYM_META || keysym == KEYSYM_META + 1)
        keysym += KEYSYM_ALT - KEYSYM_META;
    return key_browser_name(arena, keysym);
}

static struct trace_call press(struct arena *arena, struct keyset chord)
{
    return CALL("dvv_key",
                { "keys", json_string(arena, keyset_spell(arena, &chord, "+", limb_key)) });
}

static bool is_wheel(const struct gesture *gesture)
{
    return 1U << gesture->button >= WHEEL_UP;
}

static const char *action_of(const struct gesture *gesture, size_t count)
{
    if (gesture->kind == GESTURE_MOVE)
        return "move";
    if (gesture->kind == GESTURE_DRAG)
        return "drag";
    if (is_wheel(gesture))
        return "scroll";
    if (gesture->button > 0)
        return dvv_buttons[gesture->button];
    return count > 1 ? "double" : "click";
}

static struct trace_call point(struct arena *arena, const struct gesture *gesture, size_t count)
{
    const bool scrolls = is_wheel(gesture);
    const bool drags = gesture->kind == GESTURE_DRAG;
    const struct json *name = json_string(arena, dvv_buttons[gesture->button]);
    struct texts modifiers = { 0 };

    for (size_t i = 0; i < gesture->modifiers.count; i++)
        texts_add(arena, &modifiers, limb_key(arena, gesture->modifiers.keys[i]));
    return CALL("dvv_click", { "action", json_string(arena, action_of(gesture, count)) },
                { "x", json_size(arena, gesture->from.x) },
                { "y", json_size(arena, gesture->from.y) },
                { "toX", drags ? json_size(arena, gesture->at.x) : NULL },
                { "toY", drags ? json_size(arena, gesture->at.y) : NULL },
                { "button", drags ? name : NULL }, { "direction", scrolls ? name : NULL },
                { "clicks", scrolls ? json_size(arena, count) : NULL },
                { "modifiers", modifiers.count ? json_strings(arena, modifiers) : NULL });
}

const struct dialect dvv_dialect = {
    .about = "and clicks; default for a drag",
    .start = "- dvv_open: {hostId: " HOST_ID ", perceive: true}\n"
             "- dvv_wait: {until: connected}\n"
             "- dvv_control: {action: acquire}\n",
    /* This gives the screen fence its picture, and the geometry fence its generation. */
    .before_input = "- dvv_wait: {until: screen-stable, quietMs: 200, timeoutMs: 2000}\n"
                    "- dvv_screen: {}\n",
    .stop = "- dvv_control: {action: release}\n"
            "- dvv_close: {limbId: '" LIMB_PREFIX HOST_ID "'}\n",
    .type = type,
    .press = press,
    .point = point,
};
