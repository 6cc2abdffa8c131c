#include "desktop/remote_backend.h"

#include "base/json/edit.h"

/* A screen has settled after this long without a change. One that never does is taken as it is. */
#define QUIET_MS 300
#define MOST_SETTLING_MS 3000
/* A program that is only known to have started may still be drawing, with pauses. */
#define LAUNCH_QUIET_MS 1000

static struct remote *remote_of(struct desktop *desktop)
{
    return (struct remote *)desktop;
}

bool remote_ask(struct remote *remote, const char *op, const struct json *fields, struct error *err)
{
    struct arena *arena = remote->arena;

    if (remote->conn)
        fields = json_with(arena, fields, "conn", json_size(arena, remote->conn));
    remote->status = outside_ask(remote->outside, arena, op, fields, err);
    if (json_get(remote->status, "error"))
        return bad_surroundings(err, "%s: %s", remote->machine,
                                json_get_text(remote->status, "error"));
    return remote->status != NULL;
}

const struct json *remote_ask_machine(struct remote *remote, const char *op,
                                      const struct json *fields, struct error *err)
{
    struct arena *arena = remote->arena;

    return outside_ask(remote->outside, arena, op,
                       json_with(arena, fields, "machine", json_string(arena, remote->machine)),
                       err);
}

size_t remote_count(const struct remote *remote, const char *field)
{
    return json_get_count(remote->status, field);
}

/* With no `timeout_ms` among the fields, the connection's own limit holds. */
static bool wait_until(struct remote *remote, const char *until, const struct json *fields,
                       struct error *err)
{
    return remote_ask(remote, "wait",
                      json_with(remote->arena, fields, "until", json_string(remote->arena, until)),
                      err);
}

static bool must_settle(struct remote *remote, const char *until, struct error *err)
{
    return wait_until(remote, until, NULL, err) &&
           (json_is_true(json_get(remote->status, "settled")) ||
            bad_surroundings(err, "%s: the server had not %s within the time limit",
                             remote->machine, until));
}

bool remote_sync(struct remote *remote, struct error *err)
{
    return must_settle(remote, "answered", err);
}

bool remote_await(struct remote *remote, const char *count, size_t since, size_t timeout_ms,
                  struct error *err)
{
    return wait_until(remote, text_equal(count, "copies") ? "copied" : "changed",
                      JSON_OBJECT(remote->arena, { "since", json_size(remote->arena, since) },
                                  { "timeout_ms", json_size(remote->arena, timeout_ms) }),
                      err);
}

static bool settle(struct remote *remote, size_t quiet_ms, struct error *err)
{
    return wait_until(remote, "stable",
                      JSON_OBJECT(remote->arena, { "quiet_ms", json_size(remote->arena, quiet_ms) },
                                  { "timeout_ms", json_size(remote->arena, MOST_SETTLING_MS) }),
                      err);
}

/* Xvnc draws the pointer into the pictures of every client but the one that put it there. */
static bool park_pointer(struct remote *remote, const struct json *place, struct error *err)
{
    struct inputs inputs = { 0 };

    if (!place || remote->view)
        return true;
    inputs_add_pointer(remote->arena, &inputs, (unsigned)json_get_count(place, "x"),
                       (unsigned)json_get_count(place, "y"), 0);
    return remote->desktop.back_end->send(&remote->desktop, inputs, err);
}

static bool connect_to(struct desktop *desktop, const char **id, struct error *err)
{
    struct remote *remote = remote_of(desktop);
    struct arena *arena = remote->arena;

    if (!remote_ask(remote, "connect",
                    JSON_OBJECT(arena, { "machine", json_string(arena, remote->machine) },
                                { "user", remote->user ? json_string(arena, remote->user) : NULL },
                                { "view", remote->view ? &json_true : NULL }),
                    err))
        return false;

    const struct json *settings = json_get(remote->status, "settings");
    remote->conn = remote_count(remote, "conn");
    remote->page = json_get_text(remote->status, "page");
    remote->user = json_text_or(json_get(settings, "user"), remote->user);
    *id = text_numbered(arena, "desktop", remote->conn);
    return must_settle(remote, "connected", err) &&
           park_pointer(remote, json_get(settings, "pointer"), err);
}

static bool launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                   struct error *err)
{
    struct remote *remote = remote_of(desktop);
    struct arena *arena = remote->arena;

    if (!remote_sync(remote, err))
        return false;

    const size_t before = remote_count(remote, "changes");
    const struct json *launched = remote_ask_machine(
        remote, "launch",
        JSON_OBJECT(arena, { remote->by_name ? "app" : "command", json_string(arena, command) },
                    { "owner", json_size(arena, remote->conn) }),
        err);
    if (!launched)
        return false;
    *focused = json_is_true(json_get(launched, "ready"));
    if (*focused)
        return remote_sync(remote, err);
    /* A program that fails mostly does so at once, and is then not waited for. */
    if (!remote_await(remote, "changes", before, settle_ms / 10, err) ||
        !remote_ask_machine(remote, "launched", NULL, err) ||
        !remote_await(remote, "changes", before, settle_ms - settle_ms / 10, err))
        return false;
    *focused = remote_count(remote, "changes") > before;
    return (!*focused || settle(remote, LAUNCH_QUIET_MS, err)) &&
           remote_ask_machine(remote, "launched", NULL, err);
}

static bool send_inputs(struct desktop *desktop, struct inputs inputs, struct error *err)
{
    struct remote *remote = remote_of(desktop);

    if (!remote_ask(remote, "input",
                    JSON_OBJECT(remote->arena, { "events", inputs_to_json(remote->arena, inputs) }),
                    err))
        return false;
    remote->changes_before_input = remote_count(remote, "changes");
    return remote_sync(remote, err);
}

static bool frame(struct desktop *desktop, const struct json **picture, struct error *err)
{
    struct remote *remote = remote_of(desktop);

    if (!remote_sync(remote, err) || !settle(remote, QUIET_MS, err) ||
        !remote_ask(remote, "frame", NULL, err))
        return false;
    *picture = json_get(remote->status, "picture");
    return true;
}

static bool close_connection(struct desktop *desktop, struct error *err)
{
    struct remote *remote = remote_of(desktop);

    return remote_ask(remote, "close", NULL, err);
}

/* Reads the picture of the last desktop_frame by OCR, as a list of lines. NULL on failure. */
static const struct json *remote_read(struct remote *remote, struct error *err)
{
    const struct json *answer = outside_ask(remote->outside, remote->arena, "ocr", NULL, err);
    const char *text = json_get_text(answer, "text");

    if (!answer)
        return NULL;
    return *text ? json_strings(remote->arena, text_split(remote->arena, text, '\n'))
                 : &json_empty_array;
}

const struct json *remote_read_after_input(struct remote *remote, size_t patience_ms,
                                           struct error *err)
{
    const struct json *picture = NULL;

    if (patience_ms > 0 &&
        !remote_await(remote, "changes", remote->changes_before_input, patience_ms, err))
        return NULL;
    return frame(&remote->desktop, &picture, err) ? remote_read(remote, err) : NULL;
}

struct desktop *remote_open(struct remote *remote, struct arena *arena, struct outside *outside,
                            const char *machine, size_t conn)
{
    static const struct desktop_back_end back_end = { connect_to, launch, send_inputs, frame,
                                                      close_connection };

    *remote = (struct remote){ { &back_end }, arena, outside, machine, conn, .page = "" };
    return &remote->desktop;
}
