/* The library's pixels, which are in whatever format a recorded client chose, as a picture. */
#pragma once

#include <rfb/rfbclient.h>

#include "image/picture.h"
#include "wire/cursor.h"

#define FORMAT_BYTES 16

struct canvas {
    rfbClient *rfb;
    struct picture picture; /* As of the last whole update. */
    uint8_t palette[UINT16_MAX + 1][PICTURE_CHANNELS];
    struct box *painted; /* Since then. */
    size_t painted_count;
    struct arena arena; /* For that list. */
};

/* Gives the library a black screen of the size that it has been told. False if that is too large.
 */
bool canvas_resize(struct canvas *canvas);

/* Takes a PIXEL_FORMAT, and keeps what is on the screen. False if no pixel can be read in it. */
bool canvas_set_format(struct canvas *canvas, struct cursor bytes);

void canvas_paint(struct canvas *canvas, struct box box);

/* Brings the picture up to date, and gives the rows that changed, as a box. */
struct box canvas_update(struct canvas *canvas);
