/* Tells a window's title from its contents, by the place of the line. */
#pragma once

#include "image/ocr/layout.h"

enum line_place {
    PLACE_CONTENTS,
    PLACE_TITLE_BAR, /* Or another bar that sits right on top of a window's contents. */
    PLACE_PANEL,     /* On a bar at the screen's edge, which may list the windows. */
};

/* `title_colours` are those that the desktop's title bars are known to have, as "#rrggbb". */
enum line_place line_place(const struct picture *picture, const struct marks *marks,
                           const struct line *line, struct texts title_colours);
