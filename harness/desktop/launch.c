/* Starting a program on a real desktop. The waiting is done by remote/launcher.c. */
#include "desktop/remote.h"

#define OLD_QUIET_MS 1000

/* Only for traces of version 0.1, whose answer to `launch` came at once, and was followed by these.
 */
static bool replay_old_waiting(struct remote *remote, size_t settle_ms, bool *focused,
                               struct error *err)
{
    const size_t before = remote->status.changes;

    if (!remote_await_change(remote, before, settle_ms / 10, err) ||
        !remote_ask_machine(remote, "launched", NULL, err) ||
        !remote_await_change(remote, before, settle_ms - settle_ms / 10, err))
        return false;
    *focused = remote->status.changes > before;
    return (!*focused || remote_settle(remote, OLD_QUIET_MS, err)) &&
           remote_ask_machine(remote, "launched", NULL, err);
}

bool remote_launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                   struct error *err)
{
    struct remote *remote = (struct remote *)desktop;
    struct arena *arena = remote->arena;

    if (!remote_sync(remote, err))
        return false;
    /* An app that is started by name has no time of the plan's choosing. */
    remote->outside->launch_ms = remote->by_name ? 0 : settle_ms;

    const struct json *launched = remote_ask_machine(
        remote, "launch",
        JSON_OBJECT(arena, { remote->by_name ? "app" : "command", json_string(arena, command) },
                    { "owner", json_size(arena, remote->conn) }),
        err);
    if (!launched)
        return false;
    *focused = json_is_true(json_get(launched, "ready"));
    if (*focused || json_get(launched, "windowless"))
        return remote_sync(remote, err);
    return replay_old_waiting(remote, settle_ms, focused, err);
}
