/* What a server may send and the driver has no use for. The library ends the session at any of
 * these that has no handler, and passes over all others by itself. */
#include "drivers/rdp/rdp.h"

#define IGNORE(name, type)                                                                         \
    static BOOL name(rdpContext *context, const type *update)                                      \
    {                                                                                              \
        return context && update;                                                                  \
    }

IGNORE(on_bell, PLAY_SOUND_UPDATE)
IGNORE(on_cursor_position, POINTER_POSITION_UPDATE)
IGNORE(on_system_cursor, POINTER_SYSTEM_UPDATE)
IGNORE(on_color_cursor, POINTER_COLOR_UPDATE)
IGNORE(on_large_cursor, POINTER_LARGE_UPDATE)
IGNORE(on_new_cursor, POINTER_NEW_UPDATE)
IGNORE(on_cached_cursor, POINTER_CACHED_UPDATE)

static BOOL on_update_end(rdpContext *context)
{
    return context != NULL;
}

void ignored_register(rdpUpdate *update)
{
    update->EndPaint = on_update_end; /* Until there is a screen. */
    update->PlaySound = on_bell;
    /* No cursor is drawn, and the library's cache of them leaks with each new shape. */
    update->pointer->PointerPosition = on_cursor_position;
    update->pointer->PointerSystem = on_system_cursor;
    update->pointer->PointerColor = on_color_cursor;
    update->pointer->PointerLarge = on_large_cursor;
    update->pointer->PointerNew = on_new_cursor;
    update->pointer->PointerCached = on_cached_cursor;
}
