#include "world/desktop/desktop_world.h"

#include "world/desktop/real.h"
#include "world/desktop/simulator/screen.h"
#include "world/desktop/simulator/simulator.h"

static const char shape[] = "session|null: text\n"
                            "windows: [{app: lowercase, terminal: boolean, lines: [text], input}]\n"
                            "keys_down: [number]\n"
                            "clock_ms: number\n";

static const char *summarise(struct arena *arena, const struct json *state)
{
    return arena_printf(arena, "sessions=%d windows=%zu", json_is_set(json_get(state, "session")),
                        json_count(json_get(state, "windows")));
}

static void draw(const struct json *state, const struct json *result, struct picture *picture)
{
    (void)result;
    screen_draw(state, picture);
}

const struct world desktop_world = {
    .name = "desktop",
    .version = 2,
    .about = "One Linux desktop, driven by its keyboard and seen through screenshots.",
    .tables = (const struct route *const[]){ desktop_routes, NULL },
    .shape = shape,
    .first_state = "session: null\n",
    .fixed_keys = "",
    .prepare = simulator_prepare,
    .summarise = summarise,
    .draw = draw,
    .real_backend = &desktop_real_backend,
    .fault_ops = &desktop_fault_ops,
};
