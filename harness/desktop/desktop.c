#include "desktop/desktop.h"

/* A connection's own failures come with their stage. */
static bool failed_at(const char *stage, struct error *err)
{
    if (err->status == STATUS_BAD_INPUT)
        error_prefix(err, "%s", stage);
    return false;
}

bool desktop_connect(struct desktop *desktop, const char **id, struct error *err)
{
    return desktop->back_end->connect(desktop, id, err) || failed_at("connect", err);
}

bool desktop_launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                    struct error *err)
{
    return desktop->back_end->launch(desktop, command, settle_ms, focused, err) ||
           failed_at("launch", err);
}

bool desktop_send(struct desktop *desktop, struct inputs inputs, struct error *err)
{
    return desktop->back_end->send(desktop, inputs, err) || failed_at("key", err);
}

bool desktop_frame(struct desktop *desktop, const struct json **picture, struct error *err)
{
    return desktop->back_end->frame(desktop, picture, err) || failed_at("frame", err);
}

bool desktop_close(struct desktop *desktop, struct error *err)
{
    return desktop->back_end->close(desktop, err) || failed_at("close", err);
}
