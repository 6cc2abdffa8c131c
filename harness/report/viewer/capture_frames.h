/* The screens of an imported capture, from the server's side of each VNC connection. */
#pragma once

#include "report/viewer/live_frames.h"

/* Fills in `shots`, which has one for each moment. It leaves them alone if no connection could have
 * had a screen. */
void film_capture(const struct timeline *timeline, struct image_cache *images, struct shot *shots);
