/* Starting a program on a real desktop. */
#include "desktop/remote.h"

/* A program that is only known to have started may still be drawing, with pauses. */
#define LAUNCH_QUIET_MS 1000

bool remote_launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                   struct error *err)
{
    struct remote *remote = (struct remote *)desktop;
    struct arena *arena = remote->arena;

    if (!remote_sync(remote, err))
        return false;

    const size_t before = remote->status.changes;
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
    if (!remote_await_change(remote, before, settle_ms / 10, err) ||
        !remote_ask_machine(remote, "launched", NULL, err) ||
        !remote_await_change(remote, before, settle_ms - settle_ms / 10, err))
        return false;
    *focused = remote->status.changes > before;
    return (!*focused || remote_settle(remote, LAUNCH_QUIET_MS, err)) &&
           remote_ask_machine(remote, "launched", NULL, err);
}
