#include "world/dvv/simulator/simulator.h"

#include "world/dvv/handlers.h"
#include "world/dvv/simulator/render.h"
#include "world/dvv/simulator/windows.h"

static const struct json *host_of(const struct limb *limb)
{
    return STATE(limb->call, "hosts", limb->host);
}

/* The changed rectangles follow from the run, so they are a note and not traced. */
static struct damage load_damage(const struct limb *limb)
{
    struct damage damage = { 0 };

    JSON_EACH (it, NOTE(limb->call, "damage", limb->host))
        damage.boxes[damage.count++] = box_from_json(it.value);
    return damage;
}

static void save_damage(struct limb *limb, const struct damage *damage)
{
    struct arena *arena = limb->call->arena;
    struct json_builder boxes = { 0 };

    for (const struct box *box = damage->boxes; box < damage->boxes + damage->count; box++)
        json_build(arena, &boxes, NULL, box_to_json(arena, *box));
    state_note(limb->call->editor, POINTER("damage", limb->host), json_built_array(arena, boxes));
}

void simulated_update(struct limb *limb, const struct json *before)
{
    /* One call may make thousands of updates, and their scenes must not pile up in the run. */
    struct arena scenes = { 0 };
    const struct scene old = scene_of(&scenes, before);
    const struct scene now = scene_of(&scenes, host_of(limb));
    struct screen_status status = limb_status(limb);
    struct damage damage = load_damage(limb);
    struct repaint repaint = { 0 };

    if (now.screen.width == status.width && now.screen.height == status.height) {
        scene_compare(&old, &now, &repaint);
    } else {
        status.width = now.screen.width;
        status.height = now.screen.height;
        status.resizes++;
        damage.count = 0;
        repaint_begin(&repaint, status.width, status.height);
        repaint_mark(&repaint, now.screen);
    }
    if (box_area(repaint.span) > 0) {
        status.changes++;
        status.repaints += repaint_is_large(&repaint);
        damage_take(&damage, &repaint);
        save_damage(limb, &damage);
        limb_update(limb, status);
    }
    repaint_release(&repaint);
    arena_release(&scenes);
}

static bool open_limb(struct desktop *desktop, struct error *err)
{
    struct limb *limb = (struct limb *)desktop;
    const struct box screen = screen_box(host_of(limb));

    if (box_area(screen) == 0) {
        limb_lose(limb);
        return bad_input(err, "%s has no `screen` in the scenario's `state`", limb->host);
    }
    state_note(limb->call->editor, POINTER("damage", limb->host), NULL);
    limb_update(limb, (struct screen_status){
                          .connected = true, .width = screen.width, .height = screen.height });
    return true;
}

/* Nothing changes by itself during a call, so what is not so now never will be. */
static bool is_met(const struct limb *limb, const struct wait *wait)
{
    struct arena *arena = limb->call->arena;

    if (wait->until == UNTIL_TEXT || wait->until == UNTIL_TEXT_GONE) {
        const struct scene scene = scene_of(arena, host_of(limb));

        return wait_is_met_by(arena, wait, scene_text(arena, &scene));
    }
    if (wait->until == UNTIL_STABLE)
        return wait->quiet_ms <= wait->timeout_ms;
    if (wait->until == UNTIL_CHANGED)
        return limb_status(limb).changes > wait->since;
    return wait->until == UNTIL_CONNECTED;
}

static void pass_time(struct limb *limb, size_t ms)
{
    if (ms > 0)
        limbs_set_clock(limb->call, limbs_clock(limb->call) + ms);
}

static bool wait_for(struct desktop *desktop, const struct wait *wait, bool *settled,
                     struct error *err)
{
    struct limb *limb = (struct limb *)desktop;

    (void)err;
    *settled = is_met(limb, wait);
    if (!*settled || wait->until == UNTIL_STABLE)
        pass_time(limb, *settled ? wait->quiet_ms : wait->timeout_ms);
    return true;
}

static bool send_strokes(struct desktop *desktop, struct strokes strokes, size_t *sent,
                         struct error *err)
{
    struct limb *limb = (struct limb *)desktop;

    (void)err;
    *sent = stroke_count(strokes);
    windows_take(limb, strokes.inputs);
    pass_time(limb, *sent * strokes.pause_ms);
    return true;
}

static bool capture_screen(struct desktop *desktop, struct capture *capture, struct error *err)
{
    struct limb *limb = (struct limb *)desktop;
    struct arena *arena = limb->call->arena;

    (void)err;
    if (capture->form == CAPTURE_CHANGES) {
        struct damage damage = load_damage(limb);

        capture->crop = damage_crop(&damage, limb_status(limb).width, limb_status(limb).height);
        save_damage(limb, &damage);
    } else {
        const struct scene scene = scene_of(arena, host_of(limb));

        capture->picture = scene_picture(arena, &scene, capture->view);
    }
    return true;
}

static bool close_limb(struct desktop *desktop, struct error *err)
{
    struct limb *limb = (struct limb *)desktop;

    (void)err;
    state_note(limb->call->editor, POINTER("damage", limb->host), NULL);
    return true;
}

const struct desktop_back_end simulated_limbs = { open_limb, send_strokes, wait_for, capture_screen,
                                                  .close = close_limb };

/* The state and the result may be those of a forged trace. */
static bool can_draw(const struct json *host, struct view view)
{
    const struct box screen = screen_box(host);

    return screen.width <= MOST_SCREEN_PIXELS && screen.height <= MOST_SCREEN_PIXELS &&
           view.width - 1 < MOST_SCREEN_PIXELS && view.height - 1 < MOST_SCREEN_PIXELS &&
           box_area(view.region) > 0 &&
           box_area(box_clip(view.region, screen.width, screen.height)) == box_area(view.region);
}

static void draw_view(const struct json *host, struct view view, struct picture *picture)
{
    struct arena arena = { 0 };
    const struct scene scene = scene_of(&arena, host);

    if (can_draw(host, view))
        scene_draw(&scene, view, picture);
    arena_release(&arena);
}

const struct json *simulated_host(const struct json *state, const char *limb)
{
    const struct json *host =
        JSON_AT(state, "hosts", json_text(JSON_AT(state, "limbs", limb, "host")));

    return json_is_set(json_get(host, "screen")) ? host : NULL;
}

void simulated_draw_host(const struct json *host, struct picture *picture)
{
    const struct box screen = screen_box(host);

    draw_view(host, (struct view){ screen, screen.width, screen.height }, picture);
}

void simulated_draw(const struct json *state, const struct json *result, struct picture *picture)
{
    draw_view(simulated_host(state, json_get_text(result, "limbId")), view_of_result(result),
              picture);
}
