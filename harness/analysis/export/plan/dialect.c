#include "analysis/export/plan/dialect.h"

#include "input/key_names.h"
#include "world/dvv/gate.h"

#define NOVNC "desktop://novnc/"
#define HOST_ID "desktop" /* What --target calls a machine that is given no name. */
#define QUIET_MS 200
#define SETTLE_MS 2000

typedef const char *key_speller(struct arena *arena, uint32_t keysym);

/* NULL if a key has no name. */
static const struct json *spell(struct arena *arena, struct keyset chord, key_speller *speller)
{
    const char *text = "";

    for (size_t i = 0; i < chord.count; i++) {
        if (!chord.keys[i])
            return NULL;
        text = arena_printf(arena, "%s%s%s", text, i ? "+" : "", speller(arena, chord.keys[i]));
    }
    return json_string(arena, text);
}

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

static bool novnc_press(struct script *script, struct keyset chord)
{
    const struct json *keys = spell(script->arena, chord, key_xdotool_name);

    if (keys)
        script_add(script, NULL, NOVNC "input/command/key",
                   JSON_OBJECT(script->arena, { "keys", keys }));
    return keys != NULL;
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

static bool limb_press(struct script *script, struct keyset chord)
{
    const struct json *keys = spell(script->arena, chord, limb_key);

    if (!keys)
        return false;
    look(script);
    CALL("dvv_key", { "keys", keys });
    return true;
}

static const char *name_for_dvv(unsigned button)
{
    static const char *const names[] = { "left", "middle", "right", "up", "down", "left", "right" };

    return names[__builtin_ctz(button)];
}

static const char *action_of(const struct gesture *gesture)
{
    if (gesture->button == 0)
        return "move";
    if (gesture->button >= WHEEL_UP)
        return "scroll";
    if (gesture->drags)
        return "drag";
    if (gesture->button != BUTTON_LEFT)
        return name_for_dvv(gesture->button);
    return gesture->count > 1 ? "double" : "click";
}

static void limb_point(struct script *script, const struct gesture *gesture)
{
    struct arena *arena = script->arena;
    const bool scrolls = gesture->button >= WHEEL_UP;
    const bool drags = gesture->drags;
    const struct json *name =
        gesture->button ? json_string(arena, name_for_dvv(gesture->button)) : NULL;
    struct texts modifiers = { 0 };

    for (size_t i = 0; i < gesture->modifiers.count; i++)
        texts_add(arena, &modifiers, limb_key(arena, gesture->modifiers.keys[i]));
    look(script);
    CALL("dvv_click", WORD("action", action_of(gesture)),
         { "x", json_size(arena, gesture->from.x) }, { "y", json_size(arena, gesture->from.y) },
         { "toX", drags ? json_size(arena, gesture->to.x) : NULL },
         { "toY", drags ? json_size(arena, gesture->to.y) : NULL },
         { "button", drags ? name : NULL }, { "direction", scrolls ? name : NULL },
         { "clicks", scrolls ? json_size(arena, gesture->count) : NULL },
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
