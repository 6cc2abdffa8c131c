#include "drivers/rdp/strips.h"

/* Every server has this much room in a message. */
#define LEAST_ROOM 16384

/* Strips go down or up the screen, and a row of tiles may take several. */
static bool rows_adjoin(struct box a, struct box b)
{
    return a.y <= b.y + b.height && b.y <= a.y + a.height;
}

bool strips_end_message(struct strips *strips, struct box painted)
{
    const size_t size = strips->unpainted + strips->in_message;

    if (strips->in_message > strips->most)
        strips->most = strips->in_message;
    strips->in_message = 0;
    strips->unpainted = box_area(painted) > 0 ? 0 : size;
    if (box_area(painted) == 0)
        return false;

    /* Two strips would not have fitted in one message. A quarter is allowed for their orders. */
    const size_t room = strips->most > LEAST_ROOM ? strips->most : LEAST_ROOM;
    const bool goes_on =
        strips->last_size + size > room - room / 4 && rows_adjoin(strips->last, painted);

    strips->last_size = size;
    strips->last = painted;
    return goes_on;
}
