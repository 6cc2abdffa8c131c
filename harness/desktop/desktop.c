#include "desktop/desktop.h"

static bool failed_at(const char *stage, struct error *err)
{
    error_prefix(err, "%s", stage);
    return false;
}

bool desktop_connect(struct desktop *desktop, const char **id, struct error *err)
{
    return desktop->back_end->connect(desktop, id, err) || failed_at("connect", err);
}

bool desktop_launch(struct desktop *desktop, const char *command, size_t settle_ms,
                    struct error *err)
{
    return desktop->back_end->launch(desktop, command, settle_ms, err) || failed_at("launch", err);
}

bool desktop_key(struct desktop *desktop, uint32_t keysym, bool down, struct error *err)
{
    return desktop->back_end->key(desktop, keysym, down, err) || failed_at("key", err);
}

bool desktop_frame(struct desktop *desktop, struct picture *picture, struct error *err)
{
    return desktop->back_end->frame(desktop, picture, err) || failed_at("frame", err);
}

void desktop_close(struct desktop *desktop)
{
    desktop->back_end->close(desktop);
}
