#include "desktop/desktop.h"

bool wait_is_met_by(struct arena *arena, const struct wait *wait, const char *text)
{
    const bool shown =
        strstr(text_fold_fixed(arena, text), text_fold_fixed(arena, wait->text)) != NULL;

    return shown == (wait->until == UNTIL_TEXT);
}

/* A connection's own failures come with their stage. */
static bool failed_at(const struct desktop *desktop, const char *stage, struct error *err)
{
    if (err->status == STATUS_BAD_INPUT && !desktop->bare_refusals)
        error_prefix(err, "%s", stage);
    return false;
}

bool desktop_open(struct desktop *desktop, struct error *err)
{
    return desktop->back_end->open(desktop, err) || failed_at(desktop, "connect", err);
}

bool desktop_send(struct desktop *desktop, struct strokes strokes, size_t *sent, struct error *err)
{
    return desktop->back_end->send(desktop, strokes, sent ? sent : &(size_t){ 0 }, err) ||
           failed_at(desktop, "key", err);
}

bool desktop_wait(struct desktop *desktop, struct wait wait, bool *settled, struct error *err)
{
    return desktop->back_end->wait(desktop, &wait, settled ? settled : &(bool){ false }, err);
}

bool desktop_capture(struct desktop *desktop, struct capture *capture, struct error *err)
{
    capture->picture = NULL;
    return desktop->back_end->capture(desktop, capture, err) || failed_at(desktop, "frame", err);
}

bool desktop_close(struct desktop *desktop, struct error *err)
{
    return desktop->back_end->close(desktop, err) || failed_at(desktop, "close", err);
}

bool desktop_launch(struct desktop *desktop, const char *command, size_t settle_ms, bool *focused,
                    struct error *err)
{
    return desktop->back_end->launch(desktop, command, settle_ms, focused, err) ||
           failed_at(desktop, "launch", err);
}
