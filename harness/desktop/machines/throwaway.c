#include "desktop/machines/throwaway.h"

#include <stdlib.h>

#include "base/json/edit.h"
#include "os/link.h"

/* Longer than the driver's own limits, so that its errors, which say more, come first. It has none
 * for an X server that has frozen. */
#define SERVERS_MS 90000
#define SLACK_MS 5000

struct driver {
    struct throwaway desktop; /* First, so that its address is that of the whole. */
    const char *unconfined;
    struct link link;
    struct arena arena;
};

/* Gives the driver's answer, or NULL on failure. */
static const struct json *ask(struct arena *arena, struct throwaway *desktop, const char *what,
                              const struct json *fields, size_t limit_ms, struct error *err)
{
    struct link *link = &((struct driver *)desktop)->link;
    const deadline_t deadline = deadline_in(limit_ms + SLACK_MS);
    struct message answer;

    if (!link_send(link, json_with(arena, fields, "do", json_string(arena, what)), NULL, 0,
                   deadline, err) ||
        !link_receive(link, arena, deadline, &answer, err))
        return NULL;
    if (!json_get(answer.fields, "error"))
        return answer.fields;
    error_format(err,
                 json_is_true(json_get(answer.fields, "refused")) ? STATUS_BAD_INPUT
                                                                  : STATUS_SURROUNDINGS,
                 0, "%s", json_get_text(answer.fields, "error"));
    return NULL;
}

struct throwaway *throwaway_open(struct error *err)
{
    struct driver *driver = allocated(calloc(1, sizeof *driver));
    const struct json *answer =
        link_start(&driver->link, "desktop", "libxft-dev and libseccomp-dev", err)
            ? ask(&driver->arena, &driver->desktop, "open", NULL, SERVERS_MS, err)
            : NULL;
    if (!answer) {
        throwaway_close(&driver->desktop);
        return NULL;
    }
    driver->desktop.folder = json_get_text(answer, "folder");
    driver->unconfined = json_text_or(json_get(answer, "unconfined"), NULL);
    return &driver->desktop;
}

bool throwaway_check(struct arena *arena, const char **unconfined, struct error *err)
{
    struct throwaway *desktop = throwaway_open(err);

    if (!desktop)
        return false;

    const char *reason = ((struct driver *)desktop)->unconfined;
    *unconfined = reason ? arena_strdup(arena, reason) : NULL;
    throwaway_close(desktop);
    return true;
}

static void take_addresses(struct throwaway *desktop, const struct json *answer)
{
    desktop->password = json_text_or(json_get(answer, "password"), NULL);
    desktop->vnc_url = json_text_or(json_get(answer, "vnc_url"), NULL);
    desktop->ws_url = json_text_or(json_get(answer, "ws_url"), NULL);
    desktop->rdp_url = json_text_or(json_get(answer, "rdp_url"), NULL);
    desktop->page_url = json_text_or(json_get(answer, "page_url"), NULL);
    desktop->watch_url = json_text_or(json_get(answer, "watch_url"), NULL);
}

bool throwaway_start(struct throwaway *desktop, unsigned width, unsigned height, bool rdp,
                     struct error *err)
{
    struct arena *arena = &((struct driver *)desktop)->arena;
    const struct json *answer =
        ask(arena, desktop, "start",
            JSON_OBJECT(arena, { "width", json_size(arena, width) },
                        { "height", json_size(arena, height) }, { "rdp", json_bool(rdp) }),
            SERVERS_MS, err);

    take_addresses(desktop, answer);
    if (!answer)
        error_prefix(err, "cannot start the desktop");
    return answer != NULL;
}

/* A driver that cannot be asked has ended, and so has all that it kept. */
void throwaway_stop(struct throwaway *desktop)
{
    struct arena arena = { 0 };
    struct error unused;

    ask(&arena, desktop, "stop", NULL, SERVERS_MS, &unused);
    take_addresses(desktop, NULL);
    arena_release(&arena);
}

void throwaway_close(struct throwaway *desktop)
{
    struct driver *driver = (struct driver *)desktop;

    if (!driver)
        return;
    link_end(&driver->link);
    arena_release(&driver->arena);
    free(driver);
}

bool throwaway_launch(struct throwaway *desktop, size_t owner, enum app_kind kind,
                      struct texts words, size_t timeout_ms, struct error *err)
{
    struct arena arena = { 0 };
    const struct json *answer = ask(&arena, desktop, "launch",
                                    JSON_OBJECT(&arena, { "owner", json_size(&arena, owner) },
                                                { "kind", json_size(&arena, kind) },
                                                { "words", json_strings(&arena, words) },
                                                { "timeout_ms", json_size(&arena, timeout_ms) }),
                                    timeout_ms, err);
    const bool ok = answer && (json_is_true(json_get(answer, "ready")) || kind == APP_PROGRAM ||
                               kind == APP_COMMAND ||
                               bad_surroundings(err, "a window of the desktop's own did not open "
                                                     "in time; --timeout gives it longer"));

    arena_release(&arena);
    return ok;
}

bool throwaway_last_app(struct throwaway *desktop, size_t timeout_ms, struct throwaway_app *app,
                        struct error *err)
{
    struct arena arena = { 0 };
    const struct json *answer = ask(&arena, desktop, "last_app", NULL, timeout_ms, err);

    *app = (struct throwaway_app){ (pid_t)json_get_count(answer, "pid"),
                                   box_from_json(json_get(answer, "window")),
                                   json_is_true(json_get(answer, "ready")) };
    arena_release(&arena);
    return answer != NULL;
}

void throwaway_end_apps(struct throwaway *desktop, size_t owner, size_t timeout_ms)
{
    struct arena arena = { 0 };
    struct error unused;

    ask(&arena, desktop, "end_apps", JSON_OBJECT(&arena, { "owner", json_size(&arena, owner) }),
        timeout_ms, &unused);
    arena_release(&arena);
}

bool throwaway_end_line(struct throwaway *desktop, size_t timeout_ms, struct error *err)
{
    struct arena arena = { 0 };
    const bool ok = ask(&arena, desktop, "end_line", NULL, timeout_ms, err) != NULL;

    arena_release(&arena);
    return ok;
}
