#include "analysis/export/plan/dialect.h"

#include "input/input.h"
#include "input/key_names.h"
#include "world/dvv/gate.h"

#define NOVNC "desktop://novnc/"
#define HOST_ID "desktop" /* What --target calls a machine that is given no name. */
#define QUIET_MS 200
#define SETTLE_MS 2000

static void novnc_start(struct script *script)
{
    script_add(script, NULL, NOVNC "session/command/start", NULL);
}

static void novnc_stop(struct script *script)
{
    script_add(script, NULL, NOVNC "session/command/stop", NULL);
}

static void novnc_type(struct script *script, const char *text, bool enter)
{
    script_add(script, NULL, NOVNC "input/command/type",
               JSON_OBJECT(script->arena, { "text", json_string(script->arena, text) },
                           { "enter", enter ? &json_true : NULL }));
}

static void novnc_press(struct script *script, struct keyset chord)
{
    script_add(
        script, NULL, NOVNC "input/command/key",
        JSON_OBJECT(script->arena,
                    { "keys", json_string(script->arena, keyset_spell(script->arena, &chord, "+",
                                                                      key_xdotool_name)) }));
}

#define WORD(key, text)                                                                            \
    {                                                                                              \
        key, json_string(script->arena, text)                                                      \
    }
#define CALL(tool, ...) script_add(script, NULL, tool, JSON_OBJECT(script->arena, __VA_ARGS__))

/* This gives the screen fence its picture, and the geometry fence its generation. */
static void look(struct script *script)
{
    CALL("dvv_wait", WORD("until", "screen-stable"),
         { "quietMs", json_size(script->arena, QUIET_MS) },
         { "timeoutMs", json_size(script->arena, SETTLE_MS) });
    script_add(script, NULL, "dvv_screen", NULL);
}

static void limb_start(struct script *script)
{
    CALL("dvv_open", WORD("hostId", HOST_ID), { "perceive", &json_true });
    CALL("dvv_wait", WORD("until", "connected"));
    CALL("dvv_control", WORD("action", "acquire"));
}

static void limb_stop(struct script *script)
{
    CALL("dvv_control", WORD("action", "release"));
    CALL("dvv_close", WORD("limbId", LIMB_PREFIX HOST_ID));
}

static void limb_type(struct script *script, const char *text, bool enter)
{
    look(script);
    CALL("dvv_type", WORD("text", arena_printf(script->arena, "%s%s", text, enter ? "\n" : "")));
}

static const char *limb_key(struct arena *arena, uint32_t keysym)
{
    /* X11 calls Alt "Meta" while Shift is down. */
    if (keysym == KEYSYM_META || keysym == KEYSYM_META + 1)
        keysym += KEYSYM_ALT - KEYSYM_META;
    return key_browser_name(arena, keysym);
}

static void limb_press(struct script *script, struct keyset chord)
{
    look(script);
    CALL("dvv_key", WORD("keys", keyset_spell(script->arena, &chord, "+", limb_key)));
}

static bool is_wheel(const struct gesture *gesture)
{
    return 1U << gesture->button >= WHEEL_UP;
}

/* By the number of the button's bit. */
static const char *const limb_buttons[] = {
    "left", "middle", "right", "up", "down", "left", "right"
};

static const char *action_of(const struct gesture *gesture, size_t count)
{
    if (gesture->kind == GESTURE_MOVE)
        return "move";
    if (gesture->kind == GESTURE_DRAG)
        return "drag";
    if (is_wheel(gesture))
        return "scroll";
    if (gesture->button > 0)
        return limb_buttons[gesture->button];
    return count > 1 ? "double" : "click";
}

static void limb_point(struct script *script, const struct gesture *gesture, size_t count)
{
    struct arena *arena = script->arena;
    const bool scrolls = is_wheel(gesture);
    const bool drags = gesture->kind == GESTURE_DRAG;
    const struct json *name = json_string(arena, limb_buttons[gesture->button]);
    struct texts modifiers = { 0 };

    for (size_t i = 0; i < gesture->modifiers.count; i++)
        texts_add(arena, &modifiers, limb_key(arena, gesture->modifiers.keys[i]));
    look(script);
    CALL("dvv_click", WORD("action", action_of(gesture, count)),
         { "x", json_size(arena, gesture->from.x) }, { "y", json_size(arena, gesture->from.y) },
         { "toX", drags ? json_size(arena, gesture->at.x) : NULL },
         { "toY", drags ? json_size(arena, gesture->at.y) : NULL },
         { "button", drags ? name : NULL }, { "direction", scrolls ? name : NULL },
         { "clicks", scrolls ? json_size(arena, count) : NULL },
         { "modifiers", modifiers.count ? json_strings(arena, modifiers) : NULL });
}

const struct dialect *dialect_of(const char *world)
{
    static const struct dialect dialects[] = {
        { "desktop", novnc_start, novnc_stop, novnc_type, novnc_press, NULL },
        { "dvv", limb_start, limb_stop, limb_type, limb_press, limb_point },
    };

    for (size_t i = 0; i < COUNT_OF(dialects); i++) {
        if (text_equal_any_case(dialects[i].world, world))
            return &dialects[i];
    }
    return NULL;
}
