#include "input/key_names.h"
#include "world/desktop/desktop_world.h"

#define NOVNC "desktop://novnc/"

static struct trace_call type(struct arena *arena, const char *text, bool enter)
{
    return (struct trace_call){ .uri = NOVNC "input/command/type",
                                JSON_OBJECT(arena, { "text", json_string(arena, text) },
                                            { "enter", enter ? &json_true : NULL }) };
}

static struct trace_call press(struct arena *arena, struct keyset chord)
{
    const struct json *keys =
        json_string(arena, keyset_spell(arena, &chord, "+", key_xdotool_name));

    return (struct trace_call){ .uri = NOVNC "input/command/key",
                                JSON_OBJECT(arena, { "keys", keys }) };
}

const struct dialect desktop_dialect = {
    .about = "keys",
    .start = "- " NOVNC "session/command/start: {}",
    .before_input = "[]",
    .stop = "- " NOVNC "session/command/stop: {}",
    .type = type,
    .press = press,
};
